package keys

import (
	"math"
	"math/bits"
	"sync"
)

// A Pair is a value under a whole number.
type Pair struct{ Key, Value uint64 }

// OfFloat maps floats to keys in the same order.
func OfFloat(x float64) uint64 {
	word := math.Float64bits(x)
	return word ^ (uint64(int64(word)>>63) | 1<<63)
}

// Float undoes OfFloat.
func Float(key uint64) float64 { return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63)) }

var rooms = sync.Pool{New: func() any { return new([]Pair) }}

// Sort puts pairs in the order of their keys, and keeps that of ties. It
// deals them to buckets, which is several times as fast as comparing them.
func Sort(pairs []Pair) {
	if len(pairs) <= mostInserted {
		insert(pairs)
		return
	}
	room := rooms.Get().(*[]Pair)
	if len(*room) < len(pairs) {
		*room = make([]Pair, len(pairs))
	}
	deal(pairs, *room)
	insert(pairs)
	rooms.Put(room)
}

const mostInserted = 24

// deal leaves each pair within mostInserted of its place.
func deal(pairs, room []Pair) {
	least, greatest := pairs[0].Key, pairs[0].Key
	for _, p := range pairs {
		least, greatest = min(least, p.Key), max(greatest, p.Key)
	}
	if least == greatest {
		return
	}
	shift := uint(max(0, bits.Len64(greatest-least)-min(8, bits.Len(uint(len(pairs)))))) & 63
	var counts [256]uint32
	for _, p := range pairs {
		counts[uint8((p.Key-least)>>shift)]++
	}
	ends, sum := counts[:(greatest-least)>>shift+1], uint32(0)
	for i, n := range ends {
		ends[i], sum = sum, sum+n
	}
	for _, p := range pairs {
		end := &counts[uint8((p.Key-least)>>shift)]
		room[*end] = p
		*end++
	}
	copy(pairs, room)
	from := uint32(0)
	for _, end := range ends {
		if end-from > mostInserted {
			deal(pairs[from:end], room)
		}
		from = end
	}
}

func insert(pairs []Pair) {
	for i, p := range pairs {
		for ; i > 0 && pairs[i-1].Key > p.Key; i-- {
			pairs[i] = pairs[i-1]
		}
		pairs[i] = p
	}
}
