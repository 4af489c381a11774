package kernels

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func trigonometry() Family {
	// The hand-written reduction of huge angles ends in the same polynomials.
	reduced := func(name string, finish func(r, low float, quadrant word) float) *lane.Kernel {
		k := ternary(name, func(r, low, quadrant float) float { return finish(r, low, quadrant.Add(num(rounder)).Bits()) })
		k.Role, k.Mixes = lane.AsFunction, nil
		return k
	}
	twoOverPi := &lane.Table{
		Name:  "twoOverPi",
		Doc:   "holds a word of zeros, then the binary fraction 2/π.",
		Words: append([]uint64{0}, fit.TwoOverPi(19)...),
	}
	return Family{Name: "trig", Tables: []*lane.Table{twoOverPi}, Kernels: []*lane.Kernel{
		inPairs(unary("Sin", func(x float) float { return farAngle(x).Escape(sinBounded(x), "sinFar", x) })),
		inPairs(unary("Cos", func(x float) float { return farAngle(x).Escape(cosBounded(x), "cosFar", x) })),
		unary("sinSmall", sinSmall),
		unary("cosSmall", func(x float) float { return cosSeries(x.Mul(x), 7, 1) }),
		inPairs(unary("Tan", func(x float) float { return farAngle(x).Escape(tanBounded(x), "tanFar", x) })),
		reduced("sinReduced", sinReduced),
		reduced("tanReduced", tanReduced),
	}}
}

func farAngle(x float) lane.Mask { return num(0x1p30).Less(x.Abs()) }

// trigReduce splits x into k π/2 + r + low, and returns k in the low bits of quadrant.
func trigReduce(x float) (r, low float, quadrant word) {
	parts := fit.Pi().Scale(-1).Split(3)
	shifted := x.MulAdd(num(2/math.Pi), num(rounder))
	k := shifted.Sub(num(rounder))
	exact := x.SubMul(k, num(parts[0]))
	second, secondLow := exactProduct(k, num(parts[1]))
	r = exact.Sub(second)
	return r.Ahead(), exact.Sub(r).Sub(second).Sub(k.MulAdd(num(parts[2]), secondLow)).Ahead(), shifted.Bits().Ahead()
}

// sinTail is (sin(r) - r)/r³ in z = r², for |r| <= reach.
func sinTail(z float, degree int, reach float64) float {
	return approximate(z, degree, 0, reach*reach, func(z fit.Real) (y, weight fit.Real) { return fit.TrigSeries(3, z).Neg(), z })
}

// cosSeries is cos(r) in z = r², for |r| <= reach.
func cosSeries(z float, degree int, reach float64) float {
	tail := approximate(z, degree, 0, reach*reach, func(z fit.Real) (y, weight fit.Real) { return fit.TrigSeries(2, z).Neg(), z })
	return tail.MulAdd(z, num(1))
}

// sinReduced is sin(quadrant π/2 + r + low).
func sinReduced(r, low float, quadrant word) float {
	const reach = 0.7854
	z := r.Mul(r)
	sine := r.Add(sinTail(z, 5, reach).MulAdd(z.Mul(r), low))
	cosine := cosSeries(z, 6, reach)
	return quadrant.ShiftLeft(63).TopBit().Select(cosine, sine).Flip(quadrant.ShiftLeft(62).And(bits(lane.SignBit)))
}

// sinBounded works on |x|, which keeps the sign of a zero.
func sinBounded(x float) float { return sinReduced(trigReduce(x.Abs())).Flip(x.Sign()) }

func cosBounded(x float) float {
	r, low, quadrant := trigReduce(x)
	return sinReduced(r, low, quadrant.Add(bits(1)))
}

// sinSmall needs |x| <= 1.571, just over π/2. Adding 0 keeps the sign of a zero,
// and the limits keep rounding from taking the result past 1.
func sinSmall(x float) float {
	z := x.Mul(x)
	return sinTail(z, 7, 1.571).MulAdd(z, num(0)).MulAdd(x, x).Min(num(1)).Max(num(-1))
}

// tanReduced is tan(quadrant π/2 + r + low), a quotient of a sine and a cosine in two words.
func tanReduced(r, low float, quadrant word) float {
	const reach = 0.7854
	z := r.Mul(r)
	parabola := num(1).SubMul(z, num(0.5))
	sine := longOf(orderedSum(r, sinTail(z, 5, reach).MulAdd(z.Mul(r), low.Mul(parabola))))
	tail := approximate(z, 5, 0, reach*reach, func(z fit.Real) (y, weight fit.Real) { return fit.TrigSeries(4, z), z.Mul(z) })
	lost := num(1).Sub(parabola).SubMul(r.Mul(num(0.5)), r).SubMul(r, low)
	cosine := longOf(orderedSum(parabola, tail.MulAdd(z.Mul(z), lost)))
	sign := quadrant.ShiftLeft(63)
	choose := func(odd, even long) long {
		return long{sign.TopBit().Select(odd.high, even.high), sign.TopBit().Select(odd.low, even.low)}
	}
	return choose(cosine, sine).over(choose(sine, cosine)).rounded().Flip(sign)
}

func tanBounded(x float) float { return tanReduced(trigReduce(x.Abs())).Flip(x.Sign()) }
