package sources_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

// The tests run in bubbles, which fail on a deadlock or a goroutine that is left.

func doubled(s pipeline.Stage[int]) pipeline.Stage[int] {
	return s.Map(func(n int) int { return 2 * n })
}

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestCloseDrainsPipesThatForkAndJoin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := sources.NewFirehose[int](t.Context())
		var sum int
		var order []int
		key, err := h.Chain("in", doubled, doubled)
		succeed(t, err, h.Pipe(key, "out", doubled), h.Pipe("in", "out", doubled),
			h.On("out", func(n int) error { sum += n; return nil }),
			h.On(key, func(n int) error { order = append(order, n); return nil }))
		if err := h.Pipe("out", "in", doubled); err == nil || !strings.Contains(err.Error(), "loop") {
			t.Errorf("a loop gave %v", err)
		}
		for n := range 5000 {
			succeed(t, h.Notify("in", n), h.Notify("unheard", n))
		}
		succeed(t, h.Close(), h.Close())
		if sum != 10*5000*4999/2 || len(order) != 5000 || !slices.IsSorted(order) || !errors.Is(h.Notify("in", 1), sources.ErrClosed) {
			t.Errorf("the sum is %d, of %d values", sum, len(order))
		}
	})
}

func TestASlowConsumerHoldsUpNotifyAndLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, release := sources.NewFirehose[int](t.Context()), make(chan struct{})
		var accepted, consumed atomic.Int64
		succeed(t, h.Pipe("a", "b", doubled), h.On("b", func(int) error { <-release; consumed.Add(1); return nil }))
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() {
				for h.Notify("a", 1) == nil {
					accepted.Add(1)
				}
			})
		}
		synctest.Wait()
		if accepted.Load() > 4*256 {
			t.Errorf("%d values were queued", accepted.Load())
		}
		all.Go(func() { _ = h.Close() })
		synctest.Wait()
		close(release)
		if all.Wait(); consumed.Load() != accepted.Load() {
			t.Errorf("%d of %d values arrived", consumed.Load(), accepted.Load())
		}
	})
}

func TestAFailureStopsTheFirehoseWithItsCause(t *testing.T) {
	cause := errors.New("cause")
	for name, breakIt := range map[string]func(*sources.Firehose[int], context.CancelCauseFunc) error{
		"error": func(h *sources.Firehose[int], _ context.CancelCauseFunc) error {
			return h.On("in", func(int) error { return cause })
		},
		"panic": func(h *sources.Firehose[int], _ context.CancelCauseFunc) error {
			return h.Pipe("in", "out", func(pipeline.Stage[int]) pipeline.Stage[int] { panic(cause) })
		},
		"cancel": func(h *sources.Firehose[int], cancel context.CancelCauseFunc) error {
			return h.On("in", func(int) error { cancel(cause); return nil })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			h, ran := sources.NewFirehose[int](ctx), make(chan error)
			job := h.Source("out").RollingAggregate(aggregate.Count[int]())
			go func() {
				_, err := job.Run(t.Context(), pipeline.Config{})
				ran <- err
			}()
			err := breakIt(h, cancel)
			for err == nil {
				err = h.Notify("in", 1)
			}
			for _, got := range []error{err, h.Close(), <-ran} {
				if !errors.Is(got, cause) {
					t.Errorf("%s: got %v", name, got)
				}
			}
		})
	}
}

func TestAJobThatEndsStopsListening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := sources.NewFirehose[int](t.Context())
		job := h.Source("in").RollingAggregate(aggregate.Count[int]())
		notified := make(chan error)
		go func() {
			for n := range 5000 {
				_ = h.Notify("in", n)
			}
			notified <- h.Close()
		}()
		result, err := job.Run(t.Context(), pipeline.Config{MaxSamples: 1000})
		succeed(t, err, <-notified)
		if _, err := job.Run(t.Context(), pipeline.Config{}); result.Value != 1000 || err == nil {
			t.Errorf("counted %d, and then %v", result.Value, err)
		}
	})
}

func TestCloseDrainsWhatConsumersNotify(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, sum := sources.NewFirehose[int](t.Context()), 0
		to := func(key string) func(int) error { return func(n int) error { return h.Notify(key, n) } }
		lengths := func(s pipeline.Stage[int]) pipeline.Stage[int] { // one run, held back to the end
			return pipeline.Partition(s, func(int) bool { return true }).Map(func(run []int) int { return len(run) })
		}
		succeed(t, h.On("a", to("b")), h.On("b", to("c")), h.Pipe("c", "d", lengths), h.On("d", to("e")),
			h.On("e", func(n int) error { sum += n; return nil }))
		for n := range 1000 {
			succeed(t, h.Notify("a", n))
		}
		if succeed(t, h.Close()); sum != 1000 {
			t.Errorf("%d of 1000 values arrived", sum)
		}
	})
}
