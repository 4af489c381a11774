package lower

import (
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

const maxListSize = 1_000_000 // numbers, at any depth

func (l *lowerer) literal(e *syntax.List) value {
	items := make([]value, len(e.Items))
	for i, item := range e.Items {
		items[i] = l.item(item, i)
	}
	return l.checked(e, listOf(items))
}

func (l *lowerer) comprehension(e *syntax.Generator) value {
	items := []value{}
	l.unrolled(e.Clause, "a list's length is fixed when the model is compiled", func() { items = append(items, l.item(e.Body, len(items))) })
	return l.checked(e, listOf(items))
}

func (l *lowerer) checked(at syntax.Node, v value) value {
	l.limitList(at, float64(v.size()))
	return v
}

func (l *lowerer) limitList(at syntax.Node, size float64) {
	if size > maxListSize {
		l.fail(at, "a list holds at most %d numbers, and this one has %s", maxListSize, ir.FormatNumber(size))
	}
}

// unrolled lowers body once for each value of the clause. Why says why their number must be known.
func (l *lowerer) unrolled(clause syntax.Clause, why string, body func()) {
	first, last, valueAt := l.values(clause)
	if first.Kind != ir.Const || last.Kind != ir.Const {
		l.fail(clause.Over, "%s, so this range must be constant", why)
	}
	l.limitList(clause.Over, last.Value-first.Value+1)
	l.frame.shadowing(clause.Var.Name, func() {
		for i := range int(max(last.Value-first.Value+1, 0)) {
			l.frame.assign(clause.Var.Name, valueAt(l.Const(first.Value+float64(i))))
			body()
		}
	})
}

// values gives a counter's range for a clause, and the clause's value at each count.
func (l *lowerer) values(clause syntax.Clause) (first, last *ir.Node, valueAt func(*ir.Node) value) {
	if span, ok := clause.Over.(*syntax.Range); ok {
		if l.endless(span) {
			l.fail(span.To, "only a sum or a product can run to inf; for a loop that ends by itself, write while")
		}
		return l.whole(span.From, "a loop's bound"), l.whole(span.To, "a loop's bound"), number
	}
	at := clause.Over
	v := l.expr(at) // a copy, since the body may change the list
	if v.length() < 0 {
		l.fail(at, "a list or a range such as 1..10 is needed here, and %s is %s", syntax.Excerpt(at), v.noun())
	}
	// In case the loop is rolled. Stores that nothing loads are dropped.
	indexable := v
	if shape, labels := v.shape(); shape != nil && !labels && !v.constant() {
		indexable = l.indexable(at, v, "")
	}
	return l.Const(0), l.Const(float64(v.length() - 1)), func(index *ir.Node) value {
		if index.Kind == ir.Const {
			return v.list.item(int(index.Value))
		}
		return l.solid(at, l.element(at, indexable, index, ""))
	}
}

// flat lowers an expression that must be a list of numbers.
func (l *lowerer) flat(e syntax.Expr) value { return l.asFlat(e, l.expr(e)) }

func (l *lowerer) asFlat(at syntax.Expr, v value) value {
	if shape, labels := v.shape(); v.length() == 0 {
		l.fail(at, "%s is empty", syntax.Excerpt(at))
	} else if len(shape) != 1 || labels {
		l.fail(at, "a list of numbers is needed here, and %s is not one", syntax.Excerpt(at))
	}
	return v
}

func (l *lowerer) length(call *syntax.Call) value {
	l.places(call, []string{"list"})
	v, _ := l.place(call.Args[0].Value)
	if v.table != nil {
		return number(l.Const(float64(v.table.Rows())))
	}
	if v.length() < 0 {
		l.fail(call, "len takes a list, and %s is %s", syntax.Excerpt(call.Args[0].Value), v.noun())
	}
	return number(l.Const(float64(v.length())))
}
