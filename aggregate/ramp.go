package aggregate

import (
	"fmt"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Ramp says that a column follows from another, x, as Scale * (clamp(x, Low, High) - Origin). An option's payoff and
// an insured layer are ramps. For a Step, 1 where x > Low and 0 elsewhere takes the place of the clamp.
type Ramp struct {
	Column, Of    int
	Low, High     float64
	Origin, Scale float64
	Step          bool
}

// WithRamps makes the estimator work out the means of ramps from the columns that they follow, which must not hold
// NaN. Any number of ramps of one column then take one pass over it. A ramp's own column is read only under a weighted
// or clustered design. It panics if that column is used for more than a formula of its mean alone.
func (e *Estimator) WithRamps(ramps []Ramp) *Estimator {
	e.ramps = make(map[int]Ramp, len(ramps))
	for _, r := range ramps {
		e.ramps[r.Column], e.sizedBy = r, r.Of
	}
	e.arrange()
	return e
}

// refuseRamp guards a use of a column that needs its samples.
func (e *Estimator) refuseRamp(column int) {
	if _, isRamp := e.ramps[column]; isRamp {
		mustHold(fmt.Errorf("column %d is a ramp, so only its mean can be estimated", column))
	}
}

func (r *Ramp) clamp(x float64) float64 {
	switch {
	case x < r.Low:
		return r.Low
	case x > r.High:
		return r.High
	}
	return x
}

func (r *Ramp) scaled(held float64) float64 { return float64(r.Scale*(held-r.Origin)) + 0 }

func (r *Ramp) at(x float64) float64 {
	switch {
	case !r.Step:
		return r.scaled(r.clamp(x))
	case x > r.Low:
		return r.scaled(1)
	}
	return r.scaled(0)
}

// A boundRamp knows its panel and, on a ladder, the rungs from Low to High.
type boundRamp struct {
	Ramp
	panel    int
	from, to int
}

// A rampSet holds the ramps of one column.
type rampSet struct {
	ramps  []boundRamp
	slopes int // how many are not steps
	ladder *kernel.Ladder
	rungs  int
	// On a ladder, whether some slope has no lower bound.
	bottomless bool
}

// passes is what the set costs, in passes of kernel.Moments.
func (s *rampSet) passes() int {
	const ofLadder = 10
	return min((2*s.slopes+len(s.ramps))/4+min(s.slopes, 1), ofLadder)
}

// prepare makes a ladder, if that costs less than a pass for each ramp.
func (s *rampSet) prepare() {
	const leastPasses, farthest = 10, 1e100
	if s.passes() < leastPasses {
		return
	}
	var edges []float64
	for _, r := range s.ramps {
		if edges = append(edges, r.Low); !r.Step {
			edges = append(edges, r.High)
		}
	}
	edges = slices.DeleteFunc(edges, func(edge float64) bool { return !finite(edge) })
	slices.Sort(edges)
	if edges = slices.Compact(edges); len(edges) == 0 || edges[0] < -farthest || edges[len(edges)-1] > farthest {
		return
	}
	s.ladder, s.rungs = kernel.NewLadder(edges), len(edges)+1
	above := func(edge float64) int {
		if math.IsInf(edge, -1) {
			return 0
		}
		at, _ := slices.BinarySearch(edges, edge)
		return at + 1
	}
	for i := range s.ramps {
		r := &s.ramps[i]
		r.from, r.to = above(r.Low), above(r.High)
		s.bottomless = s.bottomless || r.from == 0
	}
}

// add takes in the lot's column, x.
func (s *rampSet) add(panels []Panel, l *lot, x []float64) {
	// About the last sample, its repeats add nothing to the sums.
	pivot, least, greatest := x[len(x)-1], 0.0, 0.0
	if s.slopes > 0 {
		_, _, least, greatest = kernel.Moments(x, 0)
	}
	if s.ladder != nil {
		l.ladder.deal(s, x, pivot)
	}
	var d digest
	for i := range s.ramps {
		r := &s.ramps[i]
		if r.Step {
			d = r.digestOfStep(s.hits(r, l, x), l.size)
		} else {
			centre := r.clamp(pivot)
			held := s.slope(r, l, x, centre)
			d.count, d.sum, d.squares = l.size, float64(held.sum*r.Scale), float64(held.squares*r.Scale*r.Scale)
			d.centre, d.least, d.greatest = r.scaled(centre), r.scaled(r.clamp(least)), r.scaled(r.clamp(greatest))
		}
		if d.least > d.greatest {
			d.least, d.greatest = d.greatest, d.least
		}
		if terms := &panels[r.panel].Terms; !terms.take(&d, l.group, l.groups) {
			column := l.buffer(0)
			for j, value := range x {
				column[j] = r.at(value)
			}
			terms.add(Columns{column}, l.repeats, l.group, l.groups)
		}
	}
}

// hits counts the samples above a step.
func (s *rampSet) hits(r *boundRamp, l *lot, x []float64) (hits int) {
	if x[len(x)-1] > r.Low {
		hits = l.repeats
	}
	if s.ladder != nil {
		return hits + int(l.ladder.from[r.from].count)
	}
	return hits + len(x) - kernel.CountBelow(x, after(r.Low))
}

func (r *Ramp) digestOfStep(hits, count int) digest {
	return digestOfTwo(count, hits, r.scaled(0), r.scaled(1))
}

// slope sums the clamped samples about a centre, which is the clamped pivot.
func (s *rampSet) slope(r *boundRamp, l *lot, x []float64, centre float64) (held stretch) {
	const mostRungs = 64 // that cost less to join than a pass
	dealt := &l.ladder
	switch {
	case s.ladder != nil && r.to == s.rungs:
		held = dealt.from[r.from]
	case s.ladder != nil && r.from == 0:
		held = dealt.upTo[r.to]
	case s.ladder != nil && r.to-r.from <= mostRungs:
		for i := r.from; i < r.to; i++ {
			held = held.plus(stretchOf(&dealt.rungs[i]).from(dealt.rungs[i].Centre - centre))
		}
	default:
		held.sum, held.squares = kernel.Clamped(x, r.Low, r.High, centre)
		return held
	}
	if below := float64(len(x)) - dealt.from[r.from].count; below > 0 {
		held = held.plus(stretch{count: below}.from(r.Low - centre))
	}
	if above := dealt.from[r.to].count; above > 0 {
		held = held.plus(stretch{count: above}.from(r.High - centre))
	}
	return held
}
