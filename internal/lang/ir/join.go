package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// pairs lists the ops that do two others in one pass: outer of inner's result and a third value.
var pairs = [...]struct {
	outer, inner kernel.Op
	side         int // which of outer's operands is inner's result
	joined       kernel.Op
}{
	{kernel.Add, kernel.Mul, 0, kernel.MulAdd},
	{kernel.Sub, kernel.Mul, 1, kernel.SubMul},
	{kernel.Sub, kernel.Mul, 0, kernel.MulSub},
	{kernel.Add, kernel.Add, 0, kernel.AddAdd},
	{kernel.Sub, kernel.Add, 0, kernel.AddSub},
	{kernel.Add, kernel.Sub, 0, kernel.SubAdd},
	{kernel.Mul, kernel.Mul, 0, kernel.MulMul},
	{kernel.Mul, kernel.Sub, 0, kernel.SubScale},
	{kernel.Mul, kernel.Add, 0, kernel.AddScale},
	{kernel.Mul, kernel.Div, 0, kernel.DivScale},
	{kernel.Add, kernel.Div, 0, kernel.DivAdd},
	{kernel.Div, kernel.Mul, 0, kernel.MulDiv},
	{kernel.Div, kernel.Mul, 1, kernel.DivMul},
	{kernel.Max, kernel.Sub, 0, kernel.SubMax},
	{kernel.Min, kernel.Max, 0, kernel.Clamp},
}

// join does a step, and the one before that it alone uses, in one pass with the same roundings.
// It goes backwards, so that a long chain's last step is not left over while a product waits for its sum.
func join(region *Region) {
	spare := spares(region)
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			join(inner)
		}
	}
	taken := map[*Node]bool{}
	for _, step := range slices.Backward(region.Steps) {
		if step.Kind == Apply && step.Varying && !taken[step] {
			taken[joinPair(step, spare)] = true
		}
	}
}

// joinPair returns the step that it took in, if any.
func joinPair(step *Node, spare map[*Node]bool) *Node {
	for _, pair := range pairs {
		if pair.outer != step.Op {
			continue
		}
		for _, side := range [...]int{1, 0} {
			inner, other := step.Args[side], step.Args[1-side]
			if spare[inner] && inner.Op == pair.inner && (side == pair.side || commutes(step)) {
				step.Op, step.Args = pair.joined, []*Node{inner.Args[0], inner.Args[1], other}
				return inner
			}
		}
	}
	return nil
}

// commutes does not keep the sign of a zero.
func commutes(step *Node) bool {
	if step.Op == kernel.Min || step.Op == kernel.Max {
		return !step.Args[0].facts.nan && !step.Args[1].facts.nan
	}
	return step.Op == kernel.Add || step.Op == kernel.Mul
}

// joinBounds tests a value against a constant on each side at once.
func joinBounds(step *Node) {
	if step.Kind != Apply || !step.Varying || step.Op != kernel.Mul && (step.Op != kernel.Select || !step.Args[2].Is(0)) {
		return
	}
	for first := range 2 {
		x, low := strictBound(step.Args[first], 0)
		if y, high := strictBound(step.Args[1-first], 1); x != nil && x == y {
			step.Op, step.Args = kernel.Between, []*Node{x, Number(low), Number(high)}
			return
		}
	}
}

// strictBound reads a comparison as bound < x, for side 0, or as x < bound. If it is not one, x is nil.
func strictBound(test *Node, side int) (x *Node, bound float64) {
	if test.Kind != Apply || test.Op != kernel.Less && test.Op != kernel.LessEqual {
		return nil, 0
	}
	bound, known := test.Args[side].Constant()
	if !known || !IsFinite.Holds(bound) {
		return nil, 0
	}
	if test.Op == kernel.LessEqual {
		bound = math.Nextafter(bound, math.Inf(2*side-1))
	}
	return test.Args[1-side], bound
}
