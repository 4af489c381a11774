package method

import (
	"context"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/vm"
)

// A layout gives each draw that a method may steer a dimension.
type layout struct {
	fixed      []kernel.Draw // the draws that every sample makes, which come first
	repeated   [][]int       // for each place that draws in a random branch or loop, the dimensions of a sample's first draws there
	dimensions int
}

const (
	mostFixed    = 1024
	mostRepeated = 1024 // dimensions
)

// firstLayout steers only a sample's first draw at each of so many places in random branches and loops.
func firstLayout(fixed []kernel.Draw, places int) *layout {
	l := &layout{fixed: fixed[:min(len(fixed), mostFixed)]}
	l.dimensions = len(l.fixed)
	for range min(places, mostRepeated) {
		l.repeated, l.dimensions = append(l.repeated, []int{l.dimensions}), l.dimensions+1
	}
	return l
}

// deepened deals out further dimensions, a pass at a time, to the places where a sample may draw so many times.
func (l *layout) deepened(draws []int) *layout {
	deep := &layout{fixed: l.fixed, repeated: slices.Clone(l.repeated), dimensions: l.dimensions}
	for pass := 1; pass < mostRepeated; pass++ {
		for place, known := range deep.repeated {
			if draws[place] > pass && deep.dimensions < len(l.fixed)+mostRepeated {
				deep.repeated[place], deep.dimensions = append(slices.Clip(known), deep.dimensions), deep.dimensions+1
			}
		}
	}
	return deep
}

// mayGoUnread reports whether some samples make no draw for a dimension.
func (l *layout) mayGoUnread(dimension int) bool { return dimension >= len(l.fixed) }

// kin groups the dimensions that are likely to be alike: the fixed ones, and those of each place.
func (l *layout) kin() [][]int {
	fixed := make([]int, len(l.fixed))
	for d := range fixed {
		fixed[d] = d
	}
	return append([][]int{fixed}, l.repeated...)
}

func unsteered(site vm.Site, stream *kernel.Stream) vm.Fill {
	return recipe{kernel.BindDraw(site.Family, stream, site.Dst, scalar(site.Scale), scalar(site.Shift))}.run
}

// A rig runs a model on inputs that the caller sets: the draws of a layout, as standard normal values.
type rig struct {
	machine *vm.Machine
	*layout
	z       [][]float64 // by dimension, then lane
	amnesty vm.Amnesty

	places  []*place
	steered []float64     // scratch
	spare   kernel.Stream // for what they draw past their dimensions
	census  bool          // makes them count every draw, so that no dimension goes to waste

	beyond bool // some fixed draw, or some place, has no dimension at all
}

// A place is a draw in a random branch or loop.
type place struct {
	counts []int32 // of each sample's draws
	calls  int
	outrun bool   // some draw got no dimension
	blank  recipe // reads the counts from the rig's steered
}

func newRig(program *vm.Program, l *layout, lanes int) *rig {
	r := &rig{layout: l, z: kernel.Vectors(l.dimensions, lanes), steered: kernel.Vectors(1, lanes)[0]}
	where := make([]int32, lanes)
	r.machine = program.Supplied(vm.Supplier{
		Dimension: func(d int, site vm.Site) vm.Fill {
			if d >= len(l.fixed) {
				r.beyond = true
				return nil
			}
			return fromNormal(site, r.z[d])
		},
		Site: func(site vm.Site) vm.Fill {
			if len(r.places) == len(l.repeated) {
				r.beyond = true
				return unsteered(site, &r.spare)
			}
			return r.newPlace(site, where)
		},
	})
	r.machine.Grant(&r.amnesty)
	return r
}

// newPlace gives a sample's first draws at a site their dimensions. Where is scratch.
func (r *rig) newPlace(site vm.Site, where []int32) vm.Fill {
	p, dimensions := &place{counts: make([]int32, len(where))}, r.repeated[len(r.places)]
	r.places = append(r.places, p)
	for k, d := range dimensions {
		p.blank.add(kernel.IfLess, r.z[d], scalar(float64(k)), r.steered, r.z[d], scalar(math.NaN()))
	}
	random, apart, steered := unsteered(site, &r.spare), site, r.steered
	apart.Dst = steered
	shape := fromNormal(apart, steered)
	return func(n int) {
		found := 0
		// Counting costs more than drawing, and by this call few samples have a dimension left.
		if p.calls++; p.calls <= 8*len(dimensions) || r.census {
			for lane := range n {
				sample := r.machine.Sample(lane)
				if k := int(p.counts[sample]); k < len(dimensions) {
					steered[found], where[found] = r.z[dimensions[k]][sample], int32(lane)
					found++
				}
				p.counts[sample]++
			}
		}
		if found < n {
			p.outrun = true
			random(n)
		}
		if found > 0 {
			shape(found)
			kernel.Scatter(site.Dst, steered, where[:found])
		}
	}
}

// blankUnread sets to NaN the inputs that the last run's samples did not come to. Weights leave those out, as they
// may: what a sample reads next depends only on what it has read. A long loop can then be pushed in every pass.
func (r *rig) blankUnread(n int) {
	for _, p := range r.places {
		for lane, count := range p.counts[:n] {
			r.steered[lane] = float64(count)
		}
		p.blank.run(n)
	}
}

// Seed starts the draws that have no dimension.
func (r *rig) Seed(seed, start uint64) {
	const apart = 1 << 61 // from the machine's own draws
	r.machine.Seed(seed, start)
	if r.places != nil {
		r.spare.Seed(seed, start+apart)
	}
}

func (r *rig) run(ctx context.Context, start uint64, n int) ([][]float64, error) {
	for _, p := range r.places {
		if p.calls > 0 {
			clear(p.counts)
			p.calls = 0
		}
	}
	return r.machine.Run(ctx, start, n)
}
