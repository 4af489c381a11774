package aggregate

import (
	"math"
)

const (
	keptRanges = 128
	// A group is whole batches, which are cut to largestBatch. It grows to a 16th of the items so far, within these
	// bounds, so that a long block has few ranges to sort.
	leastGroup, largestGroup, largestBatch = 16, 1 << 15, 1 << 10
	// A range is kept as the top bits of its float64, which is close to a logarithm with this many steps to a doubling.
	codeShift, codesPerDoubling = 47, 32
)

// Extremes keeps the widest ranges among groups of neighbouring items, from which the weight of a tail is judged.
// A range sees both tails, ignores an offset, and costs nothing for each item. The groups follow the batches, so
// other batches of the same items give a like verdict, not the same one.
type Extremes struct {
	Widest [keptRanges]uint16 // codes, falling; 0 is none
	Groups uint64             // whose range was not 0
	// The open group is too short to count yet.
	Open            uint32
	Least, Greatest float64
}

// add takes in the bounds of count neighbouring items, which come after so many others.
func (x *Extremes) add(count uint32, least, greatest float64, others uint64) {
	if x.Open == 0 || least < x.Least {
		x.Least = least
	}
	if x.Open == 0 || greatest > x.Greatest {
		x.Greatest = greatest
	}
	if x.Open += count; uint64(x.Open) >= min(max(others/16, leastGroup), largestGroup) {
		x.keep(x.Greatest - x.Least)
		x.Open, x.Least, x.Greatest = 0, 0, 0
	}
}

func (x *Extremes) kept() int { return int(min(x.Groups, keptRanges)) }

func (x *Extremes) keep(width float64) {
	code := uint16(math.Float64bits(width) >> codeShift)
	kept := x.kept()
	x.Groups += uint64(min(code, 1))
	if code <= x.Widest[keptRanges-1] {
		return
	}
	at := 0
	for step := keptRanges / 2; step > 0; step /= 2 {
		// The sign of the difference stands in for a branch that no processor could predict.
		at += step & ((int(code) - int(x.Widest[at+step-1]) - 1) >> 31)
	}
	copy(x.Widest[at+1:], x.Widest[at:max(at, kept)])
	x.Widest[at] = code
}

func (x *Extremes) merge(later *Extremes) {
	own, other := x.kept(), later.kept()
	x.Groups += later.Groups
	for other > 0 && own == keptRanges && later.Widest[other-1] <= x.Widest[keptRanges-1] {
		other--
	}
	// From the narrowest up, so that what stays in place is not touched.
	for other > 0 {
		at, code := own+other-1, later.Widest[other-1]
		if own > 0 && x.Widest[own-1] < code {
			own, code = own-1, x.Widest[own-1]
		} else {
			other--
		}
		if at < keptRanges {
			x.Widest[at] = code
		}
	}
	if later.Open > 0 {
		x.add(later.Open, later.Least, later.Greatest, 0)
	}
}

// tail reads the tail from the wider half of the ranges, as far as they are kept.
func (x *Extremes) tail(items uint64) tail {
	ranks := int(min(x.Groups/2, keptRanges-1))
	if ranks < leastRanks || items < leastForTail {
		return tail{}
	}
	return tail{ranks: ranks, far: x.Groups >= 8*keptRanges, index: hill(x.Widest[:ranks+1]), outer: hill(x.Widest[:ranks/4+1])}
}

// hill is Hill's estimate of the tail index from falling codes: the mean of rank × the logarithm of each ratio of
// neighbours. A heavy tail spreads that sum over all ranks. Rare large values of a bounded size put it into one jump,
// which is left out.
func hill(codes []uint16) float64 {
	const leastJump = codesPerDoubling * 5 / 4
	var sum, jump int
	for rank := 1; rank < len(codes); rank++ {
		gap := int(codes[rank-1]) - int(codes[rank])
		sum += rank * gap
		if gap > leastJump {
			jump = max(jump, rank*gap)
		}
	}
	return float64(sum-jump) * (math.Ln2 / codesPerDoubling) / float64(len(codes)-1)
}
