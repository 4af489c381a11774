package lower

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A Kind is a kind of Statistic.
type Kind uint8

// The kinds of Statistic.
const (
	Mean Kind = iota
	Prob      // the mean of a column of 0s and 1s
	SD
	Variance
	Covariance
	Correlation
	Quantile
	TailMean
	Series // the sum of a column, whose samples are the terms in order
)

// A Statistic sums up columns of the program over every sample.
type Statistic struct {
	Kind    Kind
	Columns []int
	Level   float64 // of a Quantile or TailMean
	// A Conditional one counts the samples where the column Given is 1. Elsewhere its Columns are 0.
	Conditional bool
	Given       int
	Pos         syntax.Pos
	First       float64 // a series' first index
}

type statisticKey struct {
	kind    Kind
	columns [3]int // each plus 1, with the condition's last
	level   float64
}

const mixedStatistic = "a statistic sums up all the samples, so it cannot be mixed with one sample's values; " +
	"use it only in an estimate, with constants and other statistics"

// A statisticCall is one of the functions that make a Statistic.
type statisticCall struct {
	kind   Kind
	names  []string // p is a level, and the others are values of a sample
	level  float64
	ofList func(*lowerer, syntax.Expr, value) *ir.Node // its meaning within one sample, if it has one
}

func statisticCalls() map[string]statisticCall {
	x, xy, xp := []string{"x"}, []string{"x", "y"}, []string{"x", "p"}
	return map[string]statisticCall{
		"mean":        {kind: Mean, names: x, ofList: (*lowerer).listMean},
		"prob":        {kind: Prob, names: []string{"condition"}},
		"sd":          {kind: SD, names: x, ofList: (*lowerer).listSD},
		"variance":    {kind: Variance, names: x, ofList: (*lowerer).listVariance},
		"covariance":  {kind: Covariance, names: xy},
		"correlation": {kind: Correlation, names: xy},
		"median":      {kind: Quantile, names: x, level: 0.5, ofList: (*lowerer).listMedian},
		"quantile":    {kind: Quantile, names: xp},
		"tail_mean":   {kind: TailMean, names: xp},
	}
}

func (c statisticCall) lower(l *lowerer, call *syntax.Call) value {
	s := Statistic{Kind: c.kind, Level: c.level, Pos: call.Pos()}
	args := make([]syntax.Expr, len(c.names))
	for i, place := range l.places(call, c.names) {
		args[place] = call.Args[i].Value
	}
	if c.names[len(args)-1] == "p" {
		s.Level, args = l.level(args[1]), args[:1]
	}
	if generator, ok := args[0].(*syntax.Generator); ok && c.kind == Mean && call.Given == nil {
		total, terms := fold{kernel.Add, 0}.ofGenerator(l, generator, true)
		return number(l.apply(call, kernel.Div, total, terms))
	}

	evaluate := func() value {
		values := make([]value, len(args))
		for i, arg := range args {
			if c.kind == Prob {
				values[i] = number(l.condition(arg))
			} else if values[i] = l.expr(arg); values[i].list == nil || c.ofList == nil || call.Given != nil {
				l.notStatistic(arg, l.asNumber(arg, values[i]))
			}
		}
		return listOf(values)
	}
	var values value
	if call.Given == nil {
		values = evaluate()
	} else {
		condition := l.condition(call.Given)
		s.Conditional, s.Given = true, l.output(call.Given, condition)
		values = l.choose(call, condition, evaluate, func() value { return listOfFloats(make([]float64, len(args))) })
	}
	if first := values.list.item(0); first.list != nil {
		return number(c.ofList(l, args[0], first))
	}
	for i, arg := range args {
		s.Columns = append(s.Columns, l.column(arg, values.list.item(i).number))
	}
	return number(l.input(s))
}

func (l *lowerer) level(e syntax.Expr) float64 {
	p := l.number(e)
	if p.Kind != ir.Const || !(p.Value > 0 && p.Value < 1) {
		l.fail(e, "the level must be a constant between 0 and 1, such as 0.99 or 99%%")
	}
	return p.Value
}

func (l *lowerer) notStatistic(e syntax.Expr, node *ir.Node) {
	if node.Depends&ir.OnInput != 0 {
		l.fail(e, "a statistic cannot stand inside another; combine them outside, as in mean(x^2) - mean(x)^2")
	}
}

// column is output for a value that must be finite.
func (l *lowerer) column(e syntax.Expr, node *ir.Node) int {
	known := len(l.columns)
	column := l.output(e, node)
	if column == known {
		l.requireOf(e, ir.IsFinite, node, "a statistic needs finite numbers")
	}
	return column
}

// output makes the value of e one of the program's columns.
func (l *lowerer) output(e syntax.Expr, node *ir.Node) int {
	if l.notStatistic(e, node); !l.Unconditional() {
		l.fail(e, "a statistic sums up all the samples, so it cannot stand in a random branch or a loop")
	}
	return l.columnFor(node, syntax.Excerpt(e))
}

func (l *lowerer) columnFor(node *ir.Node, text string) int {
	if _, ok := l.columnOf[node]; !ok {
		l.columnOf[node], l.columns = len(l.columns), append(l.columns, node)
		l.model.Columns = append(l.model.Columns, text)
	}
	return l.columnOf[node]
}

func (l *lowerer) statistic(at syntax.Node, kind Kind, column int) *ir.Node {
	return l.input(Statistic{Kind: kind, Columns: []int{column}, Pos: at.Pos()})
}

// input returns the value of a statistic, for use in estimates.
func (l *lowerer) input(s Statistic) *ir.Node {
	key := statisticKey{kind: s.Kind, level: s.Level}
	for i, column := range s.Columns {
		key.columns[i] = column + 1
	}
	if s.Conditional {
		key.columns[2] = s.Given + 1
	}
	if l.statistics[key] == nil {
		l.statistics[key] = l.Input(len(l.model.Statistics))
		l.model.Statistics = append(l.model.Statistics, s)
	}
	return l.statistics[key]
}

// noteConditions treats the mean of a condition as the probability that it is.
func (l *lowerer) noteConditions() {
	for i, s := range l.model.Statistics {
		if column := l.model.Program.Body.Yields[s.Columns[0]]; s.Kind == Mean && column.IsCondition() && column.Kind != ir.Const {
			l.model.Statistics[i].Kind = Prob
		}
	}
}
