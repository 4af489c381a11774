package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// facts is what holds of a value in every sample. Checks that it proves are
// dropped, and a narrow range picks a faster kernel.
type facts struct {
	low, high float64 // bounds on the value, when it is not NaN
	nan       bool    // may be NaN
	whole     bool    // has no fraction
}

func unknown() facts { return facts{low: math.Inf(-1), high: math.Inf(1), nan: true} }

func integers(low, high float64) facts { return facts{low: low, high: high, whole: true} }

func exactly(v float64) facts {
	if math.IsNaN(v) {
		return unknown()
	}
	return facts{low: v, high: v, whole: v == math.Floor(v)}
}

func (f facts) bounded() bool   { return !math.IsInf(f.low, 0) && !math.IsInf(f.high, 0) }
func (f facts) finite() bool    { return !f.nan && f.bounded() }
func (f facts) condition() bool { return !f.nan && f.whole && f.low >= 0 && f.high <= 1 }
func (f facts) mayBeZero() bool { return f.low <= 0 && f.high >= 0 }

func (f facts) or(g facts) facts {
	return facts{low: min(f.low, g.low), high: max(f.high, g.high), nan: f.nan || g.nan, whole: f.whole && g.whole}
}

// widened joins g to f in big steps, so that a loop's facts settle in a few passes.
func (f facts) widened(g facts) facts {
	joined := f.or(g)
	step := func(bound float64) float64 {
		const huge = 0x1p400 // rounding loses whatever ordinary term is added to it, so a running sum is proved finite
		switch {
		case bound <= 1:
			return math.Ceil(max(bound, -1))
		case bound <= huge:
			return huge
		}
		return math.Inf(1)
	}
	if joined.high > f.high {
		joined.high = step(joined.high)
	}
	if joined.low < f.low {
		joined.low = -step(-joined.low)
	}
	return joined
}

// drawFacts allows for draws that are pushed far into their tails.
func drawFacts(node *Node) facts {
	low, high := 1e-300, 1-0x1p-53
	switch node.Family {
	case kernel.Normal:
		low, high = -40, 40
	case kernel.Exponential:
		low, high = 0, 750
	}
	return exactly(math.FMA(low, node.Scale, node.Shift)).or(exactly(math.FMA(high, node.Scale, node.Shift))).fractional()
}

func (f facts) fractional() facts {
	f.whole = false
	return f
}

func stepFacts(node *Node) facts {
	switch node.Kind {
	case Draw:
		return drawFacts(node)
	case Discrete:
		return integers(0, float64(len(node.Table)))
	case Lookup:
		return node.facts // its table's, from the Builder
	case Apply:
		return applyFacts(node.Op, node.Args)
	default:
		return unknown()
	}
}

func applyFacts(op kernel.Op, args []*Node) facts {
	a, b := args[0].facts, args[min(1, len(args)-1)].facts
	switch op {
	case kernel.Add, kernel.Sub, kernel.Min, kernel.Max:
		return corners(op, a, b)
	case kernel.Mul:
		if args[0] == args[1] {
			return corners(op, magnitude(a), magnitude(a))
		}
		product := corners(op, a, b)
		product.nan = product.nan || a.mayBeZero() && !b.bounded() || b.mayBeZero() && !a.bounded()
		if a.low >= 0 && b.low >= 0 {
			product.low = max(product.low, 0)
		}
		return product
	case kernel.Div:
		if b.mayBeZero() {
			return facts{low: math.Inf(-1), high: math.Inf(1), nan: a.nan || b.nan || a.mayBeZero() || !a.bounded()}
		}
		return corners(op, a, b).fractional()
	case kernel.Abs:
		return magnitude(a)
	case kernel.Floor, kernel.Ceil, kernel.Round:
		return facts{low: op.Eval(a.low), high: op.Eval(a.high), nan: a.nan, whole: true}
	case kernel.Parity:
		return facts{low: -1, high: 1, nan: !a.finite() || !a.whole, whole: true}
	case kernel.Mod:
		return facts{low: min(b.low, 0), high: max(b.high, 0), nan: !a.finite() || !b.finite() || b.mayBeZero(), whole: a.whole && b.whole}
	case kernel.Pow:
		if a.low >= 0 && !a.nan && !b.nan {
			return facts{low: math.Inf(-1), high: math.Inf(1)}
		}
	case kernel.Less, kernel.LessEqual, kernel.Equal, kernel.NotEqual:
		return comparison(op, a, b)
	case kernel.Select:
		return b.or(args[2].facts)
	}
	return functionFacts(op, a, b)
}

func functionFacts(op kernel.Op, a, b facts) facts {
	inf := math.Inf(1)
	switch op {
	case kernel.Exp, kernel.Sinh, kernel.Atan:
		return monotone(op, a)
	case kernel.Expm1:
		return monotone(op, a).cappedTo(-1, inf)
	case kernel.Tanh, kernel.Erf:
		return monotone(op, a).cappedTo(-1, 1)
	case kernel.Erfc:
		return monotone(op, a).cappedTo(0, 2)
	case kernel.NormalCDF:
		return monotone(op, a).cappedTo(0, 1)
	case kernel.Cosh:
		return monotone(op, magnitude(a)).cappedTo(1, inf)
	case kernel.Sqrt, kernel.Log, kernel.Log2, kernel.Log10:
		return monotone(op, a.inDomain(0, inf))
	case kernel.Log1p:
		return monotone(op, a.inDomain(-1, inf))
	case kernel.Asin, kernel.Acos:
		return monotone(op, a.inDomain(-1, 1))
	case kernel.NormalQuantile:
		return monotone(op, a.inDomain(0, 1))
	case kernel.Sin, kernel.Cos:
		return facts{low: -1 - 0x1p-50, high: 1 + 0x1p-50, nan: !a.finite()}
	case kernel.Tan:
		if -math.Pi/2 <= a.low && a.high <= math.Pi/2 {
			return monotone(op, a)
		}
		return facts{low: -0x1p62, high: 0x1p62, nan: !a.finite()} // no float64 is within 2^-62 of a pole
	case kernel.Atan2:
		return facts{low: -math.Pi, high: math.Pi, nan: a.nan || b.nan}
	case kernel.Lgamma:
		if a.low > 0 { // there it is convex, and least at 1.46
			return facts{low: -0.125, high: outward(max(op.Eval(a.low), op.Eval(a.high), 1), 1), nan: a.nan}
		}
		return facts{low: -inf, high: inf, nan: a.nan}
	case kernel.Factorial:
		return facts{low: 1, high: op.Eval(math.Floor(max(a.high, 0))), nan: a.nan || !a.whole || a.low < 0, whole: true}
	case kernel.Comb:
		return facts{low: 0, high: inf, nan: !a.finite() || !a.whole || a.low < 0 || b.nan || !b.whole, whole: true}
	}
	return unknown()
}

func (f facts) cappedTo(low, high float64) facts {
	return facts{low: min(max(f.low, low), high), high: min(max(f.high, low), high), nan: f.nan}
}

// inDomain is f as the argument of a function that is NaN outside [low, high].
func (f facts) inDomain(low, high float64) facts {
	f.nan = f.nan || f.low < low || f.high > high
	return f.cappedTo(low, high)
}

// corners serves operations that are monotone in each operand, as their rounding is too.
func corners(op kernel.Op, a, b facts) facts {
	values := []float64{op.Eval(a.low, b.low), op.Eval(a.low, b.high), op.Eval(a.high, b.low), op.Eval(a.high, b.high)}
	if slices.ContainsFunc(values, math.IsNaN) {
		return facts{low: math.Inf(-1), high: math.Inf(1), nan: true, whole: a.whole && b.whole}
	}
	result := facts{low: slices.Min(values), high: slices.Max(values), nan: a.nan || b.nan, whole: a.whole && b.whole}
	if a.nan && (op == kernel.Min || op == kernel.Max) {
		return result.or(b) // these give their second operand when the first is NaN
	}
	return result
}

func magnitude(a facts) facts {
	return facts{low: max(a.low, -a.high, 0), high: max(-a.low, a.high), nan: a.nan, whole: a.whole}
}

// monotone serves a function that rises or falls. It leaves room for the last bits, in which a kernel need not.
func monotone(op kernel.Op, a facts) facts {
	x, y := op.Eval(a.low), op.Eval(a.high)
	return facts{low: outward(min(x, y), -1), high: outward(max(x, y), 1), nan: a.nan}
}

// outward moves x by at least 16 ulp in a direction, but not past 0.
func outward(x, direction float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return x
	}
	moved := math.FMA(max(math.Abs(x), 0x1p-1022), direction*0x1p-48, x)
	if x > 0 {
		return max(moved, 0)
	}
	return min(moved, 0)
}

func comparison(op kernel.Op, a, b facts) facts {
	apart := a.high < b.low || b.high < a.low
	switch {
	case a.nan || b.nan:
		return integers(0, 1)
	case op == kernel.Less || op == kernel.LessEqual:
		return integers(op.Eval(a.high, b.low), op.Eval(a.low, b.high))
	case apart:
		return exactly(op.Eval(a.low, b.low))
	}
	return integers(0, 1)
}
