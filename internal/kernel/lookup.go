package kernel

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// BindLookup prepares dst = table[stride * index], at the nearest whole position. An index
// above last or below 0 is taken as that, and NaN as 0.
func BindLookup(dst, table, index []float64, last, stride int) Call {
	return bindLookup(activeLevel(), dst, table, index, last, stride)
}

func bindLookup(l level, dst, table, index []float64, last, stride int) Call {
	_ = table[uint32(last*stride)]
	return Call{
		fast:   func(o *operands, from, to int) int { return fetchLoop(l, o, from, to) },
		length: min(len(dst), len(index)) &^ (Lanes - 1),
		operands: operands{
			dst: unsafe.Pointer(&dst[0]), args: [4]*float64{&index[0], new(float64(last)), new(float64(stride))},
			state: unsafe.Pointer(&table[0]), mix: 0b110,
		},
	}
}

// An octet is eight entries of a table that fits in registers, and then their low and high halves, for AVX2.
type octet struct {
	entries [octetEntries]float64
	halves  [2][octetEntries]uint32
}

const octetEntries = 8

// BindTable is BindLookup for the whole of a table that never changes, which is faster if it is short.
func BindTable(dst, table, index []float64) Call { return bindTable(activeLevel(), dst, table, index) }

func bindTable(l level, dst, table, index []float64) Call {
	c := bindLookup(l, dst, table, index, len(table)-1, 1)
	if len(table) > 2*octetEntries {
		return c
	}
	read := oneOctetLoop
	if len(table) > octetEntries {
		read = twoOctetsLoop
	}
	c.fast = func(o *operands, from, to int) int { return read(l, o, from, to) }
	c.operands.state = unsafe.Pointer(inOctets(table))
	return c
}

func inOctets(table []float64) *[2]octet {
	octets := new([2]octet)
	for i, x := range table {
		o, at, word := &octets[i/octetEntries], i%octetEntries, math.Float64bits(x)
		o.entries[at], o.halves[0][at], o.halves[1][at] = x, uint32(word), uint32(word>>32)
	}
	return octets
}

const mostRanked = 2*octetEntries - 1

// CanRank reports whether BindRank takes so many edges, and is then quick. Without vectors its branches are mispredicted.
func CanRank(edges int) bool { return edges <= mostRanked && activeLevel() != portable }

// BindRank prepares dst = how many of the rising edges lie below x.
func BindRank(dst, edges, x []float64) Call { return bindRank(activeLevel(), dst, edges, x) }

func bindRank(l level, dst, edges, x []float64) Call {
	heap := slices.Repeat([]float64{math.Inf(1)}, mostRanked+1)
	for i, edge := range edges {
		heap[(mostRanked+2+i)>>(bits.TrailingZeros(uint(i+1))+1)] = edge
	}
	return Call{
		fast:     func(o *operands, from, to int) int { return rankLoop(l, o, from, to) },
		length:   min(len(dst), len(x)) &^ (Lanes - 1),
		operands: operands{dst: unsafe.Pointer(&dst[0]), args: [4]*float64{&x[0], &heap[1]}, state: unsafe.Pointer(inOctets(heap)), mix: 0b10},
	}
}
