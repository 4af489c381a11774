package kernels

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func errorFunctions() Family {
	return Family{Name: "erf", Kernels: []*lane.Kernel{
		unary("Erf", erf),
		unary("Erfc", erfc),
		unary("NormalCDF", normalCDF),
		unary("NormalQuantile", normalQuantile),
	}}
}

const (
	erfcLimit = 28      // from here on erfc is 0
	lift      = 0x1p512 // keeps a bell's far tail among the normal numbers
)

// liftedBell is lift e^(-rate x²), for a rate that is a power of 2.
func liftedBell(x float, rate float64) float {
	high, low := exactProduct(x.Mul(num(-rate)), x)
	steps, r := expReduce(high)
	steps, r = steps.Add(bits(uint64(math.Ilogb(lift))<<expStepBits)).Ahead(), r.Add(low).Ahead()
	return expScale(steps, expRate(r).Mul(r))
}

// scaledErfc is e^(x²) erfc(x) for x in [0, erfcLimit]. Times 1 + 2x it is nearly
// flat, and a polynomial in x/(x + knee) fits it.
func scaledErfc(x float) float {
	const knee, middle = 4, 0.5
	u := x.Div(x.Add(num(knee))).Ahead()
	slope := approximate(u.Sub(num(middle)), 21, -middle, erfcLimit/(erfcLimit+knee+0.0)-middle, func(t fit.Real) (y, weight fit.Real) {
		u := t.Add(fit.R(middle))
		x := u.Mul(fit.R(knee)).Div(fit.R(1).Sub(u))
		return fit.ScaledErfc(x).Mul(x.Scale(1).Add(fit.R(1))).Sub(fit.R(1)).Div(u), u
	})
	inverse := num(1).Div(x.MulAdd(num(2), num(1))).Ahead()
	return slope.Mul(u).MulAdd(inverse, inverse)
}

// erfcOfSize is erfc|x|.
func erfcOfSize(x float) float {
	size := num(erfcLimit).Min(x.Abs())
	return liftedBell(size, 1).Mul(scaledErfc(size)).Mul(num(1 / lift))
}

// erfSmall needs |x| <= 1.
func erfSmall(x float) float {
	excess := approximate(x.Mul(x), 12, 0, 1, func(z fit.Real) (y, weight fit.Real) { return fit.ErfRatio(z).Sub(fit.R(1)), fit.R(1) })
	return excess.MulAdd(x, x)
}

// erf is 1 from 6 on. Stopping there keeps subnormal numbers, which are slow, out of it.
func erf(x float) float {
	return x.Abs().Less(num(1)).Select(erfSmall(x), num(1).Sub(erfcOfSize(num(6).Min(x.Abs()))).Flip(x.Sign()))
}

func erfc(x float) float {
	tail := erfcOfSize(num(-6).Max(x))
	return x.Less(num(0)).Select(num(2).Sub(tail), tail)
}

// normalCDF squares x itself: the rounding of x/√2 would cost the tail x² ulp.
func normalCDF(x float) float {
	size := num(erfcLimit * math.Sqrt2).Min(num(9).Min(x).Abs())
	tail := liftedBell(size, 0.5).Mul(scaledErfc(size.Mul(num(1 / math.Sqrt2)))).Mul(num(0.5 / lift))
	return num(0).Less(x).Select(num(1).Sub(tail), tail)
}

// normalQuantile takes one step of Newton's method from normalOf. Near the
// median it compares areas from there, and elsewhere the tails.
func normalQuantile(p float) float {
	size := normalOf(p, num(1), num(0)).Abs()
	tail := p.Min(num(1).Sub(p))
	x := size.Mul(num(1 / math.Sqrt2))
	outer := tail.Less(num(0.25))
	known := outer.Select(tail, erfSmall(x).MulAdd(num(0.5), tail.Sub(num(0.5))))
	miss := outer.Select(scaledErfc(x).Mul(num(0.5)), num(0)).Sub(known.Mul(num(lift)).Div(liftedBell(size, 0.5)))
	refined := miss.MulAdd(num(math.Sqrt2*math.SqrtPi), size)
	return size.Less(infinity()).Select(refined, size).Flip(p.Sub(num(0.5)).Sign())
}
