package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// farthest stands for any distance that is larger, or not a number.
const farthest = 1e30

// Nearest is the least distance above 0, that of a comparison which fails by a tie.
const Nearest = 1e-100

// A grafter adds steps to a program that is already built, each as early as its arguments allow.
type grafter struct {
	// A value is ready at a place. Places are numbered in the order that steps run, and 0 is the program's start.
	ready    map[*Node]int
	starts   map[*Region]int
	carried  map[*Node]int // how many parameters each loop had
	added    map[int][]*Node
	computed map[expression]*Node
	weights  map[float64]*Node
	pending  []func()
	never    *Node // the distance of what cannot happen
}

func newGrafter(body *Region) *grafter {
	g := &grafter{
		ready: map[*Node]int{}, starts: map[*Region]int{}, carried: map[*Node]int{},
		added: map[int][]*Node{}, computed: map[expression]*Node{}, weights: map[float64]*Node{}, never: Number(farthest),
	}
	g.number(body, 0)
	return g
}

func (g *grafter) number(region *Region, place int) (next int) {
	g.starts[region] = place
	for _, param := range region.Params {
		g.ready[param] = place
	}
	place++
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			place, g.carried[step] = g.number(inner, place), len(inner.Params)
		}
		g.ready[step] = place
		for _, result := range step.Results {
			g.ready[result] = place
		}
		place++
	}
	return place
}

// inside reports whether a value that is in scope in one of an If's or Loop's regions is made there.
func (g *grafter) inside(node, control *Node) bool {
	return g.ready[node] >= g.starts[control.Regions[0]]
}

func (g *grafter) apply(op kernel.Op, args ...*Node) *Node {
	key := expression{op: op}
	copy(key.args[:], args)
	if g.computed[key] == nil {
		node := &Node{Kind: Apply, Op: op, Args: args, Depends: OnSample}
		for _, arg := range args {
			g.ready[node] = max(g.ready[node], g.ready[arg])
		}
		g.computed[key], g.added[g.ready[node]] = node, append(g.added[g.ready[node]], node)
	}
	return g.computed[key]
}

// margin is the distance of a comparison.
func (g *grafter) margin(op kernel.Op, a, b *Node) *Node {
	if op != kernel.NotEqual && a.facts.low > b.facts.high || op == kernel.Equal && b.facts.low > a.facts.high {
		return g.never
	}
	gap := g.apply(kernel.Min, g.apply(kernel.Abs, g.apply(kernel.Sub, a, b)), Number(farthest))
	return g.apply(kernel.Select, g.apply(op, a, b), Number(0), g.apply(kernel.Max, gap, Number(Nearest)))
}

// sum is the distance of two events at once. Its weights differ, so that the distance of an impossible pair,
// such as x > 2 and x < 1, has a least point for a search to close in on and no plateau.
func (g *grafter) sum(a, b *Node) *Node {
	if g.ready[a] > g.ready[b] {
		a, b = b, a
	}
	weight := 1 + float64(1+g.ready[b]*37%61)/256
	if g.weights[weight] == nil {
		g.weights[weight] = Number(weight)
	}
	return g.apply(kernel.Add, a, g.apply(kernel.Mul, b, g.weights[weight]))
}

func (g *grafter) newResult(control *Node) *Node {
	result := &Node{Kind: Result, Depends: OnSample, owner: control}
	control.Results, g.ready[result] = append(slices.Clip(control.Results), result), g.ready[control]
	return result
}

// carry gives a loop a new parameter, and returns it with its result. Next is called later, and nil stands for 0.
func (g *grafter) carry(control, initial *Node, next func(param *Node) *Node) [2]*Node {
	body, zero := control.Regions[0], Number(0)
	i, param := len(body.Params), &Node{Kind: Carried, Depends: OnSample, owner: control}
	if g.ready[param] = g.starts[body]; initial == nil {
		initial = zero
	}
	control.Args, body.Params = append(slices.Clip(control.Args), initial), append(slices.Clip(body.Params), param)
	body.Yields = append(slices.Clip(body.Yields), zero)
	g.pending = append(g.pending, func() {
		if value := next(param); value != nil {
			body.Yields[i] = value
		}
	})
	return [2]*Node{param, g.newResult(control)}
}

// finish puts the new steps in their places.
func (g *grafter) finish(body *Region) {
	for len(g.pending) > 0 { // one may add another
		fill := g.pending[0]
		g.pending = g.pending[1:]
		fill()
	}
	g.insert(body)
}

func (g *grafter) insert(region *Region) {
	steps := g.added[g.starts[region]]
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			g.insert(inner)
		}
		steps = append(append(steps, step), g.added[g.ready[step]]...)
	}
	region.Steps = steps
}
