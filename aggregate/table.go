package aggregate

import (
	"errors"
	"slices"
)

// A Table accumulates the statistics of an [Estimator], which fixes its shape.
type Table struct {
	Design  Design
	Count   uint64 // of the samples under this design
	Filled  uint32 // a bit for each group that has samples
	Longest uint64 // the size of the longest run, under a clustered design

	Panels     []Panel
	Zooms      []Zoom
	Histograms []Histogram

	// Earlier holds the samples of the design before, which stand in for these while they are few.
	Earlier *Table
}

// Validate checks a decoded table for what would make reading it costly.
func (t *Table) Validate() error {
	if slices.ContainsFunc(t.Zooms, func(z Zoom) bool { return z.Groups != 0 && z.Groups != t.Design.Groups }) {
		return errors.New("a quantile's groups are not those of its design")
	}
	if t.Earlier == nil {
		return t.Design.check()
	}
	if t.Earlier.Earlier != nil {
		return errors.New("a table holds more than two designs")
	}
	return errors.Join(t.Design.check(), t.Earlier.Validate())
}

// A new design speaks for itself once it has this many samples, or as many as the one before.
const enoughToShow = 1 << 14

func (t *Table) isZero() bool { return len(t.Panels) == 0 && len(t.Zooms) == 0 }

func (t *Table) merge(later *Table) {
	if later.isZero() || !t.isZero() && (later.Count == 0 || later.Design.Generation < t.Design.Generation) {
		return
	}
	if t.Count == 0 || later.Design != t.Design {
		if later.Earlier != nil {
			t.merge(later.Earlier)
		}
		earlier := t.Earlier
		if earlier == nil && t.Count > 0 {
			earlier = new(*t)
		}
		*t = Table{
			Design: later.Design, Earlier: earlier, Panels: make([]Panel, len(later.Panels)),
			Zooms: make([]Zoom, len(later.Zooms)), Histograms: make([]Histogram, len(later.Histograms)),
		}
	}
	t.Count, t.Filled, t.Longest = t.Count+later.Count, t.Filled|later.Filled, max(t.Longest, later.Longest)
	if t.Earlier != nil && t.Count >= min(t.Earlier.Count, enoughToShow) {
		t.Earlier = nil
	}
	for i := range t.Panels {
		t.Panels[i].merge(&later.Panels[i])
	}
	for i := range t.Zooms {
		t.Zooms[i].merge(&later.Zooms[i])
	}
	for i := range t.Histograms {
		t.Histograms[i].merge(&later.Histograms[i])
	}
}

// place gives the index of an item in a short list, to which it is added if need be.
func place[T comparable](list *[]T, item T) int {
	if i := slices.Index(*list, item); i >= 0 {
		return i
	}
	*list = append(*list, item)
	return len(*list) - 1
}
