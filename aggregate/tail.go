package aggregate

import (
	"cmp"
	"math"
)

const (
	// A tail is judged from at least this many items and ranges.
	leastForTail, leastRanks = 4096, 4
	// mostWidening bounds the allowance for unseen items while a tail is in question.
	mostWidening = 16
)

// A tail says how fast the largest items grow: as the count to the power index, which is 1/shape for a Pareto
// distribution. The variance is infinite from 1/2, and the mean from 1. The zero tail is light.
type tail struct {
	ranks int  // the number of ranges behind index
	far   bool // they are a small share of all ranges, and so do not reach into the body
	index float64
	outer float64 // the index by the widest quarter of them, which falls where a tail levels off
	// spread names the statistic if the items are squares or products, and is empty for a mean.
	spread string
	drift  bool // the items span far more than any group of neighbours does, as sorted ones do
}

// bound is the true index for which the estimate lies z standard errors too high. The estimate is a mean of
// exponentials, whose cube root is close to normal.
func (t tail) bound(z float64) float64 {
	if t.ranks == 0 {
		return 0
	}
	variance := 1 / float64(9*t.ranks)
	root := math.FMA(z, math.Sqrt(variance), 1-variance)
	return t.index / (root * root * root)
}

func (t tail) atMost() float64  { return t.bound(-3) }
func (t tail) atLeast() float64 { return t.bound(1.75) }

// widening is the factor on the allowance for unseen items. Beyond the largest item seen, the mean item is
// 1/(1 - index) times as large. Up to an index of 1/2 the standard error makes up for that.
func (t tail) widening() float64 {
	return max(0.5/max(1-t.atMost(), 0.5/mostWidening), 1)
}

// heavy reports good evidence of an infinite variance.
func (t tail) heavy() bool {
	return t.far && t.atLeast() > 0.5 && t.outer > 0.4
}

// judge marks an estimate whose interval the tail puts in question.
func (t tail) judge(e *Estimate) {
	const remedy = "; estimate a median or another quantile, or cap the values with min or clamp"
	if t.heavy() {
		e.Signs.Tail = t.atLeast()
	}
	if t.atMost() < 1 {
		return
	}
	e.Tentative = true
	note := "a few extreme samples weigh so much that the interval cannot be trusted"
	if t.drift {
		note = "the items seem to be sorted or to drift, so the first ones say little about any that are still to come"
	}
	e.Notes = append(e.Notes, note)
	switch {
	case !t.heavy() || t.outer < 0.7:
	case t.spread != "" && t.bound(-1) < 1:
		e.Signs.Doubt = "the tail is too heavy for sampling to settle: the " + t.spread + " may be infinite" + remedy
	case t.bound(-1) < 1:
		e.Signs.Doubt = "the tail is too heavy for sampling to settle: the variance seems infinite, and the mean may be" + remedy
	default:
		e.Signs.Doubt = "the " + cmp.Or(t.spread, "mean") + " seems infinite or undefined, or rests on values too rare to sample" + remedy
	}
}
