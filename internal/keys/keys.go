// Package keys numbers keys in the order in which they first appear, and sorts by them.
package keys

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"unsafe"
)

// Batch is the most keys that one call of Number takes.
const Batch = 256

// An Index numbers keys from 0. The zero Index is empty.
type Index[K comparable] struct {
	keys    []K
	slots   []slot           // if K is string
	room    []byte           // empty, with capacity for the text of keys to come
	other   map[K]int32      // if not
	withNaN map[string]int32 // by their text, since they equal nothing
}

// Keys lists the keys by number. The caller must not change it.
func (x *Index[K]) Keys() []K { return x.keys }

// Clone returns an independent copy.
func (x *Index[K]) Clone() Index[K] {
	return Index[K]{slices.Clone(x.keys), slices.Clone(x.slots), nil, maps.Clone(x.other), maps.Clone(x.withNaN)}
}

// Number writes each key's number, and gives the next to one that is new. It
// keeps a copy of a new string, which may be part of a far longer one.
func (x *Index[K]) Number(numbers []int32, keys []K) {
	if texts, ok := any(x).(*Index[string]); ok {
		// Clearing room for a whole batch would cost more than looking up a few keys.
		if keys := *any(&keys).(*[]string); len(keys) <= 4 {
			numberTexts(texts, numbers, keys, make([]slot, 4))
		} else {
			numberTexts(texts, numbers, keys, make([]slot, Batch))
		}
		return
	}
	if x.other == nil {
		x.other = map[K]int32{}
	}
	for i, key := range keys {
		n, ok := x.other[key]
		if !ok {
			n = x.addOther(key)
		}
		numbers[i] = n
	}
}

func (x *Index[K]) addOther(key K) int32 {
	n := int32(len(x.keys))
	if key == key { //nolint:gocritic // false if it holds a NaN
		x.other[key] = n
	} else {
		text := fmt.Sprintf("%#v", key)
		if known, ok := x.withNaN[text]; ok {
			return known
		}
		if x.withNaN == nil {
			x.withNaN = map[string]int32{}
		}
		x.withNaN[text] = n
	}
	x.keys = append(x.keys, key)
	return n
}

// A slot holds a short string itself, and the hash of a long one. Most lookups
// thus touch one cache line, where Go's map touches three.
type slot struct {
	front, back uint64
	size        uint32 // of the string, plus 1; 0 in a free slot
	number      int32
}

const (
	longestInline = 16
	cachedSlots   = 1 << 13 // about as many as a second-level cache holds
)

// The seed keeps a file from being made to collide. It decides where slots
// lie, and never a number.
var (
	seed = maphash.MakeSeed()
	salt = [2]uint64{maphash.String(seed, "front"), maphash.String(seed, "back")}
)

func (s slot) hash() int32 {
	high, low := bits.Mul64(s.front^salt[0], (s.back^salt[1])+uint64(s.size))
	return int32((high ^ low) * 0x9e3779b97f4a7c15 >> 33)
}

func load32(s string) uint64 {
	_ = s[3]
	return uint64(uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24)
}

// describe fills in the slot of each key, with its hash in place of a number.
func describe(slots []slot, keys []string) {
	slots = slots[:len(keys)]
	for i, key := range keys {
		var front, back uint64
		switch n := len(key); {
		case n > longestInline:
			front = maphash.String(seed, key)
		case n >= 4:
			// Four loads, which overlap as need be, cover every length without a branch.
			step := n >> 3 << 2
			front = load32(key)<<32 | load32(key[step:])
			back = load32(key[n-4:])<<32 | load32(key[n-4-step:])
		case n > 0:
			front = uint64(key[0])<<16 | uint64(key[n>>1])<<8 | uint64(key[n-1])
		}
		s := slot{front: front, back: back, size: uint32(len(key)) + 1}
		s.number = s.hash()
		slots[i] = s
	}
}

func numberTexts(x *Index[string], numbers []int32, keys []string, wanted []slot) {
	describe(wanted, keys)
	numbers = numbers[:len(keys)]
	if x.slots == nil {
		grow(x)
	}
	if len(x.slots) > cachedSlots {
		prefetch(x.slots, wanted[:len(keys)])
	}
	for i := range keys {
		want, mask := &wanted[i], len(x.slots)-1
		for at := int(want.number); ; at++ {
			s := &x.slots[at&mask]
			if (s.front^want.front)|(s.back^want.back)|uint64(s.size^want.size) == 0 &&
				(want.size <= longestInline+1 || x.keys[s.number] == keys[i]) {
				numbers[i] = s.number
				break
			}
			if s.size == 0 {
				numbers[i] = int32(len(x.keys))
				*s = slot{want.front, want.back, want.size, numbers[i]}
				x.keys = append(x.keys, keep(x, keys[i]))
				if len(x.keys) > mostKeys(len(x.slots)) {
					grow(x)
				}
				break
			}
		}
	}
}

// mostKeys leaves a small table half empty for speed, and fills a large one further for memory.
func mostKeys(slots int) int {
	if slots < 1<<19 {
		return slots / 2
	}
	return slots / 4 * 3
}

// keep copies a key. Keys share their allocations, which grow with the index.
func keep(x *Index[string], key string) string {
	if key == "" {
		return ""
	}
	if cap(x.room) < len(key) {
		x.room = make([]byte, 0, len(key)+min(4*len(x.keys), 64<<10))
	}
	text := append(x.room, key...) //nolint:gocritic // the rest of it is the new room
	x.room = text[len(text):]
	return unsafe.String(&text[0], len(text))
}

// grow moves the slots in their order, which reads and writes memory in order too.
func grow(x *Index[string]) {
	old := x.slots
	x.slots = make([]slot, max(4, 2*len(old)))
	x.keys = slices.Grow(x.keys, mostKeys(len(x.slots))+1-len(x.keys))
	mask := len(x.slots) - 1
	for _, s := range old {
		if s.size == 0 {
			continue
		}
		at := int(s.hash())
		for x.slots[at&mask].size != 0 {
			at++
		}
		x.slots[at&mask] = s
	}
}

// prefetch reads the first slot of each key. With no branch between them the
// reads overlap, where those of the search would wait for memory one by one.
//
//go:noinline
func prefetch(slots, wanted []slot) (sum uint64) {
	mask := len(slots) - 1
	for i := range wanted {
		s := &slots[int(wanted[i].number)&mask]
		sum += s.front + uint64(s.size)
	}
	return sum
}
