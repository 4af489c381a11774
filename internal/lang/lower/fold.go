package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A fold joins the numbers of a list or a generator within one sample.
type fold struct {
	op    kernel.Op
	empty float64
}

func (f fold) compares() bool { return f.op == kernel.Min || f.op == kernel.Max }

func (f fold) lower(l *lowerer, call *syntax.Call) value {
	if f.compares() && len(call.Args) > 1 {
		return f.ofArguments(l, call)
	}
	if len(call.Args) != 1 || call.Args[0].Name != "" {
		l.fail(call, "%s takes a list or a generator, as in %[1]s(x[i]^2 for i in 1..3)", call.Func)
	}
	arg := call.Args[0].Value
	if generator, ok := arg.(*syntax.Generator); ok {
		if span, ok := generator.Over.(*syntax.Range); ok && l.endless(span) && !f.compares() {
			return l.series(call)
		}
		result, _ := f.ofGenerator(l, generator, f.compares())
		return number(result)
	}
	v, name := l.place(arg)
	if l.share(name); v.length() < 0 {
		l.fail(call, "%s works within one sample, on a list or a generator%s, and %s is %s; over all samples use mean or quantile",
			call.Func, map[bool]string{true: " or on two or more values"}[f.compares()], syntax.Excerpt(arg), v.noun())
	}
	return number(f.ofList(l, arg, v))
}

func (f fold) join(l *lowerer, at syntax.Expr, sofar, next *ir.Node) *ir.Node {
	if f.compares() {
		l.compared(at, next)
	}
	if sofar.Is(f.empty) {
		return next
	}
	return l.apply(at, f.op, sofar, next)
}

func (f fold) ofArguments(l *lowerer, call *syntax.Call) value {
	result := l.Const(f.empty)
	for _, arg := range call.Args {
		if arg.Name != "" {
			l.fail(call, "%s has no argument named %s", call.Func, arg.Name)
		}
		result = f.join(l, arg.Value, result, l.number(arg.Value))
	}
	return number(result)
}

// ofGenerator also returns the number of terms.
func (f fold) ofGenerator(l *lowerer, generator *syntax.Generator, needsTerms bool) (result, terms *ir.Node) {
	const name = " folded"
	l.frame.shadowing(name, func() {
		l.frame.assign(name, number(l.Const(f.empty)))
		terms = l.each(generator, generator.Clause, []string{name}, func() {
			term := l.number(generator.Body)
			l.frame.assign(name, number(f.join(l, generator.Body, l.frame.vars[name].number, term)))
		})
		result = l.frame.vars[name].number
	})
	if needsTerms {
		l.require(generator, ir.IsTrue, l.Apply(kernel.Less, l.Const(0), terms), "the range is empty, so there is no value")
	}
	return result, terms
}

// A summary is a number made from a whole list, which a model may well ask for once for each item.
type summary struct {
	of *list
	by kernel.Op
}

func (l *lowerer) summarized(v value, by kernel.Op, compute func() *ir.Node) *ir.Node {
	key := summary{v.list, by}
	node := l.summaries[key]
	if node == nil {
		if node = compute(); v.list != nil && l.Unconditional() {
			l.summaries[key] = node
		}
	}
	return node
}

func (f fold) ofList(l *lowerer, at syntax.Expr, v value) *ir.Node {
	return l.summarized(v, f.op, func() *ir.Node { return f.overItems(l, at, v) })
}

func (f fold) overItems(l *lowerer, at syntax.Expr, v value) *ir.Node {
	if v.length() == 0 && !f.compares() {
		return l.Const(f.empty)
	}
	if v.list != nil && l.asFlat(at, v).constant() && !slices.ContainsFunc(v.floats(), math.IsNaN) {
		l.spend(at, v.length()/copiesPerStep)
		result := f.empty
		for _, x := range v.floats() {
			result = f.op.Eval(result, x)
		}
		return l.Const(result)
	}
	result := l.Const(f.empty)
	for i := range v.length() {
		l.spend(at, 1)
		result = f.join(l, at, result, l.asNumber(at, l.element(at, v, l.Const(float64(i)), "")))
	}
	return result
}

func (l *lowerer) listMean(at syntax.Expr, v value) *ir.Node {
	return l.summarized(v, kernel.Div, func() *ir.Node {
		return l.apply(at, kernel.Div, fold{kernel.Add, 0}.ofList(l, at, l.asFlat(at, v)), l.Const(float64(v.length())))
	})
}

// listVariance is over n - 1.
func (l *lowerer) listVariance(at syntax.Expr, v value) *ir.Node {
	if v.length() < 2 {
		l.fail(at, "a spread needs two or more numbers")
	}
	return l.summarized(v, kernel.Sub, func() *ir.Node {
		mean, squares := l.listMean(at, v), l.Const(0)
		for i := range v.length() {
			l.spend(at, 1)
			offset := l.apply(at, kernel.Sub, v.list.item(i).number, mean)
			squares = l.Apply(kernel.Add, squares, l.Apply(kernel.Mul, offset, offset))
		}
		return l.Apply(kernel.Div, squares, l.Const(float64(v.length()-1)))
	})
}

func (l *lowerer) listSD(at syntax.Expr, v value) *ir.Node {
	return l.Apply(kernel.Sqrt, l.listVariance(at, v))
}

func (l *lowerer) listMedian(at syntax.Expr, v value) *ir.Node {
	sorted := l.sorted(at, v).list
	lower, upper := sorted.item((v.length()-1)/2).number, sorted.item(v.length()/2).number
	if v.length()%2 == 1 {
		return upper
	}
	return l.Apply(kernel.Add, l.Apply(kernel.Mul, lower, l.Const(0.5)), l.Apply(kernel.Mul, upper, l.Const(0.5)))
}

// An extreme is the item of a list at the index that argmin or argmax gives.
type extreme struct {
	of []*ir.Node
	by kernel.Op
}

func (e extreme) item(l *lowerer) *ir.Node {
	best := e.of[0]
	for _, node := range e.of[1:] {
		best = l.Apply(e.by, node, best)
	}
	return best
}

// position lowers argmin or argmax. Of equal numbers the first wins.
func position(op kernel.Op) builtin {
	return func(l *lowerer, call *syntax.Call) value {
		l.places(call, []string{"list"})
		arg := call.Args[0].Value
		nodes := l.flat(arg).numbers(nil)
		l.spend(call, len(nodes))
		best, place := l.compared(arg, nodes[0]), l.Const(1)
		for i, node := range nodes[1:] {
			pair := []*ir.Node{l.compared(arg, node), best}
			if op == kernel.Max {
				slices.Reverse(pair)
			}
			place = l.Apply(kernel.Select, l.apply(call, kernel.Less, pair...), l.Const(float64(i+2)), place)
			best = l.Apply(op, node, best)
		}
		l.extremes[l.Apply(kernel.Sub, l.Apply(kernel.Round, place), l.Const(1))] = extreme{nodes, op}
		return number(place)
	}
}

func (l *lowerer) sort(call *syntax.Call) value {
	l.places(call, []string{"list"})
	return l.sorted(call.Args[0].Value, l.expr(call.Args[0].Value))
}

// sorted is Batcher's merge exchange, whose comparisons do not depend on the numbers.
func (l *lowerer) sorted(at syntax.Expr, v value) value {
	if l.asFlat(at, v).constant() && !slices.ContainsFunc(v.floats(), math.IsNaN) {
		l.spend(at, v.length())
		return listOfFloats(slices.Sorted(slices.Values(v.floats())))
	}
	const longest = 2000
	if v.length() > longest {
		l.fail(at, "at most %d random numbers can be sorted within a sample, and this list has %d", longest, v.length())
	}
	nodes := v.numbers(nil)
	for _, node := range nodes {
		l.compared(at, node)
	}
	top := 1
	for 2*top < len(nodes) {
		top *= 2
	}
	for p := top; p > 0; p /= 2 {
		for q, side, gap := top, 0, p; gap > 0; q, side, gap = q/2, p, q-p {
			l.spend(at, len(nodes))
			for i := 0; i+gap < len(nodes); i++ {
				if a, b := nodes[i], nodes[i+gap]; i&p == side {
					nodes[i], nodes[i+gap] = l.apply(at, kernel.Min, a, b), l.Apply(kernel.Max, a, b)
				}
			}
		}
	}
	return listOfNodes(nodes)
}
