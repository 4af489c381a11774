// Package kernels describes every kernel, once, in the language of package lane.
package kernels

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A Family is a group of kernels that is emitted into files of its own.
type Family struct {
	Name    string
	Kernels []*lane.Kernel
	Tables  []*lane.Table
}

// All lists every family.
func All() []Family {
	return []Family{
		arithmetic(), pairs(), logic(), tables(), exponentials(), logarithms(), powers(), trigonometry(), angles(), hyperbolics(),
		errorFunctions(), gammas(), quantiles(), draws(), reductions(), scans(),
		{Name: "linear", Kernels: []*lane.Kernel{{Name: "linear", Role: lane.AsLoop, Mixes: []lane.Mix{0}, Linear: true}}},
	}
}

type (
	float = lane.Float
	word  = lane.Word
)

func num(x float64) float { return lane.F(x) }
func bits(w uint64) word  { return lane.W(w) }

const (
	mantissaBits = 52
	exponentBias = 1023
	exponentMask = 0x7ff << mantissaBits
	oneBits      = exponentBias << mantissaBits
	leastNormal  = 0x1p-1022

	// Adding rounder to a number under 2^51 rounds it to a whole one, and leaves that in the low bits.
	rounder = 0x1.8p52
)

func infinity() float   { return num(math.Inf(1)) }
func notANumber() float { return num(math.NaN()) }

// op describes an Op in every mix of vectors and scalars that has a vector.
func op(name string, params []string, body func(args []float) float) *lane.Kernel {
	k := &lane.Kernel{Name: name, Role: lane.AsOp}
	var args []float
	for _, param := range params {
		args = append(args, k.Arg(param))
	}
	for mix := range lane.Mix(1<<len(params) - 1) {
		k.Mixes = append(k.Mixes, mix)
	}
	k.Result = body(args).Node
	return k
}

func unary(name string, f func(x float) float) *lane.Kernel {
	return op(name, []string{"x"}, func(a []float) float { return f(a[0]) })
}

func binary(name string, f func(x, y float) float) *lane.Kernel {
	return op(name, []string{"x", "y"}, func(a []float) float { return f(a[0], a[1]) })
}

func ternary(name string, f func(x, y, z float) float) *lane.Kernel {
	return op(name, []string{"x", "y", "z"}, func(a []float) float { return f(a[0], a[1], a[2]) })
}

// orAllScalars adds the form that has no vector argument.
func orAllScalars(k *lane.Kernel) *lane.Kernel {
	k.Mixes = append(k.Mixes, 1<<len(k.Params)-1)
	return k
}

// vectorFirst keeps only the form whose first argument alone is a vector.
func vectorFirst(k *lane.Kernel) *lane.Kernel {
	k.Mixes = []lane.Mix{1<<len(k.Params) - 2}
	return k
}

// inPairs suits a kernel with too many live values for four vectors at once.
func inPairs(k *lane.Kernel) *lane.Kernel {
	k.Interleave = 2
	return k
}

// approximate evaluates at x the polynomial that best fits f on [low, high].
func approximate(x float, degree int, low, high float64, f func(x fit.Real) (y, weight fit.Real)) float {
	var coefficients []float
	for _, c := range fit.Polynomial(degree, low, high, f) {
		coefficients = append(coefficients, num(c))
	}
	return x.Polynomial(coefficients...)
}

// orderedSum returns x + y and its rounding error. x must be the larger, or a multiple of y's last place.
func orderedSum(x, y float) (sum, lost float) {
	sum = x.Add(y)
	return sum, x.Sub(sum).Add(y)
}

// exactProduct returns x * y and its rounding error.
func exactProduct(x, y float) (product, lost float) {
	product = x.Mul(y)
	return product, x.MulSub(y, product)
}
