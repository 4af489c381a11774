package check

import (
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

type function struct {
	*syntax.Func
	params map[string]int // each argument's place
	calls  []*syntax.Call // of the model's own functions
	reads  []string       // top-level names

	visiting, visited bool // in the search for recursion
}

func (fn *function) paramNames() []string {
	names := make([]string, len(fn.Params))
	for i, param := range fn.Params {
		names[i] = param.Name
	}
	return names
}

func (fn *function) signature() string {
	return fn.Name.Name + "(" + strings.Join(fn.paramNames(), ", ") + ")"
}

func (c *checker) declareFunctions(stmts []syntax.Stmt) []*function {
	var functions []*function
	for _, stmt := range stmts {
		decl, ok := stmt.(*syntax.Func)
		if !ok {
			continue
		}
		if first := c.functions[decl.Name.Name]; first != nil {
			c.fail(decl.Name.Pos(), "the function %s is already defined on line %d", decl.Name.Name, first.Pos().Line)
		}
		fn := &function{Func: decl, params: map[string]int{}}
		for i, param := range decl.Params {
			if _, taken := fn.params[param.Name]; taken {
				c.fail(param.Pos(), "two arguments are named %s", param.Name)
			}
			fn.params[param.Name] = i
		}
		c.functions[decl.Name.Name], functions = fn, append(functions, fn)
	}
	return functions
}

func (c *checker) functionBody(fn *function) {
	s := c.newScope(fn)
	for _, param := range fn.Params {
		s.declareVariable(param, "")
		s.define(param.Name)
	}
	s.declare(fn.Body)
	s.block(fn.Body)
	if !s.unreachable {
		c.fail(fn.Name.Pos(), "%s may end without a value; make its last line a return", fn.Name.Name)
	}
}

func (c *checker) refuseRecursion(fn *function, path []string) {
	if fn.visited {
		return
	}
	fn.visiting, path = true, append(path, fn.Name.Name)
	for _, call := range fn.calls {
		if callee := c.functions[call.Func]; !callee.visiting {
			c.refuseRecursion(callee, path)
		} else if c.err == nil {
			cycle := strings.Join(path[slices.Index(path, call.Func):], " calls ")
			c.fail(call.Pos(), "%s calls %s, but a function cannot be recursive; use a loop", cycle, call.Func)
		}
	}
	fn.visiting, fn.visited = false, true
}

func (s *scope) call(call *syntax.Call) {
	fn := s.functions[call.Func]
	if fn == nil {
		if !slices.Contains(s.builtins.Functions, call.Func) {
			s.fail(call.Pos(), "%s", s.unknownFunction(call.Func))
		}
		return
	}
	s.arguments(call, fn)
	if s.function != nil {
		s.function.calls = append(s.function.calls, call)
	} else {
		s.requireReads(call, fn)
	}
}

// requireReads checks that whatever fn reads from the top level is set by the time of the call.
func (s *scope) requireReads(call *syntax.Call, fn *function) {
	// The flow remembers the answer, under a name that no variable can have.
	checked := "(" + fn.Name.Name + ")"
	if s.set[checked] {
		return
	}
	s.define(checked)
	for _, name := range fn.reads {
		if !s.set[name] {
			s.fail(call.Pos(), "%s reads %s, which may not be set yet (line %d); set it before this call, or pass it as an argument",
				fn.Name.Name, name, s.variables[name].line)
		}
	}
	for _, inner := range fn.calls {
		s.requireReads(call, s.functions[inner.Func])
	}
}

func (s *scope) arguments(call *syntax.Call, fn *function) {
	if call.Given != nil {
		s.fail(call.Given.Pos(), "given belongs inside a statistic such as mean, not in a call of %s", call.Func)
	}
	given := make([]bool, len(fn.Params))
	for i, arg := range call.Args {
		place, known := i, i < len(given)
		if arg.Name != "" {
			place, known = fn.params[arg.Name]
		}
		switch {
		case known && !given[place]:
			given[place] = true
			continue
		case known:
			s.fail(arg.Pos, "the argument %s is given twice, by position and by name", arg.Name)
		case arg.Name != "":
			s.fail(arg.Pos, "%s has no argument %s%s", fn.signature(), arg.Name, syntax.DidYouMean(arg.Name, fn.paramNames()))
		default:
			s.fail(arg.Pos, "too many arguments for %s", fn.signature())
		}
		return
	}
	if missing := slices.Index(given, false); missing >= 0 {
		s.fail(call.Pos(), "%s needs a value for %s", fn.signature(), fn.Params[missing].Name)
	}
}
