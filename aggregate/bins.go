package aggregate

import (
	"math"
	"slices"
)

// A Bin sums up the samples x that lie from Least to Greatest, with their weights v.
type Bin struct {
	Least, Greatest         float64
	Mass, Squares, Heaviest float64 // the sums of v and v², and the greatest v
	// Only a tail mean keeps these: the sums of v·d, v²·d and v²·d², where d is x - Least, in the scale of its Zoom.
	Sum, Cross, Power float64
	// Groups holds each group's Mass, and then, for a tail mean, each one's Sum.
	Groups []float64
}

// A filing says what the bins of a zoom keep, and to which group the samples at hand belong.
type filing struct {
	scale         float64 // of d; 0 if the sums of d are not kept
	group, groups int
}

func (f filing) width() int {
	if f.scale != 0 {
		return 2 * f.groups
	}
	return f.groups
}

// A heap sums up the weights of some samples.
type heap struct{ mass, squares, heaviest float64 }

func heapOf(v float64) heap    { return heap{v, float64(v * v), v} }
func equalHeap(count int) heap { return heap{float64(count), float64(count), 1} }

func (h *heap) add(v float64) {
	h.mass, h.squares = h.mass+v, math.FMA(v, v, h.squares)
	if v > h.heaviest {
		h.heaviest = v
	}
}

// add takes in samples that all equal x.
func (b *Bin) add(x float64, h heap, f filing) {
	if b.Mass == 0 {
		if b.Least, b.Greatest = x, x; len(b.Groups) < f.width() {
			b.Groups = make([]float64, f.width())
		}
	}
	if x < b.Least {
		b.lower(x, f.scale)
	}
	if x > b.Greatest {
		b.Greatest = x
	}
	if h.heaviest > b.Heaviest {
		b.Heaviest = h.heaviest
	}
	b.Mass, b.Squares = b.Mass+h.mass, b.Squares+h.squares
	if f.groups > 0 {
		b.Groups[f.group] += h.mass
	}
	if f.scale != 0 {
		d := float64((x - b.Least) * f.scale)
		sum, cross := float64(h.mass*d), float64(h.squares*d)
		b.Sum, b.Cross, b.Power = b.Sum+sum, b.Cross+cross, math.FMA(cross, d, b.Power)
		if f.groups > 0 {
			b.Groups[f.groups+f.group] += sum
		}
	}
}

// lower moves Least down, and restates the sums that are measured from it.
func (b *Bin) lower(least, scale float64) {
	if step := float64((b.Least - least) * scale); scale != 0 && least < b.Least {
		b.Power = math.FMA(step, math.FMA(step, b.Squares, 2*b.Cross), b.Power)
		b.Sum, b.Cross = math.FMA(step, b.Mass, b.Sum), math.FMA(step, b.Squares, b.Cross)
		groups := len(b.Groups) / 2
		for g := range groups {
			b.Groups[groups+g] = math.FMA(step, b.Groups[g], b.Groups[groups+g])
		}
	}
	b.Least = min(b.Least, least)
}

func (b *Bin) clone() Bin {
	copied := *b
	copied.Groups = slices.Clone(b.Groups)
	return copied
}

// absorb takes in another bin, and shares no memory with it.
func (b *Bin) absorb(other *Bin, scale float64) {
	if other.Mass == 0 {
		return
	}
	if b.Mass == 0 {
		*b = other.clone()
		return
	}
	if scale != 0 && other.Least > b.Least {
		other = new(other.clone())
		other.lower(b.Least, scale)
	}
	b.lower(other.Least, scale)
	b.Greatest, b.Heaviest = max(b.Greatest, other.Greatest), max(b.Heaviest, other.Heaviest)
	b.Mass, b.Squares = b.Mass+other.Mass, b.Squares+other.Squares
	b.Sum, b.Cross, b.Power = b.Sum+other.Sum, b.Cross+other.Cross, b.Power+other.Power
	for g, sum := range other.Groups[:min(len(other.Groups), len(b.Groups))] { // a bin below the window has no sums
		b.Groups[g] += sum
	}
}
