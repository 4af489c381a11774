package pipeline

import (
	"context"
	"math"
	"testing"

	"go.uber.org/goleak"

	"github.com/settle-engine/settle/aggregate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// noise is a uniform number that depends only on its arguments.
func noise(seed, sample uint64) float64 {
	x := (seed*0x9e3779b97f4a7c15 + sample + 1) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>29) * 0x94d049bb133111eb
	x = (x ^ x>>32) * 0xbf58476d1ce4e5b9
	return float64(x>>11) / (1 << 53)
}

// hooked is a source of noise that calls before ahead of each block.
func hooked(before func(context.Context, Block) error) Source[float64] {
	return Source[float64]{Layout: Layout{First: 16, Largest: 1024}, Open: func() Reader[float64] {
		var batch []float64
		return func(ctx context.Context, b Block, emit func([]float64) error) error {
			if err := before(ctx, b); err != nil {
				return err
			}
			batch = batch[:0]
			for i := range b.Count {
				batch = append(batch, noise(b.Seed, b.Start+i))
			}
			return emit(batch)
		}
	}}
}

func uniforms() Source[float64] { return hooked(func(context.Context, Block) error { return nil }) }

type total struct{ N, Sum float64 }

// average rounds differently under any other grouping of its items. Its margin is 1/√n.
func average() aggregate.Op[float64, total, aggregate.Estimate] {
	return aggregate.Op[float64, total, aggregate.Estimate]{
		Add: func(t *total, batch []float64) {
			for _, x := range batch {
				t.N, t.Sum = t.N+1, t.Sum+x
			}
		},
		Merge: func(t, later *total) { t.N, t.Sum = t.N+later.N, t.Sum+later.Sum },
		Export: func(t *total, _ float64) aggregate.Estimate {
			value, margin := t.Sum/t.N, 1/math.Sqrt(t.N)
			return aggregate.Estimate{Value: value, Low: value - margin, High: value + margin, Count: uint64(t.N)}
		},
	}
}

func averaging(s Source[float64]) *Job[aggregate.Estimate] {
	return ReadFrom(s).RollingAggregate(average())
}

func mustRun[R any](t *testing.T, job *Job[R], cfg Config) Result[R] {
	t.Helper()
	result, err := job.Run(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantEnd(t *testing.T, s Snapshot, status Status, samples uint64) {
	t.Helper()
	if s.Status != status || s.Samples != samples {
		t.Errorf("ended %s after %d samples, want %s after %d; notes %q", s.Status, s.Samples, status, samples, s.Notes)
	}
}

func wantSameBits(t *testing.T, got, want Result[aggregate.Estimate]) {
	t.Helper()
	if got.Samples != want.Samples || got.Value.Value != want.Value.Value || got.Value.High != want.Value.High {
		t.Errorf("got %v after %d samples, want %v after %d", got.Value.Value, got.Samples, want.Value.Value, want.Samples)
	}
}
