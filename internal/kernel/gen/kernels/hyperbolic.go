package kernels

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func hyperbolics() Family {
	return Family{Name: "hyperbolic", Kernels: []*lane.Kernel{
		unary("Expm1", expm1),
		inPairs(unary("Sinh", sinh)),
		unary("Cosh", cosh),
		inPairs(unary("Tanh", tanh)),
	}}
}

// expm1Parts returns two numbers whose sum is e^x - 1, for |x| <= expBound.
func expm1Parts(x float) (major, minor float) {
	const reach = 1.001 * math.Ln2 / 2
	ln2 := longNum(fit.Ln2())
	shifted := x.MulAdd(num(1/math.Ln2), num(rounder+exponentBias))
	k := shifted.Sub(num(rounder + exponentBias))
	rough := x.SubMul(k, ln2.high)
	r := rough.SubMul(k, ln2.low)
	low := rough.Sub(r).SubMul(k, ln2.low)
	curve := approximate(r, 10, -reach, reach, func(r fit.Real) (y, weight fit.Real) {
		return fit.Exp(r).Sub(fit.R(1)).Sub(r).Div(r.Mul(r)), r
	})
	tail := curve.MulAdd(r.Mul(r), low.MulAdd(r, low))
	scale := shifted.Bits().ShiftLeft(mantissaBits).Float()
	major, lost := orderedSum(scale.Sub(num(1)), scale.Mul(r))
	return major, tail.MulAdd(scale, lost)
}

func longExpm1(x float) long { return longOf(orderedSum(expm1Parts(x))) }

// withSignOf gives y the sign of x, which settles that of a zero.
func withSignOf(x, y float) float { return y.Abs().Flip(x.Sign()) }

func expm1(x float) float {
	far := num(expBound).Less(x)
	return far.Rarely(exp(x), withSignOf(x, longOf(expm1Parts(num(-40).Max(x))).rounded()))
}

// halfExpFar is e^x / 2 for an x over expBound.
func halfExpFar(x float) float {
	steps, r := expReduce(expClamp(x))
	return expScaleFar(x, steps.Sub(bits(1<<expStepBits)), expRate(r).Mul(r))
}

// sinh is (E + E/(E+1))/2 for E = e^x - 1, in which nothing cancels.
func sinh(x float) float {
	size := x.Abs()
	far := num(expBound).Less(size)
	grown := longExpm1(size)
	shrunk := grown.over(grown.plus(num(1)))
	twice := grown.high.Add(shrunk.high.Add(shrunk.low.Add(grown.low)))
	return far.Rarely(halfExpFar(size), twice.Mul(num(0.5))).Flip(x.Sign())
}

func cosh(x float) float {
	size := x.Abs()
	far := num(expBound).Less(size)
	grown := expBounded(size)
	return far.Rarely(halfExpFar(size), grown.MulAdd(num(0.5), num(0.5).Div(grown)))
}

// tanh is E/(E+2) for E = e^(2x) - 1. From 20 on it is 1.
func tanh(x float) float {
	grown := longExpm1(num(20).Min(x.Abs()).Mul(num(2)))
	return grown.over(grown.plus(num(2))).rounded().Flip(x.Sign())
}
