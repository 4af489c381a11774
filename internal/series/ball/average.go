package ball

import "math/big"

// AverageSum weighs each partial sum terms[0] + … + terms[k], and divides by total. The weights follow from
// weight(-1) = 1 by their ratios, which must be positive, and with that one they must add up to no more than total.
// Horner's rule in fixed point then needs no product of two long numbers, and magnifies no step's rounding.
func (p Prec) AverageSum(terms []Ball, ratio func(k int) (up, down int64), total Ball) Ball {
	var largest Ball
	for _, t := range terms {
		if !t.Known() {
			return t
		}
		if largest.IsZero() || !t.IsZero() && t.exp.minus(largest.exp).clamped()+t.width() > largest.width() {
			largest = t
		}
	}
	unit := largest.exp.plus(place{near: largest.width() - int(p)})
	var partial, sum, scaled, factor, rest big.Int
	inUnits := func(t Ball) (*big.Int, size) {
		k := t.exp.minus(unit).clamped()
		if k < 0 || t.IsZero() {
			return scaled.Rsh(t.m(), uint(min(max(-k, 0), t.m().BitLen()))), sizeOf(t.rad).shift(k).plus(sizeOf(1))
		}
		return scaled.Lsh(t.m(), uint(k)), sizeOf(t.rad).shift(k)
	}
	radius := sizeOf(1)
	for _, t := range terms {
		whole, off := inUnits(t)
		partial.Add(&partial, whole)
		radius = radius.plus(off)
	}
	for k := len(terms) - 1; k >= 0; k-- {
		up, down := ratio(k)
		sum.QuoRem(scaled.Mul(sum.Add(&sum, &partial), factor.SetInt64(up)), factor.SetInt64(down), &rest)
		whole, _ := inUnits(terms[k])
		partial.Sub(&partial, whole)
	}
	return p.Add(p.Div(BigInt(&sum).scaled(unit), total), p.round(new(big.Int), radius, unit))
}
