package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A shown value is quoted in the message of a check that fails.
type shown struct {
	name string
	node *ir.Node
}

// require checks subject now if every sample would break the rule, and otherwise when the model runs.
func (l *lowerer) require(at syntax.Node, requirement ir.Requirement, subject *ir.Node, message string, values ...shown) {
	if subject.Kind == ir.Const && requirement.Holds(subject.Value) {
		return
	}
	if subject.Depends&ir.OnInput != 0 {
		l.fail(at, mixedStatistic)
	}
	if l.assured(requirement, subject) {
		return
	}
	if l.frame.site != nil {
		message = l.frame.unit.name + ": " + message
	}
	rule := ir.Rule{Requirement: requirement, Pos: l.site(at).Pos(), Message: message}
	var nodes []*ir.Node
	var known []float64
	for _, v := range values {
		if v.node.Depends&ir.OnInput == 0 && !slices.Contains(rule.Names, v.name) {
			rule.Names, nodes = append(rule.Names, v.name), append(nodes, v.node)
			if v.node.Kind == ir.Const {
				known = append(known, v.node.Value)
			}
		}
	}
	if subject.Kind == ir.Const && len(known) == len(nodes) && l.Unconditional() {
		l.fail(at, "%s", rule.Explain(known))
	}
	l.Check(rule, subject, nodes...)
}

// requireOf is require for an expression's value, which is shown with the variables behind it.
func (l *lowerer) requireOf(e syntax.Expr, requirement ir.Requirement, subject *ir.Node, message string) {
	if subject.Kind != ir.Const || !requirement.Holds(subject.Value) {
		l.require(e, requirement, subject, message, append([]shown{{syntax.Excerpt(e), subject}}, l.variablesIn(e)...)...)
	}
}

func (l *lowerer) variablesIn(e syntax.Expr) (values []shown) {
	const most = 4
	for name := range syntax.All[*syntax.Name](e) {
		v := shown{name.Name, l.frame.vars[name.Name].number}
		if v.node != nil && !slices.Contains(values, v) {
			if values = append(values, v); len(values) == most {
				break
			}
		}
	}
	return values
}

// condition lowers an expression that must be 0 or 1.
func (l *lowerer) condition(e syntax.Expr) *ir.Node {
	node := l.number(e)
	if !isLogical(e) {
		l.requireOf(e, ir.IsCondition, node, "a condition must be true or false (1 or 0)")
	}
	return node
}

func isLogical(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Unary:
		return e.Op == syntax.Not
	case *syntax.Binary:
		return e.Op == syntax.And || e.Op == syntax.Or
	case *syntax.Compare:
		return true
	}
	return false
}

// whole lowers an expression that must be an integer, but for rounding.
func (l *lowerer) whole(e syntax.Expr, role string) *ir.Node {
	node := l.number(e)
	l.requireOf(e, ir.IsWhole, node, role+" must be a whole number")
	if node.Kind == ir.Const && math.Abs(node.Value) >= 1<<53 && ir.IsFinite.Holds(node.Value) {
		l.fail(e, "%s must lie below 2^53, where float64 can still count by ones", role)
	}
	rounded := l.Apply(kernel.Round, node)
	if chance, ok := l.chances[node]; ok {
		l.chances[rounded] = chance
	}
	return rounded
}

const comparedNaN = "NaN cannot be compared"

// compared returns the value of e, which must not be NaN.
func (l *lowerer) compared(e syntax.Expr, node *ir.Node) *ir.Node {
	if l.frame.site == nil && node.Depends != ir.OnInput {
		l.requireOf(e, ir.IsNumber, node, comparedNaN)
	}
	return node
}
