package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestExtremesKeepTheWidestRangesInAnyGrouping(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var whole, merged Extremes
	var codes []uint16
	for range 20 {
		var part Extremes
		for range r.IntN(200) {
			width := r.ExpFloat64()
			whole.keep(width)
			part.keep(width)
			codes = append(codes, uint16(math.Float64bits(width)>>codeShift))
		}
		merged.merge(&part)
	}
	slices.Sort(codes)
	slices.Reverse(codes)
	if whole != merged || !slices.Equal(whole.Widest[:], codes[:keptRanges]) {
		t.Errorf("added %v\nmerged %v\nwant %v", whole, merged, codes[:keptRanges])
	}
}

func TestTheTailIndexInAnyBatches(t *testing.T) {
	for _, index := range []float64{0.25, 0.5, 1, -1, 4} { // a negative one is on the left
		for _, batch := range []int{1, 100, 1 << 14} {
			r := rand.New(rand.NewPCG(3, uint64(batch)))
			var all Moments
			items := make([]float64, 1<<14)
			for range 16 {
				for i := range items {
					items[i] = 1e9 + index*math.Exp(math.Abs(index)*r.ExpFloat64())
				}
				var block Moments
				for part := range slices.Chunk(items, batch) {
					block.Add(part)
				}
				all.Merge(&block)
			}
			// A range starts at the least item, not at 0, so a light tail looks a little heavier than it is.
			if got := all.tail(); got.bound(4) > max(math.Abs(index), 0.5) || got.atMost() < math.Abs(index) {
				t.Errorf("index %v in batches of %d: %+v", index, batch, got)
			}
		}
	}
}
