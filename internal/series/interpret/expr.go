package interpret

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

func (f *frame) number(e syntax.Expr) *formula.Expr {
	v := f.expr(e)
	if v.number == nil {
		fail(e, "a number is needed here, and %s is a list", syntax.Excerpt(e))
	}
	return v.number
}

func (f *frame) expr(expression syntax.Expr) value {
	f.meter.Spend(stepCost)
	switch e := expression.(type) {
	case *syntax.Number:
		return number(formula.Rat(e.Exact()))
	case *syntax.Name:
		return f.read(e)
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return number(not(f.number(e.X)))
		}
		return number(f.arithmetic(e.Op, formula.Int(0), f.number(e.X)))
	case *syntax.Binary:
		return f.binary(e)
	case *syntax.Compare:
		return f.chain(e, 0, f.number(e.Operands[0]))
	case *syntax.Conditional:
		return f.branch(e.Cond, f.number(e.Cond), func() value { return f.expr(e.Then) }, func() value { return f.expr(e.Else) })
	case *syntax.Call:
		return f.invoke(e)
	case *syntax.Index:
		return f.element(e)
	case *syntax.List:
		var list value
		for _, item := range e.Items {
			list.items = append(list.items, f.expr(item))
		}
		return list
	case *syntax.Generator:
		var list value
		f.each(e.Clause, func() bool {
			list.items = append(list.items, f.expr(e.Body))
			return true
		})
		return list
	}
	fail(expression, "%s has no exact value", syntax.Excerpt(expression))
	return value{}
}

func (f *frame) read(name *syntax.Name) value {
	if v, ok := f.lookUp(name.Name); ok {
		return v
	}
	switch name.Name {
	case "pi":
		return number(formula.New(formula.Pi))
	case "true":
		return constantly(1)()
	case "false":
		return constantly(0)()
	}
	return number(infinity)
}

// infinity can end a range, and be compared.
var infinity = &formula.Expr{Op: formula.Given, Ball: ball.Undefined("an infinite number")}

func (f *frame) endless(span *syntax.Range) bool { return f.number(span.To) == infinity }

func constantly(n int64) func() value { return func() value { return number(formula.Int(n)) } }

func (f *frame) binary(e *syntax.Binary) value {
	x, second := f.number(e.X), func() value { return f.expr(e.Y) }
	switch e.Op {
	case syntax.And:
		return f.branch(e.X, x, second, constantly(0))
	case syntax.Or:
		return f.branch(e.X, x, constantly(1), second)
	case syntax.To:
		fail(e, "a draw has no exact value")
	}
	return number(f.arithmetic(e.Op, x, f.number(e.Y)))
}

func (f *frame) arithmetic(op syntax.Op, x, y *formula.Expr) *formula.Expr {
	var result *formula.Expr
	switch op {
	case syntax.Add:
		result = add(x, y)
	case syntax.Sub:
		result = formula.Sub(x, y)
	case syntax.Mul:
		result = mul(x, y)
	case syntax.Div:
		result = div(x, y)
	default:
		result = formula.New(formula.Pow, x, y)
	}
	if result.Op == formula.Rational {
		f.meter.Spend(int64(result.Rat.Num().BitLen()/16 + 16*result.Rat.Denom().BitLen()))
	}
	return result
}

// chain is a comparison from its i-th operator on, given the operand before that.
func (f *frame) chain(e *syntax.Compare, i int, left *formula.Expr) value {
	right := f.number(e.Operands[i+1])
	var holds *formula.Expr
	switch e.Ops[i] {
	case syntax.Less:
		holds = less(left, right)
	case syntax.LessEqual:
		holds = not(less(right, left))
	case syntax.Greater:
		holds = less(right, left)
	case syntax.GreaterEqual:
		holds = not(less(left, right))
	case syntax.Equal:
		holds = not(differ(left, right))
	default:
		holds = differ(left, right)
	}
	if i+1 == len(e.Ops) {
		return number(holds)
	}
	return f.branch(e, holds, func() value { return f.chain(e, i+1, right) }, constantly(0))
}

func (f *frame) branch(at syntax.Node, condition *formula.Expr, then, otherwise func() value) value {
	if condition.Constant() {
		if f.holds(at, condition) {
			return then()
		}
		return otherwise()
	}
	a, b := then(), otherwise()
	if a.number == nil || b.number == nil {
		panic(needsIndex{})
	}
	return number(choose(condition, a.number, b.number))
}

func (f *frame) element(e *syntax.Index) value {
	const mostChoices = 256
	items, index := f.expr(e.X).items, f.number(e.Index)
	if index.Constant() || len(items) > mostChoices || slices.ContainsFunc(items, func(v value) bool { return v.number == nil }) {
		return items[f.place(e.Index, index, len(items))]
	}
	result := undefined("an index outside its list")
	for i, item := range items {
		result = choose(differ(index, formula.Int(int64(i+1))), result, item.number)
	}
	return number(result)
}

func (f *frame) place(at syntax.Node, index *formula.Expr, length int) int {
	i := f.whole(at, index)
	if i < 1 || i > int64(length) {
		fail(at, "the index is %d, and the list has places 1 to %d", i, length)
	}
	return int(i - 1)
}

func (f *frame) holds(at syntax.Node, condition *formula.Expr) bool {
	n := f.whole(at, condition)
	if n != 0 && n != 1 {
		fail(at, "a condition must be 0 or 1, and %s is %d", syntax.Excerpt(at), n)
	}
	return n == 1
}

// whole is the value of what steers the model: a condition, a loop's bound or an index.
func (f *frame) whole(at syntax.Node, e *formula.Expr) int64 {
	if n, ok := e.Int64(); ok {
		return n
	}
	if !e.Constant() {
		panic(needsIndex{})
	}
	const leeway = 1e-9
	for p := ball.Prec(128); p <= 1<<13; p *= 4 {
		x := f.meter.Value(e, p)
		if x.Problem() != "" {
			fail(at, "%s is undefined: it holds %s", syntax.Excerpt(at), x.Problem())
		}
		if x.Radius().Top() < -40 {
			near := x.Float64()
			if math.Abs(near) > 1<<53 || math.Abs(near-math.Round(near)) > leeway {
				fail(at, "%s must be a whole number below 2^53, and is %v", syntax.Excerpt(at), x)
			}
			return int64(math.Round(near))
		}
	}
	fail(at, "%s cannot be decided: it compares or rounds numbers that are equal to thousands of digits", syntax.Excerpt(at))
	return 0
}
