package aggregate

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/settle-engine/settle/internal/keys"
)

// An Entry is a key with its value.
type Entry[K comparable, V any] struct {
	Key   K
	Value V
}

// Keyed is a result for each key, in the order in which the keys first appeared.
type Keyed[K comparable, R any] []Entry[K, R]

// Map returns the results by key.
func (k Keyed[K, R]) Map() map[K]R {
	m := make(map[K]R, len(k))
	for _, e := range k {
		m[e.Key] = e.Value
	}
	return m
}

// Rows yields each key with its value, for a sink that writes a table.
func (k Keyed[K, R]) Rows() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for _, e := range k {
			if !yield([]any{e.Key, e.Value}) {
				return
			}
		}
	}
}

// Estimates lists the estimates of every key, with the key in their names. A target thus applies to all the keys
// seen so far.
func (k Keyed[K, R]) Estimates() (all []Estimate) {
	switch any(*new(R)).(type) {
	case Estimate, []Estimate, interface{ Estimates() []Estimate }:
	default:
		return nil
	}
	for _, entry := range k {
		for _, e := range EstimatesIn(entry.Value) {
			// One key's exact value says nothing of the keys to come, so it must not end a job.
			e.Name, e.Certain = fmt.Sprintf("%s[%v]", e.Name, entry.Key), false
			all = append(all, e)
		}
	}
	return all
}

// Sorted puts the result of a keyed operation in the order of its keys.
func Sorted[T, A any, K cmp.Ordered, R any](op Op[T, A, Keyed[K, R]]) Op[T, A, Keyed[K, R]] {
	return Finish(op, func(k Keyed[K, R]) Keyed[K, R] {
		slices.SortStableFunc(k, func(a, b Entry[K, R]) int { return cmp.Compare(a.Key, b.Key) })
		return k
	})
}

// GroupBy runs op on the items of each key. Memory follows the number of keys.
func GroupBy[T any, K comparable, A, R any](key func(T) K, op Op[T, A, R]) Op[T, Groups[K, A], Keyed[K, R]] {
	return keyedOp(op, func(batch []T, s *keyedScratch[K, T]) []T {
		for _, item := range batch {
			s.keys = append(s.keys, key(item))
		}
		return batch
	})
}

// SumByKey folds the values of each key with op, which makes a monoid of maps from any monoid. A sinks.Into keeps
// a store up to date with the result.
func SumByKey[K comparable, V, A, R any](op Op[V, A, R]) Op[Entry[K, V], Groups[K, A], Keyed[K, R]] {
	return keyedOp(op, func(batch []Entry[K, V], s *keyedScratch[K, V]) []V {
		for _, e := range batch {
			s.emit(e.Key, e.Value)
		}
		return s.values
	})
}

// MapReduce has mapper emit any number of keys and values for each item, and folds each key's values, in order,
// with reduce. Reduce must be associative, and leave its arguments unchanged.
func MapReduce[T any, K comparable, V any](mapper func(item T, emit func(K, V)), reduce func(a, b V) V) Op[T, Groups[K, Reduced[V]], Keyed[K, V]] {
	op := Reducing(*new(V), func(v V) V { return v }, reduce)
	return keyedOp(op, func(batch []T, s *keyedScratch[K, V]) []V {
		emit := s.emit
		for _, item := range batch {
			mapper(item, emit)
		}
		return s.values
	})
}

// CountEach counts how often each item occurs. It is GroupBy with Count, without a call for each item.
func CountEach[K comparable]() Op[K, Groups[K, uint64], Keyed[K, uint64]] {
	op := GroupBy(func(k K) K { return k }, Count[K]())
	op.Add = countEach
	return op
}

func countEach[K comparable](g *Groups[K, uint64], batch []K) {
	var places [keys.Batch]int32
	for part := range slices.Chunk(batch, keys.Batch) {
		g.Locate(places[:], part)
		for _, place := range places[:len(part)] {
			g.Values[place]++
		}
	}
}

// A keyedScratch holds the buffers of one call of Add.
type keyedScratch[K comparable, V any] struct {
	keys           []K
	values, sorted []V
	places, ends   []int32
}

func (s *keyedScratch[K, V]) emit(key K, value V) {
	s.keys, s.values = append(s.keys, key), append(s.values, value)
}

// keyedOp runs op by key. Split appends a key to the scratch for each value that it returns.
func keyedOp[T any, K comparable, V, A, R any](op Op[V, A, R], split func([]T, *keyedScratch[K, V]) []V) Op[T, Groups[K, A], Keyed[K, R]] {
	pool := sync.Pool{New: func() any { return new(keyedScratch[K, V]) }}
	keyed := Op[T, Groups[K, A], Keyed[K, R]]{
		Add: func(g *Groups[K, A], batch []T) {
			s := pool.Get().(*keyedScratch[K, V])
			s.keys, s.values = s.keys[:0], s.values[:0]
			values, known := split(batch, s), len(g.Values)
			s.places = slices.Grow(s.places[:0], len(values))[:len(values)]
			g.Locate(s.places, s.keys)
			for i := known; op.Plan != nil && i < len(g.Values); i++ {
				g.Values[i] = op.Plan(new(A))
			}
			addByPlace(op, g.Values, values, s)
			pool.Put(s)
		},
		Merge: func(g, later *Groups[K, A]) { g.Merge(later, op.Merge) },
		Export: func(g *Groups[K, A], confidence float64) Keyed[K, R] {
			result := make(Keyed[K, R], len(g.Values))
			for i, key := range g.Keys() {
				result[i] = Entry[K, R]{key, op.Export(&g.Values[i], confidence)}
			}
			return result
		},
	}
	if op.Plan != nil {
		keyed.Plan = func(prefix *Groups[K, A]) (empty Groups[K, A]) {
			empty.Merge(prefix, func(acc, before *A) { *acc = op.Plan(before) })
			return empty
		}
	}
	return keyed
}

// addByPlace adds each value to its accumulator. Where there are few of those, it sorts the values into a batch for each.
func addByPlace[K comparable, V, A, R any](op Op[V, A, R], accs []A, values []V, s *keyedScratch[K, V]) {
	if 4*len(accs) > len(values) {
		for i, place := range s.places {
			op.Add(&accs[place], values[i:i+1])
		}
		return
	}
	s.ends = append(s.ends[:0], make([]int32, len(accs)+1)...)
	for _, place := range s.places {
		s.ends[place+1]++
	}
	for i := range accs {
		s.ends[i+1] += s.ends[i]
	}
	s.sorted = slices.Grow(s.sorted[:0], len(values))[:len(values)]
	for i, place := range s.places {
		s.sorted[s.ends[place]] = values[i]
		s.ends[place]++
	}
	var from int32
	for i, end := range s.ends[:len(accs)] {
		if end > from {
			op.Add(&accs[i], s.sorted[from:end])
		}
		from = end
	}
}
