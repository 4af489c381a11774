package aggregate

import (
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bloom/v3"
)

// Membership is a Bloom filter, which tells whether a string may have occurred. It comes out the same in any order.
type Membership struct {
	Hashes uint
	Bits   []uint64
}

// Bloom remembers items in fixed memory, about 10 bits each at a rate of 0.01. It never forgets one. While it holds
// at most capacity different items, it claims about that rate of the others too. It panics unless capacity > 0 and
// 0 < rate < 1.
func Bloom(capacity int, rate float64) Op[string, Membership, Membership] {
	if capacity <= 0 || !(rate > 0 && rate < 1) {
		panic(fmt.Sprintf("aggregate: Bloom needs a positive capacity and a rate between 0 and 1, not %d and %v", capacity, rate))
	}
	size, hashes := bloom.EstimateParameters(uint(capacity), rate)
	ready := func(m *Membership) {
		if m.Bits == nil {
			*m = Membership{hashes, make([]uint64, (size+63)/64)}
		}
	}
	return Op[string, Membership, Membership]{
		Add: func(m *Membership, batch []string) {
			if len(batch) == 0 {
				return
			}
			ready(m)
			filter := bloom.From(m.Bits, m.Hashes) // shares the bits
			for _, item := range batch {
				filter.AddString(item)
			}
		},
		Merge: func(m, later *Membership) {
			if later.Bits != nil {
				ready(m)
			}
			for i, word := range later.Bits {
				m.Bits[i] |= word
			}
		},
		Export: func(m *Membership, _ float64) Membership { return Membership{m.Hashes, slices.Clone(m.Bits)} },
	}
}

// MayHold is true for every item that occurred, and for a few others.
func (m Membership) MayHold(item string) bool {
	return len(m.Bits) > 0 && bloom.From(m.Bits, m.Hashes).TestString(item)
}
