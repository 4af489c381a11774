package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle-engine/settle/aggregate"
)

func TestTheResultIsTheFirstLookThatPassesOnAnyWorkers(t *testing.T) {
	cfg := Config{Seed: 3, Within: Target{Absolute: 0.002}, Workers: 1}
	want := mustRun(t, averaging(uniforms()), cfg)
	wantEnd(t, want.Snapshot, Reached, 31<<13) // the first look from 250,000 on
	for _, cfg.Workers = range []int{2, 7, 100} {
		wantSameBits(t, mustRun(t, averaging(uniforms()), cfg), want)
	}
}

func TestMaxSamplesIsMetExactly(t *testing.T) {
	for _, limit := range []uint64{1, 15, 16, 17, 1000, 4096, 100_001} {
		want := mustRun(t, averaging(uniforms()), Config{MaxSamples: limit, Workers: 1})
		wantEnd(t, want.Snapshot, Limit, limit)
		if want.Value.Count != limit {
			t.Errorf("a limit of %d added %d items", limit, want.Value.Count)
		}
		wantSameBits(t, mustRun(t, averaging(uniforms()), Config{MaxSamples: limit, Workers: 7}), want)
	}
}

// slowed takes a millisecond over a block, by the clock of a synctest bubble.
func slowed() Source[float64] {
	return hooked(func(context.Context, Block) error {
		time.Sleep(time.Millisecond)
		return nil
	})
}

func TestAStoppedRunDoesNotWaitAndCanBeRepeated(t *testing.T) {
	for _, status := range []Status{Limit, Interrupted} {
		synctest.Test(t, func(t *testing.T) {
			const late = 5056 // a block's edge, but no look
			var ahead atomic.Uint64
			stuck := hooked(func(_ context.Context, b Block) error {
				if b.Start == late {
					time.Sleep(time.Hour)
				}
				if b.Start > late {
					ahead.Add(1)
				}
				return nil
			})
			cfg, ctx := Config{Continuous: true, Workers: 3, MaxTime: time.Second}, t.Context()
			if status == Interrupted {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Second)
				defer cancel()
				cfg.MaxTime = 0
			}
			began := time.Now()
			got, err := averaging(stuck).Run(ctx, cfg)
			if took := time.Since(began); err != nil || took > time.Second+grace {
				t.Errorf("returned %v after %v", err, took)
			}
			wantEnd(t, got.Snapshot, status, late)
			wantSameBits(t, got, mustRun(t, averaging(uniforms()), Config{MaxSamples: late}))
			if n := ahead.Load(); n == 0 || n > 4*3*blocksAhead {
				t.Errorf("the other workers ran %d blocks ahead", n)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestALimitBetweenLooksIsJudgedAlikeByTimeAndByCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const late = 40_448 // the target is met at 40,000, and the next look is at 40,960
		stuck := hooked(func(ctx context.Context, b Block) error {
			if b.Start == late {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		timed := mustRun(t, averaging(stuck), Config{Within: Target{Absolute: 0.005}, MaxTime: time.Second})
		counted := mustRun(t, averaging(uniforms()), Config{Within: Target{Absolute: 0.005}, MaxSamples: late})
		wantEnd(t, timed.Snapshot, Reached, late)
		wantEnd(t, counted.Snapshot, Reached, late)
		wantSameBits(t, timed, counted)
	})
}

func TestACancelledContextGivesAnEmptyResult(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s, err := averaging(uniforms()).Watch(ctx, Config{})
	if err != nil {
		t.Fatal(err)
	}
	wantEnd(t, s, Interrupted, 0)
}

func TestDefaultTargetAndTime(t *testing.T) {
	reached := mustRun(t, averaging(uniforms()), Config{})
	if r := reached.Estimates[0]; reached.Status != Reached || reached.Targeted || r.Target != (Target{Relative: 0.001}) {
		t.Errorf("got %+v", reached.Snapshot)
	}
	synctest.Test(t, func(t *testing.T) {
		slow := averaging(hooked(func(context.Context, Block) error { time.Sleep(time.Second / 7); return nil }))
		for _, c := range []struct {
			cfg      Config
			from, to time.Duration
		}{
			{Config{}, 10 * time.Second, 10 * time.Second},
			{Config{MaxTime: time.Minute}, time.Minute, time.Minute},
			{Config{MaxSamples: 2048}, 18 * time.Second, 19 * time.Second},
		} {
			c.cfg.Workers = 1
			if got := mustRun(t, slow, c.cfg); got.Status != Limit || got.Elapsed < c.from || got.Elapsed > c.to {
				t.Errorf("%+v: %s after %v", c.cfg, got.Status, got.Elapsed)
			}
		}
		time.Sleep(time.Second)
	})
}

func TestAFiniteSourceIsReadToItsEnd(t *testing.T) {
	for _, length := range []uint64{0, 5, 64, 5_000_001} {
		source := uniforms()
		source.Finite, source.Length = true, length
		all := ReadFrom(source).Map(func(x float64) float64 { return x + 100 }).Filter(func(x float64) bool { return x > 1 })
		got := mustRun(t, all.RollingAggregate(aggregate.Join(aggregate.Count[float64](), average())), Config{})
		wantEnd(t, got.Snapshot, Complete, length)
		if got.Value.First != length || len(got.Estimates) != 1 {
			t.Errorf("length %d: %+v", length, got)
		}
	}
}

func TestMapAndFilter(t *testing.T) {
	small := ReadFrom(uniforms()).Filter(func(x float64) bool { return x < 0.25 }).Map(func(x float64) float64 { return -x })
	var want total
	for i := range uint64(3000) {
		if x := noise(0, i); x < 0.25 {
			want.N, want.Sum = want.N+1, want.Sum-x
		}
	}
	got := mustRun(t, small.RollingAggregate(average()), Config{MaxSamples: 3000}).Value
	if miss := got.Value - want.Sum/want.N; got.Count != uint64(want.N) || miss*miss > 1e-28 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAFaultWinsUnlessAnEarlierLookPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		faulty := averaging(hooked(func(_ context.Context, b Block) error {
			if b.Start <= 1<<14 {
				time.Sleep(time.Millisecond) // so that later faults come in first
			}
			if b.Start >= 1<<14 {
				return fmt.Errorf("wrapped: %w", &Fault{fmt.Sprint(b.Start)})
			}
			return nil
		}))
		for _, workers := range []int{1, 2, 7} {
			wantEnd(t, mustRun(t, faulty, Config{Within: Target{Absolute: 1}, Workers: workers}).Snapshot, Reached, 1<<14)
			wantEnd(t, mustRun(t, faulty, Config{MaxSamples: 1 << 14, Workers: workers}).Snapshot, Limit, 1<<14)
			for _, limit := range []uint64{0, 1<<14 + 1} {
				_, err := faulty.Run(t.Context(), Config{MaxSamples: limit, Workers: workers})
				if fault, ok := errors.AsType[*Fault](err); !ok || fault.Message != "16384" {
					t.Errorf("%d workers, limit %d: %v", workers, limit, err)
				}
			}
		}
	})
}

func TestAPanicOrErrorAnywhereEndsTheJobWithItsCause(t *testing.T) {
	type op = aggregate.Op[float64, total, aggregate.Estimate]
	broken := func(change func(*op)) Runner {
		o := average()
		change(&o)
		return ReadFrom(uniforms()).RollingAggregate(o)
	}
	unopenable := uniforms()
	unopenable.Open = func() Reader[float64] { panic(io.EOF) }
	for name, job := range map[string]Runner{
		"open":   averaging(unopenable),
		"read":   averaging(hooked(func(context.Context, Block) error { return io.EOF })),
		"filter": ReadFrom(uniforms()).Filter(func(float64) bool { panic(io.EOF) }).RollingAggregate(average()),
		"add":    broken(func(o *op) { o.Add = func(*total, []float64) { panic(io.EOF) } }),
		"merge":  broken(func(o *op) { o.Merge = func(_, _ *total) { panic(io.EOF) } }),
		"export": broken(func(o *op) { o.Export = func(*total, float64) aggregate.Estimate { panic(io.EOF) } }),
		"plan":   broken(func(o *op) { o.Plan = func(*total) total { panic(io.EOF) } }),
	} {
		sink := &recorder{}
		if _, err := job.Watch(t.Context(), Config{Workers: 3}, sink); !errors.Is(err, io.EOF) || !sink.closed || len(sink.seen) > 0 {
			t.Errorf("%s: error %v, sink %+v", name, err, sink)
		}
	}
	exits := averaging(hooked(func(context.Context, Block) error { runtime.Goexit(); return nil }))
	if _, err := exits.Run(t.Context(), Config{}); err == nil {
		t.Error("Goexit gave no error")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	job, crooked := averaging(uniforms()), uniforms()
	crooked.Layout.First = 24
	for _, cfg := range []Config{
		{Confidence: 95}, {Confidence: -1}, {Workers: -1}, {Workers: MaxWorkers + 1}, {MaxTime: -1}, {Every: -1},
		{Within: Target{Absolute: -1}}, {Within: Target{Digits: -1}}, {Within: Target{Digits: 1}, Continuous: true},
	} {
		sink := &recorder{}
		if _, err := job.Watch(t.Context(), cfg, sink); err == nil || !sink.closed {
			t.Errorf("%+v: error %v, sink closed: %v", cfg, err, sink.closed)
		}
	}
	for i, bad := range []Runner{averaging(crooked), job.Epochs(100), job.Targets(Target{Relative: -1})} {
		if _, err := bad.Watch(t.Context(), Config{}); err == nil {
			t.Errorf("job %d ran", i)
		}
	}
}

func TestEachEpochIsPlannedOnceFromItsPrefix(t *testing.T) {
	var first Result[aggregate.Estimate]
	for _, workers := range []int{1, 2, 7} {
		var starts []uint64
		plan := func(_ context.Context, _, start uint64, prefix *total) (Stage[float64], total, error) {
			if starts = append(starts, start); prefix.N != float64(start) {
				t.Errorf("the plan at %d saw %v samples", start, prefix.N)
			}
			shift := prefix.Sum / max(prefix.N, 1)
			return ReadFrom(uniforms()).Map(func(x float64) float64 { return x + shift }), total{}, nil
		}
		job := Adaptive(uniforms().Layout, plan, average()).Epochs(4, 1<<8, 1<<12, 1<<20)
		got := mustRun(t, job, Config{MaxSamples: 50_000, Workers: workers})
		if workers == 1 {
			first = got
		}
		wantSameBits(t, got, first)
		// The shifts are 0, about 1/2, and about 31/32.
		if want := []uint64{0, 1 << 8, 1 << 12}; !slices.Equal(starts, want) || got.Value.Value < 1.38 || got.Value.Value > 1.48 {
			t.Errorf("planned at %v, want %v; value %v", starts, want, got.Value.Value)
		}
	}
}

func TestBlocksStartFromTheOperationsPlan(t *testing.T) {
	// Each item adds the length of the prefix that its block's plan saw.
	type weighted struct{ Items, Weight, Sum uint64 }
	op := aggregate.Op[float64, weighted, uint64]{
		Add: func(w *weighted, batch []float64) {
			w.Items, w.Sum = w.Items+uint64(len(batch)), w.Sum+w.Weight*uint64(len(batch))
		},
		Merge: func(w, later *weighted) {
			*w = weighted{w.Items + later.Items, max(w.Weight, later.Weight), w.Sum + later.Sum}
		},
		Export: func(w *weighted, _ float64) uint64 { return w.Sum },
		Plan:   func(prefix *weighted) weighted { return weighted{Weight: prefix.Items} },
	}
	job := ReadFrom(uniforms()).RollingAggregate(aggregate.Join(aggregate.Count[float64](), op))
	if got, want := mustRun(t, job, Config{MaxSamples: 100, Workers: 7}).Value.Second, uint64(16*16+32*32+64*36); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

// BenchmarkBlock is the engine's own cost for each block, looks included.
func BenchmarkBlock(b *testing.B) {
	empty := Source[float64]{Layout: Layout{1, 1}, Open: func() Reader[float64] {
		return func(_ context.Context, _ Block, emit func([]float64) error) error { return emit(nil) }
	}}
	if _, err := averaging(empty).Run(b.Context(), Config{MaxSamples: uint64(b.N), Continuous: true}); err != nil {
		b.Fatal(err)
	}
}
