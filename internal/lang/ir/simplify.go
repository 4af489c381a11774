package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// foldDraws moves constant factors and offsets into the draws that they alone use.
func foldDraws(body *Region) {
	body.Walk(func(step *Node) {
		if step.Kind != Apply || len(step.Args) != 2 {
			return
		}
		resolve(step.Args)
		draw, other := step.Args[0], step.Args[1]
		drawFirst := draw.Kind == Draw
		if !drawFirst {
			draw, other = other, draw
		}
		if draw.Kind != Draw || draw.uses != 1 || other.Kind != Const {
			return
		}
		scale, shift := draw.Scale, draw.Shift
		switch {
		case step.Op == kernel.Add:
			shift += other.Value
		case step.Op == kernel.Sub && drawFirst:
			shift -= other.Value
		case step.Op == kernel.Sub:
			scale, shift = -scale, other.Value-shift
		case step.Op == kernel.Mul, step.Op == kernel.Div && drawFirst:
			scale, shift = step.Op.Eval(scale, other.Value), step.Op.Eval(shift, other.Value)
		default:
			return
		}
		if IsFinite.Holds(scale) && IsFinite.Holds(shift) {
			draw.Scale, draw.Shift, draw.uses, step.same = scale, shift, step.uses, draw
		}
	})
}

// simplify replaces what the facts decide.
func simplify(body *Region) {
	body.Walk(func(step *Node) {
		resolve(step.Args)
		switch step.Kind {
		case Check:
			if step.Rule.Requirement.provedBy(step.Args[0].facts) {
				step.same = step.Args[0]
			}
		case Apply:
			step.same = simpler(step)
		case Loop:
			body := step.Regions[0]
			for i := 1; i < len(body.Params); i++ {
				if body.Yields[i] == body.Params[i] {
					body.Params[i].same, step.Results[i].same = step.Args[i], step.Args[i]
				}
			}
		}
	})
}

func simpler(step *Node) *Node {
	first := step.Args[0]
	switch op, f := step.Op, step.facts; {
	case f.low == f.high && !f.nan:
		return Number(f.low)
	case (op == kernel.Round || op == kernel.Floor || op == kernel.Ceil) && first.facts.whole,
		op == kernel.Abs && first.facts.low > 0,
		op == kernel.Select && step.Args[1].Is(1) && step.Args[2].Is(0) && first.facts.condition():
		return first
	case op == kernel.Sub && first.Kind == Apply && first.Op == kernel.Add && addsExactly(first):
		if i := slices.Index(first.Args, step.Args[1]); i >= 0 {
			return first.Args[1-i] // as when an index is counted from 1, and then from 0
		}
	case op == kernel.Equal && step.Args[1].Kind == Const:
		if x, offset := wholeOffset(first); x != nil && math.Abs(step.Args[1].Value) < 0x1p51 && step.Args[1].facts.whole {
			step.Args = []*Node{x, Number(step.Args[1].Value - offset)}
		}
	case op == kernel.Div && isPowerOfTwo(step.Args[1]):
		step.Op, step.Args[1] = kernel.Mul, Number(1/step.Args[1].Value)
	}
	return identity(step.Op, step.Args)
}

// wholeOffset reads a sum of small whole numbers as x plus a constant. If it is not one, x is nil.
func wholeOffset(sum *Node) (x *Node, offset float64) {
	if op, x, y := terms(sum); op == kernel.Add && addsExactly(sum) {
		if x.Kind == Const {
			x, y = y, x
		}
		if y.Kind == Const && math.Abs(y.Value) < 0x1p51 {
			return x, y.Value
		}
	}
	return nil, 0
}

func addsExactly(sum *Node) bool {
	f := sum.facts
	return f.whole && !f.nan && f.low > -0x1p53 && f.high < 0x1p53
}

func isPowerOfTwo(node *Node) bool {
	fraction, exponent := math.Frexp(node.Value)
	return node.Kind == Const && math.Abs(fraction) == 0.5 && exponent > -1000 && exponent < 1000
}

// narrow picks the fastest kernel that is right for each argument's range, and drops the checks that have come to be proved.
func narrow(body *Region) {
	body.Walk(func(step *Node) {
		switch {
		case step.Kind == Check && step.Rule.Requirement.provedBy(step.Args[0].facts):
			step.same = step.Args[0]
		case step.Kind == Loop && step.Varying && step.Regions[0].Params[0].uses == 1 && !step.Results[0].Used():
			step.Args[0] = nonZeroWhere(step.Args[0]) // only the loop reads it, and takes any number but 0 as true
		case step.Kind == Lookup && step.Varying && isProgression(step.Table):
			step.Kind, step.Op, step.Args = Apply, kernel.MulAdd, []*Node{step.Args[0], Number(step.Table[1] - step.Table[0]), Number(step.Table[0])}
		case step.Kind == Apply && step.Varying && !step.Args[0].facts.nan:
			x := step.Args[0]
			if step.Op == kernel.Exp && x.Kind == Draw && x.Family == kernel.Normal && math.Abs(x.Shift) <= math.FMA(-4, math.Abs(x.Scale), 0.25) {
				step.Op = kernel.ExpNearZero
			}
			step.Op = step.Op.Within(x.facts.low, x.facts.high)
		}
	})
}

// nonZeroWhere returns a value that is not 0 just where a condition holds: for "1 <= count", the count.
func nonZeroWhere(condition *Node) *Node {
	if condition.Kind == Apply && condition.Op == kernel.LessEqual && condition.Args[0].Is(1) {
		if count := condition.Args[1]; count.facts.whole && !count.facts.nan && count.facts.low >= 0 {
			return count
		}
	}
	return condition
}

// isProgression reports whether one product and one sum give each entry from its index.
func isProgression(table []float64) bool {
	for i, entry := range table {
		if len(table) < 2 || entry != kernel.MulAdd.Eval(float64(i), table[1]-table[0], table[0]) {
			return false
		}
	}
	return true
}
