// Package accelerate sums the tail of a smooth series from few of its terms.
//
// Each method returns a ball whose radius is the rounding error, which is proved, plus an estimate of its own
// error. None checks that the series converges: each would give a divergent one a value.
package accelerate

import (
	"math/big"
	"math/bits"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A Tail is the terms of a series from one index on.
type Tail struct {
	Meter *formula.Meter
	From  int64
	// Terms gives the first count terms, each to about p bits.
	Terms func(count int, p ball.Prec) []ball.Ball
}

// Guard is how many bits beyond its goal a method works to. Its estimate of its own error is raised by half as many.
const Guard = 24

// agreed takes the distance from a cruder result, many times over, for the error of the best.
func agreed(p ball.Prec, best, cruder ball.Ball) ball.Ball {
	return best.Widen(p.Sub(best, cruder).Shift(Guard / 2))
}

// Alternating sums (-1)^k·term(k) by the method of Cohen, Rodriguez Villegas and Zagier.
func (t Tail) Alternating(goal int) ball.Ball {
	p := ball.Prec(goal + 2*Guard)
	count := (goal+Guard)*100/254 + 8
	terms := t.Terms(count, p)
	for k := 1; k < count; k += 2 {
		terms[k] = terms[k].Neg()
	}
	// The partial sums are weighted by the coefficients of a Chebyshev polynomial.
	average := func(n int) ball.Ball {
		t.Meter.Spend(int64(n) * (formula.Cost(0) + int64(p)/4))
		return p.AverageSum(terms[:n], func(k int) (up, down int64) {
			return 2 * int64(n-k) * int64(n+k), int64(2*k+1) * int64(k+1)
		}, chebyshevAtThree(n))
	}
	return agreed(p, average(count), average(count-5))
}

func chebyshevAtThree(n int) ball.Ball {
	now, before, six := big.NewInt(1), big.NewInt(3), big.NewInt(6)
	var scaled big.Int
	for range n {
		now, before = before.Sub(scaled.Mul(now, six), before), now
	}
	return ball.BigInt(now)
}

// LevinOrder is about how many terms Levin's transformation takes, and the least index to start it at.
func LevinOrder(goal int) int { return (goal+Guard)*10/42 + 8 }

// Levin sums terms that are n^s times a series in 1/n, by Levin's u transformation.
func (t Tail) Levin(goal int) ball.Ball {
	order := LevinOrder(goal)
	// The weights alternate, and cancel this many bits.
	p := ball.Prec(goal + 2*Guard + order*(3+bits.Len64(uint64(t.From)/uint64(order))))
	terms := t.Terms(order+1, p)
	sums := partialSums(p, terms)
	lower := order - 4 - order/64
	var parts [2][]quotient
	parts[0], parts[1] = make([]quotient, order+1), make([]quotient, order+1)
	weights := [2][]ball.Ball{binomials(order), binomials(lower)}
	t.Meter.Each(order+1, func(k int) {
		t.Meter.Spend(8 * formula.Cost(p))
		n := ball.Int(t.From + int64(k))
		below := p.Div(p.PowInt(n, int64(lower-2)), terms[k])
		q := quotient{p.Mul(below, sums[k]), below}
		parts[0][k] = q.times(p, p.Mul(weights[0][k], p.PowInt(n, int64(order-lower))))
		if k <= lower {
			parts[1][k] = q.times(p, weights[1][k])
		}
	})
	return agreed(p, total(p, parts[0]), total(p, parts[1]))
}

type quotient struct{ above, below ball.Ball }

func (q quotient) times(p ball.Prec, x ball.Ball) quotient {
	return quotient{p.Mul(q.above, x), p.Mul(q.below, x)}
}

func total(p ball.Prec, parts []quotient) ball.Ball {
	var sum quotient
	for _, q := range parts {
		sum = quotient{p.Add(sum.above, q.above), p.Add(sum.below, q.below)}
	}
	if sum.below.Sign() == 0 || !sum.above.Known() {
		return ball.Unknown()
	}
	return p.Div(sum.above, sum.below)
}

// binomials lists the coefficients of (1-x)^n.
func binomials(n int) []ball.Ball {
	row, c := make([]ball.Ball, n+1), big.NewInt(1)
	for k := range row {
		row[k] = ball.BigInt(new(big.Int).Set(c))
		c.Quo(c.Mul(c, big.NewInt(int64(k-n))), big.NewInt(int64(k+1)))
	}
	return row
}

func partialSums(p ball.Prec, terms []ball.Ball) []ball.Ball {
	sums := make([]ball.Ball, len(terms))
	var sum ball.Ball
	for k, term := range terms {
		sum = p.Add(sum, term)
		sums[k] = sum
	}
	return sums
}

// Sidi sums terms that mix up to depth powers of n or of log n, by Levin and Sidi's d transformation. It takes the
// rest of the series to be the sum over k < depth of n^(k+1)·Δ^k term(n), each times a polynomial in 1/n.
func (t Tail) Sidi(goal, depth int) ball.Ball {
	count := depth*LevinOrder(goal) + 8*depth
	p := ball.Prec(goal + 2*Guard + count*(3+bits.Len64(uint64(t.From)/uint64(count))))
	t.Meter.Spend(int64(count*count*(depth+2)) * formula.Cost(p) / 2)
	terms := t.Terms(count+depth, p)
	sums, ones, inverses := partialSums(p, terms)[:count], make([]ball.Ball, count), make([]ball.Ball, count)
	rows := make([][]ball.Ball, depth, depth+2)
	for i := range count {
		ones[i], inverses[i] = ball.Int(1), p.Div(ball.Int(1), ball.Int(t.From+int64(i)))
	}
	for k := range rows {
		for i := range count {
			rows[k] = append(rows[k], p.Mul(terms[i], p.PowInt(ball.Int(t.From+int64(i)), int64(k+1))))
			terms[i] = p.Sub(terms[i+1], terms[i])
		}
		for i := count; i+1 < len(terms); i++ {
			terms[i] = p.Sub(terms[i+1], terms[i])
		}
	}
	// Each index is eliminated by one row in turn, which then takes the next power of 1/n. Radii would grow far
	// faster than the errors do, so they are dropped: rounding shows as disagreement.
	rows = append(rows, sums, ones)
	var cruder ball.Ball
	for l := range count - 1 {
		pivot := rows[l%depth]
		t.Meter.Each(len(rows), func(r int) {
			t.Meter.Spend(0)
			if row := rows[r]; r != l%depth {
				factor := p.Div(row[l].Mid(), pivot[l].Mid())
				for i := l + 1; i < count; i++ {
					row[i] = p.Sub(row[i], p.Mul(factor, pivot[i])).Mid()
				}
			}
		})
		for i := l + 1; i < count; i++ {
			pivot[i] = p.Mul(pivot[i], p.Sub(inverses[i], inverses[l])).Mid()
		}
		if l == count-2-depth*(4+count/64) {
			cruder = p.Div(sums[l+1], ones[l+1])
		}
	}
	if best := agreed(p, p.Div(sums[count-1], ones[count-1]), cruder); best.Known() {
		return best.Widen(best.Shift(-goal - Guard))
	}
	return ball.Unknown()
}
