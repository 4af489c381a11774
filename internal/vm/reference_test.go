package vm_test

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// reference runs one sample straight from the syntax tree, with no folding, batches or branches turned to data.
type reference struct {
	functions map[string]*syntax.Func
	vars      map[string]float64
	lists     map[string][]float64
	result    float64
}

type jump int

const (
	onward jump = iota
	continued
	broke
	returned
)

// broken is the panic of a sample that breaks a rule.
type broken struct{}

func insist(holds bool) {
	if !holds {
		panic(broken{})
	}
}

// interpret returns the final variables, or false if the sample fails. The given variables stand in for their draws.
func interpret(file *syntax.File, draws map[string]float64) (vars map[string]float64, ok bool) {
	defer func() {
		if problem := recover(); problem != nil && problem != (broken{}) {
			panic(problem)
		}
	}()
	r := &reference{functions: map[string]*syntax.Func{}, vars: draws, lists: map[string][]float64{}}
	for function := range syntax.All[*syntax.Func](file) {
		r.functions[function.Name.Name] = function
	}
	r.block(file.Stmts[len(draws):])
	return r.vars, true
}

func (r *reference) block(statements []syntax.Stmt) jump {
	for _, statement := range statements {
		if j := r.statement(statement); j != onward {
			return j
		}
	}
	return onward
}

func (r *reference) statement(statement syntax.Stmt) jump {
	switch s := statement.(type) {
	case *syntax.Assign:
		r.assign(s)
	case *syntax.If:
		if r.holds(s.Cond) {
			return r.block(s.Then)
		}
		return r.block(s.Else)
	case *syntax.While:
		return r.loop(func() bool { return r.holds(s.Cond) }, s.Body)
	case *syntax.For:
		return r.loop(r.stepper(s.Clause), s.Body)
	case *syntax.Break:
		return broke
	case *syntax.Continue:
		return continued
	case *syntax.Return:
		r.result = r.expr(s.Value)
		return returned
	}
	return onward
}

func (r *reference) assign(s *syntax.Assign) {
	name := s.Name.Name
	if list := r.list(s.Value); list != nil {
		r.lists[name] = list
	} else if value := r.expr(s.Value); len(s.Indices) > 0 {
		item := &r.lists[name][int(r.expr(s.Indices[0]))-1]
		*item = arithmetic(s.Op, *item, value)
	} else {
		r.vars[name] = arithmetic(s.Op, r.vars[name], value)
	}
}

// stepper gives a function that sets the clause's variable to its next value, if there is one.
func (r *reference) stepper(clause syntax.Clause) func() bool {
	values := r.list(clause.Over)
	return func() bool {
		if len(values) == 0 {
			return false
		}
		r.vars[clause.Var.Name], values = values[0], values[1:]
		return true
	}
}

// list returns a copy of a list, or nil for a number.
func (r *reference) list(expression syntax.Expr) (items []float64) {
	switch e := expression.(type) {
	case *syntax.Name:
		return slices.Clone(r.lists[e.Name])
	case *syntax.Range:
		for i, last := r.expr(e.From), r.expr(e.To); i <= last; i++ {
			items = append(items, i)
		}
	case *syntax.Generator:
		for more := r.stepper(e.Clause); more(); {
			items = append(items, r.expr(e.Body))
		}
	case *syntax.Call:
		if e.Func == "sort" {
			items = r.list(e.Args[0].Value)
			insist(!slices.ContainsFunc(items, math.IsNaN))
			slices.Sort(items)
		}
	}
	return items
}

func (r *reference) loop(more func() bool, body []syntax.Stmt) jump {
	for more() {
		switch r.block(body) {
		case broke:
			return onward
		case returned:
			return returned
		}
	}
	return onward
}

func (r *reference) holds(e syntax.Expr) bool { return r.expr(e) == 1 }

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (r *reference) expr(expression syntax.Expr) float64 {
	switch e := expression.(type) {
	case *syntax.Number:
		return e.Value
	case *syntax.Name:
		return r.vars[e.Name]
	case *syntax.Index:
		return r.list(e.X)[int(r.expr(e.Index))-1]
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return truth(!r.holds(e.X))
		}
		return -r.expr(e.X)
	case *syntax.Binary:
		switch e.Op {
		case syntax.And:
			return truth(r.holds(e.X) && r.holds(e.Y))
		case syntax.Or:
			return truth(r.holds(e.X) || r.holds(e.Y))
		}
		return arithmetic(e.Op, r.expr(e.X), r.expr(e.Y))
	case *syntax.Compare:
		return truth(r.compare(e))
	case *syntax.Conditional:
		if r.holds(e.Cond) {
			return r.expr(e.Then)
		}
		return r.expr(e.Else)
	}
	return r.call(expression.(*syntax.Call))
}

func arithmetic(op syntax.Op, x, y float64) float64 {
	switch op {
	case syntax.Add:
		return x + y
	case syntax.Sub:
		return x - y
	case syntax.Mul:
		return float64(x * y)
	case syntax.Div:
		return x / y
	}
	return y
}

func (r *reference) comparable(e syntax.Expr) float64 {
	x := r.expr(e)
	insist(!math.IsNaN(x))
	return x
}

func (r *reference) compare(e *syntax.Compare) bool {
	x := r.comparable(e.Operands[0])
	for i, op := range e.Ops {
		y := r.comparable(e.Operands[i+1])
		outcomes := map[syntax.Op]bool{
			syntax.Less: x < y, syntax.LessEqual: x <= y, syntax.Greater: x > y,
			syntax.GreaterEqual: x >= y, syntax.Equal: x == y, syntax.NotEqual: x != y,
		}
		if !outcomes[op] {
			return false
		}
		x = y
	}
	return true
}

func (r *reference) call(call *syntax.Call) float64 {
	if function := r.functions[call.Func]; function != nil {
		inner := &reference{functions: r.functions, vars: map[string]float64{}, lists: map[string][]float64{}}
		for i, param := range function.Params {
			inner.vars[param.Name] = r.expr(call.Args[i].Value)
		}
		inner.block(function.Body)
		return inner.result
	}
	first := call.Args[0].Value
	switch call.Func {
	case "sum":
		total := 0.0
		for _, x := range r.list(first) {
			total += x
		}
		return total
	case "argmax":
		items := r.list(first)
		insist(!slices.ContainsFunc(items, math.IsNaN))
		return float64(slices.Index(items, slices.Max(items)) + 1)
	case "argmin":
		items := r.list(first)
		insist(!slices.ContainsFunc(items, math.IsNaN))
		return float64(slices.Index(items, slices.Min(items)) + 1)
	case "min":
		return min(r.comparable(first), r.comparable(call.Args[1].Value))
	case "max":
		return max(r.comparable(first), r.comparable(call.Args[1].Value))
	case "mod":
		return kernel.Mod.Eval(r.expr(first), r.expr(call.Args[1].Value))
	}
	return map[string]func(float64) float64{"abs": math.Abs, "floor": math.Floor, "sqrt": math.Sqrt}[call.Func](r.expr(first))
}
