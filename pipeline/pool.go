package pipeline

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/settle-engine/settle/aggregate"
)

// A share is one run's estimate of a quantity.
type share struct {
	aggregate.Estimate
	samples uint64
	// step is the error that more runs do not average away, as when a quantile can only be a whole number.
	step float64
}

// poolRuns joins a job's own estimates, from that many samples, with those of the same names in saved runs.
func poolRuns(own []aggregate.Estimate, samples uint64, runs []savedRun, confidence float64) []aggregate.Estimate {
	var shares [][]share
	places := map[string][]int{} // of the quantities with one name, in order
	enter := func(all []share) {
		seen := map[string]int{}
		for _, s := range all {
			name := strings.Join(strings.Fields(s.Name), "") // a label may be a model's text, in any layout
			if seen[name] == len(places[name]) {
				places[name], shares = append(places[name], len(shares)), append(shares, nil)
			}
			place := places[name][seen[name]]
			shares[place] = append(shares[place], s)
			seen[name]++
		}
	}
	all := make([]share, len(own))
	for i, e := range own {
		all[i] = share{Estimate: e, samples: samples}
	}
	enter(all)
	for _, run := range runs {
		all = all[:0]
		for _, e := range run.Estimates {
			all = append(all, run.share(e, confidence))
		}
		enter(all)
	}
	pooled := make([]aggregate.Estimate, len(shares))
	for i := range shares {
		pooled[i] = poolShares(shares[i])
	}
	return pooled
}

// share gives a saved estimate with the first of its intervals that has at least this confidence.
func (run savedRun) share(e savedEstimate, confidence float64) share {
	s := share{Estimate: aggregate.Unknown(), samples: run.Samples}
	s.Name, s.Value, s.Count, s.Notes = e.Name, e.Value, e.Count, e.Notes
	s.Certain, s.Tentative, s.Unreachable = e.Certain, e.Tentative, e.Unreachable
	s.Signs.Flat = e.Flat
	if at := slices.IndexFunc(run.Levels, func(level float64) bool { return level >= confidence-1e-12 }); at >= 0 {
		s.Low, s.High = e.Low[at], e.High[at]
	}
	// An interval that does not widen with every level moves in steps, which are no larger than its smallest change.
	stepped, smallest := false, math.Inf(1)
	for i := 1; i < len(e.Low); i++ {
		if change := (e.High[i] - e.Low[i]) - (e.High[i-1] - e.Low[i-1]); change > 0 {
			smallest = min(smallest, change)
		} else {
			stepped = stepped || change == 0
		}
	}
	if stepped && math.IsInf(smallest, 1) {
		s.step = s.Margin()
	} else if stepped {
		s.step = smallest
	}
	return s
}

// poolShares averages independent estimates. The weights are their sample counts: weights from their margins would
// favour the runs that missed a rare, large value.
func poolShares(shares []share) aggregate.Estimate {
	first := shares[0]
	// A run that has no value yet, as for a condition that never held, says nothing.
	shares = slices.DeleteFunc(shares, func(s share) bool { return s.samples == 0 || math.IsNaN(s.Value) && s.Unreachable == "" })
	if len(shares) == 0 {
		return first.Estimate
	}
	largest := slices.MaxFunc(shares, func(a, b share) int { return cmp.Compare(a.samples, b.samples) })
	if at := slices.IndexFunc(shares, func(s share) bool { return !(math.Abs(s.Value) <= math.MaxFloat64) }); at >= 0 {
		largest, shares = shares[at], nil
	}
	// A short run must not hold up the result for ever, since a saved one never grows.
	unbounded := func(s share) bool { return math.IsInf(s.Margin(), 1) }
	if fewAre(shares, unbounded) {
		shares = slices.DeleteFunc(shares, unbounded)
	}
	pooled := largest.Estimate
	pooled.Name, pooled.Needs = first.Name, first.Needs
	pooled.Tentative = pooled.Tentative || !fewAre(shares, func(s share) bool { return s.Tentative })
	if len(shares) < 2 || largest.Certain {
		return pooled
	}
	var total, widest float64
	for _, s := range shares {
		total, widest = total+float64(s.samples), max(widest, s.Margin())
	}
	var shift, squares, lasting float64
	pooled.Count = 0
	for _, s := range shares {
		weight := float64(s.samples) / total
		shift += float64(weight * (s.Value - largest.Value))
		if widest > 0 {
			part := weight * s.Margin() / widest
			squares += float64(part * part)
		}
		// The bias of a ratio or a quantile falls as 1/n within a run, and not at all over runs.
		count := cmp.Or(s.Count, s.samples)
		lasting += float64(weight * (s.step + s.Margin()/math.Sqrt(float64(count))))
		pooled.Count += count
		pooled.Signs.Flat = pooled.Signs.Flat && s.Signs.Flat && s.Value == largest.Value
		pooled.Low, pooled.High = min(pooled.Low, s.Low), max(pooled.High, s.High)
	}
	pooled.Value += shift
	if !math.IsInf(widest, 1) {
		// No run's interval passes a bound such as a probability's 0, so the pooled one stays within their span.
		margin := float64(widest*math.Sqrt(squares)) + lasting
		pooled.Low, pooled.High = max(pooled.Low, pooled.Value-margin), min(pooled.High, pooled.Value+margin)
	}
	return pooled
}

// fewAre reports whether the shares of a kind hold no more than a tenth of the samples.
func fewAre(shares []share, ofKind func(share) bool) bool {
	var some, all uint64
	for _, s := range shares {
		if all += s.samples; ofKind(s) {
			some += s.samples
		}
	}
	return some <= all/10
}
