package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// A Ramp is a column that follows from the column Of, x, as Scale * (clamp(x, Low, High) - Origin), to the last bit.
// For a Step, 1 where x > Low and 0 elsewhere takes the place of the clamp. Only its mean is estimated.
type Ramp struct {
	Column, Of    int
	Low, High     float64
	Origin, Scale float64
	Step          bool
}

// A shaped value is a ramp of x, whose columns are not set.
type shaped struct {
	x *ir.Node
	Ramp
}

// shapeOf reads a value as a ramp of as early a one as it can: at worst, of itself.
func shapeOf(node *ir.Node) shaped {
	const deepest = 4 // a shift, two bounds and a scale
	return shapeWithin(node, deepest)
}

func shapeWithin(node *ir.Node, depth int) shaped {
	bare := func(x *ir.Node) shaped { return shaped{x, Ramp{Low: math.Inf(-1), High: math.Inf(1), Scale: 1}} }
	if depth == 0 || node.Kind != ir.Apply || len(node.Args) != 2 {
		return bare(node)
	}
	x, constant := node.Args[0], node.Args[1]
	constantFirst := x.Kind == ir.Const
	if constantFirst {
		x, constant = constant, x
	}
	c, s := constant.Value, bare(x)
	if constant.Kind != ir.Const || !(math.Abs(c) < 1e100) { // so that no finite x overflows but by its scale
		return bare(node)
	}
	switch node.Op {
	case kernel.Add:
		s.Origin = -c
	case kernel.Sub:
		if s.Origin = c; constantFirst {
			s.Scale = -1
		}
	case kernel.Less, kernel.LessEqual:
		if s.Step, s.Low = true, c; constantFirst == (node.Op == kernel.LessEqual) {
			s.Low = math.Nextafter(c, math.Inf(-1))
		}
		if !constantFirst {
			s.Origin, s.Scale = 1, -1
		}
	case kernel.Min, kernel.Max:
		if inner := shapeWithin(x, depth-1); inner.bound(node.Op, c) {
			return inner
		}
		s.bound(node.Op, c)
	case kernel.Mul:
		if s = shapeWithin(x, depth-1); !s.bounded() || math.Abs(s.Scale) != 1 || math.Abs(c) < 1e-30 || math.Abs(c) > 1e30 {
			return bare(node)
		}
		s.Scale *= c
	default:
		return bare(node)
	}
	return s
}

func (r *Ramp) bounded() bool { return !math.IsInf(r.Low, -1) || !math.IsInf(r.High, 1) }

// bound applies Min or Max with a constant, if a bound on x has just that effect.
func (r *Ramp) bound(op kernel.Op, c float64) bool {
	limit := float64(c * r.Scale)
	edge := r.Origin + limit
	if r.Step || math.Abs(r.Scale) != 1 || edge-r.Origin != limit || edge < r.Low || edge > r.High {
		return false
	}
	if (op == kernel.Max) == (r.Scale > 0) {
		r.Low = edge
	} else {
		r.High = edge
	}
	return true
}

// An assurance is what a check that every sample passes shows of x.
type assurance struct {
	x                    *ir.Node
	requirement          ir.Requirement
	openBelow, openAbove bool
	scale                float64 // of a check that a large x fails; 1 if only an infinite one does
}

// assured reports whether an earlier check implies this one, as in a family of estimates, and notes it if not.
func (l *lowerer) assured(requirement ir.Requirement, subject *ir.Node) bool {
	s := shapeOf(subject)
	a := assurance{x: s.x, requirement: requirement}
	switch {
	case subject.Kind == ir.Const:
		return false
	case requirement == ir.IsNumber && !s.bounded():
	case requirement == ir.IsFinite && !s.Step && (!s.bounded() || l.isNumber(s.x)):
		a.openBelow, a.openAbove, a.scale = math.IsInf(s.Low, -1), math.IsInf(s.High, 1), max(math.Abs(s.Scale), 1)
	default:
		return false
	}
	known := l.assurances[a]
	if l.Unconditional() {
		l.assurances[a], l.assurances[assurance{x: s.x, requirement: ir.IsNumber}] = true, true
	}
	return known
}

func (l *lowerer) isNumber(x *ir.Node) bool {
	return l.assurances[assurance{x: x, requirement: ir.IsNumber}]
}

// findRamps picks the columns whose means are cheaper to work out from another value, which it makes a column.
func (l *lowerer) findRamps() {
	if l.options.Supplied {
		return // a command's runs are read whole
	}
	whole := l.neededWhole()
	shapes, sharing := make([]shaped, len(l.columns)), map[*ir.Node]int{}
	for i, node := range l.columns {
		if s := shapeOf(node); !whole[i] && s.bounded() && l.isNumber(s.x) {
			shapes[i] = s
			sharing[s.x]++
		}
	}
	for i, s := range shapes {
		if s.x == nil || sharing[l.columns[i]] > 0 || !s.Step && sharing[s.x] == 1 {
			continue
		}
		s.Column, s.Of = i, l.columnFor(s.x, l.model.Columns[i])
		l.model.Ramps = append(l.model.Ramps, s.Ramp)
	}
}

// neededWhole marks the columns that serve more than an estimate of their mean alone.
func (l *lowerer) neededWhole() []bool {
	whole := make([]bool, len(l.columns))
	need := func(s Statistic) {
		for _, column := range s.Columns {
			whole[column] = true
		}
	}
	for _, s := range l.model.Statistics {
		if s.Conditional {
			whole[s.Given] = true
		}
		if s.Conditional || s.Kind > Prob {
			need(s)
		}
	}
	for _, e := range l.model.Estimates {
		if len(e.Value.Inputs) > 1 {
			for _, input := range e.Value.Inputs {
				need(l.model.Statistics[input])
			}
		}
	}
	for _, d := range l.model.Described {
		if whole[d.Column] = true; d.Conditional {
			whole[d.Given] = true
		}
	}
	return whole
}

// WithoutRamps is the program that leaves the ramps to its caller. Each yields the column that it follows.
func (m *Model) WithoutRamps() *ir.Program {
	body := *m.Program.Body
	body.Yields = slices.Clone(body.Yields)
	for _, r := range m.Ramps {
		body.Yields[r.Column] = body.Yields[r.Of]
	}
	read := map[*ir.Node]bool{}
	reads := func(nodes []*ir.Node) {
		for _, node := range nodes {
			read[node] = true
		}
	}
	var visit func(*ir.Node)
	visit = func(step *ir.Node) {
		reads(step.Args)
		for _, inner := range step.Regions {
			reads(inner.Yields)
			for _, nested := range inner.Steps {
				visit(nested)
			}
		}
	}
	reads(body.Yields)
	body.Steps = nil
	for _, step := range slices.Backward(m.Program.Body.Steps) {
		if step.Kind != ir.Apply || read[step] {
			body.Steps = append(body.Steps, step)
			visit(step)
		}
	}
	slices.Reverse(body.Steps)
	lean := *m.Program
	lean.Body = &body
	return &lean
}
