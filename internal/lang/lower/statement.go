package lower

import (
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func (l *lowerer) block(statements []syntax.Stmt) {
	for i, statement := range statements {
		if goOn := l.frame.vars[running].number; !goOn.Is(1) {
			l.branch(statement, goOn, func() {
				for _, flag := range []string{running, looping, open} {
					l.frame.assign(flag, number(l.Const(1)))
				}
				l.block(statements[i:])
			}, func() {})
			return
		}
		l.statement(statement)
	}
}

func (l *lowerer) statement(statement syntax.Stmt) {
	l.spend(statement, 1)
	switch s := statement.(type) {
	case *syntax.Assign:
		l.assign(s)
	case *syntax.Param:
		l.param(s)
	case *syntax.Assert:
		l.assert(s)
	case *syntax.If:
		condition, otherwise := l.condition(s.Cond), func() { l.block(s.Else) }
		if len(s.Else) > 0 {
			otherwise = l.watched(s.Cond, condition, false, otherwise)
		}
		l.branch(s, condition, l.watched(s.Cond, condition, true, func() { l.block(s.Then) }), otherwise)
	case *syntax.For:
		l.each(s, s.Clause, l.assignedIn(s), func() { l.block(s.Body) })
	case *syntax.While:
		l.while(s)
	case *syntax.Continue:
		l.lower(running)
	case *syntax.Break:
		l.lower(running, looping)
	case *syntax.Return:
		l.frame.assign(returned, l.expr(s.Value))
		l.lower(running, looping, open)
	case *syntax.Data:
		l.data(s)
	}
}

func (l *lowerer) lower(flags ...string) {
	for _, flag := range flags {
		l.frame.assign(flag, number(l.Const(0)))
	}
}

func (l *lowerer) assign(s *syntax.Assign) {
	defer l.drawingFor(s.Name.Name)()
	switch {
	case len(s.Indices) > 0:
		l.assignItem(s)
	case s.Op == syntax.Set:
		l.set(s, s.Name.Name, l.expr(s.Value))
	default:
		l.frame.assign(s.Name.Name, number(l.arithmetic(s, s.Op, l.number(s.Name), l.number(s.Value))))
	}
}

func (l *lowerer) assert(s *syntax.Assert) {
	message := s.Message
	if message == "" {
		message = "the check " + syntax.Excerpt(s.Cond) + " fails"
	}
	l.require(s, ir.IsTrue, l.condition(s.Cond), message, l.variablesIn(s.Cond)...)
}
