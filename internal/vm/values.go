package vm

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

func apply(op kernel.Op, dst slot, args []slot) instruction {
	return func(m *Machine) step {
		out, in := m.at(dst), m.all(args)
		if op == kernel.Select && args[0].scalar() && !dst.scalar() {
			return pick(in[0], dst, [2]slot{args[1], args[2]})(m)
		}
		if !dst.scalar() {
			return step{call: kernel.Bind(op, out, in...)}
		}
		f, result, a, b, c := op.Func(), &out[0], &in[0][0], &in[min(1, len(in)-1)][0], &in[len(in)-1][0]
		switch op {
		case kernel.Copy:
			return step{action: func(int) error { *result = *a; return nil }}
		case kernel.Add: // as a loop's counter
			return step{action: func(int) error { *result = *a + *b; return nil }}
		default:
			return step{action: func(int) error { *result = f(*a, *b, *c); return nil }}
		}
	}
}

// pick is a selection that goes the same way in every lane: a copy, or nothing where the value is in place.
func pick(condition []float64, dst slot, values [2]slot) instruction {
	return func(m *Machine) step {
		copies := m.bind(moves([]slot{dst, dst}, values[:]))
		return step{action: func(n int) error {
			if condition[0] != 0 {
				return copies[:1].run(n)
			}
			return copies[1:].run(n)
		}}
	}
}

func move(dst, src slot) instruction {
	if dst == src {
		return func(*Machine) step { return step{action: func(int) error { return nil }} }
	}
	return apply(kernel.Copy, dst, []slot{src})
}

func moves(dst, src []slot) []instruction {
	code := make([]instruction, len(dst))
	for i := range code {
		code[i] = move(dst[i], src[i])
	}
	return code
}

func column(index int, dst slot) instruction {
	return func(m *Machine) step {
		out := m.at(dst)
		return step{action: func(n int) error {
			copy(out[:n], m.Rows[index][m.first:])
			return nil
		}}
	}
}

// place turns an index into a position that is safe to read. An index out of
// range has been reported already, unless its branch was not taken.
func place(index float64, length int) int {
	if i := int(index); uint(i) < uint(length) {
		return i
	}
	return 0
}

// An array holds its first element for every sample of the batch, then its second, and so on.
// The rows are a cache line longer than a batch, or a sample's cells would all fall in one set of the cache.
func (p *Program) arrayStride() int { return p.batch + 8 }

// cells binds the step that puts the position of each sample's cell in the spare register.
func (m *Machine) cells(array int, lanes, index slot) kernel.Call {
	last, stride := float64(m.program.arrays[array]-1), float64(m.program.arrayStride())
	return kernel.Bind(kernel.Cell, m.at(spareSlot), m.at(index), []float64{last}, []float64{stride}, m.at(lanes))
}

// row returns the cells of every sample at one index.
func (m *Machine) row(array int, index float64) []float64 {
	return m.arrays[array][place(index, m.program.arrays[array])*m.program.arrayStride():][:m.program.batch]
}

func load(array int, dst slot, args []slot) instruction {
	return func(m *Machine) step {
		out, index := m.at(dst), m.at(args[1])
		if args[0] == laneSlot && args[1].scalar() {
			return step{action: func(n int) error {
				copy(out[:n], m.row(array, index[0]))
				return nil
			}}
		}
		find := m.cells(array, args[0], args[1])
		read := kernel.BindLookup(out, m.arrays[array], m.at(spareSlot), len(m.arrays[array])-1, 1)
		return step{action: func(n int) error {
			find.Run(n)
			read.Run(n)
			return nil
		}}
	}
}

func store(array int, index *ir.Node, args []slot) instruction {
	return func(m *Machine) step {
		value := m.at(args[2])
		if fixed, ok := index.Constant(); ok && args[0] == laneSlot {
			return step{call: kernel.Bind(kernel.Copy, m.row(array, fixed), value)}
		}
		spare, fill := m.at(spareSlot), move(spareSlot, args[2])(m)
		if index := m.at(args[1]); args[0] == laneSlot && args[1].scalar() {
			return step{action: func(n int) error {
				source := value
				if len(value) == 1 {
					fill.call.Run(n)
					source = spare
				}
				copy(m.row(array, index[0]), source[:n])
				return nil
			}}
		}
		find := m.cells(array, args[0], args[1])
		return step{action: func(n int) error {
			find.Run(n)
			put(m.arrays[array], spare[:n], value)
			return nil
		}}
	}
}

func put(cells, positions, values []float64) {
	for lane, position := range positions {
		cells[int(position)] = valueAt(values, lane)
	}
}
