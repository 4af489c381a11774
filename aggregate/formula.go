package aggregate

import (
	"fmt"
	"math"
	"slices"
)

// A Formula is a continuous function of statistics. With none it is an exact value.
type Formula struct {
	Name       string
	Statistics []Statistic
	// Value takes a value for each statistic, and does not keep them. It is called on many goroutines at once, also
	// at points around the statistics' values, and may return NaN or an infinity.
	Value func(statistics []float64) float64
	// LeastCount is for a model that states a rare event: the estimate is Tentative below this many samples.
	LeastCount uint64
}

func itself(name string, s Statistic) Formula {
	return Formula{Name: name, Statistics: []Statistic{s}, Value: func(values []float64) float64 { return values[0] }}
}

// A Report holds an estimate for each formula, and a description for each described column.
type Report struct {
	Values       []Estimate
	Descriptions []Description
	// Notes are about the result as a whole.
	Notes []string
}

// Estimates lists the values.
func (r Report) Estimates() []Estimate { return r.Values }

// NotesIn lists the notes of a result that is a Report.
func NotesIn[R any](result R) []string {
	report, _ := any(result).(Report)
	return report.Notes
}

// A boundFormula knows where its statistics lie in a table. One that it names twice is a single input.
type boundFormula struct {
	Formula
	inputs  []measure
	inputOf []int // of each statistic
	panel   int   // of all inputs that rest on moments, or -1
}

func (e *Estimator) bind(f Formula) boundFormula {
	b := boundFormula{Formula: f, panel: -1}
	shape := new(panelShape)
	for _, s := range f.Statistics {
		m, err := s.measure()
		if err != nil {
			mustHold(fmt.Errorf("formula %q: %w", f.Name, err))
		}
		b.inputOf, e.sizedBy = append(b.inputOf, place(&b.inputs, m)), m.x
		if m.ranked() {
			e.trackZoom(m)
		} else {
			shape.track(m)
		}
	}
	if len(shape.terms) > 0 {
		key := fmt.Sprint(*shape)
		if _, shared := e.panelOf[key]; !shared {
			e.panelOf[key], e.panels = len(e.panels), append(e.panels, shape)
		}
		b.panel = e.panelOf[key]
	}
	return b
}

// An input is a statistic as a formula takes it.
type input struct {
	statistic
	// parts are what its error is made of. An input without them has no standard error: all its margin is slack, which
	// holds whatever its correlation with the others.
	parts []part
	// convert, unless nil, turns the statistic into the formula's argument.
	convert func(float64) float64
	// needs is the number of samples below which it is not to be trusted, as far as can be foreseen.
	needs  uint64
	doubt  string
	remark string
}

// Intervals on a part of the samples are trusted from this many of them, or their worth under weights.
const leastHits = 1000

// awaitHits holds the input back until it rests on so many hits.
func (in *input) awaitHits(hits, least float64) {
	if hits < least {
		in.needs = max(in.needs, in.count+1, uint64(min(float64(in.count)*least/max(hits, 1), 1<<62)))
	}
}

// neverHeld is the input of a condition that none of so many samples met.
func neverHeld(samples uint64) input {
	if samples == 0 {
		return input{}
	}
	return input{
		remark: "the condition after given has not held in any sample",
		doubt:  "there seems to be nothing to estimate; check the condition, or draw within it with truncate",
	}
}

func (e *Estimator) estimate(f *boundFormula, t *Table, c critical) Estimate {
	if len(f.inputs) == 0 {
		constant := exact(f.Value(nil))
		constant.Name = f.Name
		return constant
	}
	var panel *panelReading
	if f.panel >= 0 {
		panel = e.panels[f.panel].read(&t.Panels[f.panel], t.Design.Groups > 0)
	}
	inputs, arguments := make([]input, len(f.inputs)), make([]float64, len(f.inputOf))
	r := region{critical: c, inputs: make([]statistic, len(inputs))}
	for i, m := range f.inputs {
		if m.ranked() {
			inputs[i] = e.rankedInput(m, t, c, len(inputs) == 1)
		} else {
			inputs[i] = panel.input(m)
		}
		r.inputs[i] = inputs[i].statistic
	}
	r.correlation = func(i, j int) float64 {
		if i == j {
			return 1
		}
		return min(max(panel.covariance(inputs[i].parts, inputs[j].parts), -1), 1)
	}
	r.f = func(values []float64) float64 {
		for i, from := range f.inputOf {
			if arguments[i] = values[from]; inputs[from].convert != nil {
				arguments[i] = inputs[from].convert(values[from])
			}
		}
		return f.Value(arguments)
	}
	estimate := r.estimate()
	estimate.Name = f.Name
	f.qualify(&estimate, inputs, t.Design)
	return estimate
}

// qualify adds what holds an estimate back, beyond its interval.
func (f *boundFormula) qualify(e *Estimate, inputs []input, d Design) {
	for _, in := range inputs {
		e.Count = min(e.Count, in.count)
		if in.needs > 0 {
			e.Tentative, e.Needs = true, max(e.Needs, in.needs)
		}
		e.Signs = e.Signs.with(Signs{Doubt: in.doubt})
		if in.remark != "" && !slices.Contains(e.Notes, in.remark) {
			e.Notes = append(e.Notes, in.remark)
		}
	}
	if e.Count < f.LeastCount && !d.WaivesLeastCount {
		e.Tentative, e.Needs = true, max(e.Needs, f.LeastCount)
	}
}

func exact(value float64) Estimate {
	e := Estimate{Value: value, Low: value, High: value}
	if !finite(value) {
		e = Unknown()
		e.Unreachable = fmt.Sprintf("the value is %v; check the formula", value)
	}
	e.Certain = true
	return e
}

// orUnbounded makes a standard error that is not known infinite.
func orUnbounded(standardError float64) float64 {
	if math.IsNaN(standardError) {
		return math.Inf(1)
	}
	return standardError
}
