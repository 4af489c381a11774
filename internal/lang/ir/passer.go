package ir

import (
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/settle-engine/settle/internal/kernel"
)

// uniformValues is how many values a uniform draw takes.
const uniformValues = 1 << 52

// A class is the values of a uniform draw from the low-th to the high-th.
type class struct{ low, high int64 }

// A passer finds every way in which one pass of a chain can go.
type passer struct {
	body   *Region
	budget *int
	marked map[int]float64 // the chances of coming to each branch, summed over the passes

	values  map[*Node]float64
	classes map[*Node]class // of the draws that have been narrowed
	marks   []int
	// A pass stops at a draw whose class is too wide to decide a step. Below is its part with the lowest outcome.
	unsure *Node
	below  class
}

// followed reports whether a passer can make a step.
func followed(step *Node) bool {
	return slices.Contains([]Kind{Apply, Discrete, Lookup, Check, Mark, If}, step.Kind) || step.Kind == Draw && step.Family == kernel.Uniform
}

// outcomes emits what a pass may make of a row. It fails on a broken check, on a draw whose very value matters, and past the budget.
func (p *passer) outcomes(from row, emit func(row)) bool {
	for pending := []map[*Node]class{{}}; len(pending) > 0; {
		p.values, p.marks, p.unsure = map[*Node]float64{}, nil, nil
		p.classes, pending = pending[len(pending)-1], pending[:len(pending)-1]
		for i, param := range p.body.Params {
			p.values[param] = from.values[i]
		}
		if values, ok := p.region(p.body); ok {
			emit(row{values, p.note(from.chance)})
		} else if p.unsure == nil {
			return false
		} else {
			rest := maps.Clone(p.classes)
			rest[p.unsure], p.classes[p.unsure] = class{p.below.high + 1, p.class(p.unsure).high}, p.below
			pending = append(pending, rest, p.classes)
		}
	}
	return true
}

// note returns the chance of the pass just made, and adds it to its branches.
func (p *passer) note(chance float64) float64 {
	p.body.Walk(func(step *Node) { // in order, since a map's would change the rounding
		if c, narrowed := p.classes[step]; narrowed {
			chance *= float64(c.high-c.low+1) / uniformValues
		}
	})
	for _, index := range p.marks {
		p.marked[index] += chance
	}
	return chance
}

func (p *passer) class(draw *Node) class {
	if c, narrowed := p.classes[draw]; narrowed {
		return c
	}
	return class{0, uniformValues - 1}
}

func (p *passer) region(region *Region) (yields []float64, ok bool) {
	for _, step := range region.Steps {
		if *p.budget--; *p.budget < 0 || !p.step(step) {
			return nil, false
		}
	}
	return p.read(region.Yields), !slices.ContainsFunc(region.Yields, isDraw)
}

func isDraw(node *Node) bool { return node.Kind == Draw }

func (p *passer) read(nodes []*Node) []float64 {
	values := make([]float64, len(nodes))
	for i, node := range nodes {
		if values[i] = node.Value; node.Kind != Const {
			values[i] = p.values[node]
		}
	}
	return values
}

func (p *passer) step(step *Node) bool {
	args := p.read(step.Args)
	if at := slices.IndexFunc(step.Args, isDraw); at >= 0 {
		return p.sortDraw(step, args, at)
	}
	switch step.Kind {
	case Draw:
	case Check:
		return step.Rule.Requirement.Holds(args[0])
	case Mark:
		p.marks = append(p.marks, step.Index)
	case If:
		arm := step.Regions[0]
		if args[0] == 0 {
			arm = step.Regions[1]
		}
		yields, ok := p.region(arm)
		for i := range yields {
			p.values[step.Results[i]] = yields[i]
		}
		return ok
	default:
		value, ok := compute(step, args)
		p.values[step] = value
		return ok
	}
	return true
}

// sortDraw makes a step that only rises or only falls with one draw, if the draw's class decides it.
func (p *passer) sortDraw(step *Node, args []float64, at int) bool {
	stepwise := step.Kind == Discrete || step.Kind == Apply && slices.Contains([]kernel.Op{kernel.Less, kernel.LessEqual, kernel.Floor}, step.Op)
	if !stepwise || slices.ContainsFunc(step.Args[at+1:], isDraw) {
		return false
	}
	draw := step.Args[at]
	outcome := func(k int64) float64 {
		args[at] = math.FMA((float64(k)+0.5)/uniformValues, draw.Scale, draw.Shift)
		value, _ := compute(step, args)
		return value
	}
	c := p.class(draw)
	lowest := outcome(c.low)
	if p.values[step] = lowest; lowest == outcome(c.high) {
		return true
	}
	alike := sort.Search(int(c.high-c.low), func(i int) bool { return outcome(c.low+int64(i)) != lowest })
	p.unsure, p.below = draw, class{c.low, c.low + int64(alike) - 1}
	*p.budget -= 8 // for the search
	return false
}
