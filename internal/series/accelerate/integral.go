package accelerate

import (
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// An Integral is that of a smooth function from one index to infinity.
type Integral struct {
	Meter *formula.Meter
	F     *formula.Function
	From  int64
	// Calm is an index beyond which the function falls steadily.
	Calm ball.Ball
	// Logarithmic is set if x·F(x) falls only as a power of log x.
	Logarithmic bool
}

// Within computes the integral to about 2^top, or to goal bits if that is cruder, by double exponential quadrature
// in log x. The error is taken to be the change that the last halving of the step made.
func (q Integral) Within(top, goal int) ball.Ball {
	const farthest, finest = 1 << 13, 13
	p := ball.Prec(goal+Guard+63) / 64 * 64
	var sum ball.Ball
	var ends [2]int // in steps of a half
	for side, step := range []int{-1, 1} {
		for k, small := side-1, 0; small < 2; k += step {
			value, x := q.node(p, top, ball.Int(int64(k)).Shift(-1))
			top = max(top, sum.Top()-goal)
			if value.Radius().Top() > max(top, value.Top()-goal) || k > farthest || q.Logarithmic && k > 18 {
				return ball.Unknown()
			}
			if small++; value.Top() > top-8 || step > 0 && ball.Less(x, q.Calm) {
				small = 0
			}
			sum, ends[side] = p.Add(sum, value), k-step
		}
	}
	best := ball.Unknown()
	for level := 2; level <= finest; level++ {
		values := make([]ball.Ball, (ends[1]-ends[0])<<(level-2))
		finished := q.Meter.Within(q.Meter.Left(), func(m *formula.Meter) {
			part := q
			part.Meter = m
			m.Each(len(values), func(i int) {
				values[i], _ = part.node(p, top, ball.Int(int64(ends[0]<<(level-1)+2*i+1)).Shift(-level))
			})
		})
		if !finished {
			break
		}
		cruder := sum.Shift(1 - level)
		for _, value := range values {
			sum = p.Add(sum, value)
		}
		if best = sum.Shift(-level).Widen(p.Sub(sum.Shift(-level), cruder).Shift(2)); level > 2 && best.Radius().Top() <= top {
			break
		}
		if level == finest {
			return ball.Unknown()
		}
	}
	return best.Widen(ball.Int(1).Shift(top - 4))
}

// node returns the integrand after the change of variable, and the point at which it took F.
func (q Integral) node(p ball.Prec, top int, t ball.Ball) (value, x ball.Ball) {
	q.Meter.Spend(120 * formula.Cost(p))
	down := p.Exp(t.Neg())
	exponent, slope := p.Sub(t, down), p.Add(ball.Int(1), down)
	if q.Logarithmic {
		up := p.Exp(t)
		exponent, slope = p.Sub(up, down), p.Add(up, down)
	}
	// Rounding moves the node a little, which the guard bits cover, and F is taken exactly there.
	u := p.Exp(exponent).Mid()
	x = p.Mul(ball.Int(q.From), p.Exp(u)).Mid()
	weight := p.Mul(p.Mul(u, slope), x)
	most := 2*p + 256 + ball.Prec(min(4*x.Top(), 1<<14))
	f := q.F.Until(q.Meter, x, p, most, func(f ball.Ball) bool {
		return f.Accuracy() > int(p)-16 || p.Mul(f.Radius(), weight).Top() < top-12
	})
	return p.Mul(f, weight), x
}
