package main

import "math/bits"

// The search judges the first 2^m points, for m up to digits.
const digits = 20

// A dimension is a primitive polynomial, and as many odd numbers as its degree.
type dimension struct {
	polynomial uint32
	initial    []uint32
}

// A matrix over GF(2) makes a point's digits from its index. Bit k of row r says
// whether bit k of the index flips digit r. Those here are upper triangular.
type matrix [digits]uint32

func identity() (c matrix) {
	for r := range c {
		c[r] = 1 << r
	}
	return c
}

func (d dimension) matrix() (c matrix) {
	var m [digits]uint32
	degree := copy(m[:], d.initial)
	for k := range m {
		if k >= degree {
			m[k] = m[k-degree]
			for back := 1; back <= degree; back++ {
				m[k] ^= d.polynomial >> (degree - back) & 1 * m[k-back] << back
			}
		}
		for r := range k + 1 {
			c[r] |= m[k] >> (k - r) & 1 << k
		}
	}
	return c
}

// mixed is the sum of the rows that set names.
func (c *matrix) mixed(set uint32) (sum uint32) {
	for ; set != 0; set &= set - 1 {
		sum ^= c[bits.TrailingZeros32(set)]
	}
	return sum
}

func (c matrix) inverse() (inverse matrix) {
	for r := digits - 1; r >= 0; r-- {
		inverse[r] = 1<<r ^ inverse.mixed(c[r]&^(1<<r))
	}
	return inverse
}

// defect is the t for which the first 2^m points of the pair (identity, c) are a
// (t, m, 2)-net: every dyadic box of area 2^(t-m) holds 2^t points. It looks for
// the fewest leading digits of the two coordinates that depend on one another.
func (c *matrix) defect(m int) int {
	var byLength [digits + 1]uint32
	fewest := m + 1
	for r := 0; r+1 < fewest; r++ {
		row := c[r] & (1<<m - 1)
		for byLength[bits.Len32(row)] != 0 {
			row ^= byLength[bits.Len32(row)]
		}
		byLength[bits.Len32(row)] = row
		fewest = min(fewest, r+1+bits.Len32(row))
	}
	return m + 1 - fewest
}

// penalty sums 4^t, which a pair's variance roughly follows, over the sizes of net and
// the earlier dimensions. Dimension i weighs 1/i. It gives up on reaching limit.
func penalty(c matrix, inverses []matrix, limit uint64) (total uint64) {
	for i := 0; i < len(inverses) && total < limit; i++ {
		// Renumbering the points turns the earlier dimension's matrix into the identity.
		var pair matrix
		for r, row := range c {
			pair[r] = inverses[i].mixed(row)
		}
		for m := 4; m <= digits; m++ {
			total += uint64(dimensions*dimensions/(i+1)) << (2 * pair.defect(m))
		}
	}
	return total
}
