package syntax

import "iter"

// Walk calls visit for n and then, if it returns true, for n's children in source order.
// Names being defined or assigned are visited too. A nil n is skipped.
func Walk(n Node, visit func(Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	switch n := n.(type) {
	case *File:
		walkEach(visit, n.Stmts...)
	case *Unary:
		Walk(n.X, visit)
	case *Binary:
		walkEach(visit, n.X, n.Y)
	case *Compare:
		walkEach(visit, n.Operands...)
	case *Conditional:
		walkEach(visit, n.Cond, n.Then, n.Else)
	case *Call:
		for _, arg := range n.Args {
			Walk(arg.Value, visit)
		}
		Walk(n.Given, visit)
	case *List:
		walkEach(visit, n.Items...)
	case *Generator:
		walkEach[Expr](visit, n.Body, n.Var, n.Over)
	case *Range:
		walkEach(visit, n.From, n.To)
	case *Index:
		walkEach(visit, n.X, n.Index)
	case *Field:
		Walk(n.X, visit)
	case Stmt:
		walkStmt(n, visit)
	}
}

func walkStmt(s Stmt, visit func(Node) bool) {
	switch s := s.(type) {
	case *Assign:
		Walk(s.Name, visit)
		walkEach(visit, s.Indices...)
		Walk(s.Value, visit)
	case *Param:
		walkEach[Expr](visit, s.Name, s.Value)
	case *Data:
		Walk(s.Name, visit)
	case *Assert:
		Walk(s.Cond, visit)
	case *If:
		Walk(s.Cond, visit)
		walkEach(visit, s.Then...)
		walkEach(visit, s.Else...)
	case *For:
		walkEach[Expr](visit, s.Var, s.Over)
		walkEach(visit, s.Body...)
	case *While:
		Walk(s.Cond, visit)
		walkEach(visit, s.Body...)
	case *Return:
		Walk(s.Value, visit)
	case *Func:
		Walk(s.Name, visit)
		walkEach(visit, s.Params...)
		walkEach(visit, s.Body...)
	case *Estimate:
		walkEach(visit, s.Index, s.Value)
		if s.Family != nil {
			walkEach[Expr](visit, s.Family.Var, s.Family.Over)
		}
		Walk(s.Within, visit)
	case *Describe:
		Walk(s.Value, visit)
		Walk(s.Given, visit)
	case *Unused:
		Walk(s.Value, visit)
	}
}

func walkEach[N Node](visit func(Node) bool, nodes ...N) {
	for _, n := range nodes {
		Walk(n, visit)
	}
}

// All yields every node of type N in and under root, in source order: All[*Call](file).
func All[N Node](root Node) iter.Seq[N] {
	return func(yield func(N) bool) {
		more := true
		Walk(root, func(n Node) bool {
			if found, ok := n.(N); ok && more {
				more = yield(found)
			}
			return more
		})
	}
}
