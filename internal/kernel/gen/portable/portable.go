// Package portable emits kernels as Go that gives the same bits on every architecture.
package portable

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A product is converted explicitly, which stops the compiler from fusing it with a sum.
var expressions = map[lane.Op]string{
	lane.OpAdd:          "%s + %s",
	lane.OpSub:          "%s - %s",
	lane.OpMul:          "float64(%s * %s)",
	lane.OpDiv:          "float64(%s / %s)",
	lane.OpSqrt:         "math.Sqrt(%s)",
	lane.OpMulAdd:       "math.FMA(%s, %s, %s)",
	lane.OpMulSub:       "math.FMA(%s, %s, -%s)",
	lane.OpNegMulAdd:    "math.FMA(-%s, %s, %s)",
	lane.OpMin:          "choose(%[1]s < %[2]s, %[1]s, %[2]s)",
	lane.OpMax:          "choose(%[1]s > %[2]s, %[1]s, %[2]s)",
	lane.OpFloor:        "math.Floor(%s)",
	lane.OpCeil:         "math.Ceil(%s)",
	lane.OpTrunc:        "math.Trunc(%s)",
	lane.OpIntAdd:       "%s + %s",
	lane.OpIntSub:       "%s - %s",
	lane.OpAnd:          "%s & %s",
	lane.OpOr:           "%s | %s",
	lane.OpXor:          "%s ^ %s",
	lane.OpLess:         "%s < %s",
	lane.OpLessEqual:    "%s <= %s",
	lane.OpEqual:        "%s == %s",
	lane.OpNotEqual:     "%s != %s",
	lane.OpNotLessEqual: "!(%s <= %s)",
	lane.OpTopBit:       "int64(%s) < 0",
	lane.OpBoth:         "%s && %s",
	lane.OpEither:       "%s || %s",
	lane.OpSelect:       "choose(%s, %s, %s)",
}

// An emitter writes Go source.
type emitter struct {
	strings.Builder
	kernel    *lane.Kernel
	variables int
}

// A scope holds the expression for each node that has been computed.
type scope map[*lane.Node]string

func (e *emitter) line(format string, args ...any) { fmt.Fprintf(e, format+"\n", args...) }

// Source returns the declarations of kernels and tables, unformatted.
func Source(kernels []*lane.Kernel, tables []*lane.Table) string {
	e := &emitter{}
	for _, k := range kernels {
		e.kernel, e.variables = k, 0
		if HasLaneFunction(k) {
			e.function()
		}
		if k.Role != lane.AsFunction && !k.Linear && !k.Window && !k.Deal {
			e.loop()
		}
	}
	for _, t := range tables {
		e.line("// %s %s", t.Name, t.Doc)
		if t.Halves != nil {
			array(e, t.Name, t.Halves)
		} else {
			array(e, t.Name, t.Words)
		}
	}
	return e.String()
}

func array[T uint32 | uint64](e *emitter, name string, entries []T) {
	size := binary.Size(entries[0])
	e.line("var %s = [...]%T{", name, entries[0])
	for row := range slices.Chunk(entries, lane.RowBytes/size) {
		for _, entry := range row {
			fmt.Fprintf(e, "%#0*x,", 2*size, entry)
		}
		e.line("")
	}
	e.line("}\n")
}

// Symbol is the name of one of k's functions.
func Symbol(k *lane.Kernel, suffix string) string {
	return strings.ToLower(k.Name[:1]) + k.Name[1:] + suffix
}

// laneArity is the number of parameters of a function of one lane, used or not.
const laneArity = 3

// HasLaneFunction reports whether k is also emitted as a function of one lane.
func HasLaneFunction(k *lane.Kernel) bool { return k.Role != lane.AsLoop && len(k.Params) <= laneArity }

func padded(names []string, filler string) string {
	return strings.Join(names, ", ") + strings.Repeat(", "+filler, laneArity-len(names))
}

func (e *emitter) function() {
	k, known := e.kernel, scope{}
	e.line("func %s(%s float64) float64 {", Symbol(k, "Lane"), padded(k.Params, "_"))
	e.compute(known, k.Result)
	e.line("return %s\n}\n", known[k.Result])
}

// A call costs a short kernel too much, so its loop repeats its body.
const inlinedNodes = 48

func alwaysScalar(k *lane.Kernel, param int) bool {
	return !k.PerRow(param) && !slices.ContainsFunc(k.Mixes, func(mix lane.Mix) bool { return mix>>param&1 == 0 })
}

func (e *emitter) loop() {
	k, known := e.kernel, scope{}
	e.line("func %s(o *operands, from, to int) int {", Symbol(k, "Portable"))
	if k.Result != nil {
		e.line("dst := o.results()")
	}
	if k.Keep != nil {
		e.line("positions := o.positions(to)")
	}
	for i, name := range k.Params {
		if alwaysScalar(k, i) {
			e.line("%s := *o.args[%d]", name, i)
		} else {
			e.line("%ss := o.arg(%d)", name, i)
		}
	}
	if k.Width > 0 {
		e.line("state := (*[%d][%d]%s)(o.state)", len(k.State), k.Width, goType(k.State[0]))
		e.line("for lane := range %d {", k.Width)
		for i := range k.State {
			e.line("s%d := state[%[1]d][lane]", i)
		}
		e.line("for i := from + lane; i < to; i += %d {", k.Width)
	} else {
		e.line("for i := from; i < to; i++ {")
	}
	for i, name := range k.Params {
		if k.PerRow(i) {
			e.line("%s := %[1]ss.at(i / %d)", name, k.Width)
		} else if !alwaysScalar(k, i) {
			e.line("%s := %[1]ss.at(i)", name)
		}
	}
	if k.Role == lane.AsOp && len(lane.Reach(k.Roots(), func(n *lane.Node) []*lane.Node { return n.Args })) > inlinedNodes {
		known[k.Result] = fmt.Sprintf("%s(%s)", Symbol(k, "Lane"), padded(k.Params, "0"))
	} else {
		e.compute(known, k.Roots()...)
	}
	e.effects(known)
	e.line("}")
	if k.Width > 0 {
		for i := range k.State {
			e.line("state[%d][lane] = s%[1]d", i)
		}
		e.line("}")
	}
	e.line("return to\n}\n")
}

func (e *emitter) effects(known scope) {
	k := e.kernel
	if k.Result != nil {
		e.line("dst.set(i, %s)", known[k.Result])
	}
	if k.Stop != nil {
		e.line("if %s {\nreturn i\n}", known[k.Stop])
	}
	if k.Keep != nil {
		e.line("positions[o.count] = int32(i)\nif %s {\no.count++\n}", known[k.Keep])
	}
	if k.Flag != nil {
		e.line("if %s {\no.flagged(to)[o.count] = laneSet{uint32(i), 1}\no.count++\n}", known[k.Flag])
	}
	for i, next := range k.Next {
		e.line("s%d = %s", i, known[next])
	}
}

func goType(n *lane.Node) string {
	if n.Type == lane.TypeFloat {
		return "float64"
	}
	return "uint64"
}

// compute emits what roots need beyond what is known.
func (e *emitter) compute(known scope, roots ...*lane.Node) {
	missing := func(n *lane.Node) []*lane.Node {
		if known[n] != "" {
			return nil
		}
		return lane.UsualArgs(n)
	}
	for _, n := range lane.Reach(roots, missing) {
		if known[n] == "" {
			known[n] = e.define(known, n)
		}
	}
}

func (e *emitter) variable(expression string) string {
	e.variables++
	e.line("v%d := %s", e.variables, expression)
	return fmt.Sprint("v", e.variables)
}

func (e *emitter) define(known scope, n *lane.Node) string {
	switch n.Op {
	case lane.OpConst:
		return constant(n)
	case lane.OpArg, lane.OpRowArg:
		return e.kernel.Params[n.Imm]
	case lane.OpState:
		return fmt.Sprint("s", n.Imm)
	case lane.OpAhead:
		return known[n.Args[0]]
	case lane.OpRare:
		result, inner := e.variable(known[n.Args[2]]), maps.Clone(known)
		e.line("if %s {", known[n.Args[0]])
		e.compute(inner, n.Args[1])
		e.line("%s = %s\n}", result, inner[n.Args[1]])
		return result
	case lane.OpEscape:
		result, inner := e.variable(known[n.Args[1]]), maps.Clone(known)
		e.line("if %s {", known[n.Args[0]])
		e.compute(inner, n.Args[2:]...)
		var args []string
		for _, arg := range n.Args[2:] {
			args = append(args, inner[arg])
		}
		e.line("%s = %s(%s)\n}", result, n.Func, strings.Join(args, ", "))
		return result
	case lane.OpMin, lane.OpMax:
		if n.Args[1].Op == lane.OpState { // a running extreme seldom changes
			return e.variable(strings.Replace(expression(known, n), "choose", "seldom", 1))
		}
		fallthrough
	default:
		return e.variable(expression(known, n))
	}
}

func expression(known scope, n *lane.Node) string {
	first := known[n.Args[0]]
	switch n.Op {
	case lane.OpCast:
		if n.Type == lane.TypeFloat {
			return fmt.Sprintf("math.Float64frombits(%s)", first)
		}
		return fmt.Sprintf("math.Float64bits(%s)", first)
	case lane.OpShiftLeft:
		return fmt.Sprintf("%s << %d", first, n.Imm)
	case lane.OpShiftRight:
		return fmt.Sprintf("%s >> %d", first, n.Imm)
	case lane.OpRotateLeft:
		return fmt.Sprintf("%s<<%d | %[1]s>>%[3]d", first, n.Imm, 64-n.Imm)
	case lane.OpPick:
		return fmt.Sprintf("%s[%s%%%d]", n.Table.Name, first, lane.PickEntries)
	case lane.OpEntry:
		return fmt.Sprintf("uint64(%s[%s>>48]) * (1<<32 + 1)", n.Table.Name, first)
	case lane.OpFetch:
		return fmt.Sprintf("operand{o.state, -1}.at(int(uint32(%s)))", first)
	case lane.OpFetchFew:
		return fmt.Sprintf("(*[%d]octet)(o.state)[%d].entries[%s%%%d]", n.Imm+1, n.Imm, first, lane.PickEntries)
	case lane.OpRow:
		return fmt.Sprintf("(*[%d]uint64)(%s[%s/8-%d:])", lane.RowWords, n.Table.Name, first, n.Table.First*lane.RowWords)
	case lane.OpColumn:
		return fmt.Sprintf("%s[%d]", first, n.Imm)
	default:
		args := make([]any, len(n.Args))
		for i, arg := range n.Args {
			args[i] = known[arg]
		}
		return fmt.Sprintf(expressions[n.Op], args...)
	}
}

func constant(n *lane.Node) string {
	x := math.Float64frombits(n.Imm)
	switch {
	case n.Type == lane.TypeWord:
		return fmt.Sprintf("%#x", n.Imm)
	case math.IsNaN(x) || math.IsInf(x, 0) || n.Imm == lane.SignBit:
		return fmt.Sprintf("math.Float64frombits(%#x)", n.Imm)
	default:
		return "float64(" + strconv.FormatFloat(x, 'g', -1, 64) + ")"
	}
}
