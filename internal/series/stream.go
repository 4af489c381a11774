package series

import (
	"context"
	"errors"
	"math"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/pipeline"
)

// A Stream gives the terms of a model's series in float64, from the vector kernels.
type Stream struct {
	Layout  pipeline.Layout
	Batch   int
	Columns []Column
	Open    func() Terms // is called once for each worker
}

// Terms computes up to a batch of terms of every series, numbered from 0.
type Terms func(ctx context.Context, start uint64, count int) ([][]float64, error)

// A Column says where a batch holds the terms of the series at a place in the model.
type Column struct {
	Place  string
	Number int
}

// columnOf finds a series' column. A function that is called twice has two series at one place.
func (stream Stream) columnOf(m *formula.Meter, s *summer) int {
	best, least := -1, math.Inf(1)
	terms := stream.Open()
	for _, c := range stream.Columns {
		distance := 0.0
		for _, place := range []uint64{0, 1, 2, 3, 100, 1001} {
			exact := s.term.At(m, ball.Int(s.First+int64(place)), 2*rough).Float64()
			if columns, err := terms(context.Background(), place, 1); err == nil {
				if d := math.Abs(columns[c.Number][0] - exact); d > 0 {
					distance += min(1, d/math.Abs(exact))
				}
			}
		}
		if c.Place == s.Place && distance < least {
			best, least = c.Number, distance
		}
	}
	return best
}

// partials holds the sum of a run of terms of each series.
type partials struct {
	Count uint64
	Sums  []partial
}

type partial struct {
	Sum      aggregate.Total
	Rounding float64 // bounds the error of the terms, and of adding them
}

func (p *partial) merge(later *partial) {
	p.Sum.Merge(&later.Sum)
	p.Rounding += later.Rounding + float64(math.Abs(p.Sum.High)*0x1p-100)
}

func (p *partial) ball() ball.Ball {
	return (2 * rough).Add(ball.Float(p.Sum.High), ball.Float(p.Sum.Low)).Widen(ball.Float(p.Rounding))
}

func partialOf(sum ball.Ball) partial {
	high := sum.Float64()
	rest := (2 * rough).Sub(sum, ball.Float(high))
	p := partial{Sum: aggregate.Total{High: high, Low: rest.Float64()}}
	if left := rough.Sub(rest, ball.Float(p.Sum.Low)); !left.IsZero() {
		p.Rounding = left.Bound().Float64() + math.SmallestNonzeroFloat64
	}
	return p
}

// exactTerms is how many terms are summed exactly. They hold most of a sum, and so most of its rounding error.
const exactTerms = 256

// A tally sums one block of one series from the kernels.
type tally struct {
	sum         aggregate.Total
	sizes       float64 // at least the sum of the terms' sizes
	first, last float64
}

func (t *tally) add(terms []float64, isFirst bool) {
	sum, _, least, greatest := kernel.Moments(terms, 0)
	t.sum.Merge(&aggregate.Total{High: sum})
	t.sizes += float64(float64(len(terms)) * max(greatest, -least))
	if t.last = terms[len(terms)-1]; isFirst {
		t.first = terms[0]
	}
}

// A blockReader sums blocks for one worker.
type blockReader struct {
	*plainSums
	terms     Terms
	fractions []*fractionSummer // for each series, or nil
	factors   []float64
	logs      kernel.Call // of the factors, in place
}

func (sums *plainSums) reader() pipeline.Reader[partials] {
	r := &blockReader{plainSums: sums, terms: sums.stream.Open(), fractions: make([]*fractionSummer, len(sums.series))}
	r.factors = kernel.Vectors(1, max(sums.stream.Batch, kernel.Lanes))[0]
	r.logs = kernel.Bind(kernel.Log, r.factors, r.factors)
	return r.read
}

// grouped returns what sums a block of the ith series by common denominators, or nil.
func (r *blockReader) grouped(i int, b pipeline.Block) *fractionSummer {
	const from = 1 << 16 // finding the denominator takes as long as this many terms
	s := r.series[i]
	if b.Start < from || s.fraction == nil || s.fraction() == nil {
		return nil
	}
	if r.fractions[i] == nil {
		r.fractions[i] = newFractionSummer(s.fraction())
	}
	if !r.fractions[i].takes(b) {
		return nil
	}
	return r.fractions[i]
}

func (r *blockReader) read(ctx context.Context, b pipeline.Block, emit func([]partials) error) error {
	block, tallies := partials{b.Count, make([]partial, len(r.series))}, r.tally(ctx, b)
	m := formula.NewMeter(ctx, 1, math.MaxInt64)
	err := m.Try(func() {
		for i, s := range r.series {
			if grouped := r.grouped(i, b); grouped != nil {
				block.Sums[i] = grouped.sum(b)
			} else {
				from := s.whole.First + int64(b.Start)
				block.Sums[i] = s.block(m, from, from+int64(b.Count), tallies[i])
			}
		}
	})
	if why, ok := errors.AsType[refusal](err); ok {
		return &pipeline.Fault{Message: string(why)}
	} else if err != nil {
		return fault(err)
	}
	return emit([]partials{block})
}

// tally runs the model's program over a block. A series that has no use for it gets nil.
func (r *blockReader) tally(ctx context.Context, b pipeline.Block) []*tally {
	tallies, needed := make([]*tally, len(r.series)), false
	for i, s := range r.series {
		if b.Start >= exactTerms && s.column >= 0 && r.grouped(i, b) == nil {
			tallies[i], needed = &tally{}, true
		}
	}
	for done, batch := uint64(0), uint64(r.stream.Batch); done < b.Count && needed; done += batch {
		columns, err := r.terms(ctx, b.Start+done, int(min(batch, b.Count-done)))
		if err != nil {
			return make([]*tally, len(r.series)) // the exact terms will show whether the model or float64 is at fault
		}
		for i, t := range tallies {
			if t == nil {
				continue
			}
			column := columns[r.series[i].column]
			if r.series[i].whole.Product {
				column = r.factors[:copy(r.factors, column)]
				r.logs.Run(len(column))
			}
			t.add(column, done == 0)
		}
	}
	return tallies
}

// block takes the kernels' sum if float64 follows the terms, and charges it the error that the formula has at the
// block's ends when every step and constant is rounded to 53 bits. Otherwise it sums the exact terms.
func (s *plainSeries) block(m *formula.Meter, from, to int64, t *tally) partial {
	if t != nil && from >= s.First && from/s.shape.Stride >= s.shape.Horizon {
		const float64Bits = 53
		var worst ball.Ball
		for i, n := range []int64{from, to - 1} {
			off := rough.Sub(s.term.At(m, ball.Int(n), float64Bits), ball.Float([]float64{t.first, t.last}[i]))
			if off = off.Bound(); !off.Known() || ball.Less(worst, off) {
				worst = off
			}
		}
		// The kernel sums 16 lanes, then joins them in 4 steps. Each step rounds by half an ulp.
		const adding = (512/16 + 8) * 0x1p-53
		charged := rough.Mul(worst, ball.Int(to-from)).Float64()
		p := partial{t.sum, charged + float64(t.sizes*adding)}
		trusted := charged <= t.sizes*0x1p-20 || ball.Float(charged).Top() < s.shape.Scale-plainGoal || to-s.First > 1<<16
		if trusted && p.ball().Known() {
			return p
		}
	}
	from, to = max(from, s.First), min(to, s.end)
	if from >= to {
		return partial{}
	}
	// Terms that float64 loses to overflow are often too small to matter.
	if rest := s.shape.Rest(m, from/s.shape.Stride); rest.Top() < s.shape.Scale-2*plainGoal {
		return partialOf(ball.Ball{}.Widen(rest))
	}
	return partialOf(s.span(m, from, to, rough+16, s.shape.Scale-2*plainGoal))
}
