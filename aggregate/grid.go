package aggregate

import (
	"math"
	"math/bits"
	"slices"
)

// A Ruler numbers the values: evenly within about Width of Centre, and by their logarithm beyond.
type Ruler struct{ Centre, Width float64 }

func (r Ruler) mark(x float64) uint64 {
	const middle = 1 << 63
	steps := math.Float64bits(math.Abs(x-r.Centre)+r.Width) - math.Float64bits(r.Width)
	var flip uint64 // in this form the compiler emits no branch
	if x < r.Centre {
		flip = math.MaxUint64
	}
	return middle + (steps ^ flip)
}

// A Grid holds the occupied cells of a ruler, each 2^Shift marks wide. Shift is the least that keeps them few
// enough, so it depends on the samples alone, and not on their order.
type Grid struct {
	Ruler Ruler
	Shift uint8
	Bins  []Bin // rising
}

func (g *Grid) cell(x float64) uint64 { return g.Ruler.mark(x) >> g.Shift }

// add takes in samples that all equal x, which is not NaN.
func (g *Grid) add(x float64, h heap, f filing, most int) {
	if x == 0 {
		x = 0 // not -0
	}
	// The first bin that reaches x.
	at := 0
	for n := len(g.Bins); n > 0; n /= 2 {
		var beyond int // in this form the compiler emits no branch
		if g.Bins[at+n/2].Greatest < x {
			beyond = n - n/2
		}
		at += beyond
	}
	switch {
	case at < len(g.Bins) && (g.Bins[at].Least <= x || g.cell(g.Bins[at].Least) == g.cell(x)):
	case at > 0 && g.cell(g.Bins[at-1].Least) == g.cell(x):
		at--
	default:
		g.Bins = slices.Insert(g.Bins, at, Bin{})
	}
	g.Bins[at].add(x, h, f)
	if len(g.Bins) > most {
		g.thin(f.scale, most)
	}
}

// thin widens the cells until at most so many are occupied.
func (g *Grid) thin(scale float64, most int) {
	// Neighbours join at the shift that drops the highest bit in which their marks differ.
	var joinAt [65]int
	for i := 1; i < len(g.Bins); i++ {
		joinAt[bits.Len64(g.Ruler.mark(g.Bins[i-1].Least)^g.Ruler.mark(g.Bins[i].Least))]++
	}
	shift := 0
	for left := len(g.Bins) - joinAt[0]; left > most; left -= joinAt[shift] {
		shift++
	}
	g.coarsen(uint8(shift), scale)
}

// coarsen raises Shift, unless it is that high already.
func (g *Grid) coarsen(shift uint8, scale float64) {
	if shift <= g.Shift {
		return
	}
	g.Shift = shift
	kept := g.Bins[:0]
	for i := range g.Bins {
		if last := len(kept) - 1; last >= 0 && g.cell(kept[last].Least) == g.cell(g.Bins[i].Least) {
			kept[last].absorb(&g.Bins[i], scale)
		} else {
			kept = append(kept, g.Bins[i])
		}
	}
	clear(g.Bins[len(kept):])
	g.Bins = kept
}

// merge takes in a grid on the same ruler.
func (g *Grid) merge(later *Grid, scale float64, most int) {
	if len(g.Bins) == 0 && g.Shift <= later.Shift {
		g.Shift, g.Bins = later.Shift, cloneBins(later.Bins)
		return
	}
	g.coarsen(later.Shift, scale)
	var fresh []Bin
	at := 0
	for i := range later.Bins {
		next := &later.Bins[i]
		cell := g.cell(next.Least)
		for at < len(g.Bins) && g.cell(g.Bins[at].Least) < cell {
			at++
		}
		switch last := len(fresh) - 1; {
		case at < len(g.Bins) && g.cell(g.Bins[at].Least) == cell:
			g.Bins[at].absorb(next, scale)
		case last >= 0 && g.cell(fresh[last].Least) == cell:
			fresh[last].absorb(next, scale)
		default:
			fresh = append(fresh, next.clone())
		}
	}
	own := len(g.Bins)
	g.Bins = append(g.Bins, fresh...)
	for left := len(fresh); left > 0; {
		if own > 0 && g.Bins[own-1].Least > fresh[left-1].Least {
			g.Bins[own+left-1] = g.Bins[own-1]
			own--
		} else {
			g.Bins[own+left-1] = fresh[left-1]
			left--
		}
	}
	if len(g.Bins) > most {
		g.thin(scale, most)
	}
}

// cloneBins leaves room for the few bins that a merge adds as a rule.
func cloneBins(bins []Bin) []Bin {
	const spare = 8
	if len(bins) == 0 {
		return nil
	}
	bins = append(make([]Bin, 0, len(bins)+spare), bins...)
	if len(bins[0].Groups) > 0 {
		all := make([]float64, 0, len(bins)*len(bins[0].Groups))
		for i := range bins {
			from := len(all)
			all = append(all, bins[i].Groups...)
			bins[i].Groups = slices.Clip(all[from:])
		}
	}
	return bins
}
