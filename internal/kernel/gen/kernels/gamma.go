package kernels

import (
	"math"
	"sync"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func gammas() Family {
	return Family{Name: "gamma", Tables: []*lane.Table{factorialTable()}, Kernels: []*lane.Kernel{
		unary("Lgamma", lgamma),
		unary("Factorial", factorial),
		inPairs(binary("Comb", comb)),
	}}
}

// lgammaPositive is Stirling's series for a large x. Otherwise it is log Γ(2+t),
// for |t| <= 1/2, and the logarithm of the factors between there and x.
func lgammaPositive(x float, log func(float) float) float {
	const stirlingFrom = 7.5
	large := num(stirlingFrom).LessEqual(x)
	t := x.Sub(round(x)).Ahead()
	factors := num(1)
	for i := 1.0; i < stirlingFrom-1.5; i++ {
		factors = factors.Mul(num(i+1.5).LessEqual(x).Select(x.Sub(num(i)), num(1)))
	}
	small := x.Less(num(1.5))
	factors = small.Select(x.Less(num(0.5)).Select(x.MulAdd(x, x), x), factors)
	logarithm := log(large.Select(x, factors))

	slope := approximate(t, 19, -0.5, 0.5, func(t fit.Real) (y, weight fit.Real) { return fit.LogGamma(t.Add(fit.R(2))).Div(t), fit.R(1) })
	near := slope.MulAdd(t, negatedWhere(small, logarithm))

	halfLogTwoPi := fit.Log(fit.Pi().Scale(1)).Scale(-1)
	inverse := num(1).Div(x).Ahead()
	correction := approximate(inverse.Mul(inverse), 6, 0, 1/(stirlingFrom*stirlingFrom), func(z fit.Real) (y, weight fit.Real) {
		x := fit.R(1).Div(z.Sqrt())
		return fit.LogGamma(x).Sub(x.Sub(fit.R(0.5)).Mul(fit.Log(x))).Add(x).Sub(halfLogTwoPi).Mul(x), fit.R(1)
	})
	far := x.Sub(num(0.5)).MulAdd(logarithm.Sub(num(1)), correction.MulAdd(inverse, num(halfLogTwoPi.Sub(fit.R(0.5)).Float())))
	return large.Select(far, near)
}

// lgamma reflects a negative x: |Γ(x) Γ(-x)| = π/|x sin(πx)|.
func lgamma(x float) float {
	odd := notPositiveNormal(x)
	usual := lgammaPositive(x, logPositive)

	size := x.Abs()
	mirrored := lgammaPositive(size, log)
	r := size.Sub(round(size)).Abs()
	z := r.Mul(r).Mul(num(math.Pi * math.Pi))
	sineOverPi := sinTail(z, 7, 1.571).Mul(z).MulAdd(r, r)
	reflected := num(0).Sub(log(sineOverPi)).Sub(log(size).Add(mirrored))
	pole := x.LessEqual(num(0)).And(isWhole(x))
	return odd.Rarely(pole.Select(infinity(), x.Less(num(0)).Select(reflected, mirrored)), usual)
}

const largestFactorial = 170 // that a float64 holds

var factorialTable = sync.OnceValue(func() *lane.Table {
	t := &lane.Table{Name: "factorialTable", Doc: "holds n! as the sum of the first two words of row n."}
	product := fit.R(1)
	for n := 1.0; n <= largestFactorial+1; n++ {
		parts := product.Split(2)
		t.Words = append(t.Words, math.Float64bits(parts[0]), math.Float64bits(parts[1]), 0, 0)
		product = product.Mul(fit.R(n))
	}
	return t
})

// listedFactorial is n! if the table has it, and stays within the table for any n.
func listedFactorial(n float) long {
	row := factorialTable().Row(n.Max(num(0)).Min(num(largestFactorial)).Add(num(rounder)).Bits().And(bits(0xff)))
	return long{row[0].Float(), row[1].Float()}
}

func isWhole(x float) lane.Mask { return x.Floor().Equal(x) }
func isCount(x float) lane.Mask { return isWhole(x).And(num(0).LessEqual(x)) }

func factorial(n float) float {
	return isCount(n).Select(num(largestFactorial).Less(n).Select(infinity(), listedFactorial(n).high), notANumber())
}

func comb(n, k float) float {
	valid := isCount(n).And(n.Less(infinity())).And(isWhole(k))
	possible := num(0).LessEqual(k).And(k.LessEqual(n))
	far := valid.And(possible).And(num(largestFactorial).Less(n))
	ways := listedFactorial(n).over(listedFactorial(k).times(listedFactorial(n.Sub(k)))).rounded()
	return far.Escape(valid.Select(possible.Select(ways, num(0)), notANumber()), "combFar", n, k)
}
