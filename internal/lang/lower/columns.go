package lower

import (
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// supplied is the function, which no model can name, that gives a variable its column.
const supplied = " supplied"

// withColumns returns the file with an assignment in front for each variable that it reads before it sets any.
func withColumns(file *syntax.File) (*syntax.File, []*syntax.Name) {
	var columns []*syntax.Name
	known := map[string]int{}
	for _, constant := range builtins().Constants {
		known[constant]++
	}
	var visit func(syntax.Node) bool
	within := func(clause syntax.Clause, inner ...syntax.Node) {
		syntax.Walk(clause.Over, visit)
		known[clause.Var.Name]++
		for _, node := range inner {
			syntax.Walk(node, visit)
		}
		known[clause.Var.Name]--
	}
	visit = func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Func:
		case *syntax.Name:
			if known[n.Name] == 0 {
				columns, known[n.Name] = append(columns, n), 1
			}
		case *syntax.Param:
			known[n.Name.Name]++
		case *syntax.Data:
			known[n.Name.Name]++
		case *syntax.Assign:
			if syntax.Walk(n.Value, visit); n.Op == syntax.Set {
				known[n.Name.Name]++
			}
			return true
		case *syntax.Generator:
			within(n.Clause, n.Body)
		case *syntax.For:
			within(n.Clause, &syntax.File{Stmts: n.Body})
		case *syntax.Estimate:
			if n.Family == nil {
				return true
			}
			within(*n.Family, n.Index, n.Value, n.Within)
		default:
			return true
		}
		return false
	}
	// Results see the final values, wherever they stand.
	isResult := func(s syntax.Stmt) bool {
		_, estimate := s.(*syntax.Estimate)
		_, describe := s.(*syntax.Describe)
		return estimate || describe
	}
	for _, results := range []bool{false, true} {
		for _, s := range file.Stmts {
			if isResult(s) == results {
				syntax.Walk(s, visit)
			}
		}
	}
	longer := *file
	longer.Stmts = nil
	for _, name := range columns {
		longer.Stmts = append(longer.Stmts, &syntax.Assign{Name: name, Op: syntax.Set, Value: &syntax.Call{Func: supplied}})
	}
	longer.Stmts = slices.Concat(longer.Stmts, file.Stmts)
	return &longer, columns
}

// nextColumn relies on the assignments of withColumns coming first, and in order.
func (l *lowerer) nextColumn(*syntax.Call) value {
	l.supplied++
	return number(l.Column(l.supplied - 1))
}
