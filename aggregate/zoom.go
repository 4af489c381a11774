package aggregate

import (
	"cmp"
	"math"
	"slices"
)

// A window has from half this many bins to all of them.
const mostWindowBins = 128

// Up to this many samples are lighter to keep and to merge than their bins.
const mostWaiting = 256

// A Zoom accumulates the samples around a quantile. Each epoch bins those in a window that is narrower than the one
// before, and only counts the others.
type Zoom struct {
	Layers []Layer // the oldest first
	// Scale brings extreme values to a size that a tail mean can square. It is 0 for a quantile alone.
	Scale    float64
	Groups   int      // of the design
	Waiting  []Sample // of the last layer's window, and not yet in its bins
	Extremes Extremes // of the excess over the window, for a tail mean
	SawNaN   bool
}

// A Layer holds the samples that were drawn under one window, from Low to High.
type Layer struct {
	Low, High    float64
	Count        uint64 // with those that failed the condition
	Filled       uint32 // a bit for each group that has samples
	Inside       Grid
	Below, Above Bin
	Reach        float64 // for a tail mean, the greatest v·(x - High)
}

func newLayer(low, high float64) Layer {
	l := Layer{Low: low, High: high}
	if width := high - low; low < 0 && high > 0 && finite(2*width) {
		l.Inside.Ruler.Width = width // or most bins would go to the powers of two about 0
	}
	return l
}

func (z *Zoom) merge(later *Zoom) {
	if len(later.Layers) == 0 {
		return
	}
	if z.Scale != later.Scale {
		*z = Zoom{Scale: later.Scale, SawNaN: z.SawNaN}
	}
	copying := len(z.Layers) == 0 // a copy keeps its original's bits, so it files nothing
	if copying {
		z.Groups, z.Extremes, z.Layers = later.Groups, later.Extremes, make([]Layer, 0, len(later.Layers)+min(len(later.Layers)-1, 1))
	} else {
		z.Extremes.merge(&later.Extremes)
	}
	z.SawNaN = z.SawNaN || later.SawNaN
	for i := range later.Layers {
		next := &later.Layers[i]
		if last := len(z.Layers) - 1; last < 0 || z.Layers[last].Low != next.Low || z.Layers[last].High != next.High {
			z.file()
			for j := range z.Layers {
				z.Layers[j].trim(next.Low, next.High, z.Scale)
			}
			if i < len(later.Layers)-1 {
				z.Layers = append(z.Layers, next.closedCopy())
				continue
			}
			z.Layers = append(z.Layers, newLayer(next.Low, next.High))
		}
		z.Layers[len(z.Layers)-1].merge(next, z.Scale)
	}
	if bins := &z.Layers[len(z.Layers)-1].Inside; !copying && len(bins.Bins) > mostWindowBins/4 {
		z.file()
		bins.addAll(later.Waiting, z.filing(), mostWindowBins)
	} else if z.Waiting = append(z.Waiting, later.Waiting...); len(z.Waiting) > mostWaiting {
		z.file()
	}
}

func (z *Zoom) filing() filing { return filing{scale: z.Scale, groups: z.Groups} }

// file puts the waiting samples into their bins.
func (z *Zoom) file() {
	if len(z.Waiting) > 0 {
		z.Layers[len(z.Layers)-1].Inside.addAll(z.Waiting, z.filing(), mostWindowBins)
		z.Waiting = nil
	}
}

// filed gives the layers as file would leave them.
func (z *Zoom) filed() []Layer {
	if len(z.Waiting) == 0 {
		return z.Layers
	}
	layers := slices.Clone(z.Layers)
	last := &layers[len(layers)-1].Inside
	last.Bins = cloneBins(last.Bins)
	last.addAll(z.Waiting, z.filing(), mostWindowBins)
	return layers
}

// closedCopy copies a layer that a later one has followed. Its bins no longer change, so they can be shared.
func (l *Layer) closedCopy() Layer {
	copied := *l
	copied.Below, copied.Above = l.Below.clone(), l.Above.clone()
	return copied
}

func (l *Layer) merge(later *Layer, scale float64) {
	l.Count, l.Filled, l.Reach = l.Count+later.Count, l.Filled|later.Filled, max(l.Reach, later.Reach)
	l.Inside.merge(&later.Inside, scale, mostWindowBins)
	l.Below.absorb(&later.Below, 0)
	l.Above.absorb(&later.Above, scale)
}

// trim gives up the detail outside a later window, which keeps all layers together to a few hundred bins.
func (l *Layer) trim(low, high, scale float64) {
	bins := l.Inside.Bins
	for ; len(bins) > 0 && bins[0].Greatest < low; bins = bins[1:] {
		l.Below.absorb(&bins[0], 0)
	}
	for ; len(bins) > 0 && bins[len(bins)-1].Least > high; bins = bins[:len(bins)-1] {
		top := &bins[len(bins)-1]
		l.Reach = max(l.Reach, top.Heaviest*(top.Greatest-top.Least))
		l.Above.absorb(top, scale)
	}
	l.Inside.Bins = bins
}

type zoomKey struct {
	column, given int
	level         float64
}

type zoomShape struct {
	zoomKey
	hasTail bool // a tail mean reads it
}

func (m measure) zoomKey() zoomKey { return zoomKey{m.x, m.given, m.level} }

func (e *Estimator) trackZoom(m measure) {
	i, known := e.zoomOf[m.zoomKey()]
	if !known {
		i = len(e.zooms)
		e.zoomOf[m.zoomKey()], e.zooms = i, append(e.zooms, zoomShape{zoomKey: m.zoomKey()})
	}
	e.zooms[i].hasTail = e.zooms[i].hasTail || m.kind == TailMeanOf
}

// opened is an empty zoom with a window.
func (s zoomShape) opened(low, high float64, groups int) Zoom {
	z := Zoom{Groups: groups, Layers: []Layer{newLayer(low, high)}}
	if s.hasTail {
		z.Scale = 1
	}
	return z
}

func (s zoomShape) add(z *Zoom, l *lot) {
	if len(z.Layers) == 0 {
		*z = s.opened(math.Inf(-1), math.Inf(1), l.groups)
	}
	layer := &z.Layers[len(z.Layers)-1]
	x, weights, zeros := l.meeting(s.column, s.given)
	f := filing{z.Scale, l.group, l.groups}
	var reach float64
	if weights == nil {
		reach = max(z.addEqual(layer, x, l, f), layer.addZeros(zeros, f))
	} else {
		reach = z.addWeighted(layer, x, weights, f)
	}
	if len(z.Waiting) > mostWaiting {
		z.file()
	}
	if s.hasTail {
		z.Extremes.add(uint32(min(l.size, largestGroup)), 0, reach, layer.Count)
	}
	layer.Count, layer.Filled, layer.Reach = layer.Count+uint64(l.size), layer.Filled|1<<l.group, max(layer.Reach, reach)
}

// A window reaches so many standard errors and samples each way, which leaves room for any usual confidence. The
// standard error from a few groups is itself uncertain, and gets twice as many.
const windowErrors, windowItems = 7, 16

func (s zoomShape) plan(z *Zoom, prefix *Table, next Design) Zoom {
	usual := critical{errors: 2, unseen: 3}
	r, same := z.read(s.level, prefix.grouping(), usual, new(rankingRoom)), prefix.Design == next
	if r.mass == 0 {
		return s.opened(math.Inf(-1), math.Inf(1), next.Groups)
	}
	spread, oneItem := r.spread, r.oneItem
	if r.groups > 0 {
		spread *= 2
	}
	if !same && (!prefix.Design.Weighted || !next.Weighted) {
		// The next design starts afresh, and may be no better than plain sampling.
		spread = max(spread, r.independentSpread())
	}
	margin := math.FMA(windowErrors, spread, windowItems*oneItem)
	low, high := r.bounds(margin)
	// A window that only pokes out of the last one grows in proportion, rather than open up all the way.
	if last, near := &z.Layers[len(z.Layers)-1], r.margin(usual); same && near > 0 {
		nearLow, nearHigh := r.bounds(near)
		if !finite(low) {
			low = min(last.Low, math.FMA(nearLow-r.value, margin/near, r.value))
		}
		if !finite(high) {
			high = max(last.High, math.FMA(nearHigh-r.value, margin/near, r.value))
		}
	}
	if !finite(spread) || !(low <= high) {
		low, high = math.Inf(-1), math.Inf(1)
	}
	planned := s.opened(low, high, next.Groups)
	if s.hasTail {
		top := slices.MaxFunc(r.bins, func(a, b *Bin) int { return cmp.Compare(a.Greatest, b.Greatest) }).Greatest
		planned.Scale = scaleOf(r.value, top)
	}
	return planned
}
