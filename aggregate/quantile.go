package aggregate

import (
	"fmt"
	"math"
)

// Quantile estimates the least x with F(x) ≥ p from independent items. It reaches any precision in bounded memory,
// and is exact on an atom. That takes its Plan; without one the interval stops narrowing at a bin of about 1% of the
// items. It panics unless 0 < p < 1.
func Quantile(p float64) Op[float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: QuantileOf, Columns: []int{0}, Level: p}), oneColumn)
}

// Median is the Quantile at 1/2.
func Median() Op[float64, Table, Estimate] { return Quantile(0.5) }

// An interval is checked against one of this many standard errors, which no run leaves by chance.
const clearErrors = 4.5

func (c critical) cleared() critical {
	c.errors = max(clearErrors, c.errors+1)
	return c
}

// interval bounds the quantile. Beside a gap or between atoms the usual interval jumps to one side now and then, and a
// run would stop at just those times. A far wider one is then out of proportion to it, and takes its place.
func (r *ranking) interval(c critical) (low, high float64) {
	wide := c.cleared()
	low, high = r.bounds(r.margin(c))
	farLow, farHigh := r.bounds(r.margin(wide))
	if proportion := 1.6 * r.margin(wide) / r.margin(c); !(farHigh-farLow <= proportion*(high-low)) {
		return farLow, farHigh
	}
	return low, high
}

// rankedInput reads a quantile or a tail mean, which may be the only input of its formula.
func (e *Estimator) rankedInput(m measure, t *Table, c critical, only bool) input {
	z := &t.Zooms[e.zoomOf[m.zoomKey()]]
	s := e.scratch.Get().(*scratch)
	defer e.scratch.Put(s)
	defer s.rankings.clear()
	r := z.read(m.level, t.grouping(), c, &s.rankings)
	var in input
	switch {
	case z.SawNaN:
		return input{count: t.Count, value: math.NaN()}
	case r.mass == 0 && m.given == always:
		return input{}
	case r.mass == 0:
		return neverHeld(r.count)
	case m.kind == TailMeanOf:
		in = r.tailMeanInput(z, c)
	default:
		in = r.quantileInput(c, only)
	}
	if r.filled < r.groups {
		in.needs = max(in.needs, 1)
	}
	return in
}

// spanning is an input that lies within a margin of its value.
func (r *ranking) spanning(value, margin float64, c critical) input {
	return input{count: r.count, value: value, oneItem: margin / c.unseen, floor: math.Inf(-1), ceiling: math.Inf(1)}
}

func (r *ranking) quantileInput(c critical, only bool) input {
	low, high := r.interval(c)
	in := r.spanning(r.value, orUnbounded(max(r.value-low, high-r.value)), c)
	if only || low == high { // among other inputs, the search for poles must see past the interval
		in.floor, in.ceiling = low, high
	}
	if from, to := r.widestGap(low, high); finite(high-low) && to-from > 0.9*(high-low) {
		in.doubt = fmt.Sprintf("the quantile lies in a gap: no sample falls between %.6g and %.6g, and the share below that is %.6g as far as "+
			"sampling can tell; ask for a level a little lower or higher, or for the probability of each side", from, to, r.level)
	}
	// Too few samples lie beyond a far quantile, or meet a rare condition. More will come.
	if !finite(high - low) {
		beyond := min(r.level, 1-r.level) * r.mass * (r.mass / r.squares)
		in.awaitHits(beyond, 2*clearErrors*clearErrors)
	}
	return in
}

// widestGap is the longest stretch within [low, high] that the largest layer has no sample in.
func (r *ranking) widestGap(low, high float64) (from, to float64) {
	largest := &r.layers[0]
	for i := range r.layers {
		if r.layers[i].Count > largest.Count {
			largest = &r.layers[i]
		}
	}
	bins := largest.Inside.Bins
	for i := 1; i < len(bins); i++ {
		if a, b := max(bins[i-1].Greatest, low), min(bins[i].Least, high); b-a > to-from {
			from, to = a, b
		}
	}
	return from, to
}
