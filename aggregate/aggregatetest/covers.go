package aggregatetest

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

const (
	coverageRuns = 300
	// mostItems ends a run that would never reach its target.
	mostItems = 1 << 22
)

// Covers checks that 95% intervals hold the truth as often as they claim, at the moment when a job stops. It takes
// the true value of each estimate, and aims at about twice the least count.
func Covers[T, A, R any](t testing.TB, op aggregate.Op[T, A, R], draw func(*rand.Rand) T, truths ...float64) {
	t.Helper()
	job := drawing(op, draw)
	pilot, ok := reach(t, job, pipeline.Config{Seed: math.MaxUint64, Within: pipeline.Target{Absolute: math.MaxFloat64}})
	if !ok {
		return
	}
	var targets []pipeline.Target
	for _, r := range pilot.Estimates {
		targets = append(targets, pipeline.Target{Absolute: max(0.7*r.Margin(), 4*r.Resolution)})
	}
	covers(t, job.Targets(targets...), pipeline.Config{}, truths)
}

// CoversAt is Covers at the target and the confidence of cfg.
func CoversAt[T, A, R any](t testing.TB, cfg pipeline.Config, op aggregate.Op[T, A, R], draw func(*rand.Rand) T, truths ...float64) {
	t.Helper()
	covers(t, drawing(op, draw), cfg, truths)
}

func covers(t testing.TB, job pipeline.Runner, cfg pipeline.Config, truths []float64) {
	t.Helper()
	misses, confidence := make([]int, len(truths)), 0.0
	for cfg.Seed = range uint64(coverageRuns) {
		s, ok := reach(t, job, cfg)
		if !ok {
			return
		}
		if len(s.Estimates) != len(truths) {
			t.Errorf("got %d true values for %d estimates", len(truths), len(s.Estimates))
			return
		}
		confidence = s.Confidence
		for i, r := range s.Estimates {
			if !(r.Low <= truths[i] && truths[i] <= r.High) {
				misses[i]++
			}
		}
	}
	allowed := allowedMisses(coverageRuns, confidence)
	for i, missed := range misses {
		if missed > allowed {
			t.Errorf("estimate %d missed %v in %d of %d runs; chance explains %d", i, truths[i], missed, coverageRuns, allowed)
		}
	}
}

func reach(t testing.TB, job pipeline.Runner, cfg pipeline.Config) (pipeline.Snapshot, bool) {
	t.Helper()
	cfg.Workers, cfg.MaxSamples = 1, mostItems
	s, err := job.Watch(t.Context(), cfg)
	if err != nil || s.Status != pipeline.Reached {
		t.Errorf("seed %d did not reach its target: status %q, error %v, estimates %+v", cfg.Seed, s.Status, err, s.Estimates)
		return s, false
	}
	return s, true
}

// allowedMisses is the count that exact intervals exceed less than once in a thousand tries. Certain ones, with a
// confidence of 0, may never miss.
func allowedMisses(runs int, confidence float64) int {
	if confidence == 0 {
		return 0
	}
	logChance, atMost := float64(runs)*math.Log(confidence), 0.0
	for misses := range runs {
		if atMost += math.Exp(logChance); atMost > 0.999 {
			return misses
		}
		logChance += math.Log(float64(runs-misses) / float64(misses+1) * (1 - confidence) / confidence)
	}
	return runs
}

func drawing[T, A, R any](op aggregate.Op[T, A, R], draw func(*rand.Rand) T) *pipeline.Job[R] {
	open := func() pipeline.Reader[T] {
		var batch []T
		generator := new(rand.ChaCha8)
		random := rand.New(generator)
		return func(_ context.Context, b pipeline.Block, emit func([]T) error) error {
			var key [32]byte
			binary.LittleEndian.PutUint64(key[:], b.Seed)
			binary.LittleEndian.PutUint64(key[8:], b.Start)
			generator.Seed(key)
			batch = batch[:0]
			for range b.Count {
				batch = append(batch, draw(random))
			}
			return emit(batch)
		}
	}
	source := pipeline.Source[T]{Layout: pipeline.Layout{First: 16, Largest: 1024}, Open: open}
	return pipeline.ReadFrom(source).RollingAggregate(op)
}
