package interpret

import (
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

type expr = *formula.Expr

func add(x, y expr) expr { return formula.New(formula.Add, x, y) }
func mul(x, y expr) expr { return formula.New(formula.Mul, x, y) }
func div(x, y expr) expr { return formula.New(formula.Div, x, y) }
func halve(x expr) expr  { return div(x, formula.Int(2)) }
func square(x expr) expr { return mul(x, x) }
func sqrt(x expr) expr   { return formula.New(formula.Pow, x, halve(one())) }
func exp(x expr) expr    { return formula.New(formula.Exp, x) }
func log(x expr) expr    { return formula.New(formula.Log, x) }
func floor(x expr) expr  { return formula.New(formula.Floor, x) }
func erfc(x expr) expr   { return formula.New(formula.Erfc, x) }
func atan(x expr) expr   { return formula.New(formula.Atan, x) }
func one() expr          { return formula.Int(1) }
func pi() expr           { return formula.New(formula.Pi) }

func choose(c, x, y expr) expr  { return formula.New(formula.Select, c, x, y) }
func undefined(why string) expr { return formula.Of(ball.Undefined(why)) }
func positive(x expr) expr      { return formula.New(formula.Positive, x) }
func not(c expr) expr           { return formula.Sub(one(), c) }
func differ(x, y expr) expr     { return add(less(x, y), less(y, x)) }
func sign(x expr) expr          { return formula.Sub(positive(x), positive(formula.Neg(x))) }
func lesser(x, y expr) expr     { return choose(less(y, x), y, x) }
func greater(x, y expr) expr    { return choose(less(x, y), y, x) }

func less(x, y expr) expr {
	switch {
	case x == y || x == infinity:
		return formula.Int(0)
	case y == infinity:
		return one()
	}
	return positive(formula.Sub(y, x))
}

func asin(x expr) expr {
	return mul(formula.Int(2), atan(div(x, add(one(), sqrt(formula.Sub(one(), square(x)))))))
}

func atan2(y, x expr) expr {
	halfTurn := choose(positive(formula.Neg(y)), formula.Neg(pi()), pi())
	left := choose(positive(formula.Neg(x)), add(atan(div(y, x)), halfTurn), mul(sign(y), halve(pi())))
	return choose(positive(x), atan(div(y, x)), left)
}

// counting applies a function of whole numbers. Its smooth extension serves only to sum a tail.
func counting(op formula.Op, args []expr) expr {
	for _, arg := range args {
		fractions := 0
		for n := range int64(2) {
			if x := formula.Replace(arg, formula.Index, formula.Int(n)); x.Op == formula.Rational && !x.Rat.IsInt() {
				fractions++
			}
		}
		if fractions == 2 && (arg.Constant() || !sometimesWhole(arg)) {
			return undefined("a factorial or comb of a fraction")
		}
	}
	return formula.New(op, args...)
}

// sometimesWhole reports whether an argument such as (n+1)/3 is whole at some indices.
func sometimesWhole(arg expr) bool {
	for n := range int64(12) {
		if _, ok := formula.Replace(arg, formula.Index, formula.Int(n)).Int64(); ok {
			return true
		}
	}
	return false
}

// maths returns a function of the language with the names of its arguments, or nil.
func maths(name string) ([]string, func(args []expr) expr) {
	switch name {
	case "mod":
		return []string{"x", "divisor"}, func(a []expr) expr { return formula.New(formula.Mod, a...) }
	case "atan2":
		return []string{"y", "x"}, func(a []expr) expr { return atan2(a[0], a[1]) }
	case "factorial":
		return []string{"n"}, func(a []expr) expr { return counting(formula.Factorial, a) }
	case "comb":
		return []string{"n", "k"}, func(a []expr) expr { return counting(formula.Comb, a) }
	case "normal_quantile":
		return []string{"p"}, func(a []expr) expr { return formula.New(formula.NormalQuantile, a...) }
	case "clamp":
		return []string{"x", "min", "max"}, func(a []expr) expr {
			return choose(less(a[2], a[1]), undefined("a clamp whose min exceeds its max"), lesser(greater(a[0], a[1]), a[2]))
		}
	}
	if f := unary(name); f != nil {
		return []string{"x"}, func(a []expr) expr { return f(a[0]) }
	}
	return nil, nil
}

func unary(name string) func(x expr) expr {
	neg, sub := formula.Neg, formula.Sub
	sin := func(x expr) expr { return formula.New(formula.Sin, x) }
	cos := func(x expr) expr { return formula.New(formula.Cos, x) }
	up := func(x expr) expr { return floor(add(x, halve(one()))) }
	return map[string]func(x expr) expr{
		"sqrt": sqrt, "exp": exp, "log": log, "ln": log, "floor": floor, "sign": sign,
		"sin": sin, "cos": cos, "asin": asin, "atan": atan, "erfc": erfc,
		"abs":        func(x expr) expr { return choose(positive(x), x, neg(x)) },
		"ceil":       func(x expr) expr { return neg(floor(neg(x))) },
		"round":      func(x expr) expr { return choose(positive(x), up(x), neg(up(neg(x)))) },
		"expm1":      func(x expr) expr { return sub(exp(x), one()) },
		"log1p":      func(x expr) expr { return log(add(one(), x)) },
		"log2":       func(x expr) expr { return div(log(x), log(formula.Int(2))) },
		"log10":      func(x expr) expr { return div(log(x), log(formula.Int(10))) },
		"tan":        func(x expr) expr { return div(sin(x), cos(x)) },
		"acos":       func(x expr) expr { return sub(halve(pi()), asin(x)) },
		"sinh":       func(x expr) expr { return halve(sub(exp(x), exp(neg(x)))) },
		"cosh":       func(x expr) expr { return halve(add(exp(x), exp(neg(x)))) },
		"tanh":       func(x expr) expr { return sub(one(), div(formula.Int(2), add(exp(add(x, x)), one()))) },
		"erf":        func(x expr) expr { return sub(one(), erfc(x)) },
		"lgamma":     func(x expr) expr { return formula.New(formula.LogGamma, x) },
		"normal_cdf": func(x expr) expr { return halve(erfc(div(neg(x), sqrt(formula.Int(2))))) },
	}[name]
}
