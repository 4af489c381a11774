package aggregate

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// addOutside takes in the samples that are only counted, whose bins span all the values on their side.
func (l *Layer) addOutside(below, above heap, f filing) {
	if below.mass > 0 {
		l.Below.add(math.Inf(-1), below, filing{0, f.group, f.groups})
		l.Below.Greatest = before(l.Low)
	}
	if above.mass > 0 {
		l.Above.add(after(l.High), above, f)
		l.Above.Greatest = math.Inf(1)
	}
}

func before(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) }
func after(x float64) float64  { return math.Nextafter(x, math.Inf(1)) }

// addEqual takes in samples of weight 1, and returns their greatest excess over the window if a tail mean needs it.
func (z *Zoom) addEqual(l *Layer, x []float64, in *lot, f filing) (reach float64) {
	low, high, positions := l.Low, l.High, in.places()
	// A window on an atom has it for an edge. Once that shows, its samples are counted, not listed.
	peelLow, peelHigh := l.crowdedAt(0, low), low < high && l.crowdedAt(len(l.Inside.Bins)-1, high)
	if f.scale != 0 {
		var done bool
		if reach, done = l.addTop(x, in, f); !done {
			high, peelHigh = math.Inf(1), false
		}
	}
	if peelLow {
		low = after(low)
	}
	if peelHigh {
		high = before(high)
	}
	below, inside := kernel.Window(positions, x, low, high)
	under, upTo := below, below+inside
	if peelLow {
		under = kernel.CountBelow(x, l.Low)
	}
	if peelHigh {
		upTo = max(upTo, kernel.CountBelow(x, after(l.High)))
	}
	z.Waiting = slices.Grow(z.Waiting, min(inside, 1)*mostWaiting/8)
	atLow, atHigh := below-under, upTo-below-inside
	for _, at := range positions[:inside] {
		switch value := x[at]; {
		case value == l.Low:
			atLow++
		case value == l.High:
			atHigh++
		case value < l.High:
			z.Waiting = append(z.Waiting, Sample{value, 1, uint8(f.group)})
		default:
			if excess := z.addOne(l, value, 1, f); excess > reach {
				reach = excess
			}
		}
	}
	if atLow > 0 {
		l.Inside.add(l.Low, equalHeap(atLow), f, mostWindowBins)
	}
	if atHigh > 0 {
		l.Inside.add(l.High, equalHeap(atHigh), f, mostWindowBins)
	}
	if f.scale != 0 {
		upTo = len(x)
	}
	l.addOutside(equalHeap(under), equalHeap(len(x)-upTo), f)
	return reach
}

// addTop takes in the samples above the window at once, if earlier ones show that they are too many to take singly.
func (l *Layer) addTop(x []float64, in *lot, f filing) (reach float64, done bool) {
	const singly = 1.0 / 64
	if f.scale != 1 || l.Above.Mass <= singly*float64(l.Count) {
		return 0, false
	}
	places := in.places()
	x = gather(in.buffer(1), x, places[:kernel.Above(places, x, l.High)])
	if len(x) == 0 {
		return 0, true
	}
	top := Bin{Least: l.Above.Least, Mass: float64(len(x)), Squares: float64(len(x)), Heaviest: 1}
	var least float64
	if top.Sum, top.Power, least, top.Greatest = kernel.Moments(x, top.Least); least < top.Least {
		top.Least = least
		top.Sum, top.Power, _, _ = kernel.Moments(x, least)
	}
	top.Cross = top.Sum
	if l.Above.absorb(&top, 1); f.groups > 0 {
		l.Above.Groups[f.group] += top.Mass
		l.Above.Groups[f.groups+f.group] += top.Sum
	}
	return top.Greatest - l.High, true
}

// addZeros is addEqual for so many zeros.
func (l *Layer) addZeros(count int, f filing) (reach float64) {
	switch zeros := equalHeap(count); {
	case count == 0:
	case l.Low > 0:
		l.addOutside(zeros, heap{}, f)
	case l.High >= 0:
		l.Inside.add(0, zeros, f, mostWindowBins)
	case f.scale == 0:
		l.addOutside(heap{}, zeros, f)
	default:
		l.Above.add(0, zeros, f)
		return -l.High
	}
	return 0
}

// crowdedAt reports whether a bin reaches a finite edge of the window, and holds a good share of the samples.
func (l *Layer) crowdedAt(bin int, edge float64) bool {
	if len(l.Inside.Bins) == 0 || !finite(edge) {
		return false
	}
	b := &l.Inside.Bins[bin]
	return (b.Least == edge || b.Greatest == edge) && b.Mass > float64(l.Count)/64
}

// addWeighted is addEqual with weights.
func (z *Zoom) addWeighted(l *Layer, x, weights []float64, f filing) (reach float64) {
	var below, above heap
	for i, v := range weights {
		switch {
		case x[i] < l.Low:
			below.add(v)
		case x[i] > l.High && f.scale == 0:
			above.add(v)
		case v != 0:
			reach = max(reach, z.addOne(l, x[i], v, f))
		}
	}
	l.addOutside(below, above, f)
	return reach
}

// addOne takes in a sample that is not below the window, and returns its weighted excess over that.
func (z *Zoom) addOne(l *Layer, x, v float64, f filing) (excess float64) {
	switch {
	case x <= l.High:
		z.Waiting = append(z.Waiting, Sample{x, v, uint8(f.group)})
	case x > l.High:
		l.Above.add(x, heapOf(v), f)
		return v * (x - l.High)
	default:
		z.SawNaN = true
	}
	return 0
}
