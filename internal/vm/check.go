package vm

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

func check(rule *ir.Rule, args []slot) instruction {
	return func(m *Machine) step {
		values := m.all(args)
		subject, shown, guards := values[0], values[1:1+len(rule.Names)], values[1+len(rule.Names):]
		firstSuspect := m.suspects(rule.Requirement, subject)
		return step{action: func(n int) error {
			first := firstSuspect(min(n, len(subject)))
			if first < 0 {
				return nil
			}
			for lane := first; lane < n; lane++ {
				if !rule.Requirement.Holds(valueAt(subject, lane)) && guarded(rule.Guards, guards, lane) && !m.pardons(rule, lane) {
					return m.failure(rule, shown, lane)
				}
			}
			return nil
		}}
	}
}

// suspects returns a function that finds a lane at or before the first that breaks the requirement, or -1 if none does.
func (m *Machine) suspects(requirement ir.Requirement, x []float64) func(n int) int {
	if len(x) == 1 {
		return func(int) int {
			if requirement.Holds(x[0]) {
				return -1
			}
			return 0
		}
	}
	spare, zero, one := m.at(spareSlot), []float64{0}, []float64{1}
	var tests []kernel.Call // leave 0 in spare for a suspect
	switch requirement {
	case ir.IsTrue:
		return func(n int) int { return kernel.FirstZero(x[:n]) }
	case ir.IsNumber:
		return func(n int) int { return kernel.FirstNaN(x[:n]) }
	case ir.IsFinite:
		return func(n int) int { return kernel.FirstNotFinite(x[:n]) }
	case ir.IsCondition:
		tests = append(tests, kernel.Bind(kernel.Equal, spare, x, zero), kernel.Bind(kernel.IfEqual, spare, x, one, one, spare))
	case ir.IsWhole:
		tests = append(tests, kernel.Bind(kernel.Floor, spare, x), kernel.Bind(kernel.Sub, spare, spare, x), kernel.Bind(kernel.Equal, spare, spare, zero))
	}
	return func(n int) int {
		for i := range tests {
			tests[i].Run(n)
		}
		return kernel.FirstZero(spare[:n])
	}
}

func guarded(wanted []bool, conditions [][]float64, lane int) bool {
	for i, condition := range conditions {
		if (valueAt(condition, lane) != 0) != wanted[i] {
			return false
		}
	}
	return true
}

// mark looks for a sample that took a branch, until it has seen one.
func mark(node *ir.Node, args []slot) instruction {
	return func(m *Machine) step {
		taken, operands := &m.taken[node.Index], m.all(args)
		var scalars, vectors []guard
		for i, op := range node.Tests {
			if g := (guard{op, operands[2*i], operands[2*i+1], node.Rule.Guards[i]}); len(g.a)+len(g.b) == 2 {
				scalars = append(scalars, g)
			} else {
				vectors = append(vectors, g)
			}
		}
		candidates := func(int) []int32 { return m.inOrder[:1] }
		if len(vectors) > 0 {
			candidates = vectors[0].finder(m)
		}
		passes := func(lane int32) bool { return allHold(vectors, int(lane)) }
		return step{action: func(n int) error {
			if *taken == 0 && allHold(scalars, 0) && slices.ContainsFunc(candidates(n), passes) {
				*taken = 1
			}
			return nil
		}}
	}
}

// A guard wants a comparison to hold, or to fail.
type guard struct {
	op     kernel.Op
	a, b   []float64
	wanted bool
}

func allHold(guards []guard, lane int) bool {
	for i := range guards {
		if g := &guards[i]; (g.op.Func()(valueAt(g.a, lane), valueAt(g.b, lane), 0) != 0) != g.wanted {
			return false
		}
	}
	return true
}

// finder returns a function that lists the lanes where the guard is met.
func (g guard) finder(m *Machine) func(n int) []int32 {
	spare := m.at(spareSlot)
	compare := kernel.Bind(g.op, spare, g.a, g.b)
	find := kernel.Zeros
	if g.wanted {
		find = kernel.NonZeros
	}
	return func(n int) []int32 {
		compare.Run(n)
		return m.scratch[:find(m.scratch, spare[:n])]
	}
}

func (m *Machine) failure(rule *ir.Rule, shown [][]float64, lane int) *Failure {
	values := make([]float64, len(shown))
	for i := range shown {
		values[i] = valueAt(shown[i], lane)
	}
	return &Failure{Pos: rule.Pos, Message: rule.Explain(values), Sample: m.first + uint64(m.Sample(lane))}
}
