// Package ball is arithmetic of any precision on numbers that carry a bound on their own error.
//
// Every operation returns a ball that holds the exact result for all values in its operands, so cancellation shows as
// a wide ball and never as wrong digits. Exponents have no limit. The bits are the same on every processor.
package ball

import (
	"math"
	"math/big"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Ball is the set (mid ± rad)·2^exp. It never changes. The zero Ball is exactly 0.
type Ball struct {
	mid     *big.Int
	rad     float64 // +Inf if nothing is known
	exp     place
	problem string // why there is no such number
}

// A Prec is the number of bits that results are rounded to.
type Prec int

// radiusBits is how many uncertain bits a midpoint keeps.
const radiusBits = 32

// Int returns n exactly.
func Int(n int64) Ball { return BigInt(big.NewInt(n)) }

// BigInt returns n exactly, and takes it over.
func BigInt(n *big.Int) Ball { return Prec(n.BitLen()).round(n, size{}, place{}) }

// Float returns x exactly, or Unknown if it is not finite.
func Float(x float64) Ball {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Unknown()
	}
	fraction, exp := math.Frexp(x)
	return Int(int64(math.Ldexp(fraction, 53))).Shift(exp - 53)
}

// Rat returns x rounded.
func (p Prec) Rat(x *big.Rat) Ball {
	top := BigInt(new(big.Int).Set(x.Num()))
	if x.IsInt() {
		return p.Round(top)
	}
	return p.Div(top, BigInt(new(big.Int).Set(x.Denom())))
}

// Unknown returns the ball of all numbers. More precision may do better.
func Unknown() Ball { return Ball{rad: math.Inf(1)} }

// Undefined returns the result of an operation that has none, such as a division by zero.
func Undefined(why string) Ball { return Ball{rad: math.Inf(1), problem: why} }

// Known reports whether x has a finite radius.
func (x Ball) Known() bool { return !math.IsInf(x.rad, 1) }

// Problem says why x is undefined, or is empty.
func (x Ball) Problem() string { return x.problem }

// Exact reports whether x is a single number.
func (x Ball) Exact() bool { return x.rad == 0 }

// IsZero reports whether x is exactly 0.
func (x Ball) IsZero() bool { return x.rad == 0 && x.m().Sign() == 0 }

// IsInt reports whether x is exactly a whole number.
func (x Ball) IsInt() bool { return x.rad == 0 && x.exp.clamped() >= 0 }

// IsOdd reports whether x is exactly an odd number.
func (x Ball) IsOdd() bool { return x.rad == 0 && x.exp.clamped() == 0 && x.m().Bit(0) == 1 }

// Int64 returns x if it is exactly a whole number below 2^62.
func (x Ball) Int64() (int64, bool) {
	if !x.IsInt() || x.Top() > 62 {
		return 0, false
	}
	return x.m().Int64() << x.exp.near, true
}

// Sign is the sign that all of x has, or 0 if x holds 0.
func (x Ball) Sign() int {
	if x.rad > 0 && x.least().f == 0 {
		return 0
	}
	return x.m().Sign()
}

// Top is a power of two above all of |x|, within ±2^61.
func (x Ball) Top() int {
	switch {
	case !x.Known():
		return farthest
	case x.IsZero():
		return -farthest
	}
	return x.exp.clamped() + x.width()
}

// Accuracy is about how many leading bits of x are certain.
func (x Ball) Accuracy() int {
	switch {
	case !x.Known():
		return -farthest
	case x.rad == 0:
		return farthest
	case x.m().Sign() == 0:
		return 0
	}
	return x.m().BitLen() - sizeOf(x.rad).e - 1
}

// Log2 is the logarithm of the largest |x|, roughly, within ±1e300.
func (x Ball) Log2() float64 {
	const most = 1e300
	switch {
	case !x.Known():
		return most
	case x.IsZero():
		return -most
	}
	s := x.greatest()
	return max(-most, min(most, x.exp.float()+float64(s.e)+kernel.Log.Eval(s.f)/math.Ln2))
}

// Mid is the middle of x.
func (x Ball) Mid() Ball {
	if !x.Known() || x.rad == 0 {
		return x
	}
	return Prec(x.m().BitLen()).round(new(big.Int).Set(x.m()), size{}, x.exp)
}

// Radius is the distance from the middle of x to its ends, or unknown.
func (x Ball) Radius() Ball { return Float(x.rad).scaled(x.exp) }

// Bound is an exact number that no |x| exceeds.
func (x Ball) Bound() Ball {
	if !x.Known() {
		return x
	}
	s := x.greatest()
	return Float(s.f).Shift(s.e).scaled(x.exp)
}

// Ends returns an exact number at or below x, and one at or above it.
func (x Ball) Ends() (low, high Ball) {
	if !x.Known() || x.rad == 0 {
		return x, x
	}
	const finer = 16
	r := big.NewInt(int64(math.Ceil(math.Ldexp(x.rad, finer))))
	m := new(big.Int).Lsh(x.m(), finer)
	exp := x.exp.plus(place{near: -finer})
	return BigInt(new(big.Int).Sub(m, r)).scaled(exp), BigInt(r.Add(m, r)).scaled(exp)
}

// Neg returns -x.
func (x Ball) Neg() Ball {
	positive := x.m().Sign() > 0
	if x.mid = new(big.Int).SetBits(x.m().Bits()); positive { // the words never change, so they can be shared
		x.mid.Neg(x.mid)
	}
	return x
}

// Abs returns x with a midpoint that is not negative.
func (x Ball) Abs() Ball {
	if x.m().Sign() < 0 {
		return x.Neg()
	}
	return x
}

// Shift returns x·2^k.
func (x Ball) Shift(k int) Ball { return x.scaled(place{near: k}) }

func (x Ball) scaled(by place) Ball {
	if x.Known() && !x.IsZero() {
		x.exp = x.exp.plus(by)
	}
	return x
}

// Float64 is the float64 nearest to the middle of x, or NaN if x is not known.
func (x Ball) Float64() float64 {
	if !x.Known() {
		return math.NaN()
	}
	f := new(big.Float).SetInt(x.m())
	nearest, _ := f.SetMantExp(f, max(-1<<30, min(1<<30, x.exp.clamped()))).Float64()
	return nearest
}

var zero big.Int

func (x Ball) m() *big.Int {
	if x.mid == nil {
		return &zero
	}
	return x.mid
}

// width is the number of bits in |mid| + rad.
func (x Ball) width() int {
	if x.rad == 0 {
		return x.m().BitLen()
	}
	return x.greatest().e
}

// greatest is at least |mid| + rad.
func (x Ball) greatest() size { return sizeOfInt(x.m()).plus(sizeOf(x.rad)) }

// least is at most |mid| - rad, and not negative.
func (x Ball) least() size {
	s := sizeOfInt(x.m())
	if !x.Known() || s.f == 0 {
		return size{}
	}
	return sizeOf(max(0, float64(s.f*(1-4*slack))-math.Ldexp(x.rad, -s.e))).shift(s.e)
}

// Round rounds x.
func (p Prec) Round(x Ball) Ball {
	if x.m().BitLen() <= int(p) {
		return x
	}
	return p.round(new(big.Int).Set(x.m()), sizeOf(x.rad), x.exp)
}

// round takes over mid. An exact result has an odd midpoint, so that small numbers stay short.
func (p Prec) round(mid *big.Int, rad size, exp place) Ball {
	drop := max(0, mid.BitLen()-int(p))
	zeros := int(mid.TrailingZeroBits())
	switch {
	case rad.f > 0:
		drop = max(drop, rad.e-radiusBits)
	case mid.Sign() == 0:
		return Ball{}
	default:
		drop = max(drop, zeros)
	}
	rad = rad.shift(-drop)
	if drop > zeros && mid.Sign() != 0 {
		rad = rad.plus(sizeOf(1))
	}
	return Ball{mid: mid.Rsh(mid, uint(drop)), rad: rad.float(), exp: exp.plus(place{near: drop})}
}

// worst returns what an operation gives if an operand is not known.
func worst(x, y Ball) (Ball, bool) {
	if x.problem != "" || y.Known() {
		return x, !x.Known()
	}
	return y, true
}

// TwoTo returns 2^k.
func TwoTo(k *big.Int) Ball { return Int(1).scaled(placeOf(k)) }
