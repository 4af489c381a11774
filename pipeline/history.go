package pipeline

import "slices"

// A history is bounded: it follows the first few estimates, and keeps a look only when the samples have grown by a
// set share, which is greater where the estimates are many.
const (
	mostTracked   = 256
	closelyKept   = 16 // estimates
	closeSpacing  = 12 // a twelfth more samples
	sparseSpacing = 3
)

// A Look is where the estimates stood after so many samples.
type Look struct {
	Samples   uint64
	Intervals []Interval // of the first 256 estimates
}

// An Interval is an estimate's value and bounds.
type Interval struct{ Value, Low, High float64 }

// A history only grows, so snapshots share it. No result depends on it.
type history []Look

func (h *history) record(s Snapshot) {
	spacing := uint64(closeSpacing)
	if len(s.Estimates) > closelyKept {
		spacing = sparseSpacing
	}
	if len(s.Estimates) == 0 {
		return
	}
	if n := len(*h); n > 0 {
		if last := (*h)[n-1].Samples; s.Samples <= last+last/spacing {
			return
		}
	}
	look := Look{s.Samples, make([]Interval, min(len(s.Estimates), mostTracked))}
	for i := range look.Intervals {
		r := &s.Estimates[i]
		look.Intervals[i] = Interval{r.Value, r.Low, r.High}
	}
	*h = append(*h, look)
}

func (h history) shared() []Look { return slices.Clip(h) }
