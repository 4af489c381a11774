package aggregate

import "fmt"

// A Kind is what a statistic measures.
type Kind uint8

const (
	// MeanOf is the mean of one column.
	MeanOf Kind = iota
	// ProbOf is how often one column, of zeros and ones, is 1.
	ProbOf
	// SDOf is the standard deviation of one column.
	SDOf
	// VarianceOf is the variance of one column.
	VarianceOf
	// CovarianceOf is the covariance of two columns.
	CovarianceOf
	// CorrelationOf is Pearson's correlation of two columns.
	CorrelationOf
	// QuantileOf is the least x with F(x) ≥ Level, for one column.
	QuantileOf
	// TailMeanOf is the mean of the top 1 - Level of one column. An atom on the boundary is split.
	TailMeanOf
)

// A Statistic is a measure of some columns over all samples, or over those that meet a condition.
type Statistic struct {
	Kind    Kind
	Columns []int
	// Level is the probability of a quantile or a tail mean, strictly between 0 and 1.
	Level float64
	// Conditional restricts the statistic to the samples whose column Given is 1. In the other samples that column
	// and the statistic's own hold 0.
	Conditional bool
	Given       int
}

// always stands for the condition of a statistic that has none, and none for a missing column or variable.
const always, none = -1, -1

// A measure is a checked Statistic, in a form that compares.
type measure struct {
	kind        Kind
	x, y, given int // y is x for a statistic of one column
	level       float64
}

func (s Statistic) measure() (measure, error) {
	width := 1
	if s.Kind == CovarianceOf || s.Kind == CorrelationOf {
		width = 2
	}
	if s.Kind > TailMeanOf || len(s.Columns) != width {
		return measure{}, fmt.Errorf("there is no statistic of kind %d on %d columns", s.Kind, len(s.Columns))
	}
	m := measure{kind: s.Kind, x: s.Columns[0], y: s.Columns[width-1], given: always}
	if s.Conditional {
		m.given = s.Given
	}
	if m.ranked() {
		if m.level = s.Level; !(s.Level > 0 && s.Level < 1) {
			return m, fmt.Errorf("a level must lie strictly between 0 and 1, not at %v", s.Level)
		}
	}
	return m, nil
}

// ranked tells the statistics that rest on the order of the samples from those that rest on moments.
func (m measure) ranked() bool { return m.kind == QuantileOf || m.kind == TailMeanOf }
