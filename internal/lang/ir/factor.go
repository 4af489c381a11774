package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// factor moves arithmetic across selections, to the side where it is done on fewer vectors.
func factor(region *Region) {
	f := factorer{spare: spares(region)}
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			factor(inner)
		}
		f.add(step)
	}
	region.Steps = f.steps
}

// spares finds the region's operations on vectors that only one step uses. A step from outside a loop must stay there.
func spares(region *Region) map[*Node]bool {
	spare := make(map[*Node]bool, len(region.Steps))
	for _, step := range region.Steps {
		spare[step] = step.Kind == Apply && step.Varying && step.uses == 1
	}
	return spare
}

type factorer struct {
	spare map[*Node]bool
	steps []*Node
}

func (f *factorer) add(step *Node) *Node {
	switch {
	case step.Kind != Apply || !step.Varying:
	case step.Op == kernel.Select:
		f.afterSelection(step)
		f.gateCount(step)
	case step.Op == kernel.Add || step.Op == kernel.Sub || step.Op == kernel.Mul || step.Op == kernel.Less || step.Op == kernel.LessEqual:
		f.beforeSelection(step)
	}
	f.steps = append(f.steps, step)
	return step
}

func (f *factorer) apply(op kernel.Op, args ...*Node) *Node {
	varying := slices.ContainsFunc(args, func(arg *Node) bool { return arg.Varying })
	step := &Node{Kind: Apply, Op: op, Args: args, Varying: varying, Depends: OnSample, facts: applyFacts(op, args)}
	if !varying {
		if same := simpler(step); same != nil {
			return same
		}
	}
	return f.add(step)
}

// afterSelection turns a choice between x*k and y*k, or the like, into one between x and y.
func (f *factorer) afterSelection(step *Node) {
	if !f.spare[step.Args[1]] || !f.spare[step.Args[2]] {
		return
	}
	op, a, b := terms(step.Args[1])
	other, c, d := terms(step.Args[2])
	if op != other || op == kernel.Copy {
		return
	}
	if op == kernel.Add || op == kernel.Mul {
		if equal(a, d) || equal(b, c) {
			c, d = d, c
		}
	}
	switch {
	case equal(a, c):
		step.Op, step.Args = op, []*Node{a, f.apply(kernel.Select, step.Args[0], b, d)}
	case equal(b, d):
		step.Op, step.Args = op, []*Node{f.apply(kernel.Select, step.Args[0], a, c), b}
	}
}

// gateCount turns a choice between x + c and x, that a scalar makes for a condition c, into x plus their product.
func (f *factorer) gateCount(step *Node) {
	if gate := step.Args[0]; step.Op == kernel.Select && !gate.Varying && gate.facts.condition() && f.spare[step.Args[1]] {
		if op, x, c := terms(step.Args[1]); op == kernel.Add && x == step.Args[2] && c.facts.condition() {
			step.Op, step.Args = kernel.Add, []*Node{x, f.apply(kernel.Mul, gate, c)}
		}
	}
}

// beforeSelection does arithmetic on each of two scalars, and not on the vector that is chosen from them.
func (f *factorer) beforeSelection(step *Node) {
	for side, chosen := range step.Args {
		if f.spare[chosen] && chosen.Op == kernel.Select && !chosen.Args[1].Varying && !chosen.Args[2].Varying && !step.Args[1-side].Varying {
			args := slices.Clone(chosen.Args)
			for i := 1; i < len(args); i++ {
				operands := slices.Clone(step.Args)
				operands[side] = args[i]
				args[i] = f.apply(step.Op, operands...)
			}
			step.Op, step.Args = kernel.Select, args
			return
		}
	}
}

// terms reads a step as an operation on two values, and taking away a constant as adding one. For any other step op is Copy.
func terms(step *Node) (op kernel.Op, a, b *Node) {
	switch {
	case step.Kind != Apply || len(step.Args) != 2:
		return kernel.Copy, nil, nil
	case step.Op == kernel.Sub && step.Args[1].Kind == Const:
		return kernel.Add, step.Args[0], Number(-step.Args[1].Value)
	}
	return step.Op, step.Args[0], step.Args[1]
}

// equal sees through a few steps, since the arms of an If share no work.
func equal(a, b *Node) bool { return equalWithin(a, b, 3) }

func equalWithin(a, b *Node, depth int) bool {
	if a == b || b.Kind == Const && b.Value != 0 && a.Is(b.Value) {
		return true
	}
	return depth > 0 && a.Kind == Apply && b.Kind == Apply && a.Op == b.Op &&
		slices.EqualFunc(a.Args, b.Args, func(x, y *Node) bool { return equalWithin(x, y, depth-1) })
}
