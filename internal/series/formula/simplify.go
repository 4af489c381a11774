package formula

import "math/big"

// Larger numbers stay as formulas, since reducing a fraction costs more than rounding it.
const (
	mostFractionBits = 1 << 11
	mostWholeBits    = 1 << 15
)

// simplify returns a simpler form of an operation, or nil.
func simplify(op Op, args []*Expr) *Expr {
	if len(args) == 0 {
		return nil
	}
	x, y := args[0], args[len(args)-1]
	switch {
	case op == Select && x.Is(1):
		return args[1]
	case op == Select && x.Is(0), op == Add && x.Is(0), op == Mul && x.Is(1):
		return y
	case op == Add && y.Is(0), (op == Mul || op == Div || op == Pow) && y.Is(1):
		return x
	case x.Op == Rational && y.Op == Rational && op != Select:
		if exact := exactly(op, x.Rat, y.Rat); exact != nil {
			return Rat(exact)
		}
	case op == Sin || op == Cos:
		return rightAngle(op, x)
	case op == Div && x.Op == Log && y.Op == Log:
		return wholeLogarithm(x.Args[0], y.Args[0])
	}
	return nil
}

func length(x *big.Rat) int { return x.Num().BitLen() + x.Denom().BitLen() }

// exactly returns the result of an operation on one or two fractions, or nil if that is no small fraction.
func exactly(op Op, x, y *big.Rat) *big.Rat {
	z, one := new(big.Rat), big.NewRat(1, 1)
	most := mostFractionBits
	if x.IsInt() && y.IsInt() {
		most = mostWholeBits
	}
	switch {
	case op == Positive:
		return z.SetInt64(int64(max(0, x.Sign())))
	case op == Floor:
		return z.SetInt(new(big.Int).Div(x.Num(), x.Denom()))
	case length(x)+length(y) > most:
		return nil
	case op == Add:
		return z.Add(x, y)
	case op == Mul:
		return z.Mul(x, y)
	case op == Div && y.Sign() != 0:
		return z.Quo(x, y)
	case op == Mod && y.Sign() != 0:
		return z.Sub(x, z.Mul(y, exactly(Floor, z.Quo(x, y), one)))
	case op == Pow:
		return power(x, y, most)
	case op == Factorial && x.IsInt() && x.Sign() >= 0 && x.Num().BitLen() <= 10:
		return z.SetInt(new(big.Int).MulRange(1, x.Num().Int64()))
	case op == Comb && x.IsInt() && y.IsInt() && x.Sign() >= 0 && y.Sign() >= 0 && max(x.Num().BitLen(), y.Num().BitLen()) <= 10:
		return z.SetInt(new(big.Int).Binomial(x.Num().Int64(), y.Num().Int64()))
	case (op == Exp || op == Cos || op == Erfc) && x.Sign() == 0:
		return one
	case (op == Sin || op == Atan) && x.Sign() == 0, op == Log && x.Cmp(one) == 0:
		return z
	}
	return nil
}

func power(x, y *big.Rat, most int) *big.Rat {
	times := new(big.Int).Abs(y.Num())
	unit := x.IsInt() && x.Num().BitLen() == 1
	if x.Sign() == 0 && y.Sign() < 0 || !unit && (times.BitLen() > 16 || int(times.Int64())*length(x) > most) {
		return nil
	}
	top, bottom := x.Num(), x.Denom()
	if !y.IsInt() {
		if x.Sign() < 0 || y.Denom().Cmp(big.NewInt(2)) != 0 {
			return nil
		}
		top, bottom = new(big.Int).Sqrt(top), new(big.Int).Sqrt(bottom)
		if root := new(big.Rat).SetFrac(top, bottom); root.Mul(root, root).Cmp(x) != 0 {
			return nil
		}
	}
	top, bottom = new(big.Int).Exp(top, times, nil), new(big.Int).Exp(bottom, times, nil)
	if y.Sign() < 0 {
		top, bottom = bottom, top
	}
	return new(big.Rat).SetFrac(top, bottom)
}

// timesPi returns x/π if x is written as a fraction times π.
func timesPi(x *Expr, depth int) *big.Rat {
	if x.Op == Pi {
		return big.NewRat(1, 1)
	}
	if depth == 0 || x.Op != Mul && x.Op != Div {
		return nil
	}
	multiple, factor := x.Args[0], x.Args[1]
	if x.Op == Mul && factor.Op != Rational {
		multiple, factor = factor, multiple
	}
	if inner := timesPi(multiple, depth-1); inner != nil && factor.Op == Rational {
		return exactly(x.Op, inner, factor.Rat)
	}
	return nil
}

// rightAngle knows the sine and cosine of multiples of π/2.
func rightAngle(op Op, x *Expr) *Expr {
	quarters := timesPi(x, 8)
	if quarters == nil || !quarters.Add(quarters, quarters).IsInt() {
		return nil
	}
	k := new(big.Int).Mod(quarters.Num(), big.NewInt(4)).Int64()
	if op == Cos {
		k++
	}
	return Int([]int64{0, 1, 0, -1, 0}[k])
}

// wholeLogarithm returns k if x is base^k.
func wholeLogarithm(x, base *Expr) *Expr {
	if b, ok := base.Int64(); !ok || b < 2 || x.Op != Rational || x.Rat.Sign() <= 0 || length(x.Rat) > mostFractionBits {
		return nil
	}
	whole, step := x.Rat, int64(1)
	if !whole.IsInt() {
		whole, step = new(big.Rat).Inv(whole), -1
	}
	power, k := big.NewRat(1, 1), int64(0)
	for ; power.Cmp(whole) < 0; k += step {
		power.Mul(power, base.Rat)
	}
	if power.Cmp(whole) != 0 {
		return nil
	}
	return Int(k)
}
