package aggregate

import (
	"fmt"
	"slices"
	"sync"
)

// An Estimator makes the operations and plans for some formulas, under any [Design].
type Estimator struct {
	formulas  []boundFormula
	described []boundDescription
	panels    []*panelShape
	zooms     []zoomShape
	ramps     map[int]Ramp // by column
	feeds     []*feed

	panelOf map[string]int
	zoomOf  map[zoomKey]int
	sizedBy int // a column that is in use, or -1
	scratch sync.Pool
}

// Formulas estimates each formula from independent samples, and describes some columns. The interval allows for
// the correlation of a formula's statistics, and for kinks, flat points and poles. It panics on a malformed Statistic.
func Formulas(formulas []Formula, described ...Described) Op[Columns, Table, Report] {
	return NewEstimator(formulas, described...).Op(Design{})
}

// NewEstimator is Formulas for samples that may come in groups or with weights.
func NewEstimator(formulas []Formula, described ...Described) *Estimator {
	e := &Estimator{panelOf: map[string]int{}, zoomOf: map[zoomKey]int{}, sizedBy: -1}
	e.scratch.New = func() any { return new(scratch) }
	for _, f := range formulas {
		e.formulas = append(e.formulas, e.bind(f))
	}
	for _, d := range described {
		e.described = append(e.described, e.bindDescription(d))
	}
	e.arrange()
	return e
}

// Op reads samples by a design, unless their accumulator is from Plan and has its own. It has a Plan only if some
// statistic gains from one, which then wants an epoch at each doubling. It panics on a malformed design.
func (e *Estimator) Op(d Design) Op[Columns, Table, Report] {
	mustHold(d.check())
	op := Op[Columns, Table, Report]{
		Add:    func(t *Table, batches []Columns) { e.add(t, d, batches) },
		Merge:  (*Table).merge,
		Export: func(t *Table, confidence float64) Report { return e.report(e.orEmpty(t, d), confidence) },
	}
	if d.Weighted || len(e.zooms) > 0 || slices.ContainsFunc(e.panels, (*panelShape).needsOrigins) {
		op.Plan = func(prefix *Table) Table { return e.Plan(prefix, d) }
	}
	return op
}

// Plan makes the empty accumulator of an epoch whose samples follow a design. If that is not the design of the
// prefix, the estimates start afresh with the epoch's first samples. It panics on a malformed design.
func (e *Estimator) Plan(prefix *Table, d Design) Table {
	mustHold(d.check())
	prefix, next := e.orEmpty(prefix, d), e.empty(d)
	for i, shape := range e.panels {
		next.Panels[i].Origins = shape.plan(&prefix.Panels[i], prefix.Design, d)
	}
	for i, shape := range e.zooms {
		next.Zooms[i] = shape.plan(&prefix.Zooms[i], prefix, d)
	}
	for i := range e.described {
		next.Histograms[i] = prefix.Histograms[i].plan(d != prefix.Design)
	}
	return next
}

func mustHold(err error) {
	if err != nil {
		panic(fmt.Sprintf("aggregate: %v", err))
	}
}

func (e *Estimator) empty(d Design) Table {
	return Table{
		Design: d, Panels: make([]Panel, len(e.panels)),
		Zooms: make([]Zoom, len(e.zooms)), Histograms: make([]Histogram, len(e.described)),
	}
}

func (e *Estimator) orEmpty(t *Table, d Design) *Table {
	if t.isZero() {
		return new(e.empty(d))
	}
	return t
}

func (e *Estimator) add(t *Table, d Design, batches []Columns) {
	if e.sizedBy < 0 {
		return
	}
	s := e.scratch.Get().(*scratch)
	defer e.scratch.Put(s)
	for _, batch := range batches {
		size := len(batch[e.sizedBy])
		if size == 0 {
			continue
		}
		if t.isZero() {
			*t = e.empty(d)
		}
		l := t.Design.lot(batch, size, s)
		t.Count += uint64(size)
		t.Filled |= 1 << l.group
		if l.isRun {
			t.Longest = max(t.Longest, uint64(size))
		}
		for _, f := range e.feeds {
			e.feed(f, t, &l)
		}
	}
}

func (e *Estimator) report(t *Table, confidence float64) Report {
	if t.Earlier != nil {
		r := e.report(t.Earlier, confidence)
		for i := range r.Values {
			// The design was changed for a reason, so these may neither end the run nor condemn it.
			if v := &r.Values[i]; !v.Certain {
				v.Tentative, v.Unreachable, v.Signs = true, "", Signs{}
			}
		}
		return r
	}
	c := t.critical(confidence)
	r := Report{Values: make([]Estimate, len(e.formulas))}
	for i := range e.formulas {
		r.Values[i] = e.estimate(&e.formulas[i], t, c)
	}
	for i := range e.described {
		r.Descriptions = append(r.Descriptions, e.describe(i, t, c))
	}
	return r
}

// A row is an item that holds one number or more.
type row interface{ float64 | [2]float64 }

// ofItems runs an operation on plain items, which split lays out as columns.
func ofItems[T row, R any](op Op[Columns, Table, R], split func([]T) Columns) Op[T, Table, R] {
	return Op[T, Table, R]{
		Add:   func(t *Table, batch []T) { op.Add(t, []Columns{split(batch)}) },
		Merge: op.Merge, Export: op.Export, Plan: op.Plan,
	}
}

func oneColumn(items []float64) Columns { return Columns{items} }

func twoColumns(items [][2]float64) Columns {
	cells := make([]float64, 2*len(items))
	x, y := cells[:len(items)], cells[len(items):]
	for i, item := range items {
		x[i], y[i] = item[0], item[1]
	}
	return Columns{x, y}
}

// alone estimates one statistic.
func alone(s Statistic) Op[Columns, Table, Estimate] {
	return Finish(Formulas([]Formula{itself("", s)}), func(r Report) Estimate { return r.Values[0] })
}
