package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// Ways tells a search how a column can come to be 0, or not to be. It names further columns of the program, which
// hold distances. A distance is 0 where its event happens, and elsewhere falls as a sample comes closer to that.
type Ways struct {
	Distance int // of the event itself
	Leads    []Lead
}

// A Lead is an event that bears on a column: one side of an or, a term of a sum that is often 0, an arm of an if.
type Lead struct {
	Distance int
	Suffices bool // for the event of its Ways
	// Doubtful means that no one wrote it as a condition: it joins those of several ifs, say, and may well be impossible.
	Doubtful bool
}

const mostLeads = 128 // of one value

// An allowance limits one kind of work. Past it a program has fewer or vaguer leads than its text suggests.
type allowance int

func (a *allowance) spend(work int) bool {
	*a -= allowance(work)
	return *a >= 0
}

// A way is Ways for any value. Its distances are in scope wherever the value is.
type way struct {
	distance *Node // nil if the event is the rule
	leads    []lead
	parted   bool // the distance is not worth a search of its own
}

type lead struct {
	distance           *Node
	suffices, doubtful bool
}

type aim struct {
	node    *Node
	nonzero bool
}

// A tracer follows columns back to the conditions that they rest on.
type tracer struct {
	*grafter
	ways   map[aim]way
	looped map[*Node][]lead
	duals  map[aim][2]*Node // for a loop's parameter, the parameter and result that hold its distance

	copies, splits, joins, lifts allowance
}

// switches reports whether a program may have any leads.
func switches(body *Region) (found bool) {
	body.Walk(func(step *Node) {
		found = found || step.Varying && !step.internal && (step.Kind == Discrete || step.Kind == Apply &&
			(isComparison(step.Op) || step.Op == kernel.Min || step.Op == kernel.Max))
	})
	return found
}

// addWays appends distances to the columns of a program that has not been joined.
// For each column that it had, it returns the ways to be 0 and the ways not to be.
func addWays(body *Region) [][2]Ways {
	t := &tracer{grafter: newGrafter(body), ways: map[aim]way{}, looped: map[*Node][]lead{}, duals: map[aim][2]*Node{}}
	t.copies, t.splits, t.joins, t.lifts = 1<<17, 1<<10, 1<<11, 1<<11
	all, columns, zero := make([][2]Ways, len(body.Yields)), map[*Node]int{}, Number(0)
	column := func(distance *Node) int {
		if distance == nil {
			distance = zero
		}
		if _, known := columns[distance]; !known {
			columns[distance], body.Yields = len(body.Yields), append(body.Yields, distance)
		}
		return columns[distance]
	}
	stored := t.stored(body)
	for c, value := range slices.Clone(body.Yields) {
		for side := range all[c] {
			var w way
			if side == 1 || value.IsCondition() {
				w = t.of(value, side == 1)
			}
			all[c][side].Distance = column(w.distance)
			for _, l := range t.union(t.listed(w), stored) {
				all[c][side].Leads = append(all[c][side].Leads, Lead{column(l.distance), l.suffices, l.doubtful})
			}
		}
	}
	t.finish(body)
	return all
}

func (t *tracer) of(node *Node, nonzero bool) way {
	w, known := t.ways[aim{node, nonzero}]
	if !known {
		w = t.trace(node, nonzero)
		t.ways[aim{node, nonzero}] = w
	}
	return w
}

func (t *tracer) trace(node *Node, nonzero bool) way {
	switch owner := node.owner; {
	case node.Kind == Const:
		return t.certainly(node.Value != 0 == nonzero)
	case node.Kind == Apply && node.Varying && !node.internal:
		w := t.operation(node, nonzero)
		if node.IsCondition() && !isLogic(node) { // as min(count, 1), whose operands' ways do not say when it holds
			w = t.opaque(node, nonzero, t.weakened(t.listed(w)))
			w.parted = true
		}
		return w
	case node.Kind == Discrete:
		return t.opaque(node, nonzero, t.union(t.narrowEntries(node), t.hints(node.Args...)))
	case !node.Varying || owner == nil:
		return t.opaque(node, nonzero, t.hints(node.Args...))
	case owner.Kind == If:
		return t.branch(node, nonzero)
	default:
		return t.loop(node, nonzero)
	}
}

func isComparison(op kernel.Op) bool {
	return op == kernel.Less || op == kernel.LessEqual || op == kernel.Equal || op == kernel.NotEqual
}

// isLogic reports whether a step compares, selects, or works on conditions alone.
func isLogic(step *Node) bool {
	return isComparison(step.Op) || step.Op == kernel.Select || !slices.ContainsFunc(step.Args, func(arg *Node) bool { return !arg.IsCondition() })
}

func (t *tracer) operation(node *Node, nonzero bool) way {
	a, b := node.Args[0], node.Args[min(1, len(node.Args)-1)]
	logical := a.IsCondition() && b.IsCondition()
	switch op := node.Op; {
	case isComparison(op):
		return t.comparison(op, a, b, nonzero)
	case op == kernel.Select:
		return t.choice(node, t.of(a, true), t.of(a, false), t.of(b, nonzero), t.of(node.Args[2], nonzero))
	case op == kernel.Sub && a.Is(1) && logical:
		return t.of(b, !nonzero)
	case op == kernel.Mul && nonzero, op == kernel.Min && logical && nonzero, op == kernel.Max && logical && !nonzero:
		return t.both(t.of(a, nonzero), t.of(b, nonzero))
	case (op == kernel.Add || op == kernel.Sub) && nonzero, (op == kernel.Mul || op == kernel.Min || op == kernel.Max) && logical:
		return t.either(t.of(a, nonzero), t.of(b, nonzero))
	case op == kernel.Div && nonzero:
		return t.both(t.of(a, true), way{leads: t.hints(b)})
	case op == kernel.Min && nonzero:
		return t.kink(node, a, b)
	case op == kernel.Max && nonzero:
		return t.kink(node, b, a)
	}
	return t.opaque(node, nonzero, t.hints(node.Args...))
}

// kink is the way of a Min or Max, which is its first argument where low < high.
func (t *tracer) kink(node, low, high *Node) way {
	first, second := node.Args[0], node.Args[1]
	yes, no := way{distance: t.margin(kernel.Less, low, high)}, way{distance: t.margin(kernel.LessEqual, high, low)}
	if low.Kind == Const || high.Kind == Const || yes.distance == t.never || no.distance == t.never {
		return t.choice(node, yes, no, t.of(first, true), t.of(second, true))
	}
	// A long chain of these would make each lead wait on all that follow it.
	return way{leads: t.union(t.hints(first, second), []lead{{distance: yes.distance, doubtful: true}, {distance: no.distance, doubtful: true}})}
}

func (t *tracer) comparison(op kernel.Op, a, b *Node, holds bool) way {
	switch {
	case holds:
	case op == kernel.Less:
		op, a, b = kernel.LessEqual, b, a
	case op == kernel.LessEqual:
		op, a, b = kernel.Less, b, a
	case op == kernel.Equal:
		op = kernel.NotEqual
	default:
		op = kernel.Equal
	}
	if a.Kind == Const && b.Kind == Const {
		return t.certainly(op.Eval(a.Value, b.Value) != 0)
	}
	for side, x := range [2]*Node{a, b} {
		with := func(value *Node) way {
			pair := [2]*Node{a, b}
			pair[side] = value
			return t.comparison(op, pair[0], pair[1], true)
		}
		ordered, extreme := op == kernel.Less || op == kernel.LessEqual, x.Op == kernel.Min || x.Op == kernel.Max
		switch {
		case x.Kind != Const && x.IsCondition() && (a.Kind == Const || b.Kind == Const):
			if whenZero, whenOne := with(Number(0)), with(Number(1)); whenZero.distance != whenOne.distance {
				return t.of(x, whenOne.distance == nil)
			}
		case !ordered || !extreme || x.Kind != Apply || x.internal || !t.splits.spend(1):
		case x.Op == kernel.Max == (side == 1):
			return t.either(with(x.Args[0]), with(x.Args[1]))
		default:
			return t.both(with(x.Args[0]), with(x.Args[1]))
		}
	}
	return way{distance: t.margin(op, a, b), leads: t.hints(a, b), parted: op != kernel.Equal && tossed(a, b)}
}

// tossed reports whether a < b compares a uniform draw with a constant, and holds too often to need a search.
func tossed(a, b *Node) bool {
	const often = 1e-3
	for side, pair := range [2][2]*Node{{a, b}, {b, a}} {
		if draw, bound := pair[0], pair[1]; draw.Kind == Draw && draw.Family == kernel.Uniform && bound.Kind == Const {
			below := (bound.Value - draw.facts.low) / (draw.facts.high - draw.facts.low)
			return [2]float64{below, 1 - below}[side] >= often
		}
	}
	return false
}

// choice is the way of a value that is one thing where a condition holds, and another where it does not.
func (t *tracer) choice(node *Node, yes, no, then, otherwise way) way {
	sure := func(w way) bool { return w.distance == nil && len(w.leads) == 0 }
	switch {
	case node.IsCondition() && sure(then):
		return t.either(yes, otherwise)
	case node.IsCondition() && sure(otherwise):
		return t.either(no, then)
	}
	if then.distance == t.never || otherwise.distance == t.never {
		return t.either(t.both(yes, then), t.both(no, otherwise))
	}
	// What both arms have comes from before the condition, and need not wait on it.
	shared := t.sifted(t.listed(then), t.listed(otherwise), true)
	then.leads, otherwise.leads = t.sifted(then.leads, shared, false), t.sifted(otherwise.leads, shared, false)
	w, written := t.either(t.both(yes, then), t.both(no, otherwise)), t.union(t.union(t.listed(yes), t.listed(no)), shared)
	joined := slices.Clone(w.leads)
	for i := range joined {
		joined[i].doubtful = true
	}
	if w.leads = t.weakened(t.union(written, joined)); then.distance == nil && otherwise.distance == nil {
		w.distance = nil
	}
	return w
}

// sifted keeps the leads that are among others or, if among is not set, those that are not.
func (t *tracer) sifted(leads, others []lead, among bool) []lead {
	if !t.copies.spend(len(leads)) {
		others = nil
	}
	return slices.DeleteFunc(slices.Clone(leads), func(l lead) bool { return listedIn(others, l) != among })
}

func listedIn(leads []lead, l lead) bool {
	return slices.ContainsFunc(leads, func(known lead) bool { return known.distance == l.distance })
}

// opaque is the way of a value whose making gives no distance.
func (t *tracer) opaque(node *Node, nonzero bool, leads []lead) way {
	if nonzero && !node.IsCondition() {
		return way{leads: leads}
	}
	op := kernel.Equal
	if nonzero {
		op = kernel.NotEqual
	}
	return way{distance: t.margin(op, node, Number(0)), leads: leads, parted: node.internal || !node.Varying}
}

// narrowEntries leads to the unlikely entries in the middle of a table, which no push into a tail meets.
func (t *tracer) narrowEntries(node *Node) (leads []lead) {
	const narrow = 1e-4
	for i := 1; i < len(node.Table) && len(leads) < mostLeads; i++ {
		low, high := node.Table[i-1], node.Table[i]
		if high > low && high-low < min(narrow, low/1000, (1-high)/1000) {
			above, below := t.margin(kernel.Less, Number(low), node.Args[0]), t.margin(kernel.LessEqual, node.Args[0], Number(high))
			leads = append(leads, lead{distance: t.apply(kernel.Add, above, below)})
		}
	}
	return leads
}

func (t *tracer) certainly(happens bool) way {
	if happens {
		return way{}
	}
	return way{distance: t.never}
}

func (t *tracer) both(a, b way) way {
	switch {
	case a.distance == t.never || b.distance == t.never:
		return way{distance: t.never}
	case a.distance == nil && len(a.leads) == 0:
		return b
	case b.distance == nil && len(b.leads) == 0:
		return a
	}
	given := func(leads []lead, other *Node) []lead {
		if other == nil {
			return leads
		}
		if !t.joins.spend(len(leads)) {
			return t.weakened(leads)
		}
		leads = slices.Clone(leads)
		for i := range leads {
			leads[i].distance, leads[i].doubtful = t.sum(leads[i].distance, other), leads[i].doubtful || !leads[i].suffices
		}
		return leads
	}
	w := way{distance: a.distance, leads: t.union(given(a.leads, b.distance), given(b.leads, a.distance))}
	if a.distance == nil {
		w.distance = b.distance
	} else if b.distance != nil {
		w.distance = t.sum(a.distance, b.distance)
	}
	return w
}

func (t *tracer) either(a, b way) way {
	switch {
	case a.distance == t.never:
		return b
	case b.distance == t.never:
		return a
	}
	w := way{leads: t.union(t.listed(a), t.listed(b)), parted: true}
	if a.distance != nil && b.distance != nil {
		w.distance = t.apply(kernel.Min, a.distance, b.distance)
	}
	return w
}

// listed is a way's leads, with the way itself as the first.
func (t *tracer) listed(w way) []lead {
	if w.parted || w.distance == nil || w.distance == t.never {
		return w.leads
	}
	return t.union([]lead{{distance: w.distance, suffices: true}}, w.leads)
}

// hints lists the leads of values that go into another.
func (t *tracer) hints(values ...*Node) (leads []lead) {
	for _, value := range values {
		leads = t.union(leads, t.weakened(t.listed(t.of(value, true))))
	}
	return leads
}

func (t *tracer) weakened(leads []lead) []lead {
	if slices.ContainsFunc(leads, func(l lead) bool { return l.suffices }) {
		leads = slices.Clone(leads)
		for i := range leads {
			leads[i].suffices = false
		}
	}
	return leads
}

func (t *tracer) union(first, second []lead) []lead {
	if len(first) == 0 {
		return second
	}
	if len(second) == 0 || &first[0] == &second[0] || len(first) >= mostLeads || !t.copies.spend(len(second)) {
		return first
	}
	first = slices.Clip(first)
	for _, l := range second {
		if len(first) < mostLeads && !listedIn(first, l) {
			first = append(first, l)
		}
	}
	return first
}
