package kernels

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func logarithms() Family {
	return Family{Name: "log", Kernels: []*lane.Kernel{
		unary("Log", log),
		unary("logPositive", logPositive),
		unary("Log1p", log1p),
		inPairs(unary("Log2", func(x float) float { return logInBase(2, x) })),
		inPairs(unary("Log10", func(x float) float { return logInBase(10, x) })),
	}}
}

// A mantissa m in [√½, √2) has log(m) = 2 atanh(s), where s = (m-1)/(m+1) and s² <= logReach.
const logReach = 0.02944

// carryAtRootTwo, added to the bits of a number, raises its exponent if its mantissa is √2 or more.
func carryAtRootTwo() word { return bits(oneBits - math.Float64bits(math.Sqrt2/2)) }

// logReduce splits a positive normal x into 2^k (1+f), with 1+f in [√½, √2).
func logReduce(x float) (k, f float) {
	carried := x.Bits().Add(carryAtRootTwo())
	m := carried.And(bits(1<<mantissaBits - 1)).Add(bits(math.Float64bits(math.Sqrt2 / 2))).Float()
	k = carried.ShiftRight(mantissaBits).Or(bits(math.Float64bits(rounder))).Float().Sub(num(rounder + exponentBias))
	return k, m.Sub(num(1))
}

// logReduceAny is logReduce for subnormal numbers too.
func logReduceAny(x float) (k, f float) {
	tiny := x.Less(num(leastNormal))
	k, f = logReduce(x.Mul(tiny.Select(num(0x1p54), num(1))))
	return k.Sub(tiny.Select(num(54), num(0))), f
}

// logFinish uses 2s = f - s f, which keeps the rounding of s out of the leading term.
func logFinish(k, f float) float {
	k, f, s := k.Ahead(), f.Ahead(), f.Div(f.Add(num(2))).Ahead()
	ln2 := longNum(fit.Ln2())
	return k.MulAdd(ln2.high, k.MulAdd(ln2.low, f.SubMul(s, logShortfall(f, s))))
}

// logShortfall is (f - log(1+f))/s.
func logShortfall(f, s float) float {
	z := s.Mul(s)
	return f.SubMul(z, approximate(z, 6, 0, logReach, func(z fit.Real) (y, weight fit.Real) { return fit.OddSeries(3, z).Scale(1), z }))
}

// logPositive needs a positive, normal, finite x.
func logPositive(x float) float { return logFinish(logReduce(x)) }

// notPositiveNormal holds for zero, negative and subnormal numbers, infinities and NaN.
func notPositiveNormal(x float) lane.Mask {
	const least = 1 << mantissaBits
	return x.Bits().Sub(bits(least)).Or(x.Bits().Add(bits(least))).TopBit()
}

func log(x float) float { return anyLog(x, logFinish) }

// anyLog gives the special cases to a logarithm, which finish computes from logReduce's results.
func anyLog(x float, finish func(k, f float) float) float {
	odd := x.Less(infinity()).Select(finish(logReduceAny(x)), x)
	odd = x.Equal(num(0)).Select(num(math.Inf(-1)), odd)
	odd = x.Less(num(0)).Select(notANumber(), odd)
	return notPositiveNormal(x).Rarely(odd, finish(logReduce(x)))
}

// logInBase works in two words, so that the logarithm of a power of the base is whole.
func logInBase(base float64, x float) float {
	return anyLog(x, func(k, f float) float {
		return longOf(longLog(k, f)).times(longNum(fit.R(1).Div(fit.Log(fit.R(base))))).rounded()
	})
}

// log1p adds to log(1+x) what the rounding of 1+x took from it.
func log1p(x float) float {
	sum := x.Add(num(1))
	return withSignOf(x, anyLog(sum, func(k, f float) float {
		k, f, s := k.Ahead(), f.Ahead(), f.Div(f.Add(num(2))).Ahead()
		lost := x.Sub(sum.Sub(num(1))).Div(sum).Ahead()
		ln2 := longNum(fit.Ln2())
		return k.MulAdd(ln2.high, f.Add(k.MulAdd(ln2.low, lost).SubMul(s, logShortfall(f, s))))
	}))
}

// shortLog is -log(u) for a normal u in (0, 1], to a relative error of 3e-14.
func shortLog(u float) float {
	power := u.Bits().Add(carryAtRootTwo()).And(bits(exponentMask))
	s := power.Float().Sub(u).Div(power.Float().Add(u)).Ahead()
	// For power = 2^k these bits are the number 2 + k/2048, which saves converting k.
	ramp := power.ShiftRight(11).Add(bits(math.Float64bits(2) - oneBits>>11)).Float()
	whole := ramp.MulAdd(num(-2048*math.Ln2), num(4096*math.Ln2)).Ahead()
	series := approximate(s.Mul(s), 5, 0, logReach, func(z fit.Real) (y, weight fit.Real) { return fit.OddSeries(1, z).Scale(1), fit.R(1) })
	return series.MulAdd(s, whole)
}
