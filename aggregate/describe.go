package aggregate

// Described names a column to describe.
type Described struct {
	Name   string
	Column int
	// Conditional and Given are as for a Statistic.
	Conditional bool
	Given       int
}

func (d Described) given() int {
	if d.Conditional {
		return d.Given
	}
	return always
}

// A Description shows a distribution at a glance. No target applies to its estimates.
type Description struct {
	Name                      string
	Mean, SD, P5, Median, P95 Estimate
	// Histogram has up to 200 rising bars, of unequal widths, from about the first 260,000 samples.
	Histogram []Bar
}

// Describe shows the distribution of independent items.
func Describe(name string) Op[float64, Table, Description] {
	return ofItems(Finish(Formulas(nil, Described{Name: name}), func(r Report) Description { return r.Descriptions[0] }), oneColumn)
}

// DescriptionsIn lists the descriptions in a result: a Description, or a Report.
func DescriptionsIn[R any](result R) []Description {
	switch r := any(result).(type) {
	case Description:
		return []Description{r}
	case Report:
		return r.Descriptions
	}
	return nil
}

type boundDescription struct {
	Described
	mean, sd, p5, median, p95 boundFormula
}

func (e *Estimator) bindDescription(d Described) boundDescription {
	bind := func(name string, kind Kind, level float64) boundFormula {
		return e.bind(itself(name, Statistic{Kind: kind, Columns: []int{d.Column}, Level: level, Conditional: d.Conditional, Given: d.Given}))
	}
	return boundDescription{
		d, bind("mean", MeanOf, 0), bind("sd", SDOf, 0),
		bind("5%", QuantileOf, 0.05), bind("median", QuantileOf, 0.5), bind("95%", QuantileOf, 0.95),
	}
}

func (e *Estimator) describe(i int, t *Table, c critical) Description {
	d := &e.described[i]
	return Description{
		d.Name, e.estimate(&d.mean, t, c), e.estimate(&d.sd, t, c),
		e.estimate(&d.p5, t, c), e.estimate(&d.median, t, c), e.estimate(&d.p95, t, c), t.Histograms[i].bars(),
	}
}
