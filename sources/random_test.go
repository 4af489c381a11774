package sources_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"testing"

	"go.uber.org/goleak"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func summarize(t *testing.T, draw func(*sources.Rand) float64, cfg pipeline.Config) aggregate.Summary {
	t.Helper()
	result, err := sources.Random(draw).RollingAggregate(aggregate.Summarize()).Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return result.Value
}

func TestDrawsHaveTheirMeanAndVariance(t *testing.T) {
	for name, c := range map[string]struct {
		draw           func(*sources.Rand) float64
		mean, variance float64
	}{
		"uniform":     {(*sources.Rand).Float64, 0.5, 1.0 / 12},
		"normal":      {(*sources.Rand).NormFloat64, 0, 1},
		"exponential": {(*sources.Rand).ExpFloat64, 1, 1},
		"die":         {func(r *sources.Rand) float64 { return float64(r.IntN(6)) }, 2.5, 35.0 / 12},
		"bits":        {func(r *sources.Rand) float64 { return float64(bits.OnesCount64(r.Uint64())) }, 32, 16},
		"independent": {func(r *sources.Rand) float64 { return r.Float64() + r.NormFloat64() + r.ExpFloat64() }, 1.5, 25.0 / 12},
	} {
		s := summarize(t, c.draw, pipeline.Config{Seed: 5, Continuous: true, MaxSamples: 1 << 20, Confidence: 0.9999})
		// An exponential's sample variance is the least sure, with a relative standard error of √(8/n).
		if c.mean < s.Mean.Low || c.mean > s.Mean.High || math.Abs(s.Variance/c.variance-1) > 4*math.Sqrt(8.0/(1<<20)) {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestASeedGivesEqualBitsOnAnyWorkers(t *testing.T) {
	// A random number of draws leaves supplies part used at the end of a block.
	walk := func(r *sources.Rand) (sum float64) {
		for r.Float64() < 0.7 {
			sum += r.NormFloat64() + r.ExpFloat64()
		}
		return sum
	}
	cfg := pipeline.Config{Seed: 9, Within: pipeline.Target{Relative: 0.005}, Workers: 1}
	want := summarize(t, walk, cfg)
	for _, cfg.Workers = range []int{2, 7} {
		if got := summarize(t, walk, cfg); !reflect.DeepEqual(got, want) {
			t.Errorf("%d workers: %+v, want %+v", cfg.Workers, got, want)
		}
	}
	if cfg.Seed++; summarize(t, walk, cfg).Mean.Value == want.Mean.Value {
		t.Error("another seed gave the same value")
	}
}

func TestALongRunTakesLittleMoreThanTheTextbookCount(t *testing.T) {
	for _, c := range []struct{ mean, target float64 }{{0, 0.001}, {0, 0.00135}, {1e10, 0.001}} {
		draw := func(r *sources.Rand) float64 { return c.mean + r.NormFloat64() }
		s := summarize(t, draw, pipeline.Config{Within: pipeline.Target{Absolute: c.target}})
		if ratio := float64(s.Mean.Count) * c.target * c.target / (1.96 * 1.96); ratio < 0.99 || ratio > 1.15 {
			t.Errorf("%+v: %.3f times the textbook count", c, ratio)
		}
	}
}

// BenchmarkBuffon compares a pipeline of closures on one worker with the loop that one would write by hand.
func BenchmarkBuffon(b *testing.B) {
	b.Run("pipeline", func(b *testing.B) {
		type needle struct{ gap, dx, dy float64 }
		drops := sources.Random(func(r *sources.Rand) needle { return needle{r.Float64(), r.Float64(), r.Float64()} })
		fair := drops.Filter(func(n needle) bool { return n.dx*n.dx+n.dy*n.dy < 1 })
		crossed := fair.Map(func(n needle) bool { return n.gap*n.gap*(n.dx*n.dx+n.dy*n.dy) < n.dy*n.dy })
		cfg := pipeline.Config{Continuous: true, MaxSamples: uint64(b.N), Workers: 1}
		result, err := crossed.RollingAggregate(aggregate.Proportion()).Run(b.Context(), cfg)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(2/result.Value.Value, "pi")
	})
	b.Run("loop", func(b *testing.B) {
		r := rand.New(rand.NewPCG(1, 2))
		trials, hits := 0, 0
		for range b.N {
			gap, dx, dy := r.Float64(), r.Float64(), r.Float64()
			if length := dx*dx + dy*dy; length < 1 {
				trials++
				if gap*gap*length < dy*dy {
					hits++
				}
			}
		}
		b.ReportMetric(2*float64(trials)/float64(hits), "pi")
	})
}
