package lower

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/lang/check"
	"github.com/settle-engine/settle/internal/lang/library"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A builtin lowers a call to a function that is written in Go.
type builtin func(l *lowerer, call *syntax.Call) value

func builtins() check.Builtins {
	return check.Builtins{
		Functions: slices.Concat(slices.Sorted(maps.Keys(primitives())), library.Maths.Names(), library.Distributions.Names()),
		Constants: []string{"pi", "inf", "true", "false"},
	}
}

func (l *lowerer) call(call *syntax.Call) value {
	if call.Given != nil && (statisticCalls()[call.Func].names == nil || l.frame.unit.functions[call.Func] != nil) {
		l.fail(call.Given, "only a statistic takes given, as in mean(x given x > 0); to limit a draw, use truncate")
	}
	if function := l.frame.unit.functions[call.Func]; function != nil {
		return l.inline(l.frame.unit, function, l.frame.site, l.arguments(call, paramNames(function)))
	}
	if lower := l.primitives[call.Func]; lower != nil {
		return lower(l, call)
	}
	if u := l.load(library.Maths, call.Func); u != nil {
		function := u.functions[call.Func]
		return l.inline(u, function, l.site(call), l.numericArguments(call, paramNames(function)))
	}
	if u := l.special(call.Func, l.frame.unit.name); u != nil { // the checker hides these from models
		function := u.functions[call.Func]
		return l.inline(u, function, l.frame.site, l.arguments(call, paramNames(function)))
	}
	return l.distribution(call, l.load(library.Distributions, call.Func))
}

// load returns the library's file for name, or nil if the shelf has none.
func (l *lowerer) load(shelf library.Shelf, name string) *unit {
	key := string(shelf) + name
	u, tried := l.units[key]
	if !tried {
		if file := must(shelf.Load(name)); file != nil {
			u = newUnit(file, name)
		}
		l.units[key] = u
	}
	return u
}

func paramNames(function *syntax.Func) []string {
	names := make([]string, len(function.Params))
	for i, param := range function.Params {
		names[i] = param.Name
	}
	return names
}

// inline lowers a function's body in place of its call.
func (l *lowerer) inline(u *unit, function *syntax.Func, site syntax.Node, args []value) value {
	l.spend(function, 8) // a frame costs about as much as that many expressions
	caller := l.frame
	l.frame = l.newFrame(u, site)
	l.frame.function = function
	for i, param := range function.Params {
		l.set(param, param.Name, args[i])
	}
	l.block(function.Body)
	result := l.frame.vars[returned]
	if result.broken != "" {
		l.fail(function.Name, "the result of %s %s", function.Name.Name, result.broken)
	}
	if !result.set() { // its only loop never ends
		result = number(l.Const(0))
	}
	l.frame = caller
	return result
}

// arguments lowers a call's arguments from left to right, and returns them in the order of names.
func (l *lowerer) arguments(call *syntax.Call, names []string) []value {
	args := make([]value, len(names))
	for i, place := range l.places(call, names) {
		args[place] = l.expr(call.Args[i].Value)
	}
	return args
}

func (l *lowerer) numericArguments(call *syntax.Call, names []string) []value {
	args := make([]value, len(names))
	for i, place := range l.places(call, names) {
		args[place] = number(l.number(call.Args[i].Value))
	}
	return args
}

// places returns the parameter that each argument is for.
func (l *lowerer) places(call *syntax.Call, names []string) []int {
	usage := func() string { return call.Func + "(" + strings.Join(names, ", ") + ")" }
	places := make([]int, len(call.Args))
	for i, arg := range call.Args {
		place := i
		if arg.Name != "" {
			place = slices.Index(names, arg.Name)
		}
		switch {
		case place < 0:
			l.fail(call, "%s has no argument named %s%s", usage(), arg.Name, syntax.DidYouMean(arg.Name, names))
		case slices.Contains(places[:i], place):
			l.fail(call, "%s is given %s twice", usage(), arg.Name)
		}
		places[i] = place
	}
	if len(call.Args) != len(names) {
		l.fail(call, "%s takes %s, and is given %d", usage(), count(len(names), "argument"), len(call.Args))
	}
	return places
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
