package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

func (s *scope) unknownName(name string) string {
	if where := s.boundElsewhere(name); where != "" {
		return where
	}
	switch name {
	case "e":
		return "unknown name e; write exp(1), or exp(x) for e^x"
	case "π":
		return "unknown name π; write pi"
	case "infinity", "Infinity", "oo":
		return "unknown name " + name + "; write inf"
	}
	if hint := syntax.DidYouMean(name, s.visibleNames()); hint != "" {
		return "unknown name " + name + hint
	}
	if s.functions[name] != nil || slices.Contains(s.builtins.Functions, name) {
		return fmt.Sprintf("%s is a function, and no variable has that name; call it as %[1]s(...)", name)
	}
	return "unknown name " + name
}

// boundElsewhere explains a name that the model has, but not as a variable in this place.
func (c *checker) boundElsewhere(name string) (explanation string) {
	syntax.Walk(c.root, func(n syntax.Node) bool {
		var index *syntax.Name
		switch n := n.(type) {
		case *syntax.For:
			index = n.Var
		case *syntax.Generator:
			index = n.Var
		case *syntax.Estimate:
			if n.Named && n.Label == name {
				explanation = fmt.Sprintf("%s is an estimate's label, not a variable; to use its value, first write %[1]s = %s", name, syntax.Excerpt(n.Value))
			}
		}
		if explanation == "" && index != nil && index.Name == name {
			explanation = fmt.Sprintf("unknown name %s; the index on line %d exists only inside its loop", name, index.Pos().Line)
		}
		return true
	})
	return explanation
}

func (s *scope) unknownFunction(name string) string {
	if s.sees(name) {
		return fmt.Sprintf("%s is not a function; write %[1]s[i] for an item of a list, or %[1]s * (...) to multiply", name)
	}
	if ours := ourSpelling(name); ours != "" {
		return "unknown function " + name + "; write " + ours
	}
	known := slices.AppendSeq(slices.Clone(s.builtins.Functions), maps.Keys(s.functions))
	return "unknown function " + name + syntax.DidYouMean(name, known)
}

// ourSpelling translates the names that other tools give to common functions.
func ourSpelling(name string) string {
	switch strings.ToLower(name) {
	case "pow", "power":
		return "x^y"
	case "rand", "random", "runif":
		return "uniform(0, 1)"
	case "randn", "rnorm", "gauss", "gaussian", "norm":
		return "normal(mean, sd)"
	case "randint", "randbetween":
		return "integer(min, max)"
	case "avg", "average":
		return "mean(x)"
	case "std", "stdev", "stddev":
		return "sd(x)"
	case "var":
		return "variance(x)"
	case "p", "pr", "probability":
		return "prob(c)"
	case "percentile":
		return "quantile(x, 95%)"
	case "length":
		return "len(x)"
	case "prod":
		return "product(...)"
	case "choose":
		return "comb(n, k)"
	case "clip":
		return "clamp(x, low, high)"
	case "ifelse", "where":
		return "if c then a else b"
	case "range":
		return "a range as 1..n, which includes both ends"
	case "print":
		return "estimate x or describe x to show a result"
	}
	return ""
}

// useFor guesses what a line that only computes a value was meant to do.
func (s *scope) useFor(line *syntax.Unused) string {
	if sign := line.Text()[0]; sign == '-' || sign == '+' {
		return fmt.Sprintf("to go on from the line above, end that line with the %c", sign)
	}
	if c, ok := line.Value.(*syntax.Compare); ok {
		if c.Ops[0] == syntax.Equal || strings.Contains(c.Text(), "<-") {
			return "to set a variable, write " + syntax.Excerpt(c.Operands[0]) + " = ..."
		}
		return "to check it, write assert " + syntax.Excerpt(line)
	}
	if s.function != nil {
		return "write return " + syntax.Excerpt(line)
	}
	if s.blocks > 0 {
		return "keep it in a variable: x = " + syntax.Excerpt(line)
	}
	return fmt.Sprintf("write estimate %s, or keep it in a variable", syntax.Excerpt(line))
}

func (s *scope) insteadOfNesting(stmt syntax.Stmt) string {
	switch _, estimate := stmt.(*syntax.Estimate); {
	case !estimate || s.function != nil:
		return ""
	case s.loop != nil:
		return "; for several, write estimate over[t] = prob(x > t) for t in [1, 10]"
	default:
		return "; for a condition, write estimate mean(x given c)"
	}
}
