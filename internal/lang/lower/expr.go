package lower

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func (l *lowerer) expr(expression syntax.Expr) value {
	l.spend(expression, 1)
	switch e := expression.(type) {
	case *syntax.Number:
		return number(l.Const(e.Value))
	case *syntax.String:
		return l.label(e.Value)
	case *syntax.Unary:
		return number(l.unary(e))
	case *syntax.Binary:
		return number(l.binary(e))
	case *syntax.Compare:
		return number(l.compare(e))
	case *syntax.Conditional:
		return l.conditional(e)
	case *syntax.Call:
		defer l.drawingAt(e)()
		return l.call(e)
	case *syntax.List:
		return l.literal(e)
	case *syntax.Generator:
		return l.comprehension(e)
	}
	return l.take(expression)
}

func (l *lowerer) conditional(e *syntax.Conditional) value {
	condition := l.condition(e.Cond)
	arm := func(side bool, source syntax.Expr) func() value {
		return func() (v value) {
			l.watched(e.Cond, condition, side, func() { v = l.expr(source) })()
			return v
		}
	}
	return l.choose(e, condition, arm(true, e.Then), arm(false, e.Else))
}

func (l *lowerer) compare(e *syntax.Compare) *ir.Node {
	first := l.expr(e.Operands[0])
	if first.label == nil {
		return l.chain(e, 0, l.compared(e.Operands[0], l.asNumber(e.Operands[0], first)))
	}
	op, ok := map[syntax.Op]kernel.Op{syntax.Equal: kernel.Equal, syntax.NotEqual: kernel.NotEqual}[e.Ops[0]]
	second := l.expr(e.Operands[1])
	if !ok || len(e.Ops) > 1 || second.label == nil {
		l.fail(e, "text can only be compared with other text, by == or !=")
	}
	l.refuseNearMiss(e.Operands[0])
	l.refuseNearMiss(e.Operands[1])
	return l.Apply(op, first.label, second.label)
}

func (l *lowerer) number(e syntax.Expr) *ir.Node { return l.asNumber(e, l.expr(e)) }

func (l *lowerer) asNumber(at syntax.Node, v value) *ir.Node {
	if v.number == nil {
		l.fail(at, "a number is needed here, and %s is %s", syntax.Excerpt(at), v.noun())
	}
	return v.number
}

func (l *lowerer) unary(e *syntax.Unary) *ir.Node {
	switch e.Op {
	case syntax.Not:
		return l.apply(e, kernel.Equal, l.condition(e.X), l.Const(0))
	case syntax.Sub:
		return l.apply(e, kernel.Mul, l.number(e.X), l.Const(-1))
	default:
		return l.number(e.X)
	}
}

func (l *lowerer) binary(e *syntax.Binary) *ir.Node {
	second := func() *ir.Node { return l.condition(e.Y) }
	switch e.Op {
	case syntax.And:
		return l.both(e, l.condition(e.X), second)
	case syntax.Or:
		return l.choose(e, l.condition(e.X), func() value { return number(l.Const(1)) }, func() value { return number(second()) }).number
	case syntax.To:
		defer l.drawingAt(e)()
		return l.interval(e)
	}
	if e.Op == syntax.Mul {
		return l.arithmetic(e, e.Op, l.factor(e.X), l.factor(e.Y))
	}
	return l.arithmetic(e, e.Op, l.number(e.X), l.number(e.Y))
}

// factor watches a condition that multiplies something as it would an if.
func (l *lowerer) factor(e syntax.Expr) *ir.Node {
	node := l.number(e)
	if isLogical(e) && l.frame.site == nil {
		l.branch(e, node, l.watched(e, node, true, func() {}), func() {})
	}
	return node
}

func (l *lowerer) arithmetic(at syntax.Node, op syntax.Op, x, y *ir.Node) *ir.Node {
	switch op {
	case syntax.Add:
		return l.apply(at, kernel.Add, x, y)
	case syntax.Sub:
		return l.apply(at, kernel.Sub, x, y)
	case syntax.Mul:
		return l.apply(at, kernel.Mul, x, y)
	case syntax.Div:
		return l.apply(at, kernel.Div, x, y)
	default:
		return l.power(at, x, y)
	}
}

// power spells out the common cases that stay within 2 ulp.
func (l *lowerer) power(at syntax.Node, x, y *ir.Node) *ir.Node {
	switch {
	case x.Kind == ir.Const && y.Kind == ir.Const:
	case x.Is(-1):
		return l.apply(at, kernel.Parity, y)
	case y.Is(1):
		return x
	case y.Is(2):
		return l.apply(at, kernel.Mul, x, x)
	case y.Is(3):
		return l.apply(at, kernel.Mul, l.apply(at, kernel.Mul, x, x), x)
	case y.Is(-1):
		return l.apply(at, kernel.Div, l.Const(1), x)
	case y.Is(0.5):
		return l.apply(at, kernel.Sqrt, x)
	case math.Abs(y.Value) == 0.5 && y.Kind == ir.Const:
		return l.apply(at, kernel.Div, l.Const(1), l.apply(at, kernel.Sqrt, x))
	}
	return l.apply(at, kernel.Pow, x, y)
}

// chain lowers a comparison from its i-th operator on, given the operand before that.
func (l *lowerer) chain(e *syntax.Compare, i int, left *ir.Node) *ir.Node {
	right := l.compared(e.Operands[i+1], l.number(e.Operands[i+1]))
	var holds *ir.Node
	switch e.Ops[i] {
	case syntax.Less:
		holds = l.apply(e, kernel.Less, left, right)
	case syntax.LessEqual:
		holds = l.apply(e, kernel.LessEqual, left, right)
	case syntax.Greater:
		holds = l.apply(e, kernel.Less, right, left)
	case syntax.GreaterEqual:
		holds = l.apply(e, kernel.LessEqual, right, left)
	case syntax.Equal:
		holds = l.apply(e, kernel.Equal, left, right)
	default:
		holds = l.apply(e, kernel.NotEqual, left, right)
	}
	if i+1 == len(e.Ops) {
		return holds
	}
	return l.both(e, holds, func() *ir.Node { return l.chain(e, i+1, right) })
}

// apply is Builder.Apply, with the rules for statistics.
func (l *lowerer) apply(at syntax.Node, op kernel.Op, args ...*ir.Node) *ir.Node {
	var depends ir.Dependence
	for _, arg := range args {
		depends |= arg.Depends
	}
	switch {
	case depends == ir.OnSample|ir.OnInput:
		l.fail(at, mixedStatistic)
	case depends == ir.OnInput && jumps(op):
		l.fail(at, "an estimate must be a continuous function of its statistics, and %s jumps; estimate the statistic itself", syntax.Excerpt(l.site(at)))
	}
	result := l.Apply(op, args...)
	l.followChance(result, op, args)
	return result
}

func jumps(op kernel.Op) bool {
	switch op {
	case kernel.Floor, kernel.Ceil, kernel.Round, kernel.Mod, kernel.Parity,
		kernel.Less, kernel.LessEqual, kernel.Equal, kernel.NotEqual:
		return true
	default:
		return false
	}
}
