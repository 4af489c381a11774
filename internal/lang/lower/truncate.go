package lower

import (
	"maps"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/library"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// distributionFunctions returns the functions that take a distribution as an argument.
func distributionFunctions() map[string]builtin {
	return map[string]builtin{"truncate": (*lowerer).truncate}
}

func (l *lowerer) truncate(call *syntax.Call) value {
	call, at := withoutAt(call)
	return l.outcome(l.cutLaw(call), at)
}

// cutLaw reads a call of truncate.
func (l *lowerer) cutLaw(call *syntax.Call) law {
	if len(call.Args) < 2 || call.Args[0].Name != "" {
		l.fail(call, "truncate takes a distribution and min=, max= or both, as in truncate(normal(0, 1), min=0)")
	}
	d := l.writtenLaw(call.Args[0].Value)
	d.site = l.site(call)
	var given []string
	for i, arg := range call.Args[1:] {
		name := arg.Name
		if name == "" && len(call.Args) == 3 {
			name = []string{"min", "max"}[i]
		}
		if name != "min" && name != "max" || slices.Contains(given, name) {
			l.fail(arg.Value, "name the ends of truncate's range min= and max=, once each")
		}
		given = append(given, name)
		end := l.compared(arg.Value, l.sampled(arg.Value, number(l.number(arg.Value)).numbers(nil))[0])
		if name == "min" {
			d.min = l.Apply(kernel.Max, d.min, end)
		} else {
			d.max = l.Apply(kernel.Min, d.max, end)
		}
	}
	return d
}

// writtenLaw reads an expression as a distribution, without drawing from it.
func (l *lowerer) writtenLaw(expression syntax.Expr) law {
	switch e := expression.(type) {
	case *syntax.Binary:
		if e.Op == syntax.To {
			return l.intervalLaw(e)
		}
	case *syntax.Call:
		u := l.load(library.Distributions, e.Func)
		switch _, at := withoutAt(e); {
		case l.frame.unit.functions[e.Func] != nil || e.Given != nil:
		case at != nil:
			l.fail(at, "at= belongs to truncate itself, as in truncate(normal(0, 1), min=0, at=u)")
		case e.Func == "truncate":
			return l.cutLaw(e)
		case u != nil:
			return l.calledLaw(e, u)
		}
	}
	l.fail(expression, "truncate needs a distribution written out, such as normal(0, 1) or 5 to 10, and cannot cut %s; "+
		"for any other value x, write mean(x given x > 0), or draw again in a while loop", syntax.Excerpt(expression))
	return law{}
}

// truncated calls a function of the library's file truncated, with the law's range and then more.
func (l *lowerer) truncated(d law, table *countTable, function string, more ...value) value {
	defer l.internally()()
	maps.Copy(l.primitives, baseFunctions(d, table))
	u := l.special("truncated", d.name)
	return l.inline(u, u.functions[function], d.site, append([]value{number(d.min), number(d.max)}, more...))
}

// baseFunctions is how that file sees the law.
func baseFunctions(d law, table *countTable) map[string]builtin {
	truth := func(holds bool) builtin {
		return func(l *lowerer, _ *syntax.Call) value {
			if holds {
				return number(l.Const(1))
			}
			return number(l.Const(0))
		}
	}
	own := func(function string, names ...string) builtin {
		return func(l *lowerer, call *syntax.Call) value { return l.ask(d, function, l.arguments(call, names)...) }
	}
	return map[string]builtin{
		"base_parameters": func(*lowerer, *syntax.Call) value { return listOf(d.params) },
		"base_draw":       own("draw"),
		"base_support":    own("support"),
		"base_tails":      own("tails", "x"),
		"base_inverse":    own("inverse", "p", "q"),
		"base_whole":      truth(d.functions["whole"] != nil),
		"base_searched":   truth(d.functions["searched"] != nil),
		"base_has_table":  truth(table != nil),
		"base_table": func(l *lowerer, call *syntax.Call) value {
			return number(l.lookUp(table, l.number(call.Args[0].Value)))
		},
	}
}
