package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A loop is lowered pass by pass while its condition is constant and the steps
// stay few, which also runs a loop of constants to its end. What is left is rolled.
type loop struct {
	at       syntax.Node
	assigned []string        // what a pass may change
	test     func() *ir.Node // whether to make another pass
	cheap    bool            // test has no effect, so it may run for a sample that has left
	pass     func()
	left     func() float64 // passes to come; asked only while test is constant
	unroll   int            // steps that it may be unrolled to
}

const (
	unrolledSteps = 128
	indexedSteps  = 4096 // where unrolling makes indices constant
	guessedPasses = 4    // of a loop whose length is not known
	// A loop of constants that is still going after this much work goes on at run time.
	constantWork = maxWork / 4
)

func (l *lowerer) repeat(lp loop) {
	f, yes := l.frame, number(l.Const(1))
	outer := f.vars[looping].number
	f.assign(looping, yes)
	next := func() *ir.Node {
		lp.pass()
		f.assign(running, yes)
		stay := f.vars[looping].number
		f.assign(looping, yes)
		if lp.cheap && stay.Kind != ir.Const {
			return l.Apply(kernel.Mul, stay, lp.test())
		}
		return l.both(lp.at, stay, lp.test)
	}

	size := func() int { return l.Size() + l.copied/copiesPerStep }
	condition, start := lp.test(), size()
	whole := slices.Contains(l.options.Tabulated, l.site(lp.at).Pos()) // a chain must start from constants
	for first := true; condition.Is(1) && !whole; first = false {
		before, steps := size(), l.Size()
		condition = next()
		if first && l.Size() == steps {
			start, before = size(), size() // a list is copied once, and then changes in place
		}
		foreseen := float64(size() - start)
		if condition.Is(1) {
			foreseen += float64(float64(size()-before) * lp.left())
		}
		if foreseen > float64(lp.unroll) && size() > before || l.work > constantWork && lp.unroll < maxSteps {
			break
		}
	}
	if !condition.Is(0) {
		outside := l.inRandomLoop
		l.inRandomLoop = outside || condition.Kind != ir.Const
		if whole {
			l.roll(lp, condition, next)
		} else if rest, share := l.peel(lp, condition, next, 1, mostPeeled); !rest.Is(0) {
			l.asOften(share, func() { l.given(rest, func() { l.roll(lp, rest, next) }) })
		}
		l.inRandomLoop = outside
	}
	f.assign(looping, number(outer))
	if slices.Contains(lp.assigned, open) {
		f.assign(running, f.vars[open])
		f.assign(looping, number(l.Apply(kernel.Mul, outer, f.vars[open].number)))
	}
}

func (l *lowerer) roll(lp loop, condition *ir.Node, next func() *ir.Node) {
	f := l.frame
	carried, initial := l.bindings(lp.assigned), []*ir.Node{condition}
	for _, c := range carried {
		initial = c.value.numbers(initial)
	}
	rule := ir.Rule{Pos: l.site(lp.at).Pos(), Message: "this loop does not end"}
	passes, sure := guessedPasses, 1
	if condition.Is(1) {
		passes = int(min(lp.left(), 1<<24))
		sure = passes
	}
	results := l.Loop(rule, passes, l.sampled(lp.at, initial), func(params []*ir.Node) (yields []*ir.Node) {
		f.trying(func() {
			params = params[1:]
			for _, c := range carried {
				f.assign(c.name, c.value.refilled(&params))
			}
			fresh := slices.DeleteFunc(slices.Clone(lp.assigned), func(name string) bool { return f.vars[name].set() })
			l.asOften(float64(sure), func() { yields = []*ir.Node{next()} })
			for _, name := range fresh {
				carried = append(carried, binding{name, f.vars[name]})
			}
			for _, c := range carried {
				if !sameShape(c.value, f.vars[c.name]) {
					l.fail(lp.at, "%s changes its shape in this loop; a list's length is fixed when the model is compiled", c.name)
				}
				yields = f.vars[c.name].numbers(yields)
			}
		})
		return l.sampled(lp.at, yields)
	})[1:]
	for _, c := range carried {
		f.assign(c.name, c.value.refilled(&results))
	}
}

// assignedIn lists the variables that a loop's statements may change, in order.
func (l *lowerer) assignedIn(statement syntax.Node) []string {
	names, ok := l.assigned[statement]
	if !ok {
		for assign := range syntax.All[*syntax.Assign](statement) {
			names = append(names, assign.Name.Name)
		}
		for range syntax.All[*syntax.Return](statement) {
			names = append(names, open, returned)
		}
		slices.Sort(names)
		names = slices.Clip(slices.Compact(names))
		l.assigned[statement] = names
	}
	return names
}

func (l *lowerer) while(s *syntax.While) {
	l.repeat(loop{
		at: s, assigned: l.assignedIn(s), unroll: unrolledSteps,
		test: func() *ir.Node { return l.condition(s.Cond) },
		pass: func() { l.block(s.Body) },
		left: func() float64 { return guessedPasses },
	})
}

// each runs body with the clause's variable set to each of its values, and
// returns their number, which is below 1 if there are none. Body may change the assigned variables.
func (l *lowerer) each(at syntax.Node, clause syntax.Clause, assigned []string, body func()) *ir.Node {
	first, last, valueAt := l.values(clause)
	f, name, counter := l.frame, clause.Var.Name, " counter of "+clause.Var.Name
	f.shadowing(counter, func() {
		f.assign(counter, number(first))
		l.repeat(loop{
			at: at, assigned: append(assigned, counter), unroll: l.unrollBudget(at, clause), cheap: true,
			test: func() *ir.Node { return l.apply(at, kernel.LessEqual, f.vars[counter].number, last) },
			pass: func() {
				l.spend(at, 1)
				index := f.vars[counter].number
				f.shadowing(name, func() {
					f.assign(name, valueAt(index))
					body()
				})
				f.assign(counter, number(l.Apply(kernel.Add, index, l.Const(1))))
			},
			left: func() float64 { return last.Value - f.vars[counter].number.Value + 1 },
		})
	})
	return l.Apply(kernel.Add, l.Apply(kernel.Sub, last, first), l.Const(1))
}

// unrollBudget is the number of steps that a loop is worth unrolling to.
func (l *lowerer) unrollBudget(at syntax.Node, clause syntax.Clause) int {
	mentions := func(e syntax.Expr) bool {
		for name := range syntax.All[*syntax.Name](e) {
			if name.Name == clause.Var.Name {
				return true
			}
		}
		return false
	}
	budget := unrolledSteps
	if _, overRange := clause.Over.(*syntax.Range); !overRange {
		budget = indexedSteps
	}
	syntax.Walk(at, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Index:
			if mentions(n.Index) {
				budget = max(budget, indexedSteps)
			}
		case *syntax.Assign:
			if slices.ContainsFunc(n.Indices, mentions) {
				budget = max(budget, indexedSteps)
			}
		case *syntax.Generator:
			if n.Bracketed && mentions(n.Over) {
				budget = maxSteps // the list's length must be known
			}
		case *syntax.Call:
			if l.estimating && statisticCalls()[n.Func].names != nil {
				budget = maxSteps
			}
		}
		return true
	})
	return budget
}

// endless reports whether a range is written as running to inf.
func (l *lowerer) endless(span *syntax.Range) bool {
	name, ok := span.To.(*syntax.Name)
	return ok && l.read(name).number != nil && l.read(name).number.Is(math.Inf(1))
}
