package shape

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/series/formula"
)

// A Fraction is the sum of Size successive terms over a common denominator. Group number From + x, counted from the
// series' first term, adds up to Top(x)/Bottom(x). The coefficients of each share a sign, so for x ≥ 0 nothing cancels.
type Fraction struct {
	Size, From  uint64
	Top, Bottom []float64 // from the constant up
}

// FractionOf returns nil unless the terms are ratios of low polynomials, but for what has a period of 2, 4 or 8.
func FractionOf(term *formula.Expr, first int64) *Fraction {
	const highest = 8
	for size := int64(8); size > 1; size /= 2 {
		group := fraction(nil, true)
		for rest := range size {
			if group = group.plus(ratios{}.of(class(term, size, first+rest))); group == nil {
				break
			}
		}
		if group != nil && len(group.top) > 0 && len(group.top) < len(group.bottom) && len(group.bottom) <= highest+1 {
			return group.inFloat64(uint64(size))
		}
	}
	return nil
}

func (h *hypergeometric) inFloat64(size uint64) *Fraction {
	const farthestRoot, widest = 1 << 30, 1e100
	from, inRange := int64(1), true
	for _, p := range append(slices.Clone(h.guards), h.top, h.bottom) {
		for ; !p.keepsSign(from); from *= 2 {
			if from > farthestRoot {
				return nil
			}
		}
	}
	rounded := func(p polynomial) (all []float64) {
		for _, c := range p.shifted(from) {
			x, _ := c.Float64()
			all, inRange = append(all, x), inRange && (c.Sign() == 0 || math.Abs(x) < widest && math.Abs(x) > 1/widest)
		}
		return all
	}
	if f := (&Fraction{size, uint64(from), rounded(h.top), rounded(h.bottom)}); inRange {
		return f
	}
	return nil
}
