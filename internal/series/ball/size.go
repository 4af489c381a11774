package ball

import (
	"math"
	"math/big"
	"math/bits"
)

// A size is the upper bound f·2^e, with f in [1/2, 1) or 0.
type size struct {
	f float64
	e int
}

// slack covers the rounding of one float64 operation.
const slack = 0x1p-50

func sizeOf(x float64) size {
	f, e := math.Frexp(x)
	return size{f, e}
}

func upward(x float64) size { return sizeOf(x * (1 + slack)) }

func sizeOfInt(n *big.Int) size {
	words := n.Bits()
	skip := max(0, len(words)-128/bits.UintSize)
	top := 0.0
	for i := len(words) - 1; i >= skip; i-- {
		top = float64(top*(1<<bits.UintSize)) + float64(words[i])
	}
	return upward(top).shift(skip * bits.UintSize)
}

func (s size) shift(k int) size { return size{s.f, s.e + k} }

func (s size) plus(t size) size {
	switch {
	case t.f == 0:
		return s
	case s.f == 0:
		return t
	case s.e < t.e:
		s, t = t, s
	}
	return upward(s.f + math.Ldexp(t.f, max(-100, t.e-s.e))).shift(s.e)
}

func (s size) times(t size) size { return upward(s.f * t.f).shift(s.e + t.e) }
func (s size) over(t size) size  { return upward(s.f / t.f).shift(s.e - t.e) }
func (s size) float() float64    { return math.Ldexp(s.f, max(-100, s.e)) }

// A place is a binary exponent: far if that is set, else near.
type place struct {
	near int
	far  *big.Int
}

// farthest is the largest exponent that is kept in an int.
const farthest = 1 << (bits.UintSize - 4)

func placeOf(n *big.Int) place {
	if n.BitLen() < bits.UintSize-4 {
		return place{near: int(n.Int64())}
	}
	return place{far: n}
}

func (a place) big() *big.Int {
	if a.far != nil {
		return a.far
	}
	return big.NewInt(int64(a.near))
}

func (a place) plus(b place) place {
	if sum := a.near + b.near; a.far == nil && b.far == nil && -farthest < sum && sum < farthest {
		return place{near: sum}
	}
	return placeOf(new(big.Int).Add(a.big(), b.big()))
}

func (a place) minus(b place) place {
	if b.far != nil {
		return a.plus(place{far: new(big.Int).Neg(b.far)})
	}
	return a.plus(place{near: -b.near})
}

func (a place) clamped() int {
	if a.far != nil {
		return a.far.Sign() * farthest
	}
	return a.near
}

func (a place) float() float64 {
	if a.far == nil {
		return float64(a.near)
	}
	f, _ := a.far.Float64()
	return f
}
