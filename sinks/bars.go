package sinks

import (
	"cmp"
	"slices"

	"github.com/settle-engine/settle/aggregate"
)

// A long tail would squeeze the rest into one column, so up to this share is left off each end.
const croppedShare = 0.002

// drawable is the bars that have a place on an axis, in order. Up to so many atoms, with nothing else, stay as they are.
func drawable(bars []aggregate.Bar, mostAtoms int) []aggregate.Bar {
	bars = slices.DeleteFunc(slices.Clone(bars), func(b aggregate.Bar) bool {
		return !finite(b.High-b.Low) || b.High < b.Low || !(b.Share > 0 && b.Share < 2)
	})
	slices.SortFunc(bars, func(a, b aggregate.Bar) int { return cmp.Or(cmp.Compare(a.Low, b.Low), cmp.Compare(a.High, b.High)) })
	var widths, gaps []float64
	for i, b := range bars {
		if b.High > b.Low {
			widths = append(widths, b.High-b.Low)
		}
		if i > 0 {
			gaps = append(gaps, b.Low-bars[i-1].High)
		}
	}
	if len(gaps) == 0 || len(widths) == 0 && len(bars) <= mostAtoms {
		return bars
	}
	return widened(bars, max(middle(widths), middle(gaps))/2)
}

func middle(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(x))[len(x)/2]
}

// widened closes gaps by up to reach from each side. A bar ends at the samples that it happens to hold, so whole
// numbers would draw as a comb, and a few close samples in a tail as a spike. An atom that stands out stays one.
func widened(bars []aggregate.Bar, reach float64) []aggregate.Bar {
	wide := slices.Clone(bars)
	for i, b := range bars {
		var below, above, beside float64
		if i > 0 {
			below, beside = min(reach, max(0, b.Low-bars[i-1].High)/2), bars[i-1].Share
		}
		if i+1 < len(bars) {
			above, beside = min(reach, max(0, bars[i+1].Low-b.High)/2), max(beside, bars[i+1].Share)
		}
		if b.Low == b.High {
			if b.Share > max(croppedShare, 2*beside) {
				continue
			}
			below, above = cmp.Or(below, above), cmp.Or(above, below)
		}
		if low, high := b.Low-below, b.High+above; finite(high - low) {
			wide[i].Low, wide[i].High = low, high
		}
	}
	return wide
}

// bulk is the range worth drawing of at least one bar.
func bulk(bars []aggregate.Bar) (from, to float64) {
	first, last := 0, len(bars)-1
	for left := bars[first].Share; left < croppedShare && first < last; left += bars[first].Share {
		first++
	}
	for left := bars[last].Share; left < croppedShare && first < last; left += bars[last].Share {
		last--
	}
	if bars[first].Low == bars[last].High { // the rare values are all that there is to see
		first, last = 0, len(bars)-1
	}
	return bars[first].Low, bars[last].High
}
