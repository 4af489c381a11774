// Package fit computes the kernels' constants and polynomials in math/big, so
// that every machine generates the same ones.
package fit

import "math/big"

const precision = 256

// A Real is an immutable number of 256 bits.
type Real struct{ f *big.Float }

func fresh() *big.Float { return new(big.Float).SetPrec(precision) }

// R is exactly x.
func R(x float64) Real { return Real{fresh().SetFloat64(x)} }

// Add is x + y.
func (x Real) Add(y Real) Real { return Real{fresh().Add(x.f, y.f)} }

// Sub is x - y.
func (x Real) Sub(y Real) Real { return Real{fresh().Sub(x.f, y.f)} }

// Mul is x * y.
func (x Real) Mul(y Real) Real { return Real{fresh().Mul(x.f, y.f)} }

// Div is x / y.
func (x Real) Div(y Real) Real { return Real{fresh().Quo(x.f, y.f)} }

// Neg is -x.
func (x Real) Neg() Real { return Real{fresh().Neg(x.f)} }

// Sqrt is the square root of x.
func (x Real) Sqrt() Real { return Real{fresh().Sqrt(x.f)} }

// Scale is x * 2^n.
func (x Real) Scale(n int) Real { return Real{fresh().SetMantExp(x.f, n)} }

// Float is the float64 nearest to x.
func (x Real) Float() float64 {
	nearest, _ := x.f.Float64()
	return nearest
}

// Split returns n numbers, largest first, whose sum is nearest to x.
func (x Real) Split(n int) []float64 {
	parts := make([]float64, n)
	for i := range parts {
		parts[i] = x.Float()
		x = x.Sub(R(parts[i]))
	}
	return parts
}

// below reports whether |x| is under 2^n.
func (x Real) below(n int) bool { return x.f.Sign() == 0 || x.f.MantExp(nil) <= n }

// Series sums first + first*x*r(1) + first*x*r(1)*x*r(2) + ..., where ratio gives
// r(n) as a fraction.
func Series(first, x Real, ratio func(n float64) (above, below float64)) Real {
	sum, term := first, first
	for n := 1.0; !term.below(sum.f.MantExp(nil) - precision); n++ {
		above, below := ratio(n)
		term = term.Mul(x).Mul(R(above)).Div(R(below))
		sum = sum.Add(term)
	}
	return sum
}

// Exp is e^x.
func Exp(x Real) Real {
	halvings := max(0, x.f.MantExp(nil)+8)
	y := Series(R(1), x.Scale(-halvings), func(n float64) (float64, float64) { return 1, n })
	for range halvings {
		y = y.Mul(y)
	}
	return y
}

// OddSeries is 1/first + z/(first+2) + z²/(first+4) + ..., the tail of atanh(s)/s in z = s².
func OddSeries(first float64, z Real) Real {
	return Series(R(1).Div(R(first)), z, func(n float64) (float64, float64) { return first + 2*n - 2, first + 2*n })
}

// TrigSeries is 1/first! - z/(first+2)! + ..., the tail of a sine or cosine in z = x².
func TrigSeries(first float64, z Real) Real {
	term := R(1)
	for n := 2.0; n <= first; n++ {
		term = term.Div(R(n))
	}
	return Series(term, z, func(n float64) (float64, float64) { return -1, (first + 2*n - 1) * (first + 2*n) })
}

// Ln2 is the natural logarithm of 2, which is 2 atanh(1/3).
func Ln2() Real { return OddSeries(1, R(1).Div(R(9))).Mul(R(2)).Div(R(3)) }

// Pi is π.
func Pi() Real { return Real{fresh().SetInt(piBits(precision))}.Scale(-precision) }

// piBits is π * 2^n, by Euler's series 2 (1 + 1/3 + 1·2/(3·5) + ...).
func piBits(n uint) *big.Int {
	const guard = 32
	sum, term := new(big.Int), new(big.Int).Lsh(big.NewInt(2), n+guard)
	for k := int64(1); term.Sign() > 0; k++ {
		sum.Add(sum, term)
		term.Mul(term, big.NewInt(k)).Quo(term, big.NewInt(2*k+1))
	}
	return sum.Rsh(sum, guard)
}

// TwoOverPi returns the first words of the binary fraction 2/π.
func TwoOverPi(words int) []uint64 {
	n := uint(64 * words)
	bits := new(big.Int).Lsh(big.NewInt(2), 2*n+64)
	bits.Quo(bits, piBits(n+64))
	fraction := make([]uint64, words)
	for i := range fraction {
		high := new(big.Int).Rsh(bits, n-64*uint(i+1))
		fraction[i] = high.Uint64()
		bits.Sub(bits, high.Lsh(high, n-64*uint(i+1)))
	}
	return fraction
}
