package lower

import (
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func (l *lowerer) series(call *syntax.Call) value {
	var terms *syntax.Generator
	var span *syntax.Range
	if len(call.Args) == 1 {
		if terms, _ = call.Args[0].Value.(*syntax.Generator); terms != nil {
			span, _ = terms.Over.(*syntax.Range)
		}
	}
	if span == nil || !l.endless(span) {
		l.fail(call, "sum takes an infinite series, as in sum((-1)^n / n for n in 1..inf)")
	}
	first := l.whole(span.From, "a series' first index")
	if first.Kind != ir.Const {
		l.fail(span.From, "a series must start at a constant")
	}
	var sum *ir.Node
	l.frame.shadowing(terms.Var.Name, func() {
		l.frame.assign(terms.Var.Name, number(l.SampleNumber(first.Value)))
		term := l.number(terms.Body)
		if l.Draws() > 0 {
			l.fail(call, "a model with an infinite series cannot draw random values")
		}
		sum = l.statistic(call, Series, l.output(terms.Body, term)) // far terms may overflow harmlessly
	})
	l.model.Statistics[sum.Index].First = first.Value
	return number(sum)
}
