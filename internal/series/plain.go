package series

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/series/accelerate"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/internal/series/interpret"
	"github.com/settle-engine/settle/internal/series/shape"
	"github.com/settle-engine/settle/pipeline"
)

// A plainSeries is a series made ready to be summed term by term.
type plainSeries struct {
	*summer  // of the terms that are added up: for a product, their logarithms
	whole    *formula.Series
	head     ball.Ball // the product of the factors before those
	column   int       // of the stream, or -1
	parts    []part
	fraction func() *shape.Fraction // either may be nil
	// Slow terms are taken up to end, and rest bounds all the others.
	end  int64
	rest ball.Ball
}

// plainSums is a model made ready to be summed term by term.
type plainSums struct {
	*Model
	stream    Stream
	estimates []*formula.Expr
	series    []*plainSeries
}

const plainGoal = 64

// plain returns the job that streams the terms through the pipeline, or one that says why it cannot.
func (model *Model) plain(ctx context.Context, cfg pipeline.Config, stream Stream) pipeline.Runner {
	if cfg.MaxTime > 0 {
		const leastTime = 1e9 // a run that is merely short must still start
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(cfg.MaxTime, leastTime))
		defer cancel()
	}
	sums := &plainSums{Model: model, stream: stream}
	m := formula.NewMeter(ctx, 1, baseWork)
	var current *summer
	err := m.Try(func() {
		sums.estimates = interpret.Estimates(m, model.File, model.Set)
		for _, e := range sums.estimates {
			for _, s := range seriesIn(e) {
				if sums.place(s) < 0 {
					current = newSummer(s, &counter{})
					sums.series = append(sums.series, prepare(m, current, stream))
				}
			}
		}
	})
	if err == nil {
		return sums.job()
	}
	return pipeline.Direct(model.Identity, model.Targets, func(ctx context.Context, task *pipeline.Task) (pipeline.Snapshot, error) {
		r := model.newRun(ctx, task)
		r.methods[0] = []string{"plain"}
		if errors.Is(err, context.DeadlineExceeded) {
			return r.snapshot(pipeline.Limit), nil
		} else if errors.Is(err, context.Canceled) {
			return r.snapshot(pipeline.Interrupted), nil
		}
		failed := slices.IndexFunc(sums.estimates, func(e *formula.Expr) bool {
			return current != nil && slices.Contains(seriesIn(e), current.Series)
		})
		failure := r.conclude(max(0, failed), current, "", err)
		return r.snapshot(pipeline.Unreachable), fault(failure)
	})
}

func (sums *plainSums) place(s *formula.Series) int {
	return slices.IndexFunc(sums.series, func(each *plainSeries) bool { return each.whole == s })
}

func prepare(m *formula.Meter, whole *summer, stream Stream) *plainSeries {
	s := &plainSeries{summer: whole, whole: whole.Series, column: -1, end: math.MaxInt64}
	if whole.Product {
		if s.head = whole.factorHead(m, plainGoal); s.head.IsZero() {
			s.end = math.MinInt64
			return s
		}
		s.summer = whole.logs
	}
	s.checkRatio(m)
	s.survey(m, plainGoal)
	switch sh := s.shape; {
	case sh.Slow:
		if s.end, s.rest = s.slowEnd(m, plainGoal); !s.rest.Known() {
			refuse("the terms hold a loop or an inner sum and shrink slowly, so plain summation cannot bound the rest; use the method auto")
		}
		return s
	case s.accelerates(plainGoal):
		s.parts = s.summer.parts(m)
		for _, each := range s.parts {
			if each.decay == shape.Logarithmic && !s.waveAfter(m, each, max(sh.Horizon, exactTerms)).Known() {
				refuse(noIntegral)
			}
		}
	case sh.Negligible(sh.Scale) == math.MaxInt64:
		refuse(untamed)
	}
	s.column = stream.columnOf(m, whole)
	s.fraction = sync.OnceValue(func() *shape.Fraction { return shape.FractionOf(s.Term, s.First) })
	return s
}

func (sums *plainSums) job() pipeline.Runner {
	layout := sums.stream.Layout
	layout.First = min(layout.First, 64) // a quick series is done within a few terms
	merge := func(acc, later *partials) {
		if acc.Sums == nil {
			acc.Sums = make([]partial, len(sums.series))
		}
		acc.Count += later.Count
		for i := range later.Sums {
			acc.Sums[i].merge(&later.Sums[i])
		}
	}
	op := aggregate.Op[partials, partials, []aggregate.Estimate]{
		Add: func(acc *partials, blocks []partials) {
			for i := range blocks {
				merge(acc, &blocks[i])
			}
		},
		Merge:  merge,
		Export: func(acc *partials, _ float64) []aggregate.Estimate { return sums.export(acc) },
	}
	source := pipeline.Source[partials]{Layout: layout, Open: sums.reader}
	return pipeline.ReadFrom(source).RollingAggregate(op).Targets(sums.Targets...).Identified(sums.Identity)
}

func (sums *plainSums) export(acc *partials) []aggregate.Estimate {
	estimates := make([]aggregate.Estimate, len(sums.estimates))
	for i, name := range sums.Names {
		estimates[i] = unknown(name, "")
	}
	if acc.Count == 0 {
		return estimates
	}
	m := formula.NewMeter(context.Background(), 1, baseWork)
	err := m.Try(func() {
		tails := make([]ball.Ball, len(sums.series))
		for i, s := range sums.series {
			tails[i] = s.tailAfter(m, acc.Count)
		}
		for i, e := range sums.estimates {
			estimates[i] = sums.estimate(m, sums.Names[i], e, acc, tails)
		}
	})
	for i := range estimates {
		if err != nil && estimates[i].Bound == "" {
			estimates[i].Unreachable = err.Error()
		}
	}
	return estimates
}

func (sums *plainSums) estimate(m *formula.Meter, name string, e *formula.Expr, acc *partials, tails []ball.Ball) aggregate.Estimate {
	const p = 2 * rough
	spent := true // no tail adds to the rounding error any more
	with := func(tailOf func(ball.Ball) ball.Ball) ball.Ball {
		return withValues(m, e, p, func(whole *formula.Series) ball.Ball {
			i := sums.place(whole)
			s, sum := sums.series[i], acc.Sums[i].ball()
			spent = spent && tails[i].Radius().Top() <= max(sum.Radius().Top(), sum.Top()-plainGoal)
			if sum = p.Add(sum, tailOf(tails[i])); whole.Product {
				return p.Mul(s.head, p.Exp(sum))
			}
			return sum
		})
	}
	value := with(func(tail ball.Ball) ball.Ball { return tail })
	centre := with(func(tail ball.Ball) ball.Ball {
		if !tail.Known() {
			return ball.Ball{}
		}
		return tail.Mid()
	})
	estimate := estimateOf(name, value)
	switch {
	case spent && math.IsNaN(estimate.Value):
		estimate.Unreachable = "the value is undefined or outside float64's range; check the formula, or use the method auto"
	case math.IsNaN(estimate.Value):
		estimate.Value = estimateOf(name, centre).Value
	default:
		estimate.Bound, estimate.Resolution = aggregate.Estimated, centre.Radius().Float64()
		if spent {
			estimate.Resolution = estimate.Margin()
		}
	}
	return estimate
}

// tailAfter bounds the terms that follow the first count, without acceleration.
func (s *plainSeries) tailAfter(m *formula.Meter, count uint64) ball.Ball {
	next := s.whole.First + int64(count)
	if next >= s.end {
		return s.rest
	}
	sh := s.shape
	from := (next + sh.Stride - 1) / sh.Stride
	if sh.Slow || next < max(1, s.First) || from < sh.Horizon {
		return ball.Unknown()
	}
	best := ball.Ball{}.Widen(sh.Rest(m, from))
	if len(s.parts) > 0 && best.Top() > sh.Scale-2*plainGoal {
		var waves ball.Ball
		for _, each := range s.parts {
			waves = (2 * rough).Add(waves, s.waveAfter(m, each, from))
		}
		if waves.Radius().Top() < best.Radius().Top() {
			best = waves
		}
	}
	return (2 * rough).Add(best, s.span(m, next, from*sh.Stride, rough, noFloor))
}

// waveAfter is the integral test for a steady wave, and Dirichlet's for the others, of which Leibniz's is a case.
func (s *plainSeries) waveAfter(m *formula.Meter, each part, from int64) ball.Ball {
	first := s.at(m, formula.Compile(each.amplitude), from, rough, noFloor)
	variation := s.shape.Variation(each.amplitude, from, first)
	switch each.Kind {
	case shape.Steady:
		top := variation.Top() - 5
		if variation.IsZero() {
			top = s.shape.Scale - plainGoal
		}
		area := s.integral(m, each, from).Within(top, plainGoal-accelerate.Guard)
		return (2 * rough).Add(area, first.Shift(-1)).Widen(variation.Shift(-1))
	case shape.Alternating:
		return rough.Mul(first, ball.Int(1-2*(from%2))).Widen(variation).Shift(-1)
	default:
		phase, _, size := accelerate.Geometric(2*rough, m.Value(each.Angle, 2*rough), from)
		if each.sine {
			phase.Cos = phase.Sin
		}
		return rough.Mul(first, phase.Cos).Widen(rough.Mul(variation, size))
	}
}
