package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A limit is what a value does as one draw X grows without bound and the others stay. The zero limit is not known.
type limit struct {
	power float64 // above 0 if the value grows as X^power; +Inf if faster than any power
	sign  sign    // of a value that grows
	is    *Node   // set if the value comes to equal one that does not depend on X
	gates []gate  // all this is so where these hold, which they do with some chance, whatever X is
}

type sign int8

const below, either, above sign = -1, 0, 1

func (l limit) known() bool { return l.power > 0 || l.is != nil }

// A follower works out the limits of the values that depend on one draw. Where in doubt, it knows none.
type follower struct {
	causes causes
	shut   map[gate]bool // what staysShut has said
	source *Node
	limits map[*Node]limit
	met    bool // the source
	stored bool // a value that depends on X went to memory, so any load may
}

func (f *follower) depends(node *Node) bool {
	_, found := f.limits[node]
	return found
}

func (f *follower) of(node *Node) limit {
	if l, found := f.limits[node]; found {
		return l
	}
	return limit{is: node}
}

func (f *follower) region(region *Region) {
	for _, step := range region.Steps {
		switch {
		case step == f.source:
			f.met = true
		case step.Kind == If:
			f.branch(step)
		case step.Kind == Loop:
			f.loop(step)
		case !f.met || !slices.ContainsFunc(step.Args, f.depends):
		case step.Kind == Apply:
			f.limits[step] = f.apply(step)
		default:
			f.limits[step], f.stored = limit{}, f.stored || step.Kind == Store
		}
	}
}

// behind adds gates to a limit. Two that share a cause might exclude each other.
func (f *follower) behind(l limit, gates ...gate) limit {
	const mostGates = 16
	for _, g := range gates {
		switch facts := g.value.facts; {
		case slices.Contains(l.gates, g), g.open && !facts.mayBeZero(), !g.open && facts.low == 0 && facts.high == 0:
		case !facts.mayBeZero(), facts.low == facts.high, len(l.gates) == mostGates,
			slices.ContainsFunc(l.gates, func(other gate) bool { return f.causes[other.value]&f.causes[g.value] != 0 }),
			f.isShut(g):
			return limit{}
		default:
			l.gates = append(slices.Clip(l.gates), g)
		}
	}
	return l
}

func (f *follower) isShut(g gate) bool {
	if _, known := f.shut[g]; !known {
		f.shut[g] = g.staysShut()
	}
	return f.shut[g]
}

func (f *follower) branch(node *Node) {
	f.region(node.Regions[0])
	f.region(node.Regions[1])
	for i, result := range node.Results {
		if args := []*Node{node.Args[0], node.Regions[0].Yields[i], node.Regions[1].Yields[i]}; slices.ContainsFunc(args, f.depends) {
			f.limits[result] = f.choose(f.of(args[0]), f.of(args[1]), f.of(args[2]))
		}
	}
}

func (f *follower) choose(condition, then, otherwise limit) limit {
	if condition.is == nil {
		return limit{}
	}
	then = f.behind(f.behind(then, condition.gates...), gate{condition.is, true})
	otherwise = f.behind(f.behind(otherwise, condition.gates...), gate{condition.is, false})
	if !then.known() || otherwise.power > then.power {
		return otherwise
	}
	return then
}

// loop takes X from the last pass, whose parameters do not depend on it. An X from before the loop is lost in it.
func (f *follower) loop(node *Node) {
	pass, earlier := node.Regions[0], f.met
	f.region(pass)
	if !slices.ContainsFunc(pass.Yields, f.depends) && !slices.ContainsFunc(node.Args, f.depends) {
		return
	}
	for i, result := range node.Results {
		switch again := f.of(pass.Yields[0]); {
		case earlier || again.is == nil:
			f.limits[result] = limit{}
		case f.depends(pass.Yields[i]):
			f.limits[result] = f.behind(f.behind(f.limits[pass.Yields[i]], again.gates...), gate{again.is, false})
		}
	}
}

func (f *follower) apply(step *Node) limit {
	a, b := f.of(step.Args[0]), f.of(step.Args[min(1, len(step.Args)-1)])
	switch {
	case step.Op == kernel.Select:
		return f.choose(a, b, f.of(step.Args[2]))
	case !a.known() || !b.known() || len(step.Args) > 2:
		return limit{}
	case a.power > 0 || b.power > 0:
		return f.behind(f.behind(f.grown(step.Op, a, b), a.gates...), b.gates...)
	case a.is.Kind == Const && b.is.Kind == Const:
		value := step.Op.Eval([]float64{a.is.Value, b.is.Value}[:len(step.Args)]...)
		return f.behind(limit{is: Number(value), gates: a.gates}, b.gates...)
	}
	return limit{}
}

// grown is the limit of an operation, one of whose arguments grows. An operation of one argument is given it twice.
func (f *follower) grown(op kernel.Op, a, b limit) limit {
	switch op {
	case kernel.Add:
		return sumLimit(a, b)
	case kernel.Sub:
		return sumLimit(a, limit{power: b.power, sign: -b.sign})
	case kernel.Mul:
		return f.productLimit(a, b)
	case kernel.Div:
		if b.is != nil {
			return f.productLimit(a, b)
		}
	case kernel.Floor, kernel.Ceil, kernel.Round:
		return a
	case kernel.Abs:
		return limit{power: a.power, sign: above}
	case kernel.Sqrt:
		return limit{power: a.power / 2, sign: above}
	case kernel.Pow:
		if a.sign == above && b.is != nil && b.is.facts.low > 0 {
			return limit{power: a.power * b.is.facts.low, sign: above}
		}
	case kernel.Exp, kernel.Expm1:
		if a.sign == above {
			return limit{power: math.Inf(1), sign: above}
		}
	case kernel.Less, kernel.LessEqual, kernel.Min, kernel.Max:
		return orderLimit(op, a, b)
	}
	return limit{}
}

func sumLimit(a, b limit) limit {
	switch {
	case a.power > b.power, a.power == b.power && a.sign == b.sign && a.sign != either:
		return limit{power: a.power, sign: a.sign}
	case a.power < b.power:
		return limit{power: b.power, sign: b.sign}
	}
	return limit{} // they may cancel
}

func (f *follower) productLimit(a, b limit) limit {
	if a.is != nil {
		a, b = b, a
	}
	switch {
	case b.is == nil:
		return limit{power: a.power + b.power, sign: a.sign * b.sign}
	case b.is.facts.high <= 0:
		a.sign = -a.sign
	case b.is.facts.low < 0:
		a.sign = either
	}
	return f.behind(a, gate{b.is, true})
}

func orderLimit(op kernel.Op, a, b limit) limit {
	difference := sumLimit(a, limit{power: b.power, sign: -b.sign})
	switch {
	case difference.sign == either:
		return limit{}
	case op == kernel.Less || op == kernel.LessEqual:
		return limit{is: Number(op.Eval(float64(difference.sign), 0))}
	case (op == kernel.Max) == (difference.sign == above):
		return a
	}
	return b
}
