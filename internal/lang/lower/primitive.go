package lower

import (
	"maps"
	"math"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// primitives returns the functions written in Go that a model may call.
func primitives() map[string]builtin {
	all := map[string]builtin{
		"min":      fold{kernel.Min, math.Inf(1)}.lower,
		"max":      fold{kernel.Max, math.Inf(-1)}.lower,
		"sum":      fold{kernel.Add, 0}.lower,
		"product":  fold{kernel.Mul, 1}.lower,
		"argmin":   position(kernel.Min),
		"argmax":   position(kernel.Max),
		"sort":     (*lowerer).sort,
		"len":      (*lowerer).length,
		"choice":   (*lowerer).choice,
		"mvnormal": (*lowerer).mvnormal,
	}
	for name, call := range statisticCalls() {
		all[name] = call.lower
	}
	maps.Copy(all, kernelFunctions())
	maps.Copy(all, distributionFunctions())
	return all
}

// intrinsics returns the functions that only the library may call.
func intrinsics() map[string]builtin {
	return map[string]builtin{
		"unit_uniform":     standardDraw(kernel.Uniform),
		"unit_normal":      standardDraw(kernel.Normal),
		"unit_exponential": standardDraw(kernel.Exponential),
		"rough_normal_quantile": func(l *lowerer, call *syntax.Call) value {
			return number(l.Apply(kernel.NormalOf, l.number(call.Args[0].Value), l.Const(1), l.Const(0)))
		},
		supplied: (*lowerer).nextColumn,
		"is_constant": func(l *lowerer, call *syntax.Call) value {
			if l.expr(call.Args[0].Value).constant() {
				return number(l.Const(1))
			}
			return number(l.Const(0))
		},
		"compared": func(l *lowerer, call *syntax.Call) value {
			x := l.number(call.Args[0].Value)
			if x.Depends != ir.OnInput {
				l.require(call, ir.IsNumber, x, comparedNaN)
			}
			return number(x)
		},
	}
}

func allPrimitives() map[string]builtin {
	all := primitives()
	maps.Copy(all, intrinsics())
	return all
}

func operation(op kernel.Op, names ...string) builtin {
	return func(l *lowerer, call *syntax.Call) value {
		return number(l.apply(call, op, listOf(l.numericArguments(call, names)).numbers(nil)...))
	}
}

func standardDraw(family kernel.Draw) builtin {
	return func(l *lowerer, _ *syntax.Call) value { return number(l.Draw(family)) }
}
