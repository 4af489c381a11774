package summary

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/settle-engine/settle/aggregate"
)

// A plan is a query with its columns, and the measures that its statistics share.
type plan struct {
	Query
	numbers, texts []string // the columns to read, each way
	measures       []measureKey
	measureOf      []int // by statistic; -1 for a count of rows

	headerAssumed atomic.Bool // nothing told a first row of text from the others
}

type measureKey struct {
	kind      kind // sum stands for all that a spread gives
	column, k int
}

func newPlan(q Query) *plan {
	p := &plan{Query: q}
	for _, s := range q.Stats {
		key := measureKey{kind: s.kind}
		switch s.kind {
		case count, distinct, top:
			if s.kind == count && s.column == "" {
				p.measureOf = append(p.measureOf, -1)
				continue
			}
			key.column, key.k = place(&p.texts, s.column), s.k
		case quantile:
			key.column = place(&p.numbers, s.column)
		default:
			key.kind, key.column = sum, place(&p.numbers, s.column)
		}
		p.measureOf = append(p.measureOf, place(&p.measures, key))
	}
	return p
}

// place finds an item in a list, at whose end it puts a new one.
func place[T comparable](list *[]T, item T) int {
	if !slices.Contains(*list, item) {
		*list = append(*list, item)
	}
	return slices.Index(*list, item)
}

// totals is the accumulator of a plan. Each measure holds one column of
// accumulators, in the order of the groups.
type totals struct {
	counts   aggregate.Groups[string, uint64]
	measures []measure
}

type measure interface {
	add(groups int, r *rows)
	merge(groups int, places []int32, later measure)
	figure(group int, s Stat, confidence float64) Figure
}

func (p *plan) op() aggregate.Op[*rows, totals, *Report] {
	return aggregate.Op[*rows, totals, *Report]{Add: p.add, Merge: p.merge, Export: p.report}
}

func (p *plan) prepare(t *totals) {
	for _, key := range p.measures[len(t.measures):] {
		t.measures = append(t.measures, newMeasure(key))
	}
}

func (p *plan) add(t *totals, batches []*rows) {
	p.prepare(t)
	for _, r := range batches {
		r.places = slices.Grow(r.places[:0], len(r.keys))[:len(r.keys)]
		t.counts.Locate(r.places, r.keys)
		counts := t.counts.Values
		for _, place := range r.places {
			counts[place]++
		}
		for _, m := range t.measures {
			m.add(len(counts), r)
		}
	}
}

func (p *plan) merge(t, later *totals) {
	p.prepare(t)
	t.counts.Merge(&later.counts, func(n, more *uint64) { *n += *more })
	if len(later.measures) == 0 {
		return
	}
	places := make([]int32, len(later.counts.Values))
	t.counts.Locate(places, later.counts.Keys())
	for i, m := range later.measures {
		t.measures[i].merge(len(t.counts.Values), places, m)
	}
}

// A column is a measure with an accumulator A for each group.
type column[A any] struct {
	groups   int
	accs     pages[A]
	addRows  func(accs pages[A], r *rows)
	mergeOne func(acc, later *A)
	read     func(acc *A, s Stat, confidence float64) Figure
}

// pages hold accumulators by place. Unlike one slice, they grow without leaving copies behind.
type pages[A any] [][]A

const pageSize = 1 << 10

func (p pages[A]) at(place int32) *A { return &p[uint32(place)/pageSize][uint32(place)%pageSize] }

func (c *column[A]) extend(groups int) {
	for ; c.groups < groups; c.groups++ {
		switch {
		case c.groups == 0:
			c.accs = pages[A]{nil} // the first page starts small
		case c.groups%pageSize == 0:
			c.accs = append(c.accs, make([]A, 0, pageSize))
		}
		last := &c.accs[len(c.accs)-1]
		*last = append(*last, *new(A))
	}
}

func (c *column[A]) add(groups int, r *rows) {
	c.extend(groups)
	c.addRows(c.accs, r)
}

func (c *column[A]) merge(groups int, places []int32, later measure) {
	c.extend(groups)
	accs := later.(*column[A]).accs
	for i, place := range places {
		c.mergeOne(c.accs.at(place), accs.at(int32(i)))
	}
}

func (c *column[A]) figure(group int, s Stat, confidence float64) Figure {
	if group >= c.groups {
		return c.read(new(A), s, confidence)
	}
	return c.read(c.accs.at(int32(group)), s, confidence)
}

func newMeasure(key measureKey) measure {
	switch key.kind {
	case count:
		return ofTexts(key, aggregate.Count[string](), func(n uint64) Figure { return exactly(float64(n)) })
	case distinct:
		return ofTexts(key, aggregate.Distinct(), func(n aggregate.Approximate) Figure { return Figure{Approximate: n} })
	case top:
		return ofTexts(key, aggregate.TopK[string](key.k), topFigure)
	case quantile:
		return &column[aggregate.Ranks]{
			addRows: func(accs pages[aggregate.Ranks], r *rows) {
				inRuns(accs, r.places, r.numbers[key.column], (*aggregate.Ranks).Add)
			},
			mergeOne: (*aggregate.Ranks).Merge,
			read: func(r *aggregate.Ranks, s Stat, _ float64) Figure {
				return Figure{Approximate: r.Quantiles(s.level)[0]}
			},
		}
	default:
		return &column[spread]{
			addRows: func(accs pages[spread], r *rows) {
				for i, x := range r.numbers[key.column] {
					if !math.IsNaN(x) {
						accs.at(r.places[i]).add(x)
					}
				}
			},
			mergeOne: (*spread).merge,
			read:     func(acc *spread, s Stat, _ float64) Figure { return exactly(acc.value(s.kind)) },
		}
	}
}

// ofTexts runs op on the cells of a column that are not empty.
func ofTexts[A, R any](key measureKey, op aggregate.Op[string, A, R], figure func(R) Figure) measure {
	add := func(acc *A, texts []string) {
		for len(texts) > 0 {
			n := slices.Index(texts, "")
			if n < 0 {
				n = len(texts)
			}
			op.Add(acc, texts[:n])
			texts = texts[min(n+1, len(texts)):]
		}
	}
	return &column[A]{
		addRows:  func(accs pages[A], r *rows) { inRuns(accs, r.places, r.texts[key.column], add) },
		mergeOne: op.Merge,
		read:     func(acc *A, _ Stat, confidence float64) Figure { return figure(op.Export(acc, confidence)) },
	}
}

// inRuns adds each run of values that belong to one group.
func inRuns[V, A any](accs pages[A], places []int32, values []V, add func(*A, []V)) {
	from := 0
	for i, place := range places {
		if i+1 == len(places) || places[i+1] != place {
			add(accs.at(place), values[from:i+1])
			from = i + 1
		}
	}
}
