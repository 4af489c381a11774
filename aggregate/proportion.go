package aggregate

import "math"

// A Tally counts trials and the hits among them.
type Tally struct{ Trials, Hits uint64 }

// Proportion estimates how often an item is true. Merging is exact in any order.
// An event that was never seen, or always, gets a one-sided bound.
func Proportion() Op[bool, Tally, Estimate] {
	return Op[bool, Tally, Estimate]{
		Add:   func(t *Tally, batch []bool) { t.add(uint64(len(batch)), countTrue(batch)) },
		Merge: func(t, later *Tally) { t.add(later.Trials, later.Hits) },
		Export: func(t *Tally, confidence float64) Estimate {
			return t.statistic().estimate(newCritical(confidence, t.Trials))
		},
	}
}

func (t *Tally) add(trials, hits uint64) {
	t.Trials += trials
	t.Hits += hits
}

func countTrue(batch []bool) (count uint64) {
	for _, hit := range batch {
		var one uint64 // in this form the compiler emits no branch
		if hit {
			one = 1
		}
		count += one
	}
	return count
}

func (t *Tally) statistic() statistic {
	n := float64(t.Trials)
	p, q := float64(t.Hits)/n, float64(t.Trials-t.Hits)/n
	s := statistic{count: t.Trials, value: p, standardError: math.Sqrt(p * q / (n - 1)), oneItem: 1 / n, ceiling: 1, oneSigned: true}
	switch t.Hits {
	case 0:
		s.note = "the event never happened, so its probability has only an upper bound"
	case t.Trials:
		s.note = "the event always happened, so its probability has only a lower bound"
	}
	return s
}
