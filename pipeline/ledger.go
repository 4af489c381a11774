package pipeline

import (
	"slices"
	"sort"
)

// An entry is the outcome of an aligned range of samples: their accumulator, or the first fault among them.
type entry[A any] struct {
	start, count uint64
	acc          *A
	fault        *Fault
	nodes        []uint64 // hashes of the names of those that computed it
	lent         bool     // acc may be read elsewhere, so a join must copy it
}

func (e entry[A]) end() uint64 { return e.start + e.count }

// A ledger holds the ranges computed so far. Siblings of the binary tree over sample numbers coalesce, so it stays
// small, and its contents do not depend on the order or the number of times that ranges are added.
type ledger[A any] struct {
	layout Layout
	epochs epochs
	merge  func(acc, later *A)

	entries []entry[A] // disjoint, in order
	tested  uint64     // every look up to here has been tested
}

// add takes over an entry, which must not span an untested look.
func (l *ledger[A]) add(e entry[A]) {
	if !l.holds(e) {
		l.insert(e)
		l.coalesce()
	}
}

// holds reports whether one entry covers all of e's range. Aligned ranges that overlap are nested.
func (l *ledger[A]) holds(e entry[A]) bool {
	at := l.after(e.start)
	return at < len(l.entries) && l.entries[at].start <= e.start && l.entries[at].count >= e.count
}

// insert puts e in place of the entries within it.
func (l *ledger[A]) insert(e entry[A]) {
	l.entries = slices.Replace(l.entries, l.after(e.start), l.after(e.end()), e)
}

// after is the index of the first entry that ends past a count.
func (l *ledger[A]) after(samples uint64) int {
	return sort.Search(len(l.entries), func(i int) bool { return l.entries[i].end() > samples })
}

// lend gives the entries to a reader outside the lock. Their accumulators will not change.
func (l *ledger[A]) lend() []entry[A] {
	for i := range l.entries {
		l.entries[i].lent = true
	}
	return slices.Clone(l.entries)
}

// nodes counts those that computed the first samples.
func (l *ledger[A]) nodes(samples uint64) int {
	var all []uint64
	for _, e := range l.entries[:l.after(samples)] {
		all = unionOf(all, e.nodes)
	}
	return max(len(all), 1)
}

// pass records that the looks up to this one have been tested.
func (l *ledger[A]) pass(look uint64) {
	l.tested = look
	l.coalesce()
}

func (l *ledger[A]) coalesce() {
	kept := l.entries[:0]
	for _, e := range l.entries {
		for len(kept) > 0 && l.mayJoin(kept[len(kept)-1], e) {
			e = join(kept[len(kept)-1], e, l.merge)
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, e)
	}
	clear(l.entries[len(kept):])
	l.entries = kept
}

func (l *ledger[A]) mayJoin(left, right entry[A]) bool {
	siblings := left.count == right.count && left.start^right.start == left.count
	return siblings &&
		l.layout.lookAfter(max(left.start, l.tested)) >= right.end() &&
		// The prefix that the current plan came from stays whole, so the plan need never be stored.
		right.start != l.epochs.startOf(l.tested)
}

func join[A any](left, right entry[A], merge func(acc, later *A)) entry[A] {
	left.count += right.count
	left.nodes = unionOf(left.nodes, right.nodes)
	switch {
	case left.fault != nil:
	case right.fault != nil:
		left.acc, left.fault = nil, right.fault
	default:
		if left.lent {
			own := new(A)
			merge(own, left.acc)
			left.acc, left.lent = own, false
		}
		merge(left.acc, right.acc)
	}
	return left
}

// frontier is the length of the prefix that has neither a gap nor a fault. If a fault ends it, that is returned too.
func (l *ledger[A]) frontier() (uint64, *Fault) {
	var end uint64
	for _, e := range l.entries {
		if e.start != end {
			break
		}
		if e.fault != nil {
			return end, e.fault
		}
		end = e.end()
	}
	return end, nil
}

// prefix makes a new accumulator of the first samples, a count at which an entry ends, within the frontier.
func (l *ledger[A]) prefix(samples uint64) *A {
	return fold(l.entries[:l.after(samples)], l.merge)
}

// fold makes a new accumulator of entries without faults.
func fold[A any](entries []entry[A], merge func(acc, later *A)) *A {
	acc := new(A)
	for _, e := range entries {
		merge(acc, e.acc)
	}
	return acc
}

// beforeGap cuts entries off at the first sample that they lack.
func beforeGap[A any](entries []entry[A]) []entry[A] {
	var end uint64
	for i, e := range entries {
		if e.start != end {
			return entries[:i]
		}
		end = e.end()
	}
	return entries
}
