package kernels

import (
	"math"
	"sync"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func powers() Family {
	return Family{Name: "pow", Tables: []*lane.Table{expErrorTable()}, Kernels: []*lane.Kernel{binary("Pow", pow)}}
}

var expErrorTable = sync.OnceValue(func() *lane.Table {
	t := &lane.Table{Name: "expErrorTable", Doc: "holds the relative error of each entry of expTable."}
	for k := range uint64(lane.PickEntries) {
		parts := stepPower(k).Split(2)
		t.Words = append(t.Words, math.Float64bits(parts[1]/parts[0]))
	}
	return t
})

// longLog is log(2^k (1+f)) as a sum of two numbers, good to about 64 bits.
func longLog(k, f float) (high, low float) {
	inverse := num(1).Div(f.Add(num(2)))
	s := f.Mul(inverse)
	sLow := f.SubMul(s, num(2)).SubMul(s, f).Mul(inverse)

	// 2 atanh(s) = 2s + s³ (2/3 + s² tail), with the product kept to twice the precision.
	z, zLow := exactProduct(s, s)
	cube, cubeLow := exactProduct(z, s)
	cubeLow = zLow.MulAdd(s, cubeLow)
	tail := approximate(z, 7, 0, logReach, func(z fit.Real) (y, weight fit.Real) { return fit.OddSeries(5, z).Scale(1), z })
	twoThirds := fit.R(2).Div(fit.R(3)).Split(2)
	factor, factorLow := orderedSum(num(twoThirds[0]), z.MulAdd(tail, num(twoThirds[1])))
	odd, oddLow := exactProduct(cube, factor)
	oddLow = cube.MulAdd(factorLow, cubeLow.MulAdd(factor, oddLow))
	slope := z.Polynomial(num(2), num(2), num(2))
	high, low = orderedSum(s.Add(s), odd)
	low = low.Add(sLow.MulAdd(slope, oddLow))

	ln2 := fit.Ln2().Split(2)
	whole, wholeLow := exactProduct(k, num(ln2[0]))
	high, lost := orderedSum(whole, high)
	return high, low.Add(lost).Add(k.MulAdd(num(ln2[1]), wholeLow))
}

// timesLog is y log(2^k (1+f)) as a sum of two numbers.
func timesLog(y, k, f float) (high, low float) {
	logHigh, logLow := longLog(k, f)
	high, low = exactProduct(y, logHigh)
	return high.Ahead(), y.MulAdd(logLow, low).Ahead()
}

// longExp prepares e^(high+low) for expScale. It makes up for the rounding of the
// table, so that a power that is a float64, such as 10^3, comes out exactly.
func longExp(high, low float) (steps word, growth float) {
	steps, r := expReduce(high)
	r = r.Add(low)
	return steps, expRate(r).MulAdd(r, expErrorTable().Pick(steps).Float())
}

func pow(x, y float) float {
	k, f := logReduce(x)
	high, low := timesLog(y, k, f)
	odd := notPositiveNormal(x).Or(high.Abs().NotLessEqual(num(expBound)))
	usual := expScale(longExp(high, low))
	return odd.Rarely(powAnywhere(x, y), usual)
}

// powAnywhere has the special cases of IEEE 754's pow.
func powAnywhere(x, y float) float {
	size := x.Abs()
	k, f := logReduceAny(size)
	high, low := timesLog(y, k, f)
	high = size.Equal(num(0)).Select(y.Mul(infinity()).Flip(bits(lane.SignBit)), high)
	high = size.Less(infinity()).Select(high, y.Mul(size))
	// Far past overflow low is huge or NaN, and no longer matters.
	low = high.Abs().Less(num(1000)).Select(low, num(0))
	steps, growth := longExp(expClamp(high), low)
	result := num(expBound).Less(high.Abs()).Select(expScaleFar(high, steps, growth), expScale(steps, growth))
	result = size.Equal(num(1)).And(y.Equal(y)).Select(num(1), result)

	whole := y.Floor().Equal(y)
	result = whole.And(lastBit(y).Equal(num(1))).Select(result.Flip(x.Sign()), result)
	noRoot := x.Less(num(0)).And(size.Less(infinity())).And(y.Floor().NotEqual(y))
	result = noRoot.Select(notANumber(), result)
	return y.Equal(num(0)).Or(x.Equal(num(1))).Select(num(1), result)
}
