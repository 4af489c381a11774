package lower

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// branch lowers both arms, and joins the variables that either assigns.
func (l *lowerer) branch(at syntax.Node, condition *ir.Node, then, otherwise func()) {
	switch {
	case condition.Is(0):
		otherwise()
		return
	case condition.Kind == ir.Const:
		then()
		return
	}
	var arms [2]*ir.Region
	var names []string
	ends := map[string]*[2]value{}
	for side, code := range []func(){func() { l.given(condition, then) }, otherwise} {
		arms[side] = l.Branch(func() {
			for _, change := range l.frame.trying(code) {
				if before := l.frame.vars[change.name]; ends[change.name] == nil {
					names, ends[change.name] = append(names, change.name), &[2]value{before, before}
				}
				ends[change.name][side] = change.value
			}
		})
	}
	for _, name := range names {
		l.reconcile(ends[name])
		l.spend(at, ends[name][0].size())
		l.copied += ends[name][0].size()
		first, second := l.sampled(at, ends[name][0].numbers(nil)), l.sampled(at, ends[name][1].numbers(nil))
		for i := range first {
			if first[i] != second[i] {
				arms[0].Yields, arms[1].Yields = append(arms[0].Yields, first[i]), append(arms[1].Yields, second[i])
			}
		}
	}
	results := l.If(condition, arms[0], arms[1])
	for _, name := range names {
		second := ends[name][1].numbers(nil)
		l.frame.assign(name, ends[name][0].mapped(func(joined *ir.Node) *ir.Node {
			if joined != second[0] {
				joined, results = results[0], results[1:]
			}
			second = second[1:]
			return joined
		}))
	}
}

// reconcile gives a variable one shape at the end of both arms.
func (l *lowerer) reconcile(ends *[2]value) {
	for side, end := range ends {
		if !end.set() { // the checker has shown that this one is never read
			ends[side] = ends[1-side].mapped(func(*ir.Node) *ir.Node { return l.Const(0) })
		}
	}
	if !sameShape(ends[0], ends[1]) {
		ends[0] = value{broken: "has a different shape in each branch; a list's length is fixed when the model is compiled"}
		ends[1] = ends[0]
	}
}

// choose is a branch between two values.
func (l *lowerer) choose(at syntax.Node, condition *ir.Node, then, otherwise func() value) (chosen value) {
	const name = " chosen"
	l.frame.shadowing(name, func() {
		l.branch(at, condition, func() { l.frame.assign(name, then()) }, func() { l.frame.assign(name, otherwise()) })
		chosen = l.frame.vars[name]
	})
	if chosen.broken != "" {
		l.fail(at, "this %s", chosen.broken)
	}
	return chosen
}

// both is first and second, where second is evaluated only if first holds.
func (l *lowerer) both(at syntax.Node, first *ir.Node, second func() *ir.Node) *ir.Node {
	var later *ir.Node
	result := l.choose(at, first, func() value {
		later = second()
		return number(later)
	}, func() value { return number(l.Const(0)) }).number
	if first.Kind != ir.Const {
		l.followChance(result, kernel.Mul, []*ir.Node{first, later})
	}
	return result
}

// sampled returns nodes once it is sure that none of them is a statistic.
func (l *lowerer) sampled(at syntax.Node, nodes []*ir.Node) []*ir.Node {
	for _, node := range nodes {
		if node.Depends&ir.OnInput != 0 {
			l.fail(at, mixedStatistic)
		}
	}
	return nodes
}
