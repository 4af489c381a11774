package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Function computes one number from a few others, outside any sample: an
// estimate from its statistics, say.
type Function struct {
	// Inputs holds the Index of each Input that is used, in the order that Eval takes them.
	Inputs []int

	slots  []float64 // constants in place; the rest is filled by Eval
	inputs []int     // where each input goes
	steps  []functionStep
	result int
}

type functionStep struct {
	op   kernel.Op
	args [3]int
	dst  int
}

// NewFunction compiles a node that is made of constants, inputs and operations only.
func NewFunction(node *Node) *Function {
	f := &Function{}
	f.result = f.place(node, map[*Node]int{})
	return f
}

func (f *Function) place(node *Node, placed map[*Node]int) int {
	if slot, ok := placed[node]; ok {
		return slot
	}
	step := functionStep{op: node.Op}
	for i, arg := range node.Args {
		step.args[i] = f.place(arg, placed)
	}
	step.dst = len(f.slots)
	f.slots, placed[node] = append(f.slots, node.Value), step.dst
	switch node.Kind {
	case Input:
		f.Inputs, f.inputs = append(f.Inputs, node.Index), append(f.inputs, step.dst)
	case Apply:
		f.steps = append(f.steps, step)
	}
	return step.dst
}

// Eval returns the function's value. It is safe to call from several goroutines.
func (f *Function) Eval(inputs []float64) float64 {
	slots := append(make([]float64, 0, 32), f.slots...)
	for i, slot := range f.inputs {
		slots[slot] = inputs[i]
	}
	for _, step := range f.steps {
		args := [3]float64{slots[step.args[0]], slots[step.args[1]], slots[step.args[2]]}
		used := args[:step.op.Arity()]
		if slots[step.dst] = step.op.Eval(used...); slices.ContainsFunc(used, math.IsNaN) {
			return math.NaN() // which min and max would hide
		}
	}
	return slots[f.result]
}
