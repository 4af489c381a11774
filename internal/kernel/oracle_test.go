package kernel

import (
	"math"
	"math/big"
	"sync"
)

// The oracle computes in math/big, and shares no code with the generator.

const (
	oracleBits = 160
	angleBits  = 1300 // enough to reduce the largest float64
)

func exact(x float64) *big.Float { return new(big.Float).SetPrec(oracleBits).SetFloat64(x) }

func nearest(x *big.Float) float64 {
	f, _ := x.Float64()
	return f
}

// taylor sums the terms x^n/n! from n = first, in steps of step, each times sign against the last.
func taylor(x *big.Float, first, step int, sign float64) *big.Float {
	sum, term := exact(0), exact(1)
	for n := range 45 {
		if n >= first && (n-first)%step == 0 {
			sum.Add(sum, term)
			term.Mul(term, exact(sign))
		}
		term.Mul(term, x).Quo(term, exact(float64(n+1)))
	}
	return sum
}

func trueExp(x *big.Float) *big.Float {
	const halvings = 12
	y := taylor(exact(0).SetMantExp(x, -halvings), 0, 1, 1)
	for range halvings {
		y.Mul(y, y)
	}
	return y
}

// trueLog refines a guess by Newton's method, which doubles its digits.
func trueLog(x float64) *big.Float {
	fraction, exponent := math.Frexp(x)
	y := exact(math.Log(fraction) + float64(exponent)*math.Ln2)
	if 0.5 < x && x < 2 {
		y = exact(math.Log(x))
	}
	for range 2 {
		ratio := exact(x)
		y.Add(y, ratio.Quo(ratio, trueExp(y)).Sub(ratio, exact(1)))
	}
	return y
}

// halfPi is π/2, by the Gauss-Legendre iteration.
var halfPi = sync.OnceValue(func() *big.Float {
	long := func(x float64) *big.Float { return exact(x).SetPrec(angleBits) }
	a, b, t := long(1), long(0).Sqrt(long(0.5)), long(0.25)
	for i := range 11 {
		next := long(0).Add(a, b)
		next.SetMantExp(next, -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, next)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), i))
		a = next
	}
	a.Mul(a, a).Quo(a, t)
	return a.SetMantExp(a, -1)
})

// trueSin is sin(x + quadrants π/2).
func trueSin(x float64, quadrants int64) *big.Float {
	turns := exact(x).SetPrec(angleBits)
	whole, _ := turns.Quo(turns, halfPi()).Int(nil)
	r := exact(0).Mul(turns.Sub(turns, new(big.Float).SetInt(whole)), halfPi())
	quadrant := whole.Add(whole, big.NewInt(quadrants)).Mod(whole, big.NewInt(4)).Int64()
	y := taylor(r, int(1-quadrant%2), 2, -1)
	if quadrant >= 2 {
		y.Neg(y)
	}
	return y
}

func truePow(x, y float64) *big.Float { return trueExp(exact(0).Mul(trueLog(x), exact(y))) }

// ulps is the error of got, in units of the last place of want.
func ulps(got float64, want *big.Float) float64 {
	switch {
	case math.IsInf(got, 0) && got == nearest(want):
		return 0
	case math.IsNaN(got) || math.IsInf(got, 0):
		return math.Inf(1)
	}
	miss := exact(got)
	miss.Sub(miss, want)
	return math.Abs(nearest(miss.SetMantExp(miss, -max(want.MantExp(nil)-53, -1074))))
}

func plus(x, y *big.Float) *big.Float  { return exact(0).Add(x, y) }
func minus(x, y *big.Float) *big.Float { return exact(0).Sub(x, y) }
func times(x, y *big.Float) *big.Float { return exact(0).Mul(x, y) }
func over(x, y *big.Float) *big.Float  { return exact(0).Quo(x, y) }

func trueExpm1(x float64) *big.Float {
	if math.Abs(x) < 0.5 {
		return taylor(exact(x), 1, 1, 1)
	}
	return minus(trueExp(exact(x)), exact(1))
}

// trueLog1p takes a step of Newton's method from package math's result.
func trueLog1p(x float64) *big.Float {
	guess := math.Log1p(x)
	return plus(exact(guess), over(minus(exact(x), trueExpm1(guess)), trueExp(exact(guess))))
}

// trueAngle turns the point (x, y) back by a guess. The angle that is left equals its tangent.
func trueAngle(y, x *big.Float) *big.Float {
	guess := math.Copysign(math.Atan2(nearest(y), nearest(x)), nearest(y))
	sin, cos := trueSin(guess, 0), trueSin(guess, 1)
	return plus(exact(guess), over(minus(times(y, cos), times(x, sin)), plus(times(x, cos), times(y, sin))))
}

// bell is e^(-x²)/√π.
func bell(x *big.Float) *big.Float {
	return over(trueExp(minus(exact(0), times(x, x))), exact(0).Sqrt(times(exact(2), halfPi())))
}

// trueErf needs |x| <= 7.
func trueErf(x *big.Float) *big.Float {
	sum, term, ratio := exact(0), times(exact(2), x), times(exact(2), times(x, x))
	for n := 3.0; n < 400; n += 2 {
		sum, term = plus(sum, term), over(times(term, ratio), exact(n))
	}
	return times(sum, bell(x))
}

// trueErfc uses Laplace's continued fraction in the tail.
func trueErfc(x *big.Float) *big.Float {
	if nearest(x) < -7 {
		return exact(2)
	} else if nearest(x) < 5 {
		return minus(exact(1), trueErf(x))
	}
	fraction := x
	for n := 80.0; n > 0; n-- {
		fraction = plus(x, over(exact(n/2), fraction))
	}
	return over(bell(x), fraction)
}

func overRootTwo(x *big.Float) *big.Float { return over(x, exact(0).Sqrt(exact(2))) }

func trueCDF(x *big.Float) *big.Float {
	return over(trueErfc(overRootTwo(minus(exact(0), x))), exact(2))
}

// trueQuantile takes a step of Newton's method from the result under test.
func trueQuantile(p float64) *big.Float {
	z := exact(NormalQuantile.Eval(p))
	return minus(z, over(minus(trueCDF(z), exact(p)), overRootTwo(bell(overRootTwo(z)))))
}

// longLog takes a step of Halley's method, which triples the digits.
func longLog(x *big.Float) *big.Float {
	m := exact(0)
	exponent := x.MantExp(m)
	guess := exact(float64(exponent)*math.Ln2 + math.Log(nearest(m)))
	power := trueExp(guess)
	return plus(guess, over(times(exact(2), minus(x, power)), plus(x, power)))
}

// trueLgamma moves x up to where five terms of Stirling's series are enough.
func trueLgamma(x float64) *big.Float {
	if x == 1 || x == 2 {
		return exact(0)
	}
	y, factors := exact(x), exact(1)
	for nearest(y) < 600 {
		y, factors = plus(y, exact(1)), times(factors, y)
	}
	sum := minus(times(minus(y, exact(0.5)), longLog(y)), y)
	sum = plus(sum, over(longLog(over(times(exact(4), halfPi()), times(factors, factors))), exact(2)))
	power := y
	for _, divisor := range []float64{12, -360, 1260, -1680, 1188} {
		sum, power = plus(sum, over(exact(1), times(exact(divisor), power))), times(power, times(y, y))
	}
	return sum
}
