// Package vm runs a model's program over a batch of samples, one vector kernel
// at a time.
//
// A value that is the same in every sample is a scalar. Any other fills a
// register, a vector with a lane for each sample. There are no masks: a random
// branch gathers the samples that take it into a denser batch, and a random
// loop moves its last samples into the lanes of those that leave. Where that
// happens is fixed by the program, so no processor changes a sample's draws.
package vm

import (
	"context"
	"fmt"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// StepBudget is how many passes through loops one sample may wait for. The
// samples of a batch go round together, so a pass that any of them makes counts.
const StepBudget = 20_000_000

// A Failure is a sample that broke one of the model's rules.
type Failure struct {
	Pos     syntax.Pos
	Message string
	Sample  uint64 // counted from 0
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%v: %s, in sample %d", f.Pos, f.Message, f.Sample+1)
}

// A Machine runs a Program on one goroutine.
type Machine struct {
	// Rows holds the columns that the program takes from its caller, by sample number.
	Rows [][]float64

	program         *Program
	vectors         [][]float64
	scalars         []float64
	arrays          [][]float64
	stream          kernel.Stream
	body            block
	columns         [][]float64
	scratch, places []int32 // hold nothing from one step to the next
	inOrder         []int32
	pools           map[distribution]*pool
	taken           []float64

	ctx       context.Context // of the call in progress, for long loops to look at
	first     uint64          // the number of the batch's first sample
	passes    int
	thinnings [][]int32 // for each random branch or loop in progress, the lanes that its samples came from

	supplier Supplier
	fills    []Fill // by dimension
	drawn    int    // dimensions so far in this Run
	amnesty  *Amnesty
}

// A step is a kernel or, where action is set, anything else.
type step struct {
	call   kernel.Call
	action action
}

// An action works on the first n lanes.
type action func(n int) error

type block []step

func (b block) run(n int) error {
	for i := range b {
		if s := &b[i]; s.action == nil {
			s.call.Run(n)
		} else if err := s.action(n); err != nil {
			return err
		}
	}
	return nil
}

// NewMachine returns a machine with its own registers.
func (p *Program) NewMachine() *Machine { return p.Supplied(Supplier{}) }

// Supplied is NewMachine for a machine that takes its draws from a supplier.
func (p *Program) Supplied(supplier Supplier) *Machine {
	const spare = 16 // keeps what a worker writes off the cache lines of the next
	m := &Machine{
		program: p, supplier: supplier,
		thinnings: make([][]int32, 0, spare),
		vectors:   kernel.Vectors(p.vectors, p.batch),
		scalars:   append(make([]float64, 0, len(p.scalars)+spare), p.scalars...),
		columns:   make([][]float64, len(p.columns), len(p.columns)+spare),
	}
	m.scratch, m.taken = m.positions(), make([]float64, p.branches, p.branches+spare)
	m.columns = append(m.columns, m.taken)
	m.places, m.inOrder, m.pools = m.positions(), m.positions(), map[distribution]*pool{}
	for lane := range p.batch {
		m.at(laneSlot)[lane], m.inOrder[lane] = float64(lane), int32(lane)
	}
	for _, length := range p.arrays {
		m.arrays = append(m.arrays, make([]float64, length*p.arrayStride()))
	}
	m.body = m.bind(p.body)
	return m
}

// Seed starts the draws of the block that begins at the given sample.
func (m *Machine) Seed(seed, start uint64) {
	m.stream.Seed(seed, start)
	clear(m.taken)
	for _, p := range m.pools {
		p.left = 0
	}
}

// Run computes n samples, at most a batch, numbered from start. It returns a
// column for each value that the program yields, valid until the next Run, and
// then one with a 1 for each branch that a sample has taken since Seed. The
// error is a *Failure, or the context's.
func (m *Machine) Run(ctx context.Context, start uint64, n int) ([][]float64, error) {
	m.ctx, m.passes, m.drawn, m.first, m.at(startSlot)[0] = ctx, 0, 0, start, float64(start)
	if a := m.amnesty; a != nil && a.Rule != nil {
		clear(a.Failed)
		a.Rule = nil
	}
	if err := m.body.run(n); err != nil {
		return nil, err
	}
	for i, column := range m.program.columns {
		m.columns[i] = m.vectors[column][:n]
	}
	m.amnesty.blank(m.columns[:len(m.program.columns)], n)
	return m.columns, nil
}

// at returns a register, or a scalar as a slice of length 1.
func (m *Machine) at(s slot) []float64 {
	if s.scalar() {
		return m.scalars[^s:][:1]
	}
	return m.vectors[s]
}

func (m *Machine) all(slots []slot) [][]float64 {
	values := make([][]float64, len(slots))
	for i, s := range slots {
		values[i] = m.at(s)
	}
	return values
}

func (m *Machine) positions() []int32 { return make([]int32, m.program.batch+kernel.Lanes) }

func (m *Machine) bind(code []instruction) block {
	steps := make(block, len(code))
	for i, bind := range code {
		steps[i] = bind(m)
	}
	return steps
}

// valueAt reads one lane of a register or a scalar.
func valueAt(values []float64, lane int) float64 { return values[min(lane, len(values)-1)] }
