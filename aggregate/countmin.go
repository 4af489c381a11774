package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Each row overcounts by more than the bound with a chance of at most 1/e, so all do with one below 0.1%.
const countMinRows = 7

// Frequencies is a count-min sketch, which tells about how often any string occurred. It comes out the same in any order.
type Frequencies struct {
	Total    uint64
	Counters []uint64 // row after row
}

// CountMin counts every item in fixed memory, 152/share bytes. A count is never too low, and for 99.9% of items it
// is too high by at most a share, such as 0.001, of all the items. It panics unless 1e-7 <= share < 1.
func CountMin(share float64) Op[string, Frequencies, Frequencies] {
	if !(share >= 1e-7 && share < 1) {
		panic(fmt.Sprintf("aggregate: CountMin needs a share from 1e-7 up to 1, not %v", share))
	}
	size := countMinRows * int(math.Ceil(math.E/share))
	return Op[string, Frequencies, Frequencies]{
		Add: func(f *Frequencies, batch []string) {
			if f.Counters == nil && len(batch) > 0 {
				f.Counters = make([]uint64, size)
			}
			f.Total += uint64(len(batch))
			for _, item := range batch {
				for _, i := range f.places(item) {
					f.Counters[i]++
				}
			}
		},
		Merge: func(f, later *Frequencies) {
			if f.Counters == nil && later.Counters != nil {
				f.Counters = make([]uint64, size)
			}
			f.Total += later.Total
			for i, count := range later.Counters {
				f.Counters[i] += count
			}
		},
		Export: func(f *Frequencies, _ float64) Frequencies { return Frequencies{f.Total, slices.Clone(f.Counters)} },
	}
}

// places gives an item's counter in each row, by a stream of SplitMix64 that its hash seeds.
func (f Frequencies) places(item string) (places [countMinRows]uint64) {
	state, width := xxhash.Sum64String(item), uint64(len(f.Counters)/countMinRows)
	for row := range places {
		state += 0x9e3779b97f4a7c15
		mixed := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		column, _ := bits.Mul64((mixed^mixed>>27)*0x94d049bb133111eb, width)
		places[row] = uint64(row)*width + column
	}
	return places
}

// Count tells how often an item occurred. High always holds, and Low for 99.9% of items.
func (f Frequencies) Count(item string) Approximate {
	if f.Total == 0 {
		return Exactly(0)
	}
	least := f.Total
	for _, i := range f.places(item) {
		least = min(least, f.Counters[i])
	}
	count, excess := float64(least), math.Floor(math.E*float64(f.Total)/float64(len(f.Counters)/countMinRows))
	return Approximate{count, max(0, count-excess), count}
}
