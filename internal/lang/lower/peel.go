package lower

import "github.com/settle-engine/settle/internal/lang/ir"

const mostPeeled, leastPeeledShare = 3, 0.2

// peel takes passes off the front of a loop that goes on by the toss of a coin, while all the samples
// that stay have the same values. Such a pass folds to a draw and a few selections, which cost less
// than moving the samples. It returns the condition for the next, and the share that made the last.
func (l *lowerer) peel(lp loop, condition *ir.Node, next func() *ir.Node, share float64, passes int) (*ir.Node, float64) {
	const name = " goes on"
	stay, ok := ir.Deciding(condition)
	if !ok || passes == 0 || l.peeling || !(share*stay.Chance >= leastPeeledShare && stay.Chance < 1) {
		return condition, share
	}
	staying, all := l.fixedBy(stay, lp.assigned)
	if !all {
		return condition, share
	}
	leaving, _ := l.fixedBy(stay.Opposite(), lp.assigned)
	f := l.frame
	assign := func(state []binding) {
		for _, b := range state {
			f.assign(b.name, b.value)
		}
	}
	then := func() {
		assign(staying)
		share *= stay.Chance
		l.peeling = true
		l.asOften(share, func() { condition = next() })
		l.peeling = false
		condition, share = l.peel(lp, condition, next, share, passes-1)
		f.assign(name, number(condition))
	}
	otherwise := func() { assign(leaving) }
	if !stay.Holds {
		then, otherwise = otherwise, then
	}
	f.shadowing(name, func() {
		f.assign(name, number(l.Const(0)))
		l.branch(lp.at, stay.Test, then, otherwise)
		condition = f.vars[name].number
	})
	return condition, share
}

// bindings lists those of the variables that are set.
func (l *lowerer) bindings(names []string) (set []binding) {
	for _, name := range names {
		if v := l.frame.vars[name]; v.set() {
			set = append(set, binding{name, v})
		}
	}
	return set
}

// fixedBy gives the constants that a toss makes of the variables, and reports whether it does so for all.
func (l *lowerer) fixedBy(toss ir.Toss, names []string) (fixed []binding, all bool) {
	set := l.bindings(names)
	for _, b := range set {
		if b.value.number == nil {
			continue
		}
		if x, ok := toss.Fixes(b.value.number); ok {
			fixed = append(fixed, binding{b.name, number(l.Const(x))})
		}
	}
	return fixed, len(fixed) == len(set)
}
