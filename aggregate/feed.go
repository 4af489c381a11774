package aggregate

import "github.com/settle-engine/settle/internal/kernel"

// A feed lists the parts of a table that read one column and no other. They take it in turn, while it is in the cache.
type feed struct {
	column                    int // none for the feed of all other parts
	panels, zooms, histograms []int
	ramps                     rampSet
	passes                    int // what they cost, in passes of kernel.Moments
}

// arrange sorts the parts of the table into feeds.
func (e *Estimator) arrange() {
	e.feeds = nil
	known := map[int]*feed{}
	feedOf := func(column, given int) *feed {
		e.refuseRamp(column)
		if e.refuseRamp(given); given != always {
			column = none
		}
		if known[column] == nil {
			known[column] = &feed{column: column}
			e.feeds = append(e.feeds, known[column])
		}
		return known[column]
	}
	for i, shape := range e.panels {
		first := shape.variables[0]
		if r, isRamp := e.ramps[first.column]; isRamp && len(shape.terms) == 1 {
			set := &feedOf(r.Of, always).ramps
			if set.ramps = append(set.ramps, boundRamp{Ramp: r, panel: i}); !r.Step {
				set.slopes++
			}
			continue
		}
		for _, v := range shape.variables[1:] {
			e.refuseRamp(first.column)
			e.refuseRamp(v.column)
			e.refuseRamp(v.given)
			first.column = none
		}
		f := feedOf(first.column, first.given)
		f.panels, f.passes = append(f.panels, i), f.passes+len(shape.terms)*len(shape.terms)
	}
	for i, shape := range e.zooms {
		f := feedOf(shape.column, shape.given)
		f.zooms, f.passes = append(f.zooms, i), f.passes+1
	}
	for i, d := range e.described {
		f := feedOf(d.Column, d.given())
		f.histograms = append(f.histograms, i)
	}
	for _, f := range e.feeds {
		f.ramps.prepare()
		f.passes += f.ramps.passes()
	}
}

func (e *Estimator) feed(f *feed, t *Table, l *lot) {
	l.thinned, l.repeats = nil, 0
	if l.isBare() && f.column != none {
		l.thin(f.column, f.passes)
	}
	for _, i := range f.panels {
		e.panels[i].add(&t.Panels[i], l)
	}
	for _, i := range f.zooms {
		e.zooms[i].add(&t.Zooms[i], l)
	}
	for _, i := range f.histograms {
		t.Histograms[i].add(l, e.described[i].Column, e.described[i].given())
	}
	switch {
	case len(f.ramps.ramps) == 0:
	case l.isBare():
		f.ramps.add(t.Panels, l, l.column(f.column))
	default:
		for _, r := range f.ramps.ramps {
			e.panels[r.panel].add(&t.Panels[r.panel], l)
		}
	}
}

// thin sets a column's zeros aside, if its first samples show enough of them to pay for that in so many passes.
func (l *lot) thin(column, passes int) {
	const probed, passesToThin = 64, 2
	if passes <= passesToThin || l.size < 2*probed {
		return
	}
	x, places := l.columns[column], l.places()
	if zeros := kernel.Zeros(places, x[:probed]); zeros*passes < passesToThin*probed || zeros < probed/4 {
		return
	}
	// Some zeros stay, to fill the kernels' last row.
	others := kernel.NonZeros(places, x)
	kept := min((others/kernel.Lanes+1)*kernel.Lanes, l.size)
	if cap(l.spare) < kept {
		l.spare = make([]float64, l.size)
	}
	l.thinned, l.nonZeros, l.repeats = l.spare[:kept], others, l.size-kept
	kernel.Gather(l.thinned, x, places[:others])
	clear(l.thinned[others:])
}

// column gives the samples of a column. The last stands for the lot's repeats too.
func (l *lot) column(i int) []float64 {
	if l.thinned != nil {
		return l.thinned
	}
	return l.columns[i]
}

// meeting gives a column's samples that meet a condition, but for so many zeros, and their weights if they have any.
func (l *lot) meeting(column, given int) (x, weights []float64, zeros int) {
	if l.thinned != nil {
		return l.thinned[:l.nonZeros], nil, l.size - l.nonZeros
	}
	x, weights = l.columns[column], l.weights
	if given != always {
		held := l.places()[:kernel.NonZeros(l.places(), l.columns[given])]
		if x = gather(l.buffer(0), x, held); weights != nil {
			weights = gather(l.buffer(1), weights, held)
		}
	}
	return x, weights, 0
}

func gather(to, from []float64, positions []int32) []float64 {
	kernel.Gather(to, from, positions)
	return to[:len(positions)]
}
