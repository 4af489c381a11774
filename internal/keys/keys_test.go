package keys

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Keys of every length that differ in one byte, a zero byte too, must stay apart.
func TestNumbersAgreeWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var index Index[string]
	want := map[string]int32{}
	for range 400 {
		batch, numbers := make([]string, r.IntN(Batch+1)), make([]int32, Batch)
		for i := range batch {
			key := make([]byte, r.IntN(24))
			if len(key) > 0 {
				key[r.IntN(len(key))] = byte(r.IntN(40))
			}
			batch[i] = string(key)
		}
		index.Number(numbers, batch)
		for i, key := range batch {
			if _, ok := want[key]; !ok {
				want[key] = int32(len(want))
			}
			if numbers[i] != want[key] || index.Keys()[numbers[i]] != key {
				t.Fatalf("%q has number %d, want %d", key, numbers[i], want[key])
			}
		}
	}
}

func TestSortIsStable(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		pairs, mask := make([]Pair, r.IntN(1<<r.IntN(13))), r.Uint64()&r.Uint64()>>r.IntN(2)
		for i := range pairs {
			pairs[i] = Pair{(r.Uint64() & mask) >> r.IntN(64), uint64(i)}
		}
		want := slices.SortedStableFunc(slices.Values(pairs), func(a, b Pair) int { return cmp.Compare(a.Key, b.Key) })
		if Sort(pairs); !slices.Equal(pairs, want) {
			t.Fatalf("%d pairs under the mask %x are out of order", len(pairs), mask)
		}
	}
}

func TestNaNIsOneKey(t *testing.T) {
	var index Index[[2]float64]
	nan, numbers := math.NaN(), make([]int32, 5)
	index.Number(numbers, [][2]float64{{nan, 1}, {0, 1}, {nan, 2}, {nan, 1}, {0, 1}})
	if want := []int32{0, 1, 2, 0, 1}; !slices.Equal(numbers, want) {
		t.Errorf("got %v, want %v", numbers, want)
	}
}
