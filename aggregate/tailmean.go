package aggregate

import "math"

// TailMean estimates the mean of the top 1 - p of independent items, with an atom on the boundary split: the expected
// shortfall. Like Quantile it narrows by its Plan. It panics unless 0 < p < 1.
func TailMean(p float64) Op[float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: TailMeanOf, Columns: []int{0}, Level: p}), oneColumn)
}

// tailMeanInput rests on Rockafellar and Uryasev's form, t + mean(max(x - t, 0)) / (1 - p), which is least at the
// quantile. An error in t therefore hardly counts, and the rest is a mean.
func (r *ranking) tailMeanInput(z *Zoom, c critical) input {
	tailMass := r.above.mass
	least, most := r.excess(r.value, z.Scale)
	value := r.value + (least+most)/2/tailMass/z.Scale
	from, to := r.bounds(0)
	binning := (most-least)/2/tailMass/z.Scale + (to-from)*r.blur/tailMass

	// The error is greatest at the lowest quantile that is likely, which matters beside a gap.
	low, _ := r.interval(c)
	standardError, oneItem := math.Inf(1), 0.0
	if finite(low) {
		standardError, oneItem = r.excessError(low, z.Scale)
		standardError, oneItem = standardError/tailMass/z.Scale, oneItem/tailMass/z.Scale
	}
	if !finite(r.value) || math.IsInf(value, 0) && finite(low) {
		value = math.NaN()
	}
	tail := z.Extremes.tail(r.count)
	margin := math.FMA(c.errors, standardError, math.FMA(c.unseen*oneItem, tail.widening(), binning))
	in := r.spanning(value, orUnbounded(margin)/tail.widening(), c)
	in.tail, in.flat = tail, margin == 0
	switch {
	case r.longest == 0:
		in.awaitHits(tailMass*(tailMass/r.above.squares), leastHits)
	case r.margin(c) > tailMass/2:
		in.awaitHits(tailMass/r.longest, leastRunsHit) // the tail may lie in a few runs
	}
	return in
}

// excess bounds the sum of v·max(x - t, 0), which the bins that reach across t leave open.
func (r *ranking) excess(t, scale float64) (least, most float64) {
	for _, b := range r.bins {
		switch over := float64((b.Greatest - t) * scale); {
		case b.Greatest <= t:
		case math.IsInf(b.Least, -1):
			most = math.FMA(over, b.Mass, most)
		default:
			linear := math.FMA((b.Least-t)*scale, b.Mass, b.Sum)
			chord := linear
			if b.Least < t {
				chord = float64(b.Sum * ((b.Greatest - t) / (b.Greatest - b.Least)))
			}
			least, most = least+max(linear, 0), most+chord
		}
	}
	return least, most
}

// excessError is the standard error of the sum of v·max(x - t, 0), given the sum of v, and what one item can add to
// it. In a bin that reaches across t, the excess counts as its chord, which lies above it.
func (r *ranking) excessError(t, scale float64) (standardError, oneItem float64) {
	oneItem = float64(r.reach(t) * scale)
	factors := func(b *Bin) (perMass, perSum float64) {
		if b.Greatest <= t || math.IsInf(b.Least, -1) {
			return 0, 0
		}
		if b.Least < t {
			return 0, (b.Greatest - t) / (b.Greatest - b.Least)
		}
		return (b.Least - t) * scale, 1
	}
	if r.groups > 0 {
		return r.betweenGroups(oneItem, factors)
	}
	var sum, cross, power float64
	for _, b := range r.bins {
		if step, slope := factors(b); slope != 0 {
			ownCross := float64(slope * b.Cross)
			sum += math.FMA(step, b.Mass, slope*b.Sum)
			cross += math.FMA(step, b.Squares, ownCross)
			power += math.FMA(step, math.FMA(step, b.Squares, 2*ownCross), slope*slope*b.Power)
		}
	}
	mean := sum / r.mass
	return math.Sqrt(max(math.FMA(mean, math.FMA(mean, r.squares, -2*cross), power), 0)), oneItem
}

// reach bounds the greatest v·(x - t).
func (r *ranking) reach(t float64) (reach float64) {
	for i := range r.layers {
		l := &r.layers[i]
		for j := range l.Inside.Bins {
			reach = max(reach, l.Inside.Bins[j].Heaviest*(l.Inside.Bins[j].Greatest-t))
		}
		if top := &l.Above; top.Mass > 0 {
			// Under weights the heaviest sample is seldom the greatest.
			reach = max(reach, min(top.Heaviest*(top.Greatest-t), math.FMA(top.Heaviest, max(l.High-t, 0), l.Reach)))
		}
	}
	return reach
}
