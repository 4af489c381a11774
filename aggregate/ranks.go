package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/settle-engine/settle/internal/keys"
)

const mostRankBins = 1 << 14

// Ranks is a quantile sketch. It counts each different number while there are at most 16,384, and then drops as
// few low bits from all of them as keep it to that many bins. It comes out the same in any order and on any
// processor, which sketches that draw random numbers or take logarithms do not.
type Ranks struct {
	// Bins are counts under their numbers' top bits. New ones wait at the end, unsorted, until the slice is full:
	// sorting them together costs far less than a search for each.
	Bins            []keys.Pair
	Count           uint64
	Least, Greatest float64
	Dropped         uint8 // bits
	SawNaN          bool
}

// QuantileSketch finds quantiles, at levels from 0 to 1, and notes if it left out a NaN. They are exact up to 16,384
// different items. Past that the bounds always hold, and for items that span 2^s in size a bin's relative width is
// at most about s/4,096, or twice that if they have both signs. It panics at a level outside [0, 1].
func QuantileSketch(levels ...float64) Op[float64, Ranks, []Approximate] {
	for _, level := range levels {
		if !(level >= 0 && level <= 1) {
			panic(fmt.Sprintf("aggregate: QuantileSketch needs levels from 0 to 1, not %v", level))
		}
	}
	return Op[float64, Ranks, []Approximate]{
		Add: (*Ranks).Add, Merge: (*Ranks).Merge,
		Export: func(r *Ranks, _ float64) []Approximate { return r.Quantiles(levels...) },
	}
}

// Add folds in a batch.
func (r *Ranks) Add(batch []float64) {
	for _, x := range batch {
		if math.IsNaN(x) {
			r.SawNaN = true
			continue
		}
		r.widen(x, x, 1)
		if len(r.Bins) == cap(r.Bins) {
			r.makeRoom(1)
		}
		r.Bins = append(r.Bins, keys.Pair{Key: keys.OfFloat(x) >> r.Dropped, Value: 1})
	}
}

func (r *Ranks) widen(least, greatest float64, count uint64) {
	if r.Count == 0 {
		r.Least, r.Greatest = least, greatest
	}
	r.Least, r.Greatest, r.Count = min(r.Least, least), max(r.Greatest, greatest), r.Count+count
}

// Merge folds in another sketch.
func (r *Ranks) Merge(later *Ranks) {
	r.SawNaN = r.SawNaN || later.SawNaN
	if later.Count == 0 {
		return
	}
	r.widen(later.Least, later.Greatest, later.Count)
	if later.Dropped > r.Dropped {
		r.drop(later.Dropped - r.Dropped)
	}
	if len(r.Bins) > 0 && len(r.Bins)+len(later.Bins) > cap(r.Bins) {
		r.makeRoom(len(later.Bins))
	}
	r.Bins = slices.Grow(r.Bins, len(later.Bins))
	for _, bin := range later.Bins {
		r.Bins = append(r.Bins, keys.Pair{Key: bin.Key >> (r.Dropped - later.Dropped), Value: bin.Value})
	}
}

// makeRoom leaves room for more bins, and for at least half as many as there are.
func (r *Ranks) makeRoom(more int) {
	const leastSettled = 32
	if len(r.Bins) >= leastSettled {
		r.settle()
	}
	if n := len(r.Bins); cap(r.Bins) < n+max(more, n/2) {
		r.Bins = append(make([]keys.Pair, 0, n+max(more, n)), r.Bins...)
	}
}

// settle sorts the bins, and drops the fewest bits that bring them within their limit.
func (r *Ranks) settle() {
	keys.Sort(r.Bins)
	if r.drop(0); len(r.Bins) > mostRankBins {
		var joinedBy [65]int // how many neighbours become one when that many bits go
		for i, bin := range r.Bins[1:] {
			joinedBy[bits.Len64(bin.Key^r.Bins[i].Key)]++
		}
		dropped := uint8(0)
		for left := len(r.Bins); left > mostRankBins; left -= joinedBy[dropped] {
			dropped++
		}
		r.drop(dropped)
	}
}

// drop widens the bins by some bits, and joins neighbours that are then equal.
func (r *Ranks) drop(bits uint8) {
	kept := r.Bins[:0]
	for _, bin := range r.Bins {
		if bin.Key >>= bits; len(kept) > 0 && kept[len(kept)-1].Key == bin.Key {
			kept[len(kept)-1].Value += bin.Value
		} else {
			kept = append(kept, bin)
		}
	}
	r.Bins, r.Dropped = kept, r.Dropped+bits
}

// Quantiles interpolates between the two nearest items, as R, NumPy and spreadsheets do. With no items they are NaN.
func (r *Ranks) Quantiles(levels ...float64) []Approximate {
	settled, quantiles := *r, make([]Approximate, len(levels))
	settled.Bins = slices.Clone(r.Bins)
	settled.settle()
	for i, level := range levels {
		if r.Count == 0 {
			quantiles[i] = Exactly(math.NaN())
			continue
		}
		rank := float64(level * float64(r.Count-1))
		a, b, part := settled.item(uint64(rank)), settled.item(uint64(math.Ceil(rank))), rank-math.Floor(rank)
		quantiles[i] = Approximate{partWay(a.Value, b.Value, part), partWay(a.Low, b.Low, part), partWay(a.High, b.High, part)}
	}
	return quantiles
}

// item bounds the item of a rank, from 0, and takes those of one bin to be evenly spread.
func (r *Ranks) item(rank uint64) Approximate {
	if rank == 0 {
		return Exactly(r.Least)
	}
	if rank == r.Count-1 {
		return Exactly(r.Greatest)
	}
	for _, bin := range r.Bins {
		if rank >= bin.Value {
			rank -= bin.Value
			continue
		}
		first := bin.Key << r.Dropped
		low := max(r.Least, keys.Float(first))
		high := min(r.Greatest, keys.Float(first|(1<<r.Dropped-1)))
		if math.IsNaN(low + high) { // the bin of an infinity
			return Exactly(math.Inf(int(first>>63) - 1))
		}
		return Approximate{partWay(low, high, (float64(rank)+0.5)/float64(bin.Value)), low, high}
	}
	return Exactly(r.Greatest)
}

func partWay(a, b, part float64) float64 {
	if a == b {
		return a
	}
	if !finite(b - a) {
		return float64((1-part)*a) + float64(part*b)
	}
	return a + float64(part*(b-a))
}
