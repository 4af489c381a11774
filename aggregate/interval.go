package aggregate

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A statistic is a mean of independent items, with the parts of its error.
type statistic struct {
	count         uint64
	value         float64
	standardError float64
	// oneItem is how far one item can move the mean: their range over their count.
	oneItem float64
	// floor and ceiling are what the truth is known to lie within.
	floor, ceiling float64
	note           string

	tail      tail
	flat      bool // the items were equal, but for rounding
	oneSigned bool // no two items had opposite signs
}

// critical holds the multipliers for a confidence.
type critical struct {
	confidence float64
	errors     float64 // standard errors, by Student's t
	// unseen is the most items, in expectation, of a kind that the sample can have missed altogether. The usual
	// interval is too narrow for skewed items and rare events, and is widened by that many.
	unseen float64
}

func newCritical(confidence float64, count uint64) critical {
	return critical{
		confidence: confidence,
		errors:     studentCritical(confidence, max(count, 2)-1),
		unseen:     max(3, -kernel.Log.Eval(1-confidence)),
	}
}

// slack is the part of the margin that the standard error does not show.
func (s statistic) slack(c critical) float64 {
	return float64(c.unseen*s.oneItem*s.tail.widening()) + ulp(s.value)
}

func (s statistic) clamp(x float64) float64 { return min(max(x, s.floor), s.ceiling) }

func (s statistic) estimate(c critical) Estimate {
	e := Unknown()
	if s.count == 0 {
		return e
	}
	e.Count = s.count
	if math.IsNaN(s.value) {
		e.Unreachable = "a sample was NaN or infinite, so there is no mean; leave such samples out, or correct them"
		return e
	}
	e.Value, e.Resolution = s.value, ulp(s.value)
	margin := math.Inf(1)
	if s.count > 1 {
		margin = float64(c.errors*s.standardError) + s.slack(c)
	}
	e.Low, e.High = s.clamp(s.value-margin), s.clamp(s.value+margin)
	switch {
	case s.note != "":
		e.Notes = []string{s.note}
	case s.count > 1 && s.flat:
		e.Notes = []string{"every sample had the same value, so the interval cannot allow for a rarer one"}
		e.Signs.Flat = true
	}
	e.Signs.Sparse = s.oneSigned && s.value != 0 && math.Abs(s.value) < 3*margin
	if !s.flat {
		s.tail.judge(&e)
	}
	return e
}

// ulp is the spacing of float64 just below the size of x.
func ulp(x float64) float64 {
	x = math.Abs(x)
	return x - math.Nextafter(x, 0)
}
