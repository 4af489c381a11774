package vm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// An author writes random models whose loops all end. Only the first lines draw.
type author struct {
	*rand.Rand
	vars, indices, functions []string
	length                   int // of the lists s and w
	inLoop, inFunction       bool
	names                    int
}

var drawn = []string{"a", "b", "c", "u"}

const draws = "a = uniform(-3, 3)\nb = normal(0, 2)\nc = poisson(2)\nu = uniform(0, 1)\n"

func (a *author) model() (text string, outputs []string) {
	text, a.length = draws, []int{2, 3, 11, 14}[a.IntN(4)]
	for range a.IntN(3) {
		name := a.fresh("f")
		a.vars, a.inFunction = []string{"p", "q"}, true
		text += fmt.Sprintf("fn %s(p, q) {\n%s%sreturn %s + p + q + s[1] + w[2]\n}\n", name, a.lists("p"), a.block(2), a.expr(2))
		a.functions = append(a.functions, name)
	}
	outputs = []string{"x", "y", "z"}
	a.vars, a.inFunction = outputs, false
	return text + "x = a\ny = 1\nz = c\n" + a.lists("b") + a.block(3) + a.block(3) + "z += sum(s) - w[1]\n", outputs
}

func (a *author) lists(seed string) string {
	return fmt.Sprintf("s = [k * %s for k in 1..%d]\nw = [k for k in 1..%[2]d]\n", seed, a.length)
}

func (a *author) item(depth int) string {
	index := fmt.Sprintf("1 + mod(floor(max(min(%s, 99), -99)), %d)", a.expr(depth), a.length)
	return a.pick("s", "w") + "[" + a.pick("1", "2", index, index) + "]"
}

func (a *author) fresh(prefix string) string {
	a.names++
	return fmt.Sprint(prefix, a.names)
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) block(depth int) string {
	var text strings.Builder
	for range 1 + a.IntN(3) {
		text.WriteString(a.statement(depth) + "\n")
	}
	return text.String()
}

func (a *author) statement(depth int) string {
	switch kind := a.IntN(10); {
	case kind == 0 && a.inLoop:
		return fmt.Sprintf("if %s { %s }", a.condition(1), a.pick("break", "continue"))
	case kind == 1 && a.inFunction:
		return fmt.Sprintf("if %s { return %s }", a.condition(1), a.expr(1))
	case kind == 2:
		return a.pick(a.item(0)+a.pick(" = ", " += ")+a.expr(1), a.item(1)+" = "+a.expr(1), a.pick("s = w", "w = s", "s = sort(w)"))
	case depth == 0 || kind < 5:
		return fmt.Sprint(a.pick(a.vars...), a.pick(" = ", " = ", " += ", " -= "), a.expr(2))
	case kind == 5:
		return fmt.Sprintf("if %s {\n%s}", a.condition(2), a.block(depth-1))
	case kind == 6:
		return fmt.Sprintf("if %s {\n%s} else {\n%s}", a.condition(2), a.block(depth-1), a.block(depth-1))
	case kind == 7 && !a.inFunction && a.IntN(2) == 0:
		toss := func() string { return a.pick("u < 0.7", "u >= 0.4", "not (u < 0.3)", "0.1 < u", "u < 0.5") }
		jump := a.pick("", "break", "continue", "%[1]s += 0.5", "%[1]s += c")
		return fmt.Sprintf("%s = 0\nwhile %[1]s < 5 and %s {\n%[1]s += 1\nif %[3]s { "+jump+" }\n%[1]s *= 1.5\n}\ny += %[1]s", a.fresh("n"), toss(), toss())
	case kind == 7:
		count := a.fresh("n")
		return fmt.Sprintf("%s = 0\nwhile %[1]s < 4 and (%s) {\n%[1]s += 1\n%[3]s}", count, a.condition(1), a.body(count, depth))
	default:
		index := a.fresh("i")
		last := a.pick("2", "3", "9", "floor(max(min("+a.expr(1)+", 4), -1))")
		return fmt.Sprintf("for %s in %s {\n%s}", index, a.pick("1.."+last, "1.."+last, "1.."+last, "s"), a.body(index, depth))
	}
}

func (a *author) body(index string, depth int) string {
	defer func(indices []string, inLoop bool) { a.indices, a.inLoop = indices, inLoop }(a.indices, a.inLoop)
	a.indices, a.inLoop = append(slices.Clip(a.indices), index), true
	return a.block(depth - 1)
}

func (a *author) expr(depth int) string {
	if depth == 0 {
		leaves := slices.Concat(a.vars, a.vars, a.indices, []string{"0", "1", "0.3", "2"})
		if !a.inFunction {
			leaves = append(leaves, drawn...)
		}
		return a.pick(leaves...)
	}
	x, y := a.expr(a.IntN(depth)), a.expr(depth-1)
	switch kind := a.IntN(15); {
	case kind >= 13:
		return a.item(depth - 1)
	case kind == 12:
		return a.pick("sum(s)", "argmax(w)", "s[argmin(s)]", "w[argmax(s)]", "sum(v * "+x+" for v in w)")
	case kind < 5:
		return fmt.Sprint("(", x, a.pick(" + ", " - ", " * "), y, ")")
	case kind == 5:
		return a.pick("min(", "max(") + x + ", " + y + ")"
	case kind == 6:
		return a.pick("abs(", "floor(", "(-") + y + ")"
	case kind == 7:
		return a.pick("("+y+" / 4)", "("+y+" / 3)", "("+x+" / ((abs("+y+") + 1) * 3))", "mod("+y+", 3)", "sqrt("+y+" + 9)", "(if "+x+" > 0 then sqrt("+x+") > 1 else 0)")
	case kind == 8:
		return "(" + a.condition(depth-1) + ")"
	case kind == 9 && len(a.functions) > 0:
		return a.pick(a.functions...) + "(" + x + ", " + y + ")"
	case kind == 10:
		arm := func() string {
			op, other := a.pick(" + ", " + ", " - ", " * "), a.expr(0)
			return a.pick(y, y+op+other, other+op+y, y+op+other)
		}
		return fmt.Sprintf("(if %s then %s else %s)", a.condition(0), arm(), arm())
	default:
		return fmt.Sprintf("(if %s then %s else %s)", a.condition(depth-1), x, y)
	}
}

func (a *author) condition(depth int) string {
	compare := func() string { return a.pick(" < ", " <= ", " > ", " >= ", " == ", " != ") }
	switch kind := a.IntN(6); {
	case depth == 0 || kind < 3:
		return a.expr(depth) + compare() + a.expr(0)
	case kind == 3:
		return a.expr(0) + " < " + a.expr(depth) + " <= " + a.expr(0)
	case kind == 4:
		return "not (" + a.condition(depth-1) + ")"
	default:
		return "(" + a.condition(depth-1) + ")" + a.pick(" and ", " or ") + "(" + a.condition(depth-1) + ")"
	}
}
