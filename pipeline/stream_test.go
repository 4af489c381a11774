package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

// naturals is the stream 0, 1, 2, ... in batches of a size.
func naturals(size int) pipeline.Stage[float64] {
	return pipeline.Stream(func(_ context.Context, emit func([]float64) error) error {
		for next, batch := 0.0, make([]float64, size); ; {
			for i := range batch {
				batch[i], next = next, next+1
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
	})
}

func run[T, A, R any](t *testing.T, s pipeline.Stage[T], op aggregate.Op[T, A, R], cfg pipeline.Config) pipeline.Result[R] {
	t.Helper()
	result, err := s.RollingAggregate(op).Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAStreamEndsAtTheSameItemInAnyBatches(t *testing.T) {
	var looks []uint64
	for _, size := range []int{1, 7, 5000} {
		if r := run(t, naturals(size), aggregate.Sum(), pipeline.Config{MaxSamples: 1001}); r.Value != 500500 || r.Status != pipeline.Limit {
			t.Errorf("batches of %d: %v, %s", size, r.Value, r.Status)
		}
		r := run(t, naturals(size).Map(math.Sin), aggregate.Mean(), pipeline.Config{Within: pipeline.Target{Absolute: 0.005}})
		if looks = append(looks, r.Samples); r.Status != pipeline.Reached || r.Samples != looks[0] {
			t.Errorf("batches of %d: %s after %v", size, r.Status, looks)
		}
	}
}

func TestAStreamFollowsItsPlans(t *testing.T) {
	type counts struct{ Weight, Total uint64 }
	op := aggregate.Op[float64, counts, uint64]{
		Add:    func(c *counts, batch []float64) { c.Total += c.Weight * uint64(len(batch)) },
		Merge:  func(c, later *counts) { c.Weight, c.Total = later.Weight, c.Total+later.Total },
		Export: func(c *counts, _ float64) uint64 { return c.Total },
		Plan:   func(prefix *counts) counts { return counts{Weight: prefix.Weight + 1} },
	}
	if got, want := run(t, naturals(50), op, pipeline.Config{MaxSamples: 300}).Value, uint64(64+2*64+3*128+4*44); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

type sinkFunc func(pipeline.Snapshot)

func (f sinkFunc) Write(s pipeline.Snapshot) error { f(s); return nil }
func (sinkFunc) Close() error                      { return nil }

func TestAnIdleStreamShowsItsItemsAndCanBeInterrupted(t *testing.T) {
	stuck := make(chan struct{})
	defer close(stuck)
	pausing := sources.Seq(func(yield func(float64) bool) {
		_ = yield(1) && yield(2)
		<-stuck
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result, err := pausing.RollingAggregate(aggregate.Sum()).WriteTo(sinkFunc(func(s pipeline.Snapshot) {
		if s.Exported == 3.0 {
			cancel()
		}
	})).Run(ctx, pipeline.Config{Every: time.Millisecond, MaxTime: time.Minute})
	if err != nil || result.Status != pipeline.Interrupted || result.Value != 3 {
		t.Errorf("got %s, %v, %v", result.Status, result.Value, err)
	}
}

func TestAStreamIsNeitherSharedNorSaved(t *testing.T) {
	job := pipeline.Slide(draws(0), 2).RollingAggregate(aggregate.Count[[]float64]()).Identified("x")
	for _, cfg := range []pipeline.Config{{State: t.TempDir() + "/s"}, {Driver: func(context.Context, pipeline.Work) error { return nil }}} {
		if _, err := job.Run(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "reads a stream") {
			t.Error(err)
		}
	}
}

func TestAFailureInAnyStageEndsTheJobWithItsCause(t *testing.T) {
	cause := errors.New("cause")
	boom := func(float64) float64 { panic(cause) }
	first := func(s pipeline.Stage[[]float64]) pipeline.Stage[float64] {
		return s.Map(func(run []float64) float64 { return run[0] })
	}
	idle := sources.Channel(make(chan float64))
	for _, from := range []pipeline.Stage[float64]{draws(0), naturals(3)} {
		for name, stage := range map[string]pipeline.Stage[float64]{
			"Map":         from.Map(boom),
			"TryMap":      from.TryMap(func(float64) (float64, error) { return 0, cause }),
			"FlatMap":     from.FlatMap(func(float64) []float64 { panic(cause) }),
			"Peek":        from.Peek(func(x float64) { boom(x) }),
			"Partition":   first(pipeline.Partition(from, boom)),
			"Slide":       first(pipeline.Slide(from.Map(boom), 2)),
			"Merge":       pipeline.Merge(idle, from.Map(boom)),
			"after Merge": pipeline.Merge(idle, from, from).Map(boom),
			"Seq":         sources.Seq(func(func(float64) bool) { panic(cause) }),
			"SeqErr":      sources.SeqErr(func(yield func(float64, error) bool) { yield(0, cause) }),
		} {
			_, err := stage.RollingAggregate(aggregate.Sum()).Run(t.Context(), pipeline.Config{})
			if consumed := stage.Consume(t.Context(), 0, func(float64) error { return nil }); !errors.Is(err, cause) || !errors.Is(consumed, cause) {
				t.Errorf("%s: got %v and %v", name, err, consumed)
			}
		}
	}
}

func TestWindowsAndRunsMayBeKept(t *testing.T) {
	for _, size := range []int{1, 2, 100} {
		for want, stage := range map[string]pipeline.Stage[[]float64]{
			"[[0 1 2] [1 2 3] [2 3 4]]": pipeline.Slide(naturals(size), 3),
			"[[0 1 2] [3 4 5] [6 7 8]]": pipeline.Partition(naturals(size), func(x float64) int { return int(x) / 3 }),
		} {
			var kept [][]float64
			_ = stage.Consume(t.Context(), 0, func(items []float64) error {
				if kept = append(kept, items); len(kept) == 1000 {
					return errors.New("enough")
				}
				return nil
			})
			if got := fmt.Sprint(kept[:3]); got != want {
				t.Errorf("batches of %d: got %s, want %s", size, got, want)
			}
		}
	}
}

func TestMergeGivesEveryItemOnceAndFreshDraws(t *testing.T) {
	ones := func(n int) pipeline.Stage[float64] { return sources.Slice(slices.Repeat([]float64{1}, n)) }
	if r := run(t, pipeline.Merge(ones(3), ones(0), ones(70001)), aggregate.Sum(), pipeline.Config{}); r.Value != 70004 {
		t.Errorf("got %v", r.Value)
	}
	mixed := pipeline.Merge(ones(5000), sources.Seq(slices.Values([]float64{0.5})), pipeline.Merge[float64]())
	if r := run(t, mixed, aggregate.Sum(), pipeline.Config{}); r.Value != 5000.5 || r.Status != pipeline.Complete {
		t.Errorf("got %v, %s", r.Value, r.Status)
	}
	opposed := pipeline.Merge(draws(0), draws(0).Map(func(x float64) float64 { return -x }))
	one := run(t, opposed, aggregate.Sum(), pipeline.Config{MaxSamples: 9999, Workers: 1})
	if many := run(t, opposed, aggregate.Sum(), pipeline.Config{MaxSamples: 9999, Workers: 5}); one.Value != many.Value || math.Abs(one.Value) < 1e-6 {
		t.Errorf("got %v and %v", one.Value, many.Value)
	}
}

func TestOnlyARandomSampleGivesAnInterval(t *testing.T) {
	repeated := draws(0).FlatMap(func(x float64) []float64 { return []float64{x, x, x} })
	cfg := pipeline.Config{Within: pipeline.Target{Relative: 0.05}, MaxSamples: 1 << 20}
	for want, stage := range map[string]pipeline.Stage[float64]{
		"not a random sample": sources.Terms(1, func(n int64) float64 { return math.Log(float64(n)) }),
		"FlatMap":             repeated,
		"windows overlap":     pipeline.Slide(draws(0), 9).Map(slices.Max),
	} {
		r := run(t, stage, aggregate.Join(aggregate.Summarize(), aggregate.Count[float64]()), cfg)
		if r.Status != pipeline.Unreachable || !math.IsInf(r.Value.First.Mean.High, 1) || !strings.Contains(fmt.Sprint(r.Notes), want) {
			t.Errorf("%s: got %s, %+v, %q", want, r.Status, r.Value.First.Mean, r.Notes)
		}
	}
	if r := run(t, repeated.Independent(), aggregate.Mean(), cfg); r.Status != pipeline.Reached {
		t.Errorf("got %s", r.Status)
	}
	sorted := append(slices.Repeat([]float64{1, 1.1}, 50000), slices.Repeat([]float64{9}, 100000)...)
	if r := run(t, sources.Slice(sorted), aggregate.Mean(), cfg); r.Samples != 200000 {
		t.Errorf("a slice was judged by its first %d items", r.Samples)
	}
}

func TestASumSaysWhyItIsNotFinite(t *testing.T) {
	for want, item := range map[string]float64{"is NaN": math.NaN(), "is infinite": math.Inf(1)} {
		items := slices.Repeat([]float64{1}, 100000)
		items[77777] = item
		r := run(t, sources.Slice(items), aggregate.Join(aggregate.Count[float64](), aggregate.Sum()), pipeline.Config{})
		if !strings.Contains(fmt.Sprint(r.Notes), want) {
			t.Errorf("got %q, want %q", r.Notes, want)
		}
	}
}

func TestWithoutATargetAnAccumulatorIsNeverCopied(t *testing.T) {
	var copies atomic.Int64
	op := aggregate.Count[float64]()
	op.Merge = func(n, later *uint64) {
		if *n == 0 {
			copies.Add(1)
		}
		*n += *later
	}
	items := make([]float64, 100003)
	for _, stage := range []pipeline.Stage[float64]{sources.Slice(items), sources.Seq(slices.Values(items))} {
		if r := run(t, stage, op, pipeline.Config{}); r.Value != 100003 || copies.Load() > 0 {
			t.Errorf("counted %d with %d copies", r.Value, copies.Load())
		}
	}
}

func TestAMergeReadsASliceToItsEnd(t *testing.T) {
	const length = 100_000
	slice := sources.Slice(slices.Repeat([]float64{100}, length))
	firsts := func(s pipeline.Stage[float64]) pipeline.Stage[float64] {
		return pipeline.Slide(s, 1).Map(slices.Max)
	}
	op := aggregate.Join(aggregate.Mean(), aggregate.Reducing(0, func(x float64) int { return int(x) / 100 }, func(a, b int) int { return a + b }))
	for name, c := range map[string]struct {
		stage pipeline.Stage[float64]
		want  pipeline.Status
	}{
		"with draws":         {pipeline.Merge(slice, draws(0)), pipeline.Unreachable},
		"called independent": {pipeline.Merge(slice, draws(0)).Independent(), pipeline.Reached},
		"in order":           {firsts(pipeline.Merge(slice, draws(0))).Independent(), pipeline.Reached},
		"with a stream":      {pipeline.Merge(pipeline.Merge(slice), naturals(9).Map(math.Sin)), pipeline.Reached},
	} {
		if r := run(t, c.stage, op, pipeline.Config{Within: pipeline.Target{Relative: 0.05}}); r.Value.Second != length || r.Status != c.want {
			t.Errorf("%s: %s after %d of the slice's items", name, r.Status, r.Value.Second)
		}
	}
}

func TestNotesNameTheCause(t *testing.T) {
	none := draws(0).Filter(func(float64) bool { return false }).RollingAggregate(aggregate.Mean()).Patience(1 << 15)
	if r, err := none.Run(t.Context(), pipeline.Config{Within: pipeline.Target{Relative: 0.01}}); err != nil || !strings.Contains(fmt.Sprint(r.Notes), "no item passed") {
		t.Errorf("got %q, %v", r.Notes, err)
	}
	if r := run(t, naturals(256), aggregate.Mean(), pipeline.Config{MaxSamples: 1e6}); strings.Contains(fmt.Sprint(r.Notes), "extreme") {
		t.Errorf("ascending items give %q", r.Notes)
	}
	byKey := aggregate.GroupBy(math.IsNaN, aggregate.QuantileSketch(0.5))
	if r := run(t, sources.Slice([]float64{1, math.NaN(), 0}), byKey, pipeline.Config{}); r.Value[0].Value[0].Value != 0.5 || !strings.Contains(fmt.Sprint(r.Notes), "NaN") {
		t.Errorf("got %v, %q", r.Value, r.Notes)
	}
}
