package pipeline

import (
	"fmt"
	"math/bits"
)

const (
	// From each power of two to the next there are this many blocks and looks, as far as the layout allows.
	blocksPerDoubling = 64
	looksPerDoubling  = 16
	// endless stands for the length of an infinite source. It leaves room to add sizes without overflow.
	endless = 1 << 62
)

// A Block is the samples Start .. Start+Count-1 of the run with this Seed. Count is a power of two that divides
// Start, except in the last block of a run that ends at a set count.
type Block struct{ Seed, Start, Count uint64 }

// A Layout gives the sizes of a source's blocks, as powers of two. Blocks start at First samples, since a sample may
// be slow, and grow with their position up to Largest.
type Layout struct{ First, Largest uint64 }

func (l Layout) check() error {
	if bits.OnesCount64(l.First) != 1 || bits.OnesCount64(l.Largest) != 1 || l.First > l.Largest || l.Largest > endless {
		return fmt.Errorf("block sizes must be powers of two with First <= Largest <= 2^62, not %d and %d", l.First, l.Largest)
	}
	return nil
}

// blockSize is the size of the block that holds a sample.
func (l Layout) blockSize(sample uint64) uint64 {
	return min(max(powerBelow(sample)/blocksPerDoubling, l.First), l.Largest)
}

// lookAfter is the first look past a count of samples. The gap between two looks is one aligned range.
func (l Layout) lookAfter(samples uint64) uint64 {
	gap := max(powerBelow(samples)/looksPerDoubling, l.First)
	return samples&^(gap-1) + gap
}

// powerBelow is the greatest power of two that is at most n, or 0.
func powerBelow(n uint64) uint64 { return 1 << 63 >> bits.LeadingZeros64(n) }

// epochs is the set of counts at which a plan changes. Each is a power of two, so the set is their sum.
type epochs uint64

// startOf is the start of the epoch that holds a sample.
func (e epochs) startOf(sample uint64) uint64 {
	return powerBelow(uint64(e) & (1<<bits.Len64(sample) - 1))
}
