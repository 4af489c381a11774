package series

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/internal/series/interpret"
	"github.com/settle-engine/settle/pipeline"
)

// Accelerated returns the job that picks a method for each series.
func (model *Model) Accelerated() pipeline.Runner {
	return pipeline.Direct(model.Identity, model.Targets, func(ctx context.Context, task *pipeline.Task) (pipeline.Snapshot, error) {
		return model.newRun(ctx, task).solve()
	})
}

// A run brings each estimate of a model to its target.
type run struct {
	*Model
	ctx     context.Context
	task    *pipeline.Task
	started time.Time
	counter counter
	summers map[*formula.Series]*summer

	mu       sync.Mutex
	readings []pipeline.Reading
	methods  [][]string // for each estimate
}

func (model *Model) newRun(ctx context.Context, task *pipeline.Task) *run {
	r := &run{Model: model, ctx: ctx, task: task, started: time.Now(), summers: map[*formula.Series]*summer{}}
	r.counter.most = int64(min(task.Config.MaxSamples, 1<<62))
	for i, name := range model.Names {
		r.readings = append(r.readings, pipeline.Reading{Estimate: unknown(name, ""), Target: task.Target(i)})
	}
	r.methods = make([][]string, len(model.Names))
	task.Follow(r.progress)
	return r
}

func (r *run) meter(budget int64) *formula.Meter {
	return formula.NewMeter(r.ctx, r.task.Config.Workers, budget)
}

func (r *run) snapshot(status pipeline.Status) pipeline.Snapshot {
	r.mu.Lock()
	defer r.mu.Unlock()
	return pipeline.Snapshot{
		Status: status, Method: joined(slices.Concat(r.methods...), "auto"),
		Samples: uint64(r.counter.taken.Load()), Estimates: slices.Clone(r.readings),
	}
}

func (r *run) progress() pipeline.Snapshot {
	s := r.snapshot(pipeline.Running)
	s.Left = -1
	if planned := uint64(r.counter.planned.Load()); s.Samples > planned/16 && s.Samples < planned {
		// The last products, the division and the conversion to decimal take about as long again as the terms.
		s.Left = time.Duration(float64(time.Since(r.started)) * (2*float64(planned)/float64(s.Samples) - 1))
	}
	return s
}

func (r *run) solve() (pipeline.Snapshot, error) {
	var estimates []*formula.Expr
	m := r.meter(baseWork)
	err := m.Try(func() { estimates = interpret.Estimates(m, r.File, r.Set) })
	if errors.Is(err, formula.ErrBudget) {
		s := r.snapshot(pipeline.Unreachable)
		s.Notes = []string{tooLong}
		return s, nil
	}
	status := pipeline.Reached
	for i := 0; i < len(estimates) && err == nil; i++ {
		if err = r.estimate(i, estimates[i]); !r.readings[i].Reached && !r.readings[i].Target.IsZero() {
			status = pipeline.Unreachable
		}
	}
	switch {
	case errors.Is(err, errTermLimit):
		return r.snapshot(pipeline.Limit), nil
	case status == pipeline.Reached && r.task.Config.Continuous:
		status = pipeline.Complete
	}
	return r.snapshot(status), fault(err)
}

const tooLong = "the model's loops are too long to run in exact arithmetic"

// estimate raises the precision until the target is met, or more does not help.
func (r *run) estimate(i int, e *formula.Expr) error {
	const glimpse = 64 // bits of a quick first result, to show during a long run
	aim := r.task.Target(i)
	if aim.IsZero() || !r.task.Targeted {
		aim = pipeline.Target{Digits: float64Digits}
	}
	wanted := bitsFor(aim)
	budget := baseWork * (1 + int64(wanted)/128)
	m, goal := r.meter(budget), wanted
	if goal > 16*glimpse {
		goal = glimpse
	}
	var current *summer
	best, why := ball.Unknown(), ""
	err := m.Try(func() {
		for {
			var sums []sum
			value := withValues(m, e, ball.Prec(goal+32), func(s *formula.Series) ball.Ball {
				if r.summers[s] == nil {
					r.summers[s] = newSummer(s, &r.counter)
				}
				current = r.summers[s]
				sums = append(sums, current.sum(m, goal))
				return sums[len(sums)-1].value
			})
			if value.Problem() != "" {
				faultAt(r.File.Stmts[len(r.File.Stmts)-1].Pos().String(), "%s is undefined: it holds %s", r.Names[i], value.Problem())
			}
			gained := !best.Known() || value.Radius().Top() < best.Radius().Top()-4
			if gained && value.Printable() {
				best = value
				r.publish(i, e, value, aim, sums)
			}
			missing := shortfall(value, aim)
			switch {
			case missing <= 0 && value.Printable():
				return
			case goal < wanted:
				goal = wanted
				continue
			case !gained:
				why = "no method here bounds the error more tightly; ask for less precision"
				return
			case value.Sign() != 0 && value.Printable():
				goal += missing + 8
				continue
			case goal > max(1<<14, 2*wanted) || m.Left() < budget-budget/32:
				why = elusive(value)
				return
			}
			goal = 2*goal + 64
		}
	})
	return r.conclude(i, current, why, err)
}

func elusive(value ball.Ball) string {
	switch {
	case !value.Known():
		return "the formula seems to divide by 0, or to lie at the edge of a function's domain; check it"
	case !value.Printable():
		return "the value is too large or too small to write down"
	}
	return "the value cannot be told from 0, so it has no leading digit; give an absolute target, such as --within 1e-30"
}

// conclude records why an estimate fell short.
func (r *run) conclude(i int, current *summer, why string, err error) error {
	refused, isRefusal := errors.AsType[refusal](err)
	bounded := r.readings[i].Bound != ""
	switch {
	case errors.Is(err, formula.ErrBudget):
		why = overBudget
	case isRefusal:
		why = string(refused)
	case err != nil:
		return err
	}
	if why != "" && !bounded && current != nil && err != nil {
		if current.Product {
			why = "taking the logarithms of the factors, " + why
		}
		if why, err = current.explain(r.meter, why); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.readings[i].Reached {
		r.readings[i].Unreachable = why
	}
	return nil
}

func (r *run) publish(i int, e *formula.Expr, value ball.Ball, aim pipeline.Target, sums []sum) {
	reading := pipeline.Reading{Estimate: estimateOf(r.Names[i], value), Target: r.task.Target(i)}
	reading.Decimal, reading.Bound = decimalOf(e, value, aim), aggregate.Proved
	reading.Reached = !reading.Target.IsZero() && shortfall(value, reading.Target) <= spare
	methods := []string{"exact"}
	if len(sums) > 0 {
		methods = nil
	}
	for _, s := range sums {
		if methods = append(methods, s.method); !s.proved {
			reading.Bound = aggregate.Estimated
		}
		if s.note != "" && !slices.Contains(reading.Notes, s.note) {
			reading.Notes = append(reading.Notes, s.note)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.readings[i], r.methods[i] = reading, methods
}
