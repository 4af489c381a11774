package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A unit is the functions of one file.
type unit struct {
	functions map[string]*syntax.Func
	name      string // what a library file defines; empty for the model
}

func newUnit(file *syntax.File, name string) *unit {
	u := &unit{functions: map[string]*syntax.Func{}, name: name}
	for _, statement := range file.Stmts {
		if function, ok := statement.(*syntax.Func); ok {
			u.functions[function.Name.Name] = function
		}
	}
	return u
}

// Variables that no model can name. Jumps are lowered to these flags and to branches on them.
const (
	running  = " running"  // no break, continue or return is skipping the rest of the block
	looping  = " looping"  // the innermost loop has not been left
	open     = " open"     // the function has not returned
	returned = " returned" // its result
)

// A frame holds the variables of the top level or of one call.
type frame struct {
	unit     *unit
	function *syntax.Func // nil at the top level
	site     syntax.Node  // in the library: the model's call
	vars     map[string]value
	trail    []binding // the old values to go back to, while inside a branch or loop
	depth    int
	// hidden holds the variables that loop indices shadow, outermost first.
	hidden []binding
	arrays map[string]*view
	owners map[string]*owner
}

type binding struct {
	name  string
	value value
}

func (l *lowerer) newFrame(u *unit, site syntax.Node) *frame {
	yes := number(l.Const(1))
	return &frame{unit: u, site: site, vars: map[string]value{running: yes, looping: yes, open: yes}}
}

func (f *frame) assign(name string, v value) {
	if f.depth > 0 {
		f.trail = append(f.trail, binding{name, f.vars[name]})
	}
	f.vars[name] = v
}

// trying runs code, undoes its assignments, and returns the variables that it changed.
func (f *frame) trying(code func()) (changed []binding) {
	mark := len(f.trail)
	f.depth++
	code()
	f.depth--
	seen := map[string]bool{}
	for _, old := range f.trail[mark:] {
		if !seen[old.name] && f.vars[old.name] != old.value {
			changed = append(changed, binding{old.name, f.vars[old.name]})
		}
		seen[old.name] = true
	}
	for _, old := range slices.Backward(f.trail[mark:]) {
		f.vars[old.name] = old.value
	}
	f.trail = f.trail[:mark]
	return changed
}

// shadowing runs code, and then gives a variable back the value that it had.
func (f *frame) shadowing(name string, code func()) {
	outer := f.vars[name]
	f.hidden = append(f.hidden, binding{name, outer})
	code()
	f.hidden = f.hidden[:len(f.hidden)-1]
	f.assign(name, outer)
}

// unshadowed is a variable as a function sees it, which is past every loop index.
func (f *frame) unshadowed(name string) value {
	for _, outer := range f.hidden {
		if outer.name == name {
			return outer.value
		}
	}
	return f.vars[name]
}

func builtinConstant(name string) (float64, bool) {
	switch name {
	case "pi":
		return math.Pi, true
	case "inf":
		return math.Inf(1), true
	case "true":
		return 1, true
	default:
		return 0, name == "false"
	}
}

func (l *lowerer) read(name *syntax.Name) value {
	v := l.frame.vars[name.Name]
	if !v.set() && l.frame.site == nil {
		if v = l.top.unshadowed(name.Name); v.set() && !v.constant() {
			l.fail(name, "a function can read only constants from outside, and %s is not one; pass it as an argument", name.Name)
		}
	}
	if v.broken != "" {
		l.fail(name, "%s %s", name.Name, v.broken)
	}
	if v.set() {
		return v
	}
	known, ok := builtinConstant(name.Name)
	if !ok {
		l.fail(name, "%s is read before it is set", name.Name)
	}
	return number(l.Const(known))
}
