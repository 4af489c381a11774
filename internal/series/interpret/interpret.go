// Package interpret runs a model without draws exactly, and gives each estimate as a formula.
//
// The index of an infinite series stays a symbol. Where a term's control flow depends on it, the call or inner sum
// around that becomes opaque code, which is run again for each index. The model must have passed the lowering, which
// reports mistakes of type and form.
package interpret

import (
	"maps"
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A value is a number or, if that is nil, a list. Lists are never changed in place.
type value struct {
	number *formula.Expr
	items  []value
}

func number(e *formula.Expr) value { return value{number: e} }

// A binding is a loop's index, which hides any variable of its name.
type binding struct {
	name  string
	value value
	outer *binding
}

// A frame runs the top level or one call.
type frame struct {
	meter     *formula.Meter
	functions map[string]*syntax.Func
	globals   map[string]value
	variables map[string]value
	loops     *binding
	depth     int // of symbolic indices
	result    value
	checks    []check // asserts that depend on an index
}

type check struct {
	holds   *formula.Expr
	message string
}

// stepCost is the work of one node of the syntax tree.
const stepCost = 300

// Estimates returns the formula of each estimate, with families written out. It abandons the meter on a mistake.
func Estimates(m *formula.Meter, file *syntax.File, set map[string]string) (estimates []*formula.Expr) {
	top := &frame{meter: m, functions: map[string]*syntax.Func{}, globals: map[string]value{}}
	top.variables = top.globals
	for function := range syntax.All[*syntax.Func](file) {
		top.functions[function.Name.Name] = function
	}
	for _, statement := range file.Stmts {
		param, ok := statement.(*syntax.Param)
		if !ok {
			top.statement(statement)
			continue
		}
		source := param.Value
		if text, ok := set[param.Name.Name]; ok {
			var err error
			if source, err = syntax.ParseExpr("--set "+param.Name.Name, text); err != nil {
				formula.Abandon(err)
			}
		}
		top.globals[param.Name.Name] = top.expr(source)
	}
	for s := range syntax.All[*syntax.Estimate](file) {
		add := func() bool {
			estimates = append(estimates, top.number(s.Value))
			return true
		}
		if s.Family == nil {
			add()
		} else {
			top.each(*s.Family, add)
		}
	}
	return estimates
}

func fail(at syntax.Node, format string, args ...any) {
	formula.Abandon(syntax.Errorf(at.Pos(), format, args...))
}

// A flow says how a statement ended.
type flow uint8

const (
	onward flow = iota
	broke
	continued
	returned
)

func (f *frame) block(statements []syntax.Stmt) flow {
	for _, s := range statements {
		if end := f.statement(s); end != onward {
			return end
		}
	}
	return onward
}

func (f *frame) statement(statement syntax.Stmt) flow {
	f.meter.Spend(stepCost)
	end := onward
	pass := func(body []syntax.Stmt) bool {
		how := f.block(body)
		if how == returned {
			end = returned
		}
		return how != returned && how != broke
	}
	switch s := statement.(type) {
	case *syntax.Assign:
		f.variables[s.Name.Name] = f.assigned(s, f.variables[s.Name.Name], s.Indices)
	case *syntax.Assert:
		f.assert(s)
	case *syntax.If:
		if f.holds(s.Cond, f.number(s.Cond)) {
			return f.block(s.Then)
		}
		return f.block(s.Else)
	case *syntax.For:
		f.each(s.Clause, func() bool { return pass(s.Body) })
	case *syntax.While:
		for more := true; more; {
			more = f.holds(s.Cond, f.number(s.Cond)) && pass(s.Body)
		}
	case *syntax.Break:
		return broke
	case *syntax.Continue:
		return continued
	case *syntax.Return:
		f.result = f.expr(s.Value)
		return returned
	case *syntax.Data:
		fail(s, "a model with an infinite series cannot read data; give the numbers as a param")
	}
	return end
}

func (f *frame) assigned(s *syntax.Assign, old value, indices []syntax.Expr) value {
	switch {
	case len(indices) > 0:
		i := f.place(indices[0], f.number(indices[0]), len(old.items))
		f.meter.Spend(int64(10 * len(old.items)))
		items := slices.Clone(old.items)
		items[i] = f.assigned(s, items[i], indices[1:])
		return value{items: items}
	case s.Op == syntax.Set:
		return f.expr(s.Value)
	}
	return number(f.arithmetic(s.Op, old.number, f.number(s.Value)))
}

func (f *frame) assert(s *syntax.Assert) {
	message := "the assert failed: " + s.Message
	if s.Message == "" {
		message += syntax.Excerpt(s.Cond)
	}
	if holds := f.number(s.Cond); !holds.Constant() {
		f.checks = append(f.checks, check{holds, message})
	} else if !f.holds(s.Cond, holds) {
		fail(s, "%s", message)
	}
}

// each calls body for the values of a clause, until that returns false.
func (f *frame) each(c syntax.Clause, body func() bool) {
	span, ok := c.Over.(*syntax.Range)
	if !ok {
		for _, item := range f.expr(c.Over).items {
			if !f.with(c.Var, item, body) {
				return
			}
		}
		return
	}
	first, last := f.whole(span.From, f.number(span.From)), int64(1<<62)
	if !f.endless(span) {
		last = f.whole(span.To, f.number(span.To))
	}
	for i := first; i <= last && f.with(c.Var, number(formula.Int(i)), body); i++ {
		f.meter.Spend(stepCost)
	}
}

func (f *frame) with(name *syntax.Name, v value, body func() bool) bool {
	outer := f.loops
	defer func() { f.loops = outer }()
	f.loops = &binding{name.Name, v, outer}
	return body()
}

func (f *frame) lookUp(name string) (value, bool) {
	for b := f.loops; b != nil; b = b.outer {
		if b.name == name {
			return b.value, true
		}
	}
	v, ok := f.variables[name]
	if !ok {
		v, ok = f.globals[name]
	}
	return v, ok
}

func (f *frame) call(function *syntax.Func, args map[string]value) value {
	inner := &frame{meter: f.meter, functions: f.functions, globals: f.globals, variables: maps.Clone(args), depth: f.depth}
	const mostForks = 8
	return inner.body(function.Body, mostForks)
}

// body returns what the rest of a function does. At an if that depends on an index it follows both ways to the end.
func (f *frame) body(statements []syntax.Stmt, forks int) value {
	for i, statement := range statements {
		s, isIf := statement.(*syntax.If)
		if !isIf || forks == 0 || f.depth == 0 {
			if f.statement(statement) == returned {
				break
			}
			continue
		}
		condition := f.number(s.Cond)
		if !condition.Constant() {
			forks--
		}
		way := func(block []syntax.Stmt) func() value {
			return func() value {
				fork := *f
				fork.variables, fork.checks = maps.Clone(f.variables), nil
				return fork.body(slices.Concat(block, statements[i+1:]), forks)
			}
		}
		f.result = f.branch(s.Cond, condition, way(s.Then), way(s.Else))
		break
	}
	result := f.result
	for _, c := range slices.Backward(f.checks) {
		result = result.mapped(func(e *formula.Expr) *formula.Expr { return choose(c.holds, e, undefined(c.message)) })
	}
	return result
}

func (v value) mapped(change func(*formula.Expr) *formula.Expr) value {
	if v.number != nil {
		return number(change(v.number))
	}
	items := make([]value, len(v.items))
	for i, item := range v.items {
		items[i] = item.mapped(change)
	}
	return value{items: items}
}
