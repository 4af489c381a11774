package vm

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// A Site is where a draw goes: Dst takes Scale times a standard draw of Family, plus Shift.
type Site struct {
	Family       kernel.Draw
	Dst          []float64
	Scale, Shift float64
	Origin       ir.Origin
	Thinned      bool // in a random branch or loop, so that its Fill may need Machine.Sample
}

// A Fill writes the first n lanes of a Site.
type Fill func(n int)

// A Supplier gives a machine its draws, in place of the pseudo-random ones.
type Supplier struct {
	// Dimension is asked once for each draw that every sample makes, with the draws numbered in the order made.
	// Where it returns nil, and for any other draw, the machine draws as usual.
	Dimension func(dimension int, site Site) Fill
	// Site, if set, is asked once for each place in the program that draws, but for those that Dimension covers.
	Site func(site Site) Fill
}

func draw(node *ir.Node, dst slot, thinned bool) instruction {
	return func(m *Machine) step {
		site := Site{Family: node.Family, Dst: m.at(dst), Scale: node.Scale, Shift: node.Shift, Origin: node.Origin, Thinned: thinned}
		random := block{{call: kernel.BindDraw(site.Family, &m.stream, site.Dst, []float64{site.Scale}, []float64{site.Shift})}}
		if m.supplier.Site != nil && (thinned || m.supplier.Dimension == nil) {
			fill := m.supplier.Site(site)
			return step{action: func(n int) error { fill(n); return nil }}
		}
		if thinned {
			return m.pooled(site, random)
		}
		if m.supplier.Dimension == nil {
			return random[0]
		}
		return step{action: func(n int) error {
			dimension := m.drawn
			if m.drawn++; dimension == len(m.fills) && dimension < MaxDimensions {
				m.fills = append(m.fills, m.supplier.Dimension(dimension, site))
			}
			if dimension >= len(m.fills) || m.fills[dimension] == nil {
				return random.run(n)
			}
			m.fills[dimension](n)
			return nil
		}}
	}
}

// MaxDimensions is the most draws of one sample that a Supplier is asked for.
const MaxDimensions = 4096

// Sample returns the lane in the whole batch of the sample that is now in a lane of a thinned one.
func (m *Machine) Sample(lane int) int {
	for _, origins := range slices.Backward(m.thinnings) {
		lane = int(origins[lane])
	}
	return lane
}

// thinned runs code on a batch whose samples came from the given lanes of the present one.
func (m *Machine) thinned(origins []int32, code block, n int) error {
	m.thinnings = append(m.thinnings, origins)
	err := code.run(n)
	m.thinnings = m.thinnings[:len(m.thinnings)-1]
	return err
}

// An Amnesty lets samples that were pushed to unlikely values fail without ending the run.
type Amnesty struct {
	From   int // the first lane that it covers
	Passes int // through loops, after which a pilot's batch is given up; 0 for the step budget

	// After each Run:
	Failed []bool   // by lane. The columns hold 0 there
	Rule   *ir.Rule // the first that was broken, or nil
}

// Grant applies an amnesty to later runs. The caller may change it between them.
func (m *Machine) Grant(a *Amnesty) {
	m.amnesty, a.Failed = a, make([]bool, m.program.batch)
}

// Passes counts the passes through loops in the last Run.
func (m *Machine) Passes() int { return m.passes }

// pardons reports whether the amnesty covers a failure in a lane, and records it if so.
func (m *Machine) pardons(rule *ir.Rule, lane int) bool {
	a := m.amnesty
	if a == nil {
		return false
	}
	if lane = m.Sample(lane); lane < a.From {
		return false
	}
	if a.Failed[lane] = true; a.Rule == nil {
		a.Rule = rule
	}
	return true
}

// dismiss makes failed samples leave a loop, which their values might never let them do.
func (m *Machine) dismiss(condition []float64, origins []int32) {
	if m.amnesty == nil || m.amnesty.Rule == nil {
		return
	}
	for lane := range condition {
		if m.amnesty.Failed[m.Sample(int(origins[lane]))] {
			condition[lane] = 0
		}
	}
}

func (a *Amnesty) blank(columns [][]float64, n int) {
	if a == nil || a.Rule == nil {
		return
	}
	for lane, failed := range a.Failed[:n] {
		if failed {
			for _, column := range columns {
				column[lane] = 0
			}
		}
	}
}
