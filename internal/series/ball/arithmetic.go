package ball

import (
	"math"
	"math/big"

	"github.com/remyoudompheng/bigfft"
)

// Add returns x + y.
func (p Prec) Add(x, y Ball) Ball {
	if bad, ok := worst(x, y); ok {
		return bad
	}
	switch {
	case y.IsZero():
		return p.Round(x)
	case x.IsZero():
		return p.Round(y)
	}
	offset, top := y.exp.minus(x.exp).clamped(), x.width()
	if other := y.width(); offset+other > top {
		x, y, offset, top = y, x, -offset, other
	}
	last := max(min(0, offset), top-int(p)-2)
	a, errA := x.aligned(-last)
	b, errB := y.aligned(offset - last)
	return p.round(new(big.Int).Add(a, b), errA.plus(errB), x.exp.plus(place{near: last}))
}

// aligned returns mid·2^k as a whole number, which must not be changed, and its error.
func (x Ball) aligned(k int) (*big.Int, size) {
	rad := sizeOf(x.rad).shift(k)
	switch {
	case k == 0:
		return x.m(), rad
	case k > 0:
		return new(big.Int).Lsh(x.m(), uint(k)), rad
	case -k > x.m().BitLen():
		return &zero, x.greatest().shift(k)
	}
	return new(big.Int).Rsh(x.m(), uint(-k)), rad.plus(sizeOf(1))
}

// Sub returns x - y.
func (p Prec) Sub(x, y Ball) Ball { return p.Add(x, y.Neg()) }

// Mul returns x·y.
func (p Prec) Mul(x, y Ball) Ball {
	if bad, ok := worst(x, y); ok {
		return bad
	}
	var rad size
	if y.rad > 0 {
		rad = x.greatest().times(sizeOf(y.rad))
	}
	if x.rad > 0 {
		rad = rad.plus(sizeOfInt(y.m()).times(sizeOf(x.rad)))
	}
	return p.round(bigfft.Mul(x.m(), y.m()), rad, x.exp.plus(y.exp))
}

// newtonBits is where Newton's method on fast products overtakes long division.
const newtonBits = 1 << 18

// Div returns x / y.
func (p Prec) Div(x, y Ball) Ball {
	if y.IsZero() && x.problem == "" {
		return Undefined("a division by zero")
	}
	if bad, ok := worst(x, y); ok {
		return bad
	}
	least := y.least()
	switch {
	case least.f == 0:
		return Unknown()
	case x.IsZero():
		return x
	case p > newtonBits && y.m().BitLen() > newtonBits && y.Accuracy() > newtonBits:
		return p.Mul(x, (p + 8).reciprocal(y))
	}
	k := max(0, int(p)+2+y.m().BitLen()-x.m().BitLen())
	quotient := new(big.Int).Lsh(x.m(), uint(k))
	_, rest := quotient.QuoRem(quotient, y.m(), new(big.Int))
	rad := sizeOf(x.rad).shift(k)
	if y.rad > 0 {
		rad = rad.plus(sizeOfInt(quotient).plus(sizeOf(1)).times(sizeOf(y.rad)))
	}
	rad = rad.over(least)
	if rest.Sign() != 0 {
		rad = rad.plus(sizeOf(1))
	}
	return p.round(quotient, rad, x.exp.minus(y.exp).plus(place{near: -k}))
}

// reciprocal takes one Newton step from half the precision: 1/y = r·(1 + e + e²/(1-e)), where e = 1 - y·r.
func (p Prec) reciprocal(y Ball) Ball {
	half := p/2 + 16
	r := half.Div(Int(1), half.Round(y)).Mid()
	e := p.Sub(Int(1), p.Mul(y, r))
	return p.Add(r, half.Mul(r, e.Widen(rough.Mul(e.Bound(), e.Bound()).Shift(1))))
}

// rough is enough precision for an error bound.
const rough Prec = 64

// Widen returns x with the largest |by| added to its radius.
func (x Ball) Widen(by Ball) Ball {
	if bad, ok := worst(x, by); ok || by.IsZero() {
		if ok {
			return bad
		}
		return x
	}
	s := by.greatest()
	spread := Ball{rad: math.Ldexp(s.f, radiusBits), exp: by.exp.plus(place{near: s.e - radiusBits})}
	p := x.m().BitLen() + radiusBits
	if x.rad == 0 {
		p += max(0, min(1<<23, x.exp.minus(spread.exp).clamped()))
	}
	return Prec(p).Add(x, spread)
}

// Hull returns a ball that holds both x and y.
func (p Prec) Hull(x, y Ball) Ball {
	if !x.Known() || !y.Known() {
		return Unknown()
	}
	return p.Add(x, y).Shift(-1).Widen(p.Sub(x, y).Shift(-1))
}

// Less reports whether all of x lies below all of y.
func Less(x, y Ball) bool {
	return (rough+Prec(max(x.m().BitLen(), y.m().BitLen()))).Sub(x, y).Sign() < 0
}

// Sqrt returns the square root of x.
func (p Prec) Sqrt(x Ball) Ball {
	switch {
	case !x.Known() || x.IsZero():
		return x
	case x.Sign() < 0:
		return Undefined("the square root of a negative number")
	case x.Sign() == 0:
		return Unknown()
	case x.Accuracy() < 8:
		return p.atEnds(p.Sqrt, x)
	case p > 2048 && x.Accuracy() > 2048:
		// One Newton step from r overshoots by less than step²/r.
		half := p/2 + 16
		r := half.Sqrt(half.Round(x)).Mid()
		step := half.Div((p+8).Sub(x, (p+64).Mul(r, r)), r).Shift(-1)
		return p.Add(r, step.Widen(rough.Div(rough.Mul(step.Bound(), step.Bound()), r)))
	}
	k := max(0, 2*int(p)+2-x.m().BitLen())
	k += int(x.exp.big().Bit(0)) ^ k&1
	square := new(big.Int).Lsh(x.m(), uint(k))
	root := new(big.Int).Sqrt(square)
	rad := sizeOf(x.rad).shift(k).over(Ball{mid: root}.least())
	if new(big.Int).Mul(root, root).Cmp(square) != 0 {
		rad = rad.plus(sizeOf(1))
	}
	exp := x.exp.plus(place{near: -k}).big()
	return p.round(root, rad, placeOf(new(big.Int).Rsh(exp, 1)))
}

// atEnds applies a monotone function to a wide ball.
func (p Prec) atEnds(f func(Ball) Ball, x Ball) Ball {
	low, high := x.Ends()
	return p.Hull(f(low), f(high))
}

// Floor returns the greatest whole number that does not exceed x.
func (p Prec) Floor(x Ball) Ball {
	switch {
	case !x.Known() || x.IsInt():
		return x
	case x.rad > 0:
		low, high := x.Ends()
		low, high = p.Floor(low), p.Floor(high)
		if !Less(low, high) {
			return low
		}
		return p.Hull(low, high)
	}
	return BigInt(x.whole())
}

// whole is the floor of the middle of x, whose size must be modest.
func (x Ball) whole() *big.Int {
	if k := x.exp.clamped(); k < 0 {
		return new(big.Int).Rsh(x.m(), uint(-k))
	}
	return new(big.Int).Lsh(x.m(), uint(x.exp.near))
}

func (x Ball) nearestWhole() *big.Int {
	twice := x.Shift(1).whole()
	return twice.Rsh(twice.Add(twice, big.NewInt(1)), 1)
}

// PowInt returns x^n.
func (p Prec) PowInt(x Ball, n int64) Ball {
	switch {
	case n < 0:
		return p.Div(Int(1), (p+2).PowInt(x, -n))
	case n == 0 && x.Known():
		return Int(1)
	case n <= 1:
		return x
	}
	root := (p + 2).PowInt(x, n/2)
	if n%2 == 0 {
		return p.Mul(root, root)
	}
	return p.Mul((p+2).Mul(root, root), x)
}
