package kernels

import "github.com/settle-engine/settle/internal/kernel/gen/fit"

// A long is a number held as a sum, for about twice the precision.
type long struct{ high, low float }

func longOf(high, low float) long { return long{high, low} }

func longNum(x fit.Real) long {
	parts := x.Split(2)
	return long{num(parts[0]), num(parts[1])}
}

func (x long) rounded() float { return x.high.Add(x.low) }

// plus adds y, of any size, by Knuth's two-sum.
func (x long) plus(y float) long {
	sum := x.high.Add(y)
	taken := sum.Sub(x.high)
	return long{sum, x.high.Sub(sum.Sub(taken)).Add(y.Sub(taken)).Add(x.low)}
}

// times needs low parts of a few ulp at most, as does over.
func (x long) times(y long) long {
	product, lost := exactProduct(x.high, y.high)
	return long{product, x.low.MulAdd(y.high, x.high.MulAdd(y.low, lost))}
}

func (x long) over(y long) long {
	inverse := num(1).Div(y.high)
	quotient := x.high.Mul(inverse)
	return long{quotient, x.high.SubMul(quotient, y.high).Add(x.low.SubMul(quotient, y.low)).Mul(inverse)}
}
