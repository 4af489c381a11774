// Package check finds the mistakes in a model that show without computing any value.
//
// Variables belong to the top level or to one function, not to a block. A name that a function
// assigns anywhere is local to it. A loop's index is local to its loop, and hides a variable of
// the same name. Calls have a namespace of their own, where a model's function hides a built-in.
package check

import (
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// Builtins lists the names that a model may use without defining them.
type Builtins struct {
	Functions, Constants []string
}

// File checks a model. An error is a *syntax.Error.
func File(f *syntax.File, builtins Builtins) error {
	c := newChecker(builtins)
	c.file(f)
	if len(c.results) == 0 {
		c.failNothingToEstimate(f)
	}
	return c.err
}

// Library checks a file that only defines functions.
func Library(f *syntax.File, builtins Builtins) error {
	for _, s := range f.Stmts {
		if _, ok := s.(*syntax.Func); !ok {
			return syntax.Errorf(s.Pos(), "a library holds only fn definitions")
		}
	}
	c := newChecker(builtins)
	c.file(f)
	return c.err
}

// Expr checks an expression that stands outside any model, such as a parameter's new value.
func Expr(x syntax.Expr, builtins Builtins) error {
	c := newChecker(builtins)
	c.top.expr(x)
	return c.err
}

type checker struct {
	builtins  Builtins
	functions map[string]*function
	top       *scope
	results   []syntax.Stmt // estimates and describes
	root      syntax.Node
	err       error // the first mistake
}

func newChecker(builtins Builtins) *checker {
	c := &checker{builtins: builtins, functions: map[string]*function{}}
	c.top = c.newScope(nil)
	return c
}

func (c *checker) fail(pos syntax.Pos, format string, args ...any) {
	if c.err == nil {
		c.err = syntax.Errorf(pos, format, args...)
	}
}

func (c *checker) file(f *syntax.File) {
	c.root = f
	functions := c.declareFunctions(f.Stmts)
	c.top.declare(f.Stmts)
	for _, fn := range functions {
		c.functionBody(fn)
	}
	for _, fn := range functions {
		c.refuseRecursion(fn, nil)
	}
	c.top.statements(f.Stmts)
	c.checkResults()
}

// checkResults comes last, since an estimate sees the sample's final values wherever it stands.
func (c *checker) checkResults() {
	labels := map[string]syntax.Pos{}
	for _, result := range c.results {
		switch result := result.(type) {
		case *syntax.Describe:
			c.top.expr(result.Value)
			c.top.expr(result.Given)
		case *syntax.Estimate:
			c.top.expr(result.Within)
			if result.Family != nil {
				c.top.generate(*result.Family, result.Index, result.Value)
				continue
			}
			c.top.expr(result.Value)
			if first, taken := labels[result.Label]; taken {
				c.fail(result.Pos(), "the estimate on line %d has the same label; give this one another", first.Line)
			}
			labels[result.Label] = result.Pos()
		}
	}
}

func (c *checker) failNothingToEstimate(f *syntax.File) {
	pos, example := f.Pos(), "x"
	for _, s := range f.Stmts {
		pos = s.Pos()
		if assign, ok := s.(*syntax.Assign); ok {
			example = assign.Name.Name
		}
	}
	c.fail(pos, "this model has nothing to estimate; end it with a line such as estimate %s", example)
}
