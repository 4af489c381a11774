package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/settle-engine/settle/aggregate"
)

// A Runner is any job, whatever its types.
type Runner interface {
	// Watch runs the job, writes to the sinks and closes them. A cancelled ctx gives the result so far, as
	// Interrupted, and no error. A sink's failure gives the result and a [*SinkError].
	Watch(ctx context.Context, cfg Config, sinks ...Sink) (Snapshot, error)
	// Identity names what fixes the samples, seed and target aside. It is empty if the job was given none.
	Identity() string
}

// A Job is a pipeline that is ready to run, with a result of type R. The methods that set something return a copy.
type Job[R any] struct {
	settings
	execute func(ctx context.Context, s settings, cfg Config) (Result[R], error)
	pool    func(s settings, runs []savedRun, cfg Config) (Snapshot, error)
}

type settings struct {
	identity   string
	targets    []Target
	method     string
	notes      []string
	leastCount uint64
	patience   uint64   // 0: the default
	epochEnds  []uint64 // nil: every power of two
	sinks      []Sink
}

// RollingAggregate folds the items of a stage with op. Targets apply to the estimates in its result: see
// [aggregate.EstimatesIn].
func (s Stage[T]) RollingAggregate[A, R any](op aggregate.Op[T, A, R]) *Job[R] {
	if s.source.Bulk && s.stream == nil {
		return bulkJob(s, op)
	}
	return jobOn(s, op)
}

func jobOn[T, A, R any](s Stage[T], op aggregate.Op[T, A, R]) *Job[R] {
	p := program[A, R]{
		layout: s.source.Layout, finite: s.source.Finite, length: s.source.Length, fixed: s.source.Fixed,
		stored: s.stored, storedParts: s.storedParts,
		merge: op.Merge, export: withFlaw(op.Export, s.flaw), planned: op.Plan != nil,
		plan: func(_ context.Context, _, _ uint64, prefix *A) (func() computer[A], error) {
			if op.Plan == nil {
				return computers(s, op, nil), nil
			}
			empty := op.Plan(prefix)
			return computers(s, op, &empty), nil
		},
	}
	if s.stream != nil {
		p.layout, p.length = Layout{64, 64}, endless // which fixes only the looks
		p.stream, p.streamPlan = pourer(s.stream, op.Add), op.Plan
	}
	return newJob(p)
}

// Adaptive is a job on an infinite source that changes with what has been seen. At the start of each epoch, plan
// derives from the samples before it the epoch's stage and the empty accumulator of its blocks. It must depend on
// nothing but its arguments. It takes the place of op.Plan, and layout that of the stage's own.
func Adaptive[T, A, R any](
	layout Layout,
	plan func(ctx context.Context, seed, start uint64, prefix *A) (Stage[T], A, error),
	op aggregate.Op[T, A, R],
) *Job[R] {
	return newJob(program[A, R]{
		layout: layout, merge: op.Merge, export: op.Export, planned: true,
		plan: func(ctx context.Context, seed, start uint64, prefix *A) (func() computer[A], error) {
			stage, empty, err := plan(ctx, seed, start, prefix)
			if err == nil && (stage.source.Finite || stage.stream != nil) {
				err = errors.New("an adaptive job needs an infinite source that is not a stream")
			}
			return computers(stage, op, &empty), err
		},
	})
}

func newJob[A, R any](p program[A, R]) *Job[R] {
	return &Job[R]{settings{method: "plain", leastCount: defaultLeastCount}, p.execute, p.pool}
}

// Targets sets the job's own targets, one for each estimate. Those with a zero Target, or none, ride along.
func (j *Job[R]) Targets(each ...Target) *Job[R] {
	return j.with(func(s *settings) { s.targets = slices.Clone(each) })
}

// Identified names what fixes the job's samples, seed aside: its code, parameters and data. Saved states belong
// together only if their identities are equal, so change it whenever any of those changes.
func (j *Job[R]) Identified(identity string) *Job[R] {
	return j.with(func(s *settings) { s.identity = identity })
}

// Identity is what Identified set.
func (j *Job[R]) Identity() string { return j.identity }

// Method sets the name of the method in snapshots, which is "plain" by default. An accumulator whose plans
// change the method names it with a method Method() string.
func (j *Job[R]) Method(name string) *Job[R] {
	return j.with(func(s *settings) { s.method = name })
}

// Notes adds notes to every snapshot.
func (j *Job[R]) Notes(notes ...string) *Job[R] {
	return j.with(func(s *settings) { s.notes = slices.Concat(s.notes, notes) })
}

// LeastCount sets how many items a statistical estimate needs before it can meet a target: 16,384 by default.
func (j *Job[R]) LeastCount(items uint64) *Job[R] {
	return j.with(func(s *settings) { s.leastCount = items })
}

// Epochs sets the sample counts, powers of two, at which a job with a plan makes a new one. All workers wait there.
// The default is every power of two. Counts within the first block are passed over.
func (j *Job[R]) Epochs(ends ...uint64) *Job[R] {
	return j.with(func(s *settings) { s.epochEnds = append([]uint64{}, ends...) })
}

// WriteTo adds sinks, which a run closes at its end.
func (j *Job[R]) WriteTo(sinks ...Sink) *Job[R] {
	return j.with(func(s *settings) { s.sinks = slices.Concat(s.sinks, sinks) })
}

func (j *Job[R]) with(change func(*settings)) *Job[R] {
	changed := *j
	change(&changed.settings)
	return &changed
}

// Run runs the job until the Status in its result. A cancelled ctx gives the result so far and no error, and a
// sink's failure gives the result and a [*SinkError].
//
// A run that is cancelled or out of time does not wait for a slow batch, whose worker ends when the batch does.
// Config.MaxSamples of the result's count gives the same bits again.
func (j *Job[R]) Run(ctx context.Context, cfg Config) (Result[R], error) {
	return j.execute(ctx, j.settings, cfg)
}

// Watch is Run with more sinks and without the typed result.
func (j *Job[R]) Watch(ctx context.Context, cfg Config, sinks ...Sink) (Snapshot, error) {
	result, err := j.WriteTo(sinks...).Run(ctx, cfg)
	return result.Snapshot, err
}

func (s settings) check() error {
	for _, end := range s.epochEnds {
		if bits.OnesCount64(end) != 1 {
			return fmt.Errorf("an epoch must end at a power of two, not %d", end)
		}
	}
	for _, target := range s.targets {
		if err := target.check(); err != nil {
			return err
		}
	}
	return nil
}

func (s settings) epochs(layout Layout) epochs {
	var ends uint64
	if s.epochEnds == nil {
		ends = ^ends
	}
	for _, end := range s.epochEnds {
		ends |= end
	}
	return epochs(ends &^ (layout.First - 1))
}
