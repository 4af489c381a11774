package accelerate

import (
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// Differences is how many terms Euler and Gregory take. Each gains 3 bits from an index four times this, which for
// Euler is divided by |1 - e^(i·angle)|.
func Differences(goal int) int { return (goal+Guard)/3 + 4 }

// weighted sums weight(k)·Δ^k term(0), and takes the last few summands for its error.
func (t Tail) weighted(p ball.Prec, weights, sizes []ball.Ball) (sum ball.Ball) {
	const last = 3
	terms := t.Terms(len(weights), p)
	for k, weight := range weights {
		t.Meter.Spend(int64(len(terms)) * (300 + int64(p)/16))
		if sum = p.Add(sum, p.Mul(weight, terms[0])); len(terms) <= last {
			sum = sum.Widen(p.Mul(sizes[k], terms[0]).Shift(Guard / 2))
		}
		for i := range terms[1:] {
			terms[i] = p.Sub(terms[i+1], terms[i])
		}
		terms = terms[:len(terms)-1]
	}
	return sum
}

// A Phase is a complex number.
type Phase struct{ Cos, Sin ball.Ball }

func (z Phase) times(p ball.Prec, w Phase) Phase {
	return Phase{p.Sub(p.Mul(z.Cos, w.Cos), p.Mul(z.Sin, w.Sin)), p.Add(p.Mul(z.Cos, w.Sin), p.Mul(z.Sin, w.Cos))}
}

// Geometric returns z^from/(1-z) and 1/(1-z), for z = e^(i·angle), and the size of both.
func Geometric(p ball.Prec, angle ball.Ball, from int64) (sum, factor Phase, size ball.Ball) {
	size = p.Div(ball.Float(0.5), p.Sin(angle.Shift(-1)))
	factor = Phase{ball.Float(0.5), p.Mul(p.Cos(angle.Shift(-1)), size)}
	start := p.Mul(angle, ball.Int(from))
	return Phase{p.Cos(start), p.Sin(start)}.times(p, factor), factor, size.Bound()
}

// Euler sums term(n)·cos(angle·n), or with the sine, by Euler's transformation: summation by parts, over and over.
func (t Tail) Euler(goal int, angle *formula.Expr, sine bool) ball.Ball {
	count := Differences(goal)
	_, _, size := Geometric(128, t.Meter.Value(angle, 128), 0)
	p := ball.Prec(goal + 4*Guard + count*(2+max(0, size.Top())))
	weight, step, size := Geometric(p, t.Meter.Value(angle, p), t.From)
	step.Cos = step.Cos.Neg()
	weights, sizes := make([]ball.Ball, count), make([]ball.Ball, count)
	for k := range weights {
		if weights[k], sizes[k] = weight.Cos, ball.Prec(64).PowInt(size, int64(k+1)); sine {
			weights[k] = weight.Sin
		}
		weight = weight.times(p, step)
	}
	return t.weighted(p, weights, sizes)
}

// Gregory returns the sum of the terms less their integral. It is the Euler-Maclaurin formula with differences in
// place of derivatives.
func (t Tail) Gregory(goal int) ball.Ball {
	count := Differences(goal)
	p := ball.Prec(goal + 2*Guard + count)
	// These are the coefficients of x/log(1+x).
	weights := []ball.Ball{ball.Int(1)}
	for n := 1; n <= count; n++ {
		t.Meter.Spend(int64(n) * (600 + int64(p)/4))
		var next ball.Ball
		for k := n; k >= 1; k-- {
			next = p.Sub(p.Div(weights[n-k], ball.Int(int64(k+1))), next)
		}
		weights = append(weights, next)
	}
	return t.weighted(p, weights[1:], weights[1:])
}
