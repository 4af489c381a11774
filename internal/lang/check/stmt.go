package check

import (
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A loop holds where continue and break lead.
type loop struct{ next, exit *junction }

func (s *scope) statements(list []syntax.Stmt) {
	for _, stmt := range list {
		if s.unreachable {
			s.fail(stmt.Pos(), "this can never run, as every path before it ends in break, continue or return")
		}
		if s.err != nil {
			return
		}
		s.statement(stmt)
	}
}

func (s *scope) block(list []syntax.Stmt) {
	s.blocks++
	s.statements(list)
	s.blocks--
}

func (s *scope) statement(stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.Assign:
		s.assign(stmt)
	case *syntax.Assert:
		s.expr(stmt.Cond)
	case *syntax.If:
		s.expr(stmt.Cond)
		after := s.fork()
		s.block(stmt.Then)
		s.jump(after)
		s.rewind(after)
		s.block(stmt.Else)
		s.join(after)
	case *syntax.For:
		s.forLoop(stmt)
	case *syntax.While:
		s.whileLoop(stmt)
	case *syntax.Break:
		if s.inLoop(stmt) {
			s.jump(s.loop.exit)
		}
	case *syntax.Continue:
		if s.inLoop(stmt) {
			s.jump(s.loop.next)
		}
	case *syntax.Return:
		if s.function == nil {
			s.fail(stmt.Pos(), "return belongs in a function; a model gives its result with estimate %s", syntax.Excerpt(stmt.Value))
		}
		s.expr(stmt.Value)
		s.returns++
		s.unreachable = true
	case *syntax.Unused:
		s.expr(stmt.Value)
		s.fail(stmt.Pos(), "nothing uses this value; %s", s.useFor(stmt))
	default:
		s.declaration(stmt)
	}
}

// declaration checks the statements that stand only at the top level.
func (s *scope) declaration(stmt syntax.Stmt) {
	var what string
	switch stmt := stmt.(type) {
	case *syntax.Param:
		what = "param"
		s.expr(stmt.Value)
		s.define(stmt.Name.Name)
	case *syntax.Data:
		what = "data"
		s.define(stmt.Name.Name)
	case *syntax.Func:
		what = "fn"
	case *syntax.Estimate:
		what, s.results = "estimate", append(s.results, stmt)
	case *syntax.Describe:
		what, s.results = "describe", append(s.results, stmt)
	}
	if s.blocks > 0 {
		s.fail(stmt.Pos(), "%s stands at the top level, outside any { }%s", what, s.insteadOfNesting(stmt))
	}
}

func (s *scope) inLoop(stmt syntax.Stmt) bool {
	if s.loop == nil {
		s.fail(stmt.Pos(), "%s belongs in a for or a while", stmt.Text())
	}
	return s.loop != nil
}

func (s *scope) assign(a *syntax.Assign) {
	name := a.Name.Name
	switch v := s.variables[name]; {
	case s.indices[name] > 0:
		s.fail(a.Pos(), "%s is the loop's index, and cannot be set; copy it to another variable, or use while", name)
	case v.fixed != "":
		s.fail(a.Pos(), "%s is %s (line %d), and cannot be set; copy it to another variable", name, v.fixed, v.line)
	case a.Op == syntax.Set && a.Indices == nil, s.set[name]:
	case v.line == a.Pos().Line && s.similarVariable(name) != "":
		s.fail(a.Pos(), "%s has no value yet; did you mean %s?", name, s.similarVariable(name))
	case a.Indices != nil && s.function == nil:
		s.fail(a.Pos(), "the list %s may not exist yet; make it first: %[1]s = [0 for i in 1..n]", name)
	default:
		s.failUnset(a.Name)
	}
	for _, index := range a.Indices {
		s.expr(index)
	}
	s.expr(a.Value)
	s.define(name)
}

func (s *scope) similarVariable(name string) string { return syntax.Suggest(name, s.order) }

// loopBody checks one round, which is enough: later rounds start with no fewer names set.
// It leaves the flow at the end of the round.
func (s *scope) loopBody(body []syntax.Stmt, exit *junction) {
	outer := s.loop
	s.loop = &loop{next: s.fork(), exit: exit}
	s.block(body)
	s.join(s.loop.next)
	s.loop = outer
}

func (s *scope) forLoop(f *syntax.For) {
	s.expr(f.Over)
	exit := s.fork()
	exit.reached = !neverEmpty(f.Over)
	s.withIndex(f.Var, func() { s.loopBody(f.Body, exit) })
	s.join(exit)
}

func (s *scope) whileLoop(w *syntax.While) {
	s.expr(w.Cond)
	exit, returns := s.fork(), s.returns
	value, known := literal(w.Cond)
	exit.reached = !known || value != 1
	s.loopBody(w.Body, exit)
	if !exit.reached && s.returns == returns {
		s.fail(w.Pos(), "this loop never ends; it needs a break")
	}
	s.unreachable = true // the end of a round leads back to the condition
	s.join(exit)
}

// neverEmpty reports whether the text alone shows that a loop runs. A parameter may be overridden.
func neverEmpty(over syntax.Expr) bool {
	switch over := over.(type) {
	case *syntax.List:
		return len(over.Items) > 0
	case *syntax.Range:
		from, fromKnown := literal(over.From)
		to, toKnown := literal(over.To)
		return fromKnown && toKnown && from <= to
	}
	return false
}

func literal(x syntax.Expr) (value float64, ok bool) {
	switch x := x.(type) {
	case *syntax.Number:
		return x.Value, true
	case *syntax.Name:
		return 1, x.Name == "true"
	case *syntax.Unary:
		value, ok = literal(x.X)
		return -value, ok && x.Op == syntax.Sub
	}
	return 0, false
}
