package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/wire"
	"github.com/settle-engine/settle/pipeline"
)

// draws is a source of uniform numbers in small blocks. The block that holds sample faultAt fails, unless that is 0.
func draws(faultAt uint64) pipeline.Stage[float64] {
	read := func(_ context.Context, b pipeline.Block, emit func([]float64) error) error {
		if faultAt > 0 && faultAt-b.Start < b.Count {
			return &pipeline.Fault{Message: "bad sample"}
		}
		r, batch := rand.New(rand.NewPCG(b.Seed, b.Start*0x9e3779b97f4a7c15)), make([]float64, b.Count)
		for i := range batch {
			batch[i] = r.Float64()
		}
		return emit(batch)
	}
	return pipeline.ReadFrom(pipeline.Source[float64]{
		Layout: pipeline.Layout{First: 16, Largest: 256},
		Open:   func() pipeline.Reader[float64] { return read },
	})
}

// shifting is a mean whose samples depend on the last bits of the prefix before their epoch.
func shifting() *pipeline.Job[aggregate.Estimate] {
	op := aggregate.Mean()
	plan := func(_ context.Context, _, start uint64, prefix *aggregate.Moments) (pipeline.Stage[float64], aggregate.Moments, error) {
		shift := 0.0
		if start > 0 {
			shift = float64(math.Float64bits(op.Export(prefix, 0.95).Value)%16) / 1e9
		}
		return draws(0).Map(func(x float64) float64 { return x + shift }), aggregate.Moments{}, nil
	}
	return pipeline.Adaptive(pipeline.Layout{First: 16, Largest: 256}, plan, op).Epochs(64, 1024, 2048, 1<<15)
}

func outcome(s pipeline.Snapshot, err error) string {
	return fmt.Sprintf("%s %d %v %v", s.Status, s.Samples, s.Estimates, err)
}

// A node is a run that the test drives by hand.
type node struct {
	pipeline.Work
	ctx     context.Context
	outcome chan string
}

func startNode(t testing.TB, job pipeline.Runner, cfg pipeline.Config, name string) node {
	started, done := make(chan node), make(chan string, 1)
	cfg.Node, cfg.Driver = name, func(ctx context.Context, w pipeline.Work) error {
		started <- node{w, ctx, done}
		<-ctx.Done()
		return ctx.Err()
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		done <- outcome(job.Watch(ctx, cfg))
		close(done)
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	return <-started
}

func TestNodesReachALocalRunsResult(t *testing.T) {
	jobs := []pipeline.Runner{
		draws(0).RollingAggregate(aggregate.Mean()), draws(30000).RollingAggregate(aggregate.Mean()), shifting(),
	}
	for seed := range uint64(60) {
		random, job := rand.New(rand.NewPCG(seed, 0)), jobs[seed%3]
		cfg := pipeline.Config{Seed: seed, Within: pipeline.Target{Absolute: 0.003}}
		if seed%2 == 0 {
			cfg.MaxSamples = 1 + random.Uint64N(40000)
		}
		want := outcome(job.Watch(t.Context(), cfg))
		nodes := []node{startNode(t, job, cfg, "a"), startNode(t, job, cfg, "b"), startNode(t, job, cfg, "c")}
		must := func(err error) {
			if err != nil {
				t.Fatal(seed, err)
			}
		}
		for nodes[0].ctx.Err() == nil {
			asker, doer := nodes[random.IntN(3)], nodes[random.IntN(3)]
			if span, ok := asker.Next(random.Uint64N(2)*random.Uint64N(50000), random.Uint64N(5000)); ok {
				done, err := doer.Compute(t.Context(), span)
				if !errors.Is(err, pipeline.ErrBehind) {
					must(err)
					must(asker.Unite(done))
				}
			}
			if random.IntN(4) == 0 {
				must(doer.Unite(asker.Ledger()))
			}
		}
		for _, n := range append(nodes, startNode(t, job, cfg, "late")) {
			must(n.Unite(nodes[0].Prefix()))
			if got := <-n.outcome; got != want {
				t.Fatalf("seed %d: got %s\nwant %s", seed, got, want)
			}
		}
		if s := nodes[0].Snapshot(); s.Samples > 10000 && s.Nodes != 3 {
			t.Errorf("seed %d: %d nodes, want 3", seed, s.Nodes)
		}
	}
}

// thirds is an operation that panics on an accumulator of the wrong length.
func thirds() *pipeline.Job[int] {
	grown := func(acc *[]int) []int {
		if *acc == nil {
			*acc = make([]int, 3)
		}
		return *acc
	}
	return draws(0).RollingAggregate(aggregate.Op[float64, []int, int]{
		Add: func(acc *[]int, batch []float64) {
			for _, x := range batch {
				grown(acc)[int(3*x)]++
			}
		},
		Merge: func(acc, later *[]int) {
			for i, n := range *later {
				grown(acc)[i] += n
			}
		},
		Export: func(acc *[]int, _ float64) int {
			if *acc == nil {
				return 0
			}
			return (*acc)[2]
		},
	})

}

func TestAMalformedLedgerChangesNothing(t *testing.T) {
	type entry struct {
		Start, Count uint64
		Value        []int
	}
	type ledger struct {
		Tested  uint64
		Entries []entry
	}
	good := []int{1, 2, 3}
	n := startNode(t, thirds(), pipeline.Config{Continuous: true}, "")
	before := string(n.Ledger())
	for name, l := range map[string]ledger{
		"short accumulator": {0, []entry{{0, 16, good}, {16, 16, []int{1}}}},
		"long accumulator":  {0, []entry{{32, 16, []int{1, 2, 3, 4}}}},
		"not aligned":       {0, []entry{{8, 16, good}}},
		"across a look":     {0, []entry{{0, 32, good}}},
		"overflow":          {0, []entry{{1 << 63, 1 << 63, good}}},
		"out of order":      {0, []entry{{16, 16, good}, {0, 16, good}}},
		"tested a gap":      {32, []entry{{0, 16, good}}},
		"no such look":      {7, []entry{{0, 16, good}}},
	} {
		encoded, _ := wire.Marshal(l)
		if err := n.Unite(encoded); err == nil || n.ctx.Err() != nil || string(n.Ledger()) != before {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := n.Compute(t.Context(), pipeline.Range{Start: 3, Count: 1 << 40}); err == nil || n.ctx.Err() != nil {
		t.Errorf("a malformed range gave %v", err)
	}
}

func TestAnAccumulatorThatWouldBeLostIsRefused(t *testing.T) {
	type hidden struct{ n int }
	job := draws(0).RollingAggregate(aggregate.Op[float64, hidden, int]{Export: func(h *hidden, _ float64) int { return h.n }})
	_, err := job.Run(t.Context(), pipeline.Config{Driver: func(context.Context, pipeline.Work) error { return nil }})
	if err == nil || !strings.Contains(err.Error(), "not exported") {
		t.Error(err)
	}
}

func FuzzUnite(f *testing.F) {
	cfg := pipeline.Config{Continuous: true, MaxSamples: 1000}
	n := startNode(f, thirds(), cfg, "a")
	for _, from := range []uint64{0, 0, 0, 64, 992} {
		span, _ := n.Next(from, 0)
		_, _ = n.Compute(f.Context(), span)
		f.Add(n.Ledger())
	}
	f.Fuzz(func(t *testing.T, ledger []byte) {
		cfg.Driver = func(ctx context.Context, w pipeline.Work) error {
			_ = w.Unite(ledger)
			for span, ok := w.Next(0, 0); ok; span, ok = w.Next(0, 0) {
				if _, err := w.Compute(ctx, span); err != nil {
					return err
				}
			}
			return nil
		}
		result, err := thirds().Run(t.Context(), cfg)
		if _, isFault := errors.AsType[*pipeline.Fault](err); !isFault && result.Status != pipeline.Limit {
			t.Errorf("got %s, %v", result.Status, err)
		}
	})
}
