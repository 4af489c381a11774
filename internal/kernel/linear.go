package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// A Linear is a series of steps, each of which sets a vector to a weighted sum of
// vectors. It takes every step on one row of lanes before the next row, so the row
// stays in the first-level cache. The zero Linear has no steps.
type Linear struct {
	entries []linearEntry // for each step its destination, then its terms
	length  int           // the lanes in whole rows that every vector has
}

// Assembly relies on a linearEntry's layout.
type linearEntry struct {
	vector *float64
	value  uint64 // a destination's number of terms, or the bits of a term's coefficient
}

// Assign appends the step dst = Σ coefficients[i] vectors[i], summed in order by fused
// multiply-adds. dst may be one of vectors. A term whose coefficient is 0 is left out.
func (l *Linear) Assign(dst []float64, vectors [][]float64, coefficients []float64) {
	if len(vectors) != len(coefficients) {
		panic("kernel: Assign needs a coefficient for each vector")
	}
	head := len(l.entries)
	l.enter(dst, 0)
	for i, c := range coefficients {
		if c != 0 {
			l.enter(vectors[i], math.Float64bits(c))
			l.entries[head].value++
		}
	}
}

func (l *Linear) enter(vector []float64, value uint64) {
	if length := wholePart(len(vector), Lanes); len(l.entries) == 0 || length < l.length {
		l.length = length
	}
	l.entries = append(l.entries, linearEntry{unsafe.SliceData(vector), value})
}

// Reflect appends steps that apply x -= 2 m (m·x) for each unit vector m of mirrors
// in turn. Each lane has its own x, whose coordinates are in vectors.
func (l *Linear) Reflect(vectors, mirrors [][]float64) {
	if len(mirrors) == 0 {
		return
	}
	// A mirror's m·x follows from the first x and the earlier mirrors' products, so x is written only once.
	products := Vectors(len(mirrors), len(vectors[0]))
	for j, mirror := range mirrors {
		coefficients := slices.Clone(mirror)
		for _, earlier := range mirrors[:j] {
			coefficients = append(coefficients, -2*Cross(mirror, earlier, 0, 0))
		}
		l.Assign(products[j], slices.Concat(vectors, products[:j]), coefficients)
	}
	for i, x := range vectors {
		coefficients := []float64{1}
		for _, mirror := range mirrors {
			coefficients = append(coefficients, -2*mirror[i])
		}
		l.Assign(x, slices.Concat([][]float64{x}, products), coefficients)
	}
}

// Run takes the steps on the first n lanes, and on the rest of their last row.
func (l *Linear) Run(n int) { l.run(activeLevel(), n) }

func (l *Linear) run(at level, n int) {
	if len(l.entries) == 0 {
		return
	}
	if uint(n-1) >= uint(l.length) {
		panic("kernel: Run of no lanes, or of more than the vectors hold")
	}
	linearLoop(at, &operands{state: unsafe.Pointer(&l.entries[0]), count: len(l.entries)}, 0, wholeRows(n))
}

func linearPortable(o *operands, from, to int) int {
	for ; from < to; from += Lanes {
		row := func(e linearEntry) *[Lanes]float64 { return (*[Lanes]float64)(unsafe.Slice(e.vector, to)[from:]) }
		for rest := unsafe.Slice((*linearEntry)(o.state), o.count); len(rest) > 0; rest = rest[1+rest[0].value:] {
			var sums [Lanes]float64
			for _, term := range rest[1:][:rest[0].value] {
				for i, x := range row(term) {
					sums[i] = math.FMA(x, math.Float64frombits(term.value), sums[i])
				}
			}
			*row(rest[0]) = sums
		}
	}
	return to
}
