package interpret

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/series/formula"
)

// needsIndex unwinds from control flow that depends on a symbolic index.
type needsIndex struct{}

// symbolically reports whether compute got by without the value of an index.
func symbolically(compute func() value) (v value, ok bool) {
	defer func() {
		if problem := recover(); problem != nil && problem != (needsIndex{}) {
			panic(problem)
		}
	}()
	return compute(), true
}

func (f *frame) invoke(call *syntax.Call) value {
	compute := func(f *frame) value { return f.builtin(call) }
	if function := f.functions[call.Func]; function != nil {
		compute = func(f *frame) value {
			args := map[string]value{}
			for i, arg := range call.Args {
				name := arg.Name
				if name == "" {
					name = function.Params[i].Name
				}
				args[name] = f.expr(arg.Value)
			}
			return f.call(function, args)
		}
	}
	if f.depth == 0 {
		return compute(f)
	}
	if v, ok := symbolically(func() value { return compute(f) }); ok {
		return v
	}
	return number(f.opaque(call))
}

// opaque puts off an expression until the one index that it depends on is known.
func (f *frame) opaque(e syntax.Expr) *formula.Expr {
	code := &formula.Code{}
	captured, indices := map[string]value{}, uint64(0)
	for name := range syntax.All[*syntax.Name](e) {
		if v, ok := f.lookUp(name.Name); ok {
			captured[name.Name] = v.mapped(func(x *formula.Expr) *formula.Expr {
				indices |= x.Indices()
				f.noteFormula(code, x)
				return x
			})
		}
	}
	if bits.OnesCount64(indices) != 1 {
		panic(needsIndex{})
	}
	f.noteText(code, e, map[string]bool{})
	functions, globals := f.functions, maps.Clone(f.globals)
	code.At = func(m *formula.Meter, index *formula.Expr) *formula.Expr {
		later := &frame{meter: m, functions: functions, globals: globals, variables: map[string]value{}}
		for name, v := range captured {
			later.variables[name] = v.mapped(func(x *formula.Expr) *formula.Expr { return formula.Replace(x, formula.Index, index) })
		}
		return later.number(e)
	}
	return formula.Run(code, formula.NewIndex(bits.TrailingZeros64(indices)))
}

// noteText looks through code for what could make it change its ways far out.
func (f *frame) noteText(code *formula.Code, root syntax.Node, seen map[string]bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Compare, *syntax.Index:
			code.Jumps = true
		case *syntax.Number:
			code.Largest = max(code.Largest, n.Value)
		case *syntax.Binary:
			base, isNumber := n.X.(*syntax.Number)
			if exponent, ok := n.Y.(*syntax.Number); ok && isNumber && n.Op == syntax.Pow {
				f.noteFormula(code, formula.New(formula.Pow, formula.Rat(base.Exact()), formula.Rat(exponent.Exact())))
			}
		case *syntax.Name:
			f.globals[n.Name].mapped(func(x *formula.Expr) *formula.Expr {
				f.noteFormula(code, x)
				return x
			})
		case *syntax.Call:
			if function := f.functions[n.Func]; function != nil && !seen[n.Func] {
				seen[n.Func] = true
				f.noteText(code, function, seen)
			}
			code.Jumps = code.Jumps || slices.Contains([]string{"abs", "sign", "min", "max", "clamp", "floor", "ceil", "round", "mod"}, n.Func)
		}
		return true
	})
}

func (f *frame) noteFormula(code *formula.Code, e *formula.Expr) {
	parts := []*formula.Expr{e}
	if !e.Constant() {
		parts = formula.Nodes(e)
	}
	for _, part := range parts {
		if !part.Constant() {
			code.Jumps = code.Jumps || part.Op == formula.Positive || part.Op == formula.Floor || part.Op == formula.Mod
		} else if x := f.meter.Value(part, 64); x.Known() {
			code.Largest = max(code.Largest, x.Abs().Float64())
		}
	}
}

func (f *frame) builtin(call *syntax.Call) value {
	if call.Func == "sum" || call.Func == "product" {
		if series := f.series(call); series != nil {
			return number(series)
		}
	}
	if names, apply := maths(call.Func); apply != nil {
		args := make([]*formula.Expr, len(names))
		for i, arg := range call.Args {
			if arg.Name != "" {
				i = slices.Index(names, arg.Name)
			}
			args[i] = f.number(arg.Value)
		}
		return number(apply(args))
	}
	var items []value
	for _, arg := range call.Args {
		items = append(items, f.expr(arg.Value))
	}
	if len(items) == 1 && items[0].number == nil {
		items = items[0].items
	} else if call.Func != "min" && call.Func != "max" {
		fail(call, "%s has no exact value here", call.Func)
	}
	return f.fold(call, items)
}

// series returns a sum or a product over a range as one node, or nil if it is better written out.
func (f *frame) series(call *syntax.Call) *formula.Expr {
	const fewTerms = 64
	terms, _ := call.Args[0].Value.(*syntax.Generator)
	if terms == nil {
		return nil
	}
	span, _ := terms.Over.(*syntax.Range)
	if span == nil {
		return nil
	}
	s := &formula.Series{First: f.whole(span.From, f.number(span.From)), Product: call.Func == "product", Place: call.Pos().String()}
	last := f.number(span.To)
	if last != infinity && last.Constant() {
		if last = formula.Int(f.whole(span.To, last)); last.Rat.Num().Int64()-s.First < fewTerms {
			return nil
		}
	}
	if f.depth == formula.MostIndices {
		fail(call, "sums nest at most %d deep", formula.MostIndices)
	}
	index := formula.NewIndex(f.depth)
	f.depth++
	defer func() { f.depth-- }()
	f.with(terms.Var, number(index), func() bool {
		term, ok := symbolically(func() value { return number(f.number(terms.Body)) })
		if s.Term = term.number; !ok {
			s.Term = f.opaque(terms.Body)
		}
		return true
	})
	switch {
	case last == infinity:
		return &formula.Expr{Op: formula.Infinite, Series: s}
	case s.Term.Indices()&^index.Indices() != 0:
		return nil
	}
	return formula.Upto(s, last)
}

func (f *frame) fold(call *syntax.Call, items []value) value {
	count := formula.Int(int64(len(items)))
	if call.Func == "len" {
		return number(count)
	}
	join := func(result *formula.Expr, with func(sofar, x *formula.Expr) *formula.Expr) *formula.Expr {
		for _, item := range items {
			f.meter.Spend(stepCost)
			result = with(result, item.number)
		}
		return result
	}
	switch call.Func {
	case "sum":
		return number(join(formula.Int(0), add))
	case "product":
		return number(join(formula.Int(1), mul))
	}
	if len(items) == 0 {
		fail(call, "the range is empty, so there is no value")
	}
	switch call.Func {
	case "min":
		return number(join(items[0].number, lesser))
	case "max":
		return number(join(items[0].number, greater))
	case "mean":
		return number(div(join(formula.Int(0), add), count))
	case "variance", "sd":
		mean := div(join(formula.Int(0), add), count)
		squares := join(formula.Int(0), func(sofar, x *formula.Expr) *formula.Expr { return add(sofar, square(formula.Sub(x, mean))) })
		variance := div(squares, formula.Int(int64(len(items)-1)))
		if call.Func == "sd" {
			return number(sqrt(variance))
		}
		return number(variance)
	}
	return f.ordered(call, items)
}

func (f *frame) ordered(call *syntax.Call, items []value) value {
	order := func(a, b value) int { return int(f.whole(call, sign(formula.Sub(a.number, b.number)))) }
	placeOf := func(best value) value {
		return number(formula.Int(int64(1 + slices.IndexFunc(items, func(v value) bool { return v.number == best.number }))))
	}
	switch call.Func {
	case "argmin":
		return placeOf(slices.MinFunc(items, order))
	case "argmax":
		return placeOf(slices.MaxFunc(items, order))
	case "sort":
		return value{items: slices.SortedStableFunc(slices.Values(items), order)}
	case "median":
		sorted := slices.SortedStableFunc(slices.Values(items), order)
		return number(halve(add(sorted[(len(items)-1)/2].number, sorted[len(items)/2].number)))
	}
	fail(call, "%s has no exact value", call.Func)
	return value{}
}
