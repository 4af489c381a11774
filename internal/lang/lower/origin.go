package lower

import (
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// Draws remember where in the model they come from, so that their influence can be reported by name.

func (l *lowerer) drawingAt(call syntax.Node) (restore func()) {
	outer := l.Origin
	l.Origin.Call = l.site(call)
	return func() { l.Origin = outer }
}

func (l *lowerer) drawingFor(variable string) (restore func()) {
	outer := l.Origin
	if l.frame.site == nil {
		l.Origin.Variable = variable
	}
	return func() { l.Origin = outer }
}

// item lowers an item of a list that is being made. The first few of an assigned list get names of their own.
func (l *lowerer) item(e syntax.Expr, place int) value {
	const named = 12
	if variable := l.Origin.Variable; variable != "" && l.Origin.Call == nil && !strings.HasSuffix(variable, "]") {
		index := strconv.Itoa(min(place, named) + 1)
		if place >= named {
			index += "..."
		}
		defer l.drawingFor(variable + "[" + index + "]")()
	}
	return l.expr(e)
}
