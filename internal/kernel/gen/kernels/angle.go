package kernels

import (
	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func angles() Family {
	return Family{Name: "angle", Kernels: []*lane.Kernel{
		unary("Asin", asin),
		unary("Acos", acos),
		unary("Atan", atan),
		binary("Atan2", atan2),
	}}
}

// turned is quarters π/2 + t (1 + excess), for quarters of 0, 1 or 2.
func turned(quarters, t, excess float) float {
	halfPi := longNum(fit.Pi().Scale(-1))
	sum, lost := orderedSum(quarters.Mul(halfPi.high), t)
	return sum.Add(t.MulAdd(excess, quarters.MulAdd(halfPi.low, lost)))
}

// excessOver is ratio(z) - 1, for z in [0, reach] and a ratio that starts at 1.
func excessOver(z float, degree int, reach float64, ratio func(fit.Real) fit.Real) float {
	return approximate(z, degree, 0, reach, func(z fit.Real) (y, weight fit.Real) { return ratio(z).Sub(fit.R(1)).Div(z), z }).Mul(z)
}

// asinReduce returns t (1 + excess), which is acos|x| where steep and asin|x| elsewhere.
func asinReduce(x float) (steep lane.Mask, t, excess float) {
	steep = num(0.5).Less(x.Abs())
	z := steep.Select(num(0.5).SubMul(x.Abs(), num(0.5)), x.Mul(x)).Ahead()
	t = steep.Select(num(2).SubMul(x.Abs(), num(2)).Sqrt(), x.Abs()).Ahead()
	return steep, t, excessOver(z, 12, 0.25, fit.AsinRatio)
}

func negatedWhere(m lane.Mask, x float) float {
	return x.Flip(m.Select(bits(lane.SignBit).Float(), num(0)).Bits())
}

func asin(x float) float {
	steep, t, excess := asinReduce(x)
	return turned(steep.Select(num(1), num(0)), negatedWhere(steep, t), excess).Flip(x.Sign())
}

func acos(x float) float {
	steep, t, excess := asinReduce(x)
	quarters := steep.Select(x.Less(num(0)).Select(num(2), num(0)), num(1))
	return turned(quarters, negatedWhere(steep, t.Flip(x.Sign())).Flip(bits(lane.SignBit)), excess)
}

// turnedAtan is quarters π/2 + atan(t), for |t| <= 1.
func turnedAtan(quarters, t float) float {
	quarters, t = quarters.Ahead(), t.Ahead()
	return turned(quarters, t, excessOver(t.Mul(t), 20, 1, fit.AtanRatio))
}

func atan(x float) float {
	size := x.Abs()
	steep := num(1).Less(size)
	return turnedAtan(steep.Select(num(1), num(0)), steep.Select(num(-1).Div(size), size)).Flip(x.Sign())
}

func atan2(y, x float) float {
	rise, run := y.Abs(), x.Abs()
	steep := run.Less(rise)
	t := steep.Select(run, rise).Div(steep.Select(rise, run))
	// Two zeros lie on the axis, and two infinities on the diagonal.
	t = rise.Equal(run).Select(rise.NotEqual(num(0)).Select(num(1), num(0)), t)
	quarters := steep.Select(num(1), x.Bits().TopBit().Select(num(2), num(0)))
	return turnedAtan(quarters, negatedWhere(steep, t.Flip(x.Sign()))).Flip(y.Sign())
}
