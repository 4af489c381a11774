package check

import (
	"maps"
	"slices"
	"strconv"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A scope is the top level or the body of one function.
type scope struct {
	*checker
	flow
	function  *function           // nil at the top level
	variables map[string]variable // all that the scope sets, anywhere
	indices   map[string]int      // how many of the enclosing loops have each index
	loop      *loop               // the innermost, or nil
	blocks    int                 // how many enclose the current statement
	returns   int                 // seen so far
}

type variable struct {
	line  int    // where it is first set
	fixed string // "a parameter" or "a table", which cannot be assigned; or ""
}

func (c *checker) newScope(fn *function) *scope {
	return &scope{
		checker: c, function: fn, set: map[string]bool{},
		variables: map[string]variable{}, indices: map[string]int{},
	}
}

// declare notes every variable that the statements set.
func (s *scope) declare(stmts []syntax.Stmt) {
	for _, stmt := range stmts {
		syntax.Walk(stmt, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Assign:
				s.declareVariable(n.Name, "")
			case *syntax.Param:
				s.declareVariable(n.Name, "a parameter")
			case *syntax.Data:
				s.declareVariable(n.Name, "a table")
			case *syntax.Func, syntax.Expr:
				return false
			}
			return true
		})
	}
}

func (s *scope) declareVariable(name *syntax.Name, fixed string) {
	s.refuseConstant(name)
	if first, declared := s.variables[name.Name]; !declared {
		s.variables[name.Name] = variable{name.Pos().Line, fixed}
	} else if fixed != "" {
		s.fail(name.Pos(), "%s is already set on line %d", name.Name, first.line)
	}
}

func (s *scope) refuseConstant(name *syntax.Name) {
	if slices.Contains(s.builtins.Constants, name.Name) {
		s.fail(name.Pos(), "%s is a built-in constant; use another name", name.Name)
	}
}

// withIndex runs body with a loop's index in scope.
func (s *scope) withIndex(index *syntax.Name, body func()) {
	s.refuseConstant(index)
	s.indices[index.Name]++
	body()
	if s.indices[index.Name]--; s.indices[index.Name] == 0 {
		delete(s.indices, index.Name)
	}
}

func (s *scope) has(name string) bool {
	_, ok := s.variables[name]
	return ok
}

func (s *scope) sees(name string) bool { return s.indices[name] > 0 || s.has(name) || s.top.has(name) }

func (s *scope) visibleNames() []string {
	return slices.Concat(s.builtins.Constants, slices.Collect(maps.Keys(s.indices)),
		slices.Collect(maps.Keys(s.variables)), slices.Collect(maps.Keys(s.top.variables)))
}

// expr checks x, which may be nil.
func (s *scope) expr(x syntax.Expr) {
	syntax.Walk(x, func(n syntax.Node) bool {
		if s.err != nil {
			return false
		}
		switch n := n.(type) {
		case *syntax.Name:
			s.read(n)
		case *syntax.Number:
			s.suffix(n)
		case *syntax.Call:
			s.call(n)
		case *syntax.Generator:
			s.generate(n.Clause, n.Body)
			return false
		}
		return true
	})
}

// generate checks expressions that are computed once for each round of a clause.
func (s *scope) generate(clause syntax.Clause, each ...syntax.Expr) {
	s.expr(clause.Over)
	s.withIndex(clause.Var, func() {
		for _, x := range each {
			s.expr(x)
		}
	})
}

func (s *scope) suffix(n *syntax.Number) {
	if n.Suffix != "" && s.sees(n.Suffix) {
		text := n.Text()
		s.fail(n.Pos(), "%s is ambiguous, as %s is also a variable: write %s * %[2]s, or %[4]s",
			text, n.Suffix, text[:len(text)-len(n.Suffix)], strconv.FormatFloat(n.Value, 'f', -1, 64))
	}
}

func (s *scope) read(n *syntax.Name) {
	switch name := n.Name; {
	case s.indices[name] > 0, s.set[name], slices.Contains(s.builtins.Constants, name):
	case s.has(name):
		s.failUnset(n)
	case s.top.has(name):
		s.function.reads = append(s.function.reads, name)
	default:
		s.fail(n.Pos(), "%s", s.unknownName(name))
	}
}

func (s *scope) failUnset(n *syntax.Name) {
	v := s.variables[n.Name]
	switch {
	case s.function != nil && s.top.has(n.Name):
		s.fail(n.Pos(), "this function sets %s, so it is not the %[1]s outside and has no value yet; pass that as an argument, and return the result", n.Name)
	case v.fixed != "":
		s.fail(n.Pos(), "%s is read before line %d sets it", n.Name, v.line)
	default:
		s.fail(n.Pos(), "%s may be read before it is set (line %d); give it a value first, outside any if or loop: %[1]s = 0", n.Name, v.line)
	}
}
