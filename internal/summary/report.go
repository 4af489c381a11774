package summary

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/keys"
	"github.com/settle-engine/settle/pipeline"
)

// A Report holds a figure for each group and statistic.
type Report struct {
	by     []string
	stats  []Stat
	keys   []string
	values []float64      // of the figures, group after group
	fuller map[int]Figure // the figures that hold more than a value, by their place in values
	rows   uint64

	headerAssumed bool
}

// A Figure is a number, which is NaN if there is none, or the commonest values.
type Figure struct {
	aggregate.Approximate
	Top aggregate.Keyed[string, aggregate.Approximate]
}

func exactly(x float64) Figure { return Figure{Approximate: aggregate.Exactly(x)} }

// topFigure is as exact as its first count.
func topFigure(top aggregate.Keyed[string, aggregate.Approximate]) Figure {
	if len(top) == 0 {
		return exactly(math.NaN())
	}
	return Figure{top[0].Value, top}
}

func (p *plan) report(t *totals, confidence float64) *Report {
	labels, counts, measures := t.counts.Keys(), t.counts.Values, t.measures
	if len(labels) == 0 && len(p.By) == 0 {
		var empty totals
		p.prepare(&empty)
		labels, counts, measures = []string{""}, []uint64{0}, empty.measures
	}
	r := &Report{by: p.By, stats: p.Stats, keys: slices.Clip(labels), values: make([]float64, 0, len(labels)*len(p.Stats)), fuller: map[int]Figure{}}
	r.headerAssumed = p.headerAssumed.Load()
	for group, count := range counts {
		r.rows += count
		for i, s := range p.Stats {
			f := exactly(float64(count))
			if m := p.measureOf[i]; m >= 0 {
				f = measures[m].figure(group, s, confidence)
			}
			if !f.Exact() || f.Top != nil {
				r.fuller[len(r.values)] = f
			}
			r.values = append(r.values, f.Value)
		}
	}
	return r
}

func (r *Report) figure(at int) Figure {
	if f, ok := r.fuller[at]; ok {
		return f
	}
	return exactly(r.values[at])
}

// A group is one row of a report.
type group struct {
	labels  []string
	figures []Figure
}

// groups come in the order of their labels. Each reuses the figures of the one before.
func (r *Report) groups() iter.Seq[group] {
	labels, width := r.labels(), max(len(r.by), 1)
	order := sortRows(labels, width)
	return func(yield func(group) bool) {
		figures := make([]Figure, len(r.stats))
		for part := range slices.Chunk(order, 64) {
			r.prefetch(part, labels, width)
			for _, row := range part {
				at := int(row.Value)
				for i := range figures {
					figures[i] = r.figure(at*len(figures) + i)
				}
				if !yield(group{labels[at*width:][:len(r.by)], figures}) {
					return
				}
			}
		}
	}
}

// prefetch reads rows that lie far apart, so that their waits for memory overlap.
//
//go:noinline
func (r *Report) prefetch(rows []keys.Pair, labels []string, width int) (sum uint64) {
	for _, row := range rows {
		sum += math.Float64bits(r.values[int(row.Value)*len(r.stats)]) + uint64(len(labels[int(row.Value)*width]))
	}
	for _, row := range rows {
		if label := labels[int(row.Value)*width]; label != "" {
			sum += uint64(label[0])
		}
	}
	return sum
}

// labels lists those of each group in turn.
func (r *Report) labels() []string {
	if len(r.by) <= 1 {
		return r.keys
	}
	labels := make([]string, 0, len(r.keys)*len(r.by))
	for _, key := range r.keys {
		labels = slices.AppendSeq(labels, strings.SplitSeq(key, keySeparator))
	}
	return labels
}

// Notes says what was assumed, and which statistics are approximate or lack a value.
func (r *Report) Notes() (notes []string) {
	if r.headerAssumed {
		notes = append(notes, "the first row is taken as a header; say --no-header if it is data")
	}
	for i, s := range r.stats {
		worst, approximate, absent := 0.0, false, false
		for at := i; at < len(r.values); at += len(r.stats) {
			f := r.figure(at)
			if absent = absent || math.IsNaN(f.Value); !f.Exact() {
				approximate, worst = true, max(worst, f.High-f.Value, f.Value-f.Low)
			}
		}
		switch {
		case approximate && s.kind == top:
			notes = append(notes, fmt.Sprintf("%s is approximate: a count may be too low by up to %.0f", s.label, worst))
		case approximate && s.kind == distinct:
			notes = append(notes, s.label+" is approximate: within 0.8% at 95% confidence")
		case approximate:
			notes = append(notes, fmt.Sprintf("%s is approximate: within %.3g", s.label, worst*1.005)) // so that it is not rounded down
		}
		if absent {
			notes = append(notes, s.label+" is left empty where the values are too few, or too extreme for float64")
		}
	}
	if slices.ContainsFunc(r.keys, func(key string) bool { return !utf8.ValidString(key) }) {
		notes = append(notes, "some labels are not in UTF-8, and may not show as they are written; save the file in UTF-8")
	}
	return notes
}

// Flatten restates a snapshot of a query's job for the usual sinks. Its samples
// are the rows, and each figure is an estimate with a name such as mean(x)[city=Oslo].
func Flatten(s pipeline.Snapshot) pipeline.Snapshot {
	r := s.Exported.(*Report)
	s.Samples, s.Notes, s.Estimates = r.rows, r.Notes(), nil
	for g := range r.groups() {
		where := ""
		for i, label := range g.labels {
			where += "[" + r.by[i] + "=" + label + "]"
		}
		for i, f := range g.figures {
			add := func(suffix string, a aggregate.Approximate) {
				s.Estimates = append(s.Estimates, pipeline.Reading{Estimate: aggregate.Estimate{
					Name: r.stats[i].label + where + suffix, Value: a.Value, Low: a.Low, High: a.High,
					Certain: a.Exact() || r.stats[i].kind != distinct,
				}})
			}
			if f.Top == nil {
				add("", f.Approximate)
			}
			for _, e := range f.Top {
				add("["+e.Key+"]", e.Value)
			}
		}
	}
	return s
}

// Flattened is a sink that takes a query's snapshots as [Flatten] restates them.
type Flattened struct{ pipeline.Sink }

func (f Flattened) Write(s pipeline.Snapshot) error { return f.Sink.Write(Flatten(s)) }
