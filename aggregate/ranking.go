package aggregate

import (
	"math"
	"math/bits"
	"slices"
	"sort"
)

// A ranking is what some layers say about the place of a quantile among their samples.
type ranking struct {
	layers []Layer
	bins   []*Bin
	level  float64
	count  uint64
	grouping
	filled        int // the number of groups with samples
	mass, squares float64
	// The mass up to any value lies between that of the bins that have begun there, and of those that have ended.
	begun, ended []step

	value float64
	// spread is the standard error of the mass below the quantile, oneItem what one sample adds to its error, and blur
	// the mass that the bins cannot place on either side.
	spread, oneItem, blur float64
	above                 heap
}

// A grouping is the number of groups in a design, and the size of the longest run if it is clustered.
type grouping struct {
	groups  int
	longest float64
}

func (t *Table) grouping() grouping { return grouping{t.Design.Groups, float64(t.Longest)} }

// A step is the total mass up to a value.
type step struct{ at, mass float64 }

// read ranks all layers, or only the later ones if the early ones blur the result. Their windows may have missed the
// quantile, or their bins hold an atom together with other values.
func (z *Zoom) read(level float64, g grouping, c critical, room *rankingRoom) *ranking {
	best := rank(z.filed(), level, g, room)
	for r := best; len(r.layers) > 1 && r.blurred(c); {
		if r = rank(r.layers[1:], level, g, room); r.mass > 0 && r.width(c) < best.width(c) {
			best = r
		}
	}
	return best
}

// blurred reports whether the width of the bins, rather than the number of samples, sets the interval.
func (r *ranking) blurred(c critical) bool {
	if r.mass == 0 {
		return false
	}
	if weighted := r.squares != r.mass; weighted && c.unseen*r.oneItem > r.margin(c)/8 {
		return true // a wide bin may hold heavy samples that are far from the quantile
	}
	low, high := r.bounds(r.margin(c.cleared()))
	return r.blur > r.margin(c)/2 || slices.ContainsFunc(r.bins, func(b *Bin) bool {
		return b.Mass > r.margin(c) && b.Least < b.Greatest && b.Least <= high && low <= b.Greatest
	})
}

// A rankingRoom is memory for the rankings of one zoom, which are valid until it is cleared.
type rankingRoom struct {
	bins  []*Bin
	steps []step
}

func (m *rankingRoom) clear() {
	clear(m.bins)
	m.bins, m.steps = m.bins[:0], m.steps[:0]
}

// carve takes so many items from the spare capacity of a slice.
func carve[T any](from *[]T, count int) []T {
	if cap(*from)-len(*from) < count {
		*from = make([]T, 0, max(count, 2*cap(*from)))
	}
	used := len(*from)
	*from = (*from)[:used+count]
	return (*from)[used:][:count:count]
}

func rank(layers []Layer, level float64, g grouping, room *rankingRoom) *ranking {
	r := &ranking{layers: layers, level: level, grouping: g}
	most := 0
	for i := range layers {
		most += len(layers[i].Inside.Bins) + 2
	}
	r.bins = carve(&room.bins, most)[:0]
	var filled uint32
	for i := range layers {
		l := &layers[i]
		r.count, filled = r.count+l.Count, filled|l.Filled
		r.take(&l.Below)
		for j := range l.Inside.Bins {
			r.take(&l.Inside.Bins[j])
		}
		r.take(&l.Above)
	}
	if r.filled = bits.OnesCount32(filled); r.mass == 0 {
		return r
	}
	n := len(r.bins)
	begun, ended, edges := carve(&room.steps, n)[:0], carve(&room.steps, n)[:0], carve(&room.steps, n)
	for i, b := range r.bins {
		edges[i] = step{b.Least, b.Mass}
	}
	r.begun = accumulate(begun, edges)
	for i, b := range r.bins {
		edges[i].at = b.Greatest
	}
	r.ended = accumulate(ended, edges)
	low, high := r.bounds(0)
	switch {
	case low == high || !finite(high):
		r.value = low
	case !finite(low):
		r.value = high
	default:
		r.value = float64(low/2) + float64(high/2)
	}
	r.weighSides(low, high)
	return r
}

func (r *ranking) take(b *Bin) {
	if b.Mass > 0 {
		r.bins, r.mass, r.squares = append(r.bins, b), r.mass+b.Mass, r.squares+b.Squares
	}
}

// accumulate sorts bins' edges into steps, which has room. Each layer's are in order already, so it merges rising
// stretches, from the back.
func accumulate(steps, rest []step) []step {
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].at >= rest[n-1].at {
			n++
		}
		i := len(steps) - 1
		steps = steps[:len(steps)+n]
		for j := n - 1; j >= 0; {
			if i >= 0 && steps[i].at > rest[j].at {
				steps[i+j+1] = steps[i]
				i--
			} else {
				steps[i+j+1] = rest[j]
				j--
			}
		}
		rest = rest[n:]
	}
	for i := 1; i < len(steps); i++ {
		steps[i].mass += steps[i-1].mass
	}
	return steps
}

// bounds holds the samples' quantiles from a margin of mass below the level to as much above it.
func (r *ranking) bounds(margin float64) (low, high float64) {
	first := func(steps []step, margin float64) float64 {
		total := steps[len(steps)-1].mass
		mass := float64(r.level*total) + margin
		switch {
		case !(mass > 0) && margin <= 0:
			return math.Inf(-1)
		case !(mass <= total):
			return math.Inf(1)
		}
		return steps[sort.Search(len(steps), func(i int) bool { return steps[i].mass >= mass })].at
	}
	return first(r.begun, -margin), first(r.ended, margin)
}

// weighSides finds the error of the sum of v·(level - [x is below the quantile]), which is 0 at the true one. The
// bins that reach into [low, high] count on both sides, in the shares that make the sum 0.
func (r *ranking) weighSides(low, high float64) {
	var below, across heap
	side := func(b *Bin) *heap {
		switch {
		case b.Greatest < low:
			return &below
		case b.Least > high:
			return &r.above
		}
		return &across
	}
	for _, b := range r.bins {
		h := side(b)
		*h = heap{h.mass + b.Mass, h.squares + b.Squares, max(h.heaviest, b.Heaviest)}
		if b.Least < b.Greatest && b.Least <= r.value && r.value <= b.Greatest {
			r.blur += b.Mass
		}
	}
	p, q := r.level, 1-r.level
	over := min(max((float64(q*r.mass)-r.above.mass)/across.mass, 0), 1) // the share of across that lies above
	r.above = heap{float64(q * r.mass), math.FMA(over, across.squares, r.above.squares), max(r.above.heaviest, across.heaviest)}
	r.oneItem = max(p*r.above.heaviest, q*max(below.heaviest, across.heaviest))
	if r.groups == 0 {
		r.spread = math.Sqrt(math.FMA(p*p, r.above.squares, q*q*math.FMA(1-over, across.squares, below.squares)))
		return
	}
	r.spread, r.oneItem = r.betweenGroups(r.oneItem, func(b *Bin) (perMass, perSum float64) {
		switch side(b) {
		case &below:
			return -q, 0
		case &across:
			return over - q, 0
		}
		return p, 0
	})
}

// betweenGroups is the standard error of a sum over the bins, from the spread of its groups. It also turns what one
// sample can add to the sum into what one item can, which may be a run.
func (r *ranking) betweenGroups(oneSample float64, factors func(*Bin) (perMass, perSum float64)) (standardError, oneItem float64) {
	var sums, masses [MostGroups]float64
	var total float64
	for _, b := range r.bins {
		perMass, perSum := factors(b)
		for g, mass := range b.Groups[:r.groups] {
			sum := float64(perMass * mass)
			if perSum != 0 {
				sum = math.FMA(perSum, b.Groups[r.groups+g], sum)
			}
			sums[g], masses[g], total = sums[g]+sum, masses[g]+mass, total+sum
		}
	}
	var squares, least, greatest float64
	for g := range r.groups {
		deviation := math.FMA(-total/r.mass, masses[g], sums[g])
		squares = math.FMA(deviation, deviation, squares)
		least, greatest = min(least, deviation), max(greatest, deviation)
	}
	return orUnbounded(math.Sqrt(betweenGroups(squares, r.filled))), max(oneSample, min(oneSample*r.longest, greatest-least))
}

// independentSpread is what spread would be for independent samples of equal weight.
func (r *ranking) independentSpread() float64 { return math.Sqrt(r.level * (1 - r.level) * r.squares) }

func (r *ranking) margin(c critical) float64 { return math.FMA(c.errors, r.spread, c.unseen*r.oneItem) }

func (r *ranking) width(c critical) float64 {
	if r.mass == 0 {
		return math.Inf(1)
	}
	low, high := r.interval(c)
	return high - low
}
