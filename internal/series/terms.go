package series

import (
	"errors"
	"sync/atomic"

	"github.com/settle-engine/settle/internal/series/accelerate"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A counter counts the terms that a run has taken.
type counter struct {
	taken, planned atomic.Int64
	most           int64 // 0 for no limit
}

var errTermLimit = errors.New("the limit on terms is reached")

// admit ends the run if it may not take so many more terms.
func (c *counter) admit(terms int64) {
	if c.most > 0 && c.taken.Load()+terms > c.most {
		formula.Abandon(errTermLimit)
	}
}

// terms evaluates the terms of one series.
type terms struct {
	*formula.Series
	term    *formula.Function
	counter *counter
}

const (
	rough = ball.Prec(64)
	// chunk is how many terms a worker takes at a time.
	chunk = 64
	// noFloor asks for every term to its own full precision.
	noFloor = -1 << 30
)

// at returns f(n) to about p bits, or to within 2^floor, raising the precision where the formula cancels.
func (t *terms) at(m *formula.Meter, f *formula.Function, n int64, p ball.Prec, floor int) ball.Ball {
	value := f.Until(m, ball.Int(n), p+32, 4*p+2048, func(x ball.Ball) bool {
		return x.Accuracy() >= int(p) || x.Radius().Top() <= floor
	})
	switch {
	case value.Problem() != "":
		faultAt(t.Place, "the term at index %d is undefined: it holds %s", n, value.Problem())
	case !value.Known():
		refuse("the term at index %d cannot be computed: it is too large, or seems to divide by zero", n)
	}
	return value
}

// span returns the sum, or the product, of the terms from one index up to another.
func (t *terms) span(m *formula.Meter, from, to int64, p ball.Prec, floor int) ball.Ball {
	const together = 256 * chunk
	t.counter.admit(to - from)
	total := t.Empty()
	for start := from; start < to; start += together {
		parts := make([]ball.Ball, (min(together, to-start)+chunk-1)/chunk)
		m.Each(len(parts), func(i int) {
			first := start + int64(i)*chunk
			parts[i] = t.Empty()
			for n := first; n < min(to, first+chunk); n++ {
				m.Spend(formula.Cost(0))
				parts[i] = t.Join(p+32, parts[i], t.at(m, t.term, n, p, floor))
			}
			t.counter.taken.Add(min(chunk, to-first))
		})
		for _, part := range parts {
			total = t.Join(p+32, total, part)
		}
	}
	return total
}

// tail serves an amplitude from an index on to a method of acceleration.
func (t *terms) tail(m *formula.Meter, amplitude *formula.Expr, from int64) accelerate.Tail {
	f := formula.Compile(amplitude)
	return accelerate.Tail{Meter: m, From: from, Terms: func(count int, p ball.Prec) []ball.Ball {
		t.counter.admit(int64(count))
		values := make([]ball.Ball, count)
		m.Each((count+chunk-1)/chunk, func(i int) {
			for k := i * chunk; k < min(count, (i+1)*chunk); k++ {
				values[k] = t.at(m, f, from+int64(k), p, noFloor)
				t.counter.taken.Add(1)
			}
		})
		return values
	}}
}
