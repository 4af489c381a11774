package kernels

import (
	"math"
	"sync"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func exponentials() Family {
	return Family{Name: "exp", Tables: []*lane.Table{expTable()}, Kernels: []*lane.Kernel{
		unary("Exp", exp),
		unary("expBounded", expBounded),
		unary("ExpNearZero", func(x float) float { return num(0.25).Less(x.Abs()).Rarely(exp(x), expSmall(x)) }),
		unary("expSmall", expSmall),
	}}
}

const (
	expStepBits = 3   // e^x is 2^(k/8) e^r
	expBound    = 700 // up to here the result is a normal number
)

// stepPower is 2^(k/8).
func stepPower(k uint64) fit.Real {
	return fit.Exp(fit.Ln2().Mul(fit.R(float64(k))).Scale(-expStepBits))
}

var expTable = sync.OnceValue(func() *lane.Table {
	t := &lane.Table{Name: "expTable", Doc: "holds the bits of 2^(k/8), less k<<49, so that adding k<<49 for any k scales it."}
	for k := range uint64(lane.PickEntries) {
		t.Words = append(t.Words, math.Float64bits(stepPower(k).Float())-k<<(mantissaBits-expStepBits))
	}
	return t
})

// expSlope is (e^r - 1)/r, weighted for the relative error of e^r.
func expSlope(r fit.Real) (y, weight fit.Real) {
	return fit.Exp(r).Sub(fit.R(1)).Div(r), r.Div(fit.Exp(r))
}

// expReduce splits x into k ln(2)/8 + r, and returns k in the low bits of steps.
func expReduce(x float) (steps word, r float) {
	step := fit.Ln2().Scale(-expStepBits)
	shifted := x.MulAdd(num(fit.R(1).Div(step).Float()), num(rounder))
	k, parts := shifted.Sub(num(rounder)), step.Split(2)
	return shifted.Bits(), x.SubMul(k, num(parts[0])).SubMul(k, num(parts[1]))
}

// expRate is (e^r - 1)/r for a reduced r.
func expRate(r float) float {
	const reach = 1.001 * math.Ln2 / (2 << expStepBits)
	return approximate(r, 6, -reach, reach, expSlope)
}

// expScale is 2^(k/8) (1 + growth), if that is a normal number.
func expScale(steps word, growth float) float {
	scale := expTable().Pick(steps).Add(steps.ShiftLeft(mantissaBits - expStepBits)).Float()
	return growth.MulAdd(scale, scale)
}

// expClamp keeps x to where the result stops changing, and a NaN as it is.
func expClamp(x float) float { return num(-750).Max(num(750).Min(x)) }

// expScaleFar is expScale for the steps of an x beyond expBound. It works 2^512
// nearer to 1, and lets the last product overflow or underflow.
func expScaleFar(x float, steps word, growth float) float {
	factor := x.Less(num(0)).Select(num(0x1p-512), num(0x1p512))
	factorSteps := factor.Bits().Sub(bits(oneBits)).ShiftRight(mantissaBits - expStepBits)
	return expScale(steps.Sub(factorSteps), growth).Mul(factor)
}

// expBounded needs |x| <= expBound.
func expBounded(x float) float {
	steps, r := expReduce(x)
	steps, r = steps.Ahead(), r.Ahead()
	return expScale(steps, expRate(r).Mul(r))
}

func exp(x float) float {
	far := num(expBound).Less(x.Abs())
	steps, r := expReduce(expClamp(x))
	return far.Rarely(expScaleFar(x, steps, expRate(r).Mul(r)), expBounded(x))
}

// expSmall needs |x| <= 1/4.
func expSmall(x float) float {
	return approximate(x, 9, -0.25, 0.25, expSlope).MulAdd(x, num(1))
}
