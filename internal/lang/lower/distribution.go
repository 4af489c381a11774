package lower

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/library"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A law is a distribution's file, laid out as package library describes, with its parameters and the range that it is cut to.
type law struct {
	*unit
	site     syntax.Node
	params   []value
	min, max *ir.Node
}

func (l *lowerer) newLaw(at syntax.Node, u *unit, form *syntax.Func, args []value) law {
	l.sampled(at, listOf(args).numbers(nil))
	site := l.site(at)
	return law{u, site, l.inline(u, form, site, args).list.all(), l.Const(math.Inf(-1)), l.Const(math.Inf(1))}
}

// ask calls one of the law's functions with its parameters, and then more.
func (l *lowerer) ask(d law, function string, more ...value) value {
	return l.inline(d.unit, d.functions[function], d.site, slices.Concat(d.params, more))
}

// distribution lowers a call of a distribution.
func (l *lowerer) distribution(call *syntax.Call, u *unit) value {
	call, at := withoutAt(call)
	return l.outcome(l.calledLaw(call, u), at)
}

func (l *lowerer) calledLaw(call *syntax.Call, u *unit) law {
	form := l.form(call, u)
	return l.newLaw(call, u, form, l.numericArguments(call, paramNames(form)))
}

// withoutAt parts a call from its at= argument, which is nil if it has none.
func withoutAt(call *syntax.Call) (*syntax.Call, syntax.Expr) {
	i := slices.IndexFunc(call.Args, func(arg syntax.Arg) bool { return arg.Name == "at" })
	if i < 0 {
		return call, nil
	}
	rest := *call
	rest.Args = slices.Delete(slices.Clone(call.Args), i, i+1)
	return &rest, call.Args[i].Value
}

// outcome is the law's quantile at the given level, or a draw if there is none.
func (l *lowerer) outcome(d law, at syntax.Expr) (result value) {
	switch {
	case at != nil:
		result = l.truncated(d, l.tabulate(d, belowAnyLevel), "truncated_at", number(l.sampled(at, []*ir.Node{l.number(at)})[0]))
	case d.min.Is(math.Inf(-1)) && d.max.Is(math.Inf(1)):
		result = l.draw(d)
	default:
		result = l.truncated(d, l.tabulate(d, belowAnyDraw), "truncated")
	}
	if least, known := d.min.Constant(); d.functions["chance"] != nil && known && least <= 0 {
		l.stateChance(result.number, l.ask(d, "chance").number)
	}
	if d.functions["each"] != nil {
		l.evenly[result.number] = l.ask(d, "each").number
	}
	return result
}

// internally marks the steps made until its result is called as a distribution's own.
func (l *lowerer) internally() (restore func()) {
	outer := l.Internal
	l.Internal = true
	return func() { l.Internal = outer }
}

func (l *lowerer) draw(d law) value {
	if d.functions["searched"] != nil { // such a draw is made by trial and error
		defer l.internally()()
	}
	if listOf(d.params).constant() {
		if ends := l.ask(d, "support").numbers(nil); ends[0].Is(ends[1].Value) {
			return number(ends[0])
		}
	}
	if table := l.tabulate(d, belowAnyDraw); table != nil {
		return number(l.lookUp(table, l.Draw(kernel.Uniform)))
	}
	drawn := l.ask(d, "draw")
	if d.functions["tail_index"] != nil {
		l.notePowerLaw(d, drawn.number)
	}
	return drawn
}

func (l *lowerer) notePowerLaw(d law, drawn *ir.Node) {
	if index, known := l.ask(d, "tail_index").number.Constant(); known && index < math.Inf(1) {
		twoSided := l.ask(d, "support").numbers(nil)[0].Is(math.Inf(-1))
		l.PowerLaw(ir.PowerLaw{Value: drawn, Index: index, TwoSided: twoSided, Call: d.site})
	}
}

// form picks the way of giving the parameters that a call uses.
func (l *lowerer) form(call *syntax.Call, u *unit) *syntax.Func {
	if form := u.functions["positional"]; form != nil {
		return form
	}
	var choices []string
	for _, name := range slices.Sorted(maps.Keys(u.functions)) {
		if !strings.HasPrefix(name, "named") {
			continue
		}
		names := paramNames(u.functions[name])
		stray := slices.ContainsFunc(call.Args, func(arg syntax.Arg) bool { return !slices.Contains(names, arg.Name) })
		if !stray && len(call.Args) == len(names) {
			return u.functions[name]
		}
		choices = append(choices, u.name+"("+strings.Join(names, "=, ")+"=)")
	}
	l.fail(call, "tools disagree on what the numbers of %s mean, so name them: %s", u.name, strings.Join(choices, " or "))
	return nil
}

// special returns a file of the shelf that only the library sees, which reports its errors under the given name.
func (l *lowerer) special(file, name string) *unit {
	if u := l.load(library.Special, file); u != nil {
		return &unit{functions: u.functions, name: name}
	}
	return nil
}

// A countTable holds the cumulative probabilities of the counts from first on.
type countTable struct {
	first float64
	cdf   []float64
}

func (l *lowerer) lookUp(table *countTable, u *ir.Node) *ir.Node {
	return l.Apply(kernel.Add, l.Discrete(table.cdf, u), l.Const(table.first))
}

// Probabilities too small for a uniform draw to reach, and for any number.
const belowAnyDraw, belowAnyLevel = 1e-20, 1e-315

// tabulate returns nil unless the law is of counts, is constant, and is narrow enough for a table
// to be made quickly. It goes down to the counts that are negligible beside the likeliest.
func (l *lowerer) tabulate(d law, negligible float64) *countTable {
	const longest = 2048
	if d.functions["ratio"] == nil || !listOf(d.params).constant() || d.min.Kind != ir.Const || d.max.Kind != ir.Const {
		return nil
	}
	ends := l.ask(d, "support").numbers(nil)
	least, most := max(ends[0].Value, math.Ceil(d.min.Value)), min(ends[1].Value, math.Floor(d.max.Value))
	mode := max(least, min(most, l.ask(d, "mode").number.Value))
	ratio := ir.NewFunction(l.ask(d, "ratio", number(l.Input(0))).number)

	first, weights := mode, []float64{1}
	goOn := func(floor float64) bool { return weights[len(weights)-1] > floor && len(weights) < longest }
	for ; first > least && goOn(negligible); first-- {
		weights = append(weights, weights[len(weights)-1]/ratio.Eval([]float64{first - 1}))
	}
	slices.Reverse(weights)
	for k := mode; k < most && goOn(belowAnyDraw); k++ {
		weights = append(weights, weights[len(weights)-1]*ratio.Eval([]float64{k}))
	}
	if l.spend(d.site, len(weights)/copiesPerStep); len(weights) >= longest {
		return nil
	}
	total := 0.0
	for i, weight := range weights {
		total += weight
		weights[i] = total
	}
	for i := range weights {
		weights[i] /= total
	}
	return &countTable{first, weights}
}
