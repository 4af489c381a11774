package aggregate

import (
	"errors"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/settle-engine/settle/internal/keys"
)

// Groups is a map whose values are accumulators, and so a monoid itself. Its keys stay in the order of their first
// appearance, which is the same for any number of workers. The zero Groups is empty.
type Groups[K comparable, A any] struct {
	index keys.Index[K]
	// Values holds the accumulator of each of Keys. Change its elements, and never its length.
	Values []A
}

// Keys lists the keys. The caller must not change it.
func (g *Groups[K, A]) Keys() []K { return g.index.Keys() }

// Locate writes to places where each key's accumulator lies in Values. A new key gets a zero one.
func (g *Groups[K, A]) Locate(places []int32, batch []K) {
	for from := 0; from < len(batch); from += keys.Batch {
		g.index.Number(places[from:], batch[from:min(from+keys.Batch, len(batch))])
	}
	g.fill()
}

func (g *Groups[K, A]) fill() {
	if len(g.Keys()) > cap(g.Values) {
		g.Values = slices.Grow(g.Values, cap(g.Keys())-len(g.Values)) // in few steps, which leave little garbage
	}
	g.Values = append(g.Values, make([]A, len(g.Keys())-len(g.Values))...)
}

// Merge folds in later groups, key by key.
func (g *Groups[K, A]) Merge(later *Groups[K, A], merge func(acc, later *A)) {
	if len(g.Values) == 0 {
		g.index = later.index.Clone()
		g.fill()
		for i := range later.Values {
			merge(&g.Values[i], &later.Values[i])
		}
		return
	}
	var places [keys.Batch]int32
	rest := later.Values
	for part := range slices.Chunk(later.Keys(), keys.Batch) {
		g.Locate(places[:], part)
		for i, place := range places[:len(part)] {
			merge(&g.Values[place], &rest[i])
		}
		rest = rest[len(part):]
	}
}

type encodedGroups[K comparable, A any] struct {
	Keys   []K
	Values []A
}

// EncodeMsgpack writes the keys and their accumulators.
func (g Groups[K, A]) EncodeMsgpack(e *msgpack.Encoder) error {
	return e.Encode(encodedGroups[K, A]{g.Keys(), g.Values})
}

// DecodeMsgpack reads what EncodeMsgpack wrote.
func (g *Groups[K, A]) DecodeMsgpack(d *msgpack.Decoder) error {
	var encoded encodedGroups[K, A]
	if err := d.Decode(&encoded); err != nil {
		return err
	}
	*g = Groups[K, A]{}
	g.Locate(make([]int32, len(encoded.Keys)), encoded.Keys)
	if len(g.Values) != len(encoded.Keys) || len(g.Values) != len(encoded.Values) {
		return errors.New("the groups do not have one accumulator for each key")
	}
	g.Values = slices.Clip(encoded.Values)
	return nil
}
