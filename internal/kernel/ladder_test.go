package kernel

import (
	"math"
	"slices"
	"sort"
	"testing"
)

func TestEqualBitsOfLadders(t *testing.T) {
	r := newRand()
	spaced := func(count int, edge func(i float64) float64) (edges []float64) {
		for i := range count {
			edges = append(edges, edge(float64(i)))
		}
		return edges
	}
	for _, edges := range [][]float64{
		{0}, {0, 5e-324, 1e-323}, {-1e100, 0, 1e-100, 1},
		spaced(100, func(i float64) float64 { return i/25 - 2 }),
		spaced(3000, func(i float64) float64 { return i / 1000 }),
		spaced(90, func(i float64) float64 { return math.Ldexp(1, int(i)-60) }),
		spaced(40, func(i float64) float64 { return 1 - math.Ldexp(1, -int(i)) }),
	} {
		const pivot = 0.25
		x := awkward(r, make([]float64, 700))
		for _, edge := range edges {
			x = append(x, edge, math.Nextafter(edge, math.Inf(1)), math.Nextafter(edge, math.Inf(-1)))
		}
		bounds := slices.Concat([]float64{math.Inf(-1)}, edges, []float64{math.Inf(1)})
		want, got := make([]Rung, len(edges)+1), make([]Rung, len(edges)+1)
		for _, value := range x {
			i := sort.Search(len(edges), func(i int) bool { return !(value > edges[i]) })
			d := value - min(max(pivot, bounds[i]), bounds[i+1])
			want[i].Count, want[i].Sum, want[i].Squares = want[i].Count+1, want[i].Sum+d, want[i].Squares+float64(d*d)
		}
		for _, l := range levels() {
			NewLadder(edges).deal(l, got, x, pivot)
			for i, rung := range got {
				if rung.Count != want[i].Count || !same(rung.Sum, want[i].Sum) || !same(rung.Squares, want[i].Squares) {
					t.Fatalf("%s, rung %d of %d: got %+v, want %+v", levelNames[l], i, len(got), rung, want[i])
				}
			}
		}
	}
}
