package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Toss is a comparison of a standard uniform draw with a constant, and a way for it to fall.
type Toss struct {
	Test   *Node
	Holds  bool
	Chance float64
}

// Opposite is the other way for the toss to fall.
func (t *Toss) Opposite() Toss { return Toss{t.Test, !t.Holds, 1 - t.Chance} }

// Deciding finds the toss that a condition holds for, if one decides it.
func Deciding(condition *Node) (toss Toss, ok bool) {
	if toss.Fixes(condition); toss.Test == nil {
		return toss, false
	}
	other := toss.Opposite()
	first, known := toss.Fixes(condition)
	second, also := other.Fixes(condition)
	if first == 0 {
		toss = other
	}
	return toss, known && also && (first == 0) != (second == 0)
}

// Fixes returns the value that a short expression has if the toss falls so. An empty Toss becomes the first that it meets.
func (t *Toss) Fixes(node *Node) (value float64, ok bool) {
	return evaluate(node, func(n *Node) (float64, bool) {
		if t.Test == nil && n.Kind == Apply {
			t.become(n)
		}
		if t.Holds {
			return 1, n == t.Test
		}
		return 0, n == t.Test
	}, true)
}

// evaluate computes a short expression from the values that given knows, and, if thorough, through Ifs and tables.
func evaluate(node *Node, given func(*Node) (float64, bool), thorough bool) (value float64, ok bool) {
	budget := 200
	var at func(*Node) float64
	at = func(n *Node) float64 {
		x, known := given(n)
		switch budget--; {
		case budget < 0:
		case known:
			return x
		case n.Kind == Const:
			return n.Value
		case thorough && n.Kind == Result && n.owner.Kind == If:
			arm := n.owner.Regions[0]
			if at(n.owner.Args[0]) == 0 {
				arm = n.owner.Regions[1]
			}
			return at(arm.Yields[slices.Index(n.owner.Results, n)])
		case n.Kind == Apply, thorough && (n.Kind == Discrete || n.Kind == Lookup):
			args := make([]float64, len(n.Args))
			for i, arg := range n.Args {
				args[i] = at(arg)
			}
			if x, known = compute(n, args); known {
				return x
			}
		}
		budget = -1
		return 0
	}
	value = at(node)
	return value, budget >= 0
}

// compute gives the value of an Apply, a Discrete or a Lookup. It fails on an index outside the table.
func compute(step *Node, args []float64) (value float64, ok bool) {
	switch step.Kind {
	case Discrete:
		below, _ := slices.BinarySearch(step.Table, args[0])
		return float64(below), true
	case Lookup:
		if args[0] >= 0 && args[0] < float64(len(step.Table)) {
			return step.Table[int(args[0])], true
		}
		return 0, false
	default:
		return step.Op.Eval(args...), true
	}
}

func (t *Toss) become(test *Node) {
	for side := 0; side < 2 && (test.Op == kernel.Less || test.Op == kernel.LessEqual); side++ {
		if draw, bound := test.Args[side], test.Args[1-side]; draw.Kind == Draw && draw.Family == kernel.Uniform && bound.Kind == Const {
			*t = Toss{test, true, []float64{bound.Value, 1 - bound.Value}[side]}
		}
	}
}
