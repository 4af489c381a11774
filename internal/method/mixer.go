package method

import (
	"context"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/vm"
)

// Inputs groups a model's draws under the names that it gives them.
type Inputs struct {
	Names []string
	of    map[ir.Origin]int
}

// InputsOf names each draw by the variable that it is assigned to, and by its call too if that does not tell it apart.
func InputsOf(program *ir.Program) Inputs {
	const most = 48
	var origins []ir.Origin
	calls := map[string]map[syntax.Node]bool{}
	program.Body.Walk(func(node *ir.Node) {
		if o := node.Origin; node.Kind == ir.Draw {
			if calls[o.Variable] == nil {
				calls[o.Variable] = map[syntax.Node]bool{}
			}
			origins, calls[o.Variable][o.Call] = append(origins, o), true
		}
	})
	inputs, index := Inputs{of: map[ir.Origin]int{}}, map[string]int{}
	for _, o := range origins {
		name := o.Variable
		switch {
		case name == "":
			name = syntax.Excerpt(o.Call)
		case len(calls[name]) > 1:
			name += ": " + syntax.Excerpt(o.Call)
		}
		if _, known := index[name]; !known && len(inputs.Names) >= most {
			name = "all other draws"
		}
		if _, known := index[name]; !known {
			index[name], inputs.Names = len(inputs.Names), append(inputs.Names, name)
		}
		inputs.of[o] = index[name]
	}
	return inputs
}

// Besides one input's, a Mixer can take these draws from the second set.
const (
	All = iota - 2
	None
)

// A Mixer runs a batch on one set of draws, but for those of one input, which come from a second set.
type Mixer struct {
	machine *vm.Machine
	sites   []*mixedSite
}

// A mixedSite gives each sample the same draws whatever the other inputs do to the batch.
type mixedSite struct {
	input  int
	stream kernel.Stream
	key    uint64
	counts []uint64 // of the draws that each sample has made in a thinned batch; nil for any other
}

// NewMixer returns a mixer for one goroutine.
func NewMixer(program *vm.Program, inputs Inputs) *Mixer {
	m := &Mixer{}
	m.machine = program.Supplied(vm.Supplier{Site: func(site vm.Site) vm.Fill {
		s := &mixedSite{input: inputs.of[site.Origin]}
		m.sites = append(m.sites, s)
		if !site.Thinned {
			return unsteered(site, &s.stream)
		}
		s.counts = make([]uint64, program.Batch())
		var shape recipe
		switch site.Family {
		case kernel.Normal:
			shape.add(kernel.NormalOf, site.Dst, site.Dst, scalar(1), scalar(0))
		case kernel.Exponential:
			shape.add(kernel.ExponentialOf, site.Dst, site.Dst, scalar(1))
		}
		shape.add(kernel.MulAdd, site.Dst, site.Dst, scalar(site.Scale), scalar(site.Shift))
		return func(n int) {
			for lane := range n {
				sample := m.machine.Sample(lane)
				s.counts[sample]++
				site.Dst[lane] = (float64(mix(s.key+s.counts[sample]<<16+uint64(sample))>>12) + 0.5) * 0x1p-52
			}
			shape.run(n)
		}
	}})
	return m
}

// mix is the SplitMix64 generator's output at a position.
func mix(position uint64) uint64 {
	x := position * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Run is vm.Machine.Run with the fresh input's draws taken from the second set.
func (m *Mixer) Run(ctx context.Context, seed, start uint64, n, fresh int) ([][]float64, error) {
	for i, s := range m.sites {
		set := uint64(2*i + 1)
		if fresh == All || fresh == s.input {
			set++
		}
		if s.key = mix(mix(mix(seed)+set) + start); s.counts == nil {
			s.stream.Seed(s.key, start)
		}
		clear(s.counts)
	}
	return m.machine.Run(ctx, start, n)
}
