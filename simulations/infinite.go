package simulations

import (
	"cmp"
	"fmt"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// refuseInfinite marks the estimates whose statistics the model's text shows to be infinite.
func (m *Model) refuseInfinite(report *aggregate.Report) {
	tails := m.lowered.Program.Tails
	if tails == nil {
		return
	}
	for i, estimate := range m.lowered.Estimates {
		for _, input := range estimate.Value.Inputs {
			if why := whyInfinite(m.lowered.Statistics[input], tails); why != "" {
				e := &report.Values[i]
				e.Tentative, e.Unreachable, e.Notes = true, why, nil
			}
		}
	}
	for i, d := range m.lowered.Described {
		of := func(kind lower.Kind) string {
			return whyInfinite(lower.Statistic{Kind: kind, Columns: []int{d.Column}}, tails)
		}
		if mean, sd, shown := of(lower.Mean), of(lower.SD), &report.Descriptions[i]; sd != "" {
			shown.Mean.Tentative, shown.SD.Tentative = shown.Mean.Tentative || mean != "", true
			report.Notes = append(report.Notes, d.Name+": "+cmp.Or(mean, sd))
		}
	}
}

// whyInfinite is empty if nothing is known against the statistic.
func whyInfinite(s lower.Statistic, tails []ir.Tails) string {
	for _, column := range s.Columns {
		tail, order, what := tails[column].Either, 1.0, "the mean is infinite or undefined"
		switch s.Kind {
		case lower.Mean, lower.Covariance:
		case lower.TailMean:
			tail = tails[column].Upper
		case lower.SD, lower.Variance, lower.Correlation:
			order, what = 2, "the variance is infinite"
		default:
			return ""
		}
		if tail.Lacks(order) {
			return fmt.Sprintf("%s, through the tail of %s at %v; estimate a median or another quantile, or cap the draw with truncate or min",
				what, syntax.Excerpt(tail.Call), tail.Call.Pos())
		}
	}
	return ""
}
