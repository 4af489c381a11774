package aggregate

import (
	"cmp"
	"fmt"
	"slices"
)

// leastCounters is how many counters a summary keeps at least, so that most real columns are counted exactly.
const leastCounters = 1 << 14

// Frequent is a Misra-Gries summary: counts of the commonest items, each too low by at most Slack. An item without
// a count occurred at most Slack times.
type Frequent[K cmp.Ordered] struct {
	Counts Groups[K, uint64]
	Slack  uint64
}

// TopK finds the k commonest items, the commonest first and ties by key. It keeps up to 2c counters, where c is the
// greater of 16,384 and 8k, and is exact while they suffice. Past that, a count of n items is too low by at most n/c,
// and the bounds always hold. The counts then depend on how merges are grouped, which a job fixes. It panics unless k > 0.
func TopK[K cmp.Ordered](k int) Op[K, Frequent[K], Keyed[K, Approximate]] {
	if k <= 0 {
		panic(fmt.Sprintf("aggregate: TopK needs a positive k, not %d", k))
	}
	counters := max(leastCounters, 8*k)
	return Op[K, Frequent[K], Keyed[K, Approximate]]{
		Add: func(f *Frequent[K], batch []K) {
			countEach(&f.Counts, batch)
			f.prune(counters)
		},
		Merge: func(f, later *Frequent[K]) {
			f.Counts.Merge(&later.Counts, Count[K]().Merge)
			f.Slack += later.Slack
			f.prune(counters)
		},
		Export: func(f *Frequent[K], _ float64) Keyed[K, Approximate] {
			return f.top(k)
		},
	}
}

// top keeps a shortlist, so that most counters cost one comparison.
func (f *Frequent[K]) top(k int) Keyed[K, Approximate] {
	order := func(a, b Entry[K, uint64]) int {
		if a.Value != b.Value {
			return cmp.Compare(b.Value, a.Value)
		}
		return cmp.Compare(a.Key, b.Key)
	}
	var best []Entry[K, uint64]
	cut := false
	for i, key := range f.Counts.Keys() {
		if e := (Entry[K, uint64]{key, f.Counts.Values[i]}); !cut || order(e, best[k-1]) < 0 {
			best = append(best, e)
		}
		if len(best) == 2*k {
			slices.SortFunc(best, order)
			best, cut = best[:k], true
		}
	}
	slices.SortFunc(best, order)
	top := make(Keyed[K, Approximate], min(k, len(best)))
	for i := range top {
		count := float64(best[i].Value)
		top[i] = Entry[K, Approximate]{best[i].Key, Approximate{max(count, 1), max(count, 1), count + float64(f.Slack)}}
	}
	return top
}

// prune takes the same amount off every count. It is taken off more than `counters` of them in full, hence the bound.
func (f *Frequent[K]) prune(counters int) {
	counts := f.Counts.Values
	if len(counts) <= 2*counters {
		return
	}
	sorted := slices.Clone(counts)
	slices.Sort(sorted)
	cut := sorted[len(counts)-counters-1]
	var keys []K
	var kept []uint64
	for i, key := range f.Counts.Keys() {
		// A few stay at zero, so that there is still something to list where all are equally rare.
		if counts[i] > cut || counts[i] == cut && len(keys) < counters/8 {
			keys, kept = append(keys, key), append(kept, counts[i]-cut)
		}
	}
	f.Counts, f.Slack = Groups[K, uint64]{}, f.Slack+cut
	f.Counts.Locate(make([]int32, len(keys)), keys)
	copy(f.Counts.Values, kept)
}
