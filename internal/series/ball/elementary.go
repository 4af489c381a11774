package ball

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/remyoudompheng/bigfft"

	"github.com/settle-engine/settle/internal/kernel"
)

// largestArgument is the most bits before the point that Exp and Sin will reduce away.
const largestArgument = 1 << 13

// powerSeries sums c(k)·x^k for |x| < 1/2, where c(0) = 1 and c(k)/c(k-1) = up/down is at most 1 in size.
// It keeps the first few powers of x, so that most steps are by small whole numbers.
func (p Prec) powerSeries(x Ball, ratio func(k int64) (up, down int64)) Ball {
	if x.Top() > -1 {
		return Unknown()
	}
	w, terms := int(p)+16, int64(1)
	for gained := min(w, -x.Top()); gained < w; terms++ {
		up, down := ratio(terms)
		gained += bits.Len64(uint64(down/max(up, -up))) - 1 - x.Top()
	}
	fixed, spread := x.aligned(x.exp.clamped() + w)
	scaled := func(a, b *big.Int) *big.Int {
		product := bigfft.Mul(a, b)
		return product.Rsh(product, uint(w))
	}
	stride := int64(math.Sqrt(float64(terms)))
	powers := []*big.Int{new(big.Int).Lsh(big.NewInt(1), uint(w)), fixed}
	for k := int64(2); k <= stride; k++ {
		powers = append(powers, scaled(powers[k/2], powers[k-k/2]))
	}
	sum := new(big.Int)
	var factor, rest big.Int
	for k := terms - 1; k > 0; k-- {
		up, down := ratio(k)
		if sum.Add(sum, powers[k%stride]); up != 1 {
			sum.Mul(sum, factor.SetInt64(up))
		}
		if sum.QuoRem(sum, factor.SetInt64(down), &rest); k%stride == 0 {
			sum = scaled(sum, powers[stride])
		}
	}
	// Each step loses a few units, and the series' slope is at most 4.
	return p.round(sum.Add(sum, powers[0]), sizeOf(float64(16*terms)).plus(spread.shift(2)), place{near: -w})
}

// reduction is how small an argument is made before a series takes over, in bits.
func (p Prec) reduction() int { return 2 << (bits.Len(uint(p)) / 4) }

// Exp returns e^x.
func (p Prec) Exp(x Ball) Ball {
	switch {
	case !x.Known():
		return x
	case x.IsZero():
		return Int(1)
	case x.Top() > largestArgument:
		if Less(x, Int(-1).Shift(largestArgument-64)) {
			return Ball{rad: 1, exp: place{far: new(big.Int).Lsh(big.NewInt(-1), largestArgument-64)}}
		}
		return Unknown()
	case x.Radius().Top() > -4:
		return p.atEnds(rough.Exp, x)
	}
	var twos place
	if x.Top() > 0 {
		w := p + Prec(x.Top()) + 16
		ln2 := w.ln2()
		k := Prec(x.Top()+16).Div(x.Mid(), ln2).nearestWhole()
		x, twos = w.Sub(x, w.Mul(Ball{mid: k}, ln2)), placeOf(k)
	}
	halvings := max(0, x.Top()+p.reduction())
	w := p + Prec(halvings) + 8
	y := w.powerSeries(x.Mid().Shift(-halvings), func(k int64) (int64, int64) { return 1, k })
	for range halvings {
		y = w.Mul(y, y)
	}
	return p.Round(y.Widen(rough.Mul(y.Bound(), x.Radius()).Shift(1))).scaled(twos)
}

// Log returns the natural logarithm of x.
func (p Prec) Log(x Ball) Ball {
	switch {
	case !x.Known():
		return x
	case x.IsZero() || x.Sign() < 0:
		return Undefined("the logarithm of a number that is not positive")
	case x.Sign() == 0:
		return Unknown()
	case x.Accuracy() < 12:
		return p.atEnds(rough.Log, x)
	}
	w := p + 32
	var sum Ball
	if top := x.Top(); top < 0 || top > 1 {
		twos := x.exp.plus(place{near: x.width()})
		x, sum = x.scaled(place{}.minus(twos)), w.Mul(Ball{mid: twos.big()}, w.ln2())
	}
	small := (w + Prec(x.m().BitLen())).Sub(x, Int(1))
	if small.Top() > -8 {
		guess := Float(kernel.Log.Eval(x.Float64()))
		small, sum = w.Sub(w.Mul(x, w.Exp(guess.Neg())), Int(1)), w.Add(sum, guess)
	}
	return p.Add(sum, w.Mul(small, w.powerSeries(small, func(k int64) (int64, int64) { return -k, k + 1 })))
}

// Pow returns x^y.
func (p Prec) Pow(x, y Ball) Ball {
	if bad, ok := worst(x, y); ok {
		return bad
	}
	if x.m().Sign() < 0 && y.IsInt() {
		if y.IsOdd() {
			return p.Pow(x.Neg(), y).Neg()
		}
		return p.Pow(x.Neg(), y)
	}
	if x.IsOdd() && x.Top() == 1 && x.Sign() > 0 { // 1
		return x
	}
	if n, ok := y.Int64(); ok && y.Top() < 24 {
		return p.PowInt(x, n)
	}
	switch {
	case x.IsZero() && y.Sign() > 0:
		return x
	case x.IsZero() && y.Sign() < 0:
		return Undefined("a division by zero")
	case x.Sign() < 0 && p.Floor(y).Exact() && Less(p.Floor(y), y):
		return Undefined("a fractional power of a negative number")
	case x.Sign() <= 0:
		return Unknown()
	}
	if n, ok := y.Shift(1).Int64(); ok && y.Top() < 8 {
		return p.PowInt((p + 10).Sqrt(x), n)
	}
	w := p + 16
	if before := y.Top() + x.exp.big().BitLen(); before < largestArgument {
		w += Prec(max(0, before))
	}
	return p.Exp(w.Mul(y, w.Log(x)))
}

// Sin returns the sine of x.
func (p Prec) Sin(x Ball) Ball {
	switch {
	case !x.Known() || x.IsZero():
		return x
	case x.Top() > largestArgument || x.Radius().Top() > 0:
		return Ball{}.Widen(Int(1))
	}
	r := x.Mid()
	if x.Top() > 1 {
		w := p + Prec(x.Top()) + 16
		pi := w.Pi()
		k := Prec(x.Top()+16).Div(r, pi).nearestWhole()
		if r = w.Sub(r, w.Mul(Ball{mid: k}, pi)); k.Bit(0) == 1 {
			r = r.Neg()
		}
	}
	triplings := max(0, r.Top()+p.reduction()/2)
	w := p + Prec(2*triplings) + 16
	r = w.Div(r, w.PowInt(Int(3), int64(triplings)))
	s := w.Mul(r, w.powerSeries(w.Mul(r, r), func(k int64) (int64, int64) { return -1, 2 * k * (2*k + 1) }))
	for range triplings {
		s = w.Mul(s, w.Sub(Int(3), w.Mul(s, s).Shift(2)))
	}
	return p.Round(s.Widen(x.Radius()))
}

// Cos returns the cosine of x.
func (p Prec) Cos(x Ball) Ball {
	s := (p + 8).Sin(x.Shift(-1))
	return p.Sub(Int(1), (p+8).Mul(s, s).Shift(1))
}

// Atan returns the arctangent of x.
func (p Prec) Atan(x Ball) Ball {
	switch {
	case !x.Known() || x.IsZero():
		return x
	case x.Accuracy() < 8:
		return p.atEnds(p.Atan, x)
	case x.Top() > 2:
		return p.Sub((p+8).Mul((p+8).Pi(), Int(int64(x.Sign()))).Shift(-1), (p + 8).Atan((p+8).Div(Int(1), x)))
	}
	halvings := max(0, x.Top()+p.reduction()/2)
	w, r := p+Prec(halvings)+16, x.Mid()
	for range halvings {
		r = w.Div(r, w.Add(Int(1), w.Sqrt(w.Add(Int(1), w.Mul(r, r)))))
	}
	y := w.Mul(r, w.powerSeries(w.Mul(r, r), func(k int64) (int64, int64) { return 1 - 2*k, 2*k + 1 }))
	return p.Round(y.Shift(halvings).Widen(x.Radius()))
}
