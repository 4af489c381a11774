package aggregate

import "math"

const (
	mostBars = 200
	// A histogram fits its ruler once it has leastForRuler samples, and takes none after the epoch that brings it to
	// enoughForBars: binning costs more than drawing from a simple model.
	leastForRuler, enoughForBars = 256, 1 << 18
)

// A Histogram accumulates the shape of a distribution.
type Histogram struct {
	Grid   Grid
	Count  uint64
	Fitted bool // the ruler was made for the samples
	Closed bool
}

// A Bar is the share of the samples that lie from Low to High, ends included. For an atom the two are equal.
type Bar struct{ Low, High, Share float64 }

func (h *Histogram) add(l *lot, column, given int) {
	if h.Closed {
		return
	}
	x, weights, zeros := l.meeting(column, given)
	h.Count += uint64(len(x) + zeros)
	if zeros > 0 {
		h.Grid.add(0, equalHeap(zeros), filing{}, mostBars)
	}
	samples := l.samples[:0]
	for i, value := range x {
		v := 1.0
		if weights != nil {
			v = weights[i]
		}
		if finite(value) && v > 0 {
			samples = append(samples, Sample{X: value, Weight: v})
		}
	}
	h.Grid.addAll(samples, filing{}, mostBars)
	l.samples = samples
}

func (h *Histogram) merge(later *Histogram) {
	if h.Grid.Ruler != later.Grid.Ruler {
		*h = Histogram{Grid: Grid{Ruler: later.Grid.Ruler}}
	}
	h.Count, h.Fitted, h.Closed = h.Count+later.Count, later.Fitted, later.Closed
	h.Grid.merge(&later.Grid, 0, mostBars)
}

// plan makes the bars even across the body of the distribution, and wider along its tails.
func (h *Histogram) plan(afresh bool) Histogram {
	if h.Fitted && !afresh {
		return Histogram{Grid: Grid{Ruler: h.Grid.Ruler, Shift: h.Grid.Shift}, Fitted: true, Closed: h.Count >= enoughForBars*3/4}
	}
	if h.Count < leastForRuler || len(h.Grid.Bins) == 0 {
		return Histogram{}
	}
	at := func(level float64) float64 {
		return rank([]Layer{{Inside: h.Grid}}, level, grouping{}, new(rankingRoom)).value
	}
	median := at(0.5)
	ruler := Ruler{median, 2 * min(median-at(0.05), at(0.95)-median)}
	if !finite(4 * (math.Abs(median) + ruler.Width)) {
		ruler = Ruler{}
	}
	return Histogram{Grid: Grid{Ruler: ruler}, Fitted: true}
}

func (h *Histogram) bars() []Bar {
	bars, total := make([]Bar, len(h.Grid.Bins)), 0.0
	for i := range bars {
		total += h.Grid.Bins[i].Mass
	}
	for i := range bars {
		b := &h.Grid.Bins[i]
		bars[i] = Bar{b.Least, b.Greatest, b.Mass / total}
	}
	return bars
}
