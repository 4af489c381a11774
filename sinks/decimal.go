package sinks

import (
	"math"
	"math/big"
	"strconv"
)

// Rounding for display is done on exact rationals, so that a bound rounded outward is outward at
// any magnitude. A place is the power of ten of a digit: -2 for hundredths.

func exact(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }

func difference(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }

func greater(a, b *big.Rat) *big.Rat {
	if a.Cmp(b) > 0 {
		return a
	}
	return b
}

// unit is 10^place.
func unit(place int) *big.Rat {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(place, -place))), nil)
	u := new(big.Rat).SetInt(power)
	if place < 0 {
		return u.Inv(u)
	}
	return u
}

// leadingPlace is the place of x's first digit that is not zero, and 0 for zero.
func leadingPlace(x *big.Rat) int {
	if x.Sign() == 0 {
		return 0
	}
	size := new(big.Rat).Abs(x)
	place := len(size.Num().String()) - len(size.Denom().String())
	if size.Cmp(unit(place)) < 0 {
		place--
	}
	return place
}

func roundDown(x *big.Rat, place int) *big.Rat {
	units := new(big.Rat).Quo(x, unit(place))
	whole := new(big.Int).Div(units.Num(), units.Denom())
	return units.Mul(units.SetInt(whole), unit(place))
}

func roundUp(x *big.Rat, place int) *big.Rat {
	down := roundDown(new(big.Rat).Neg(x), place)
	return down.Neg(down)
}

func roundNearest(x *big.Rat, place int) *big.Rat {
	half := new(big.Rat).Mul(unit(place), big.NewRat(1, 2))
	return roundDown(half.Add(half, x), place)
}

// A notation writes the numbers of one estimate to the same place, with the same exponent.
type notation struct{ place, exponent int }

// notationFor uses an exponent where the largest of the numbers would need a long run of zeros.
func notationFor(place int, numbers ...*big.Rat) notation {
	largest := new(big.Rat)
	for _, x := range numbers {
		largest = greater(largest, new(big.Rat).Abs(x))
	}
	if lead := leadingPlace(largest); lead < -5 || lead >= 9 && place > 0 {
		return notation{place, lead}
	}
	return notation{place: place}
}

func (n notation) format(x *big.Rat) string {
	if x.Sign() == 0 && n.exponent != 0 {
		return "0"
	}
	text := new(big.Rat).Quo(x, unit(n.exponent)).FloatString(max(0, n.exponent-n.place))
	if n.exponent == 0 {
		return text
	}
	return text + "e" + strconv.Itoa(n.exponent)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
