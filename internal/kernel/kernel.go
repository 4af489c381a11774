// Package kernel computes on vectors of float64. It holds all of settle's
// assembly and unsafe code.
//
// Every result has the same bits on AVX-512, AVX2 and portable Go, on any
// architecture, but for the sign and payload of a NaN. Each kernel is described
// once, in gen/kernels, and the files named z_* are generated from there.
package kernel

import (
	"math"
	"unsafe"
)

//go:generate go run -C gen .

// Lanes is the number that a vector's length is a multiple of.
const Lanes = 32

const (
	lineLanes = 8   // float64s in a cache line
	pageLanes = 512 // and in 4 KB
)

// Vectors allocates count zeroed vectors of a length. Each starts on a cache
// line, at its own offset within a page: a processor takes a load to depend on
// an earlier store if their addresses agree in the low 12 bits.
func Vectors(count, length int) [][]float64 {
	const stagger = 5 * lineLanes
	stride := wholeRows(length)
	if stride%(pageLanes/4) == 0 {
		stride += stagger
	}
	memory := make([]float64, count*stride+lineLanes)
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))/8%lineLanes:]
	vectors := make([][]float64, count)
	for i := range vectors {
		vectors[i] = memory[i*stride:][:length:length]
	}
	return vectors
}

// wholeRows rounds n up to a multiple of Lanes.
func wholeRows(n int) int { return (n + Lanes - 1) &^ (Lanes - 1) }

// choose is the portable kernels' selection. The compiler selects integers without a branch, and floats with one.
func choose(condition bool, yes, no float64) float64 {
	chosen, other := math.Float64bits(no), math.Float64bits(yes)
	if condition {
		chosen = other
	}
	return math.Float64frombits(chosen)
}

// seldom is choose for a condition that a processor can predict.
func seldom(condition bool, yes, no float64) float64 {
	if condition {
		return yes
	}
	return no
}
