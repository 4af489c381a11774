package kernel

import (
	"math"
	"slices"
	"testing"
)

func normalVectors(count, length int) [][]float64 {
	vectors := Vectors(count, length)
	for i, v := range vectors {
		copy(v, drawn(activeLevel(), Normal, seeded(uint64(length), uint64(i)), length, 1, 0))
	}
	return vectors
}

func unitVectors(count, length int) [][]float64 {
	vectors := normalVectors(count, length)
	for _, v := range vectors {
		norm := math.Sqrt(Cross(v, v, 0, 0))
		for i := range v {
			v[i] /= norm
		}
	}
	return vectors
}

func TestEqualBitsOfLinearSteps(t *testing.T) {
	const count, n = 6, 3 * Lanes
	for _, l := range levels() {
		r, got, want := newRand(), normalVectors(count, n+Lanes), normalVectors(count, n+Lanes)
		var steps Linear
		for step := range 40 {
			dst, coefficients := r.IntN(count), make([]float64, (step+1)%(count+1))
			for i := range coefficients {
				coefficients[i] = between(r, -1, 1) * float64(r.IntN(4))
			}
			steps.Assign(got[dst], got[:len(coefficients)], coefficients)
			for lane := range n {
				sum := 0.0
				for i, c := range coefficients {
					sum = math.FMA(want[i][lane], c, sum)
				}
				want[dst][lane] = sum
			}
		}
		steps.run(l, n-5)
		if !slices.EqualFunc(got, want, slices.Equal) || !slices.ContainsFunc(want, func(v []float64) bool { return v[0] != 0 }) {
			t.Errorf("%s: got %v, want %v", levelNames[l], got, want)
		}
	}
}

func TestReflectAppliesMirrorsInTurn(t *testing.T) {
	const count, n = 50, 64
	for k := range 6 {
		got, want, mirrors := normalVectors(count, n), normalVectors(count, n), unitVectors(k, count)
		var steps Linear
		steps.Reflect(got, mirrors)
		steps.Run(n)
		for lane := range n {
			for _, mirror := range mirrors {
				product := 0.0
				for i, m := range mirror {
					product += m * want[i][lane]
				}
				for i, m := range mirror {
					want[i][lane] -= 2 * m * product
				}
			}
			for i := range count {
				if !(math.Abs(got[i][lane]-want[i][lane]) < 1e-13) {
					t.Fatalf("%d mirrors, vector %d, lane %d: got %v, want %v", k, i, lane, got[i][lane], want[i][lane])
				}
			}
		}
	}
}
