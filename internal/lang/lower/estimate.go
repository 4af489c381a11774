package lower

import (
	"fmt"
	"slices"

	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// An Estimate is a function of the model's statistics, and the precision that the model asks for.
type Estimate struct {
	Name     string
	Pos      syntax.Pos
	Value    *ir.Function // its Inputs index the model's Statistics
	Within   float64      // 0 if the model sets no target
	Relative bool
}

// Described is a column that the model asks to see at a glance.
type Described struct {
	Name   string
	Column int
	// Conditional and Given are as for a Statistic.
	Conditional bool
	Given       int
}

// estimates comes after every other statement, so that they see the sample's final values.
func (l *lowerer) estimates(file *syntax.File) {
	l.estimating = true
	for _, statement := range file.Stmts {
		switch s := statement.(type) {
		case *syntax.Estimate:
			l.family(s)
		case *syntax.Describe:
			l.describe(s)
		}
	}
	if len(l.model.Estimates)+len(l.model.Described) == 0 {
		l.fail(file.Stmts[len(file.Stmts)-1], "there is nothing to estimate: every family is empty")
	}
	l.keepSeriesApart()
}

func (l *lowerer) family(s *syntax.Estimate) {
	if s.Family == nil {
		l.estimate(s, s.Label)
		return
	}
	l.unrolled(*s.Family, "the estimates are fixed when the model is compiled", func() {
		index := l.expr(s.Index)
		if !index.constant() {
			l.fail(s.Index, "an estimate's label must be a constant or text")
		}
		member := l.show(index)
		if index.label != nil {
			member = l.text(s.Index, index)
		}
		l.estimate(s, s.Label+"["+member+"]")
	})
}

func (l *lowerer) describe(s *syntax.Describe) {
	if s.Given == nil {
		l.describeEach(s.Value, s.Value.Text(), l.expr(s.Value), Described{})
		return
	}
	condition := l.condition(s.Given)
	d := Described{Name: " given " + s.Given.Text(), Conditional: true, Given: l.output(s.Given, condition)}
	var held value
	evaluate := func() value {
		if held = l.expr(s.Value); held.list == nil {
			l.asNumber(s.Value, held)
		}
		return held
	}
	l.describeEach(s.Value, s.Value.Text(), l.choose(s.Value, condition, evaluate, func() value { return l.zerosLike(held) }), d)
}

func (l *lowerer) zerosLike(v value) value {
	if v.list == nil {
		return number(l.Const(0))
	}
	var items []value
	for _, item := range v.list.all() {
		items = append(items, l.zerosLike(item))
	}
	return listOf(items)
}

// describeEach describes every number in v like d, whose name ends theirs.
func (l *lowerer) describeEach(e syntax.Expr, name string, v value, d Described) {
	if v.list == nil {
		l.limitResults(e)
		d.Name, d.Column = name+d.Name, l.column(e, l.asNumber(e, v))
		l.model.Described = append(l.model.Described, d)
		return
	}
	for i, item := range v.list.all() {
		l.describeEach(e, fmt.Sprintf("%s[%d]", name, i+1), item, d)
	}
}

func (l *lowerer) limitResults(at syntax.Node) {
	const most = 100_000
	if len(l.model.Estimates)+len(l.model.Described) >= most {
		l.fail(at, "a model has at most %d estimates", most)
	}
}

func (l *lowerer) estimate(s *syntax.Estimate, name string) {
	l.limitResults(s)
	node := l.number(s.Value)
	if node.Depends == ir.OnSample {
		node = l.statistic(s, Mean, l.column(s.Value, node))
	}
	if node.Kind == ir.Const {
		l.requireOf(s.Value, ir.IsFinite, node, "an estimate must be a finite number")
	}
	estimate := Estimate{Name: name, Pos: s.Pos(), Value: ir.NewFunction(node), Relative: s.Relative}
	if s.Within != nil {
		within := l.number(s.Within)
		if within.Kind != ir.Const || within.Value <= 0 || !ir.IsFinite.Holds(within.Value) {
			l.fail(s.Within, "the target after within must be a constant above 0")
		}
		estimate.Within = within.Value
	}
	l.model.Estimates = append(l.model.Estimates, estimate)
}

func (l *lowerer) keepSeriesApart() {
	isSeries := func(s Statistic) bool { return s.Kind == Series }
	if !slices.ContainsFunc(l.model.Statistics, isSeries) {
		return
	}
	for _, s := range l.model.Statistics {
		if !isSeries(s) || l.options.Supplied || len(l.model.Described) > 0 {
			panic(mistake{syntax.Errorf(s.Pos, "a model has either infinite series or statistics over samples; make this a model of its own")})
		}
	}
}
