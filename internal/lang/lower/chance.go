package lower

import (
	"cmp"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// No sample shows an event that it has not met, but a model often states how rare its events are.
type odds struct {
	chances      map[*ir.Node]float64 // that a value is not 0
	reach        float64              // how often a sample comes to the present step, as far as small chances and loops say
	inRandomLoop bool
	evenly       map[*ir.Node]*ir.Node // for a draw whose values are equally likely, the chance of each
	branching    map[event]bool
	events       map[event]float64 // how often a sample meets each
}

type event struct {
	at     syntax.Node
	chance float64
}

// state records an event with the given chance, at the expression being lowered.
func (l *lowerer) state(chance, often float64) {
	l.events[event{l.last, chance}] += float64(often)
	if !l.Unconditional() {
		l.branching[event{l.last, chance}] = true
	}
}

func (o *odds) rarest() (anywhere, inBranch float64) {
	anywhere, inBranch = 1, 1
	for e, often := range o.events {
		if anywhere = min(anywhere, often); o.branching[e] {
			inBranch = min(inBranch, often)
		}
	}
	return anywhere, inBranch
}

const (
	small = 0.05 // only chances below this compound, or a long chain of coin flips would count as rare
	// A chance that is inferred rather than written counts as no smaller than this.
	leastInferred = 1e-8
)

// stateChance records the probability that a draw is not 0.
func (l *lowerer) stateChance(result, chance *ir.Node) {
	p, known := ir.Typical(chance)
	if !known || result.Kind == ir.Const || !(p > 0 && p < 1) {
		return
	}
	l.chances[result] = p
	if result.Kind == ir.Apply && (result.Op == kernel.Less || result.Op == kernel.LessEqual) {
		p = min(p, 1-p)
	}
	if often := p * l.reach; chance.Kind == ir.Const {
		l.state(p, max(often, min(p, leastInferred)))
	} else { // it may differ from pass to pass
		l.state(p, max(min(p, often), leastInferred))
	}
}

// stateRarest records the least likely of some weighted outcomes, where it stands out from an even share.
func (l *lowerer) stateRarest(weights []float64, total float64) {
	least := 1.0
	for _, weight := range weights {
		if p := weight / total; p > 0 && p*float64(len(weights)) < small {
			least = min(least, p)
		}
	}
	l.state(least, least*max(l.reach, 1))
}

// followChance carries what is known of the arguments' chances to the result of an operation.
func (l *lowerer) followChance(result *ir.Node, op kernel.Op, args []*ir.Node) {
	if result.Kind == ir.Const || len(args) != 2 {
		return
	}
	first, second := l.chances[args[0]], l.chances[args[1]]
	switch comparison := op == kernel.Less || op == kernel.LessEqual; {
	case op == kernel.Mul && first > 0 && second > 0 && first < small && second < small && args[0] != args[1]:
		l.chances[result] = first * second
		l.state(first*second, max(first*second*l.reach, leastInferred))
	case op == kernel.Mul && min(first, second) == 0 && first+second > 0:
		l.chances[result] = first + second
	case op == kernel.Equal && l.frame.site == nil && (l.evenly[args[0]] != nil || l.evenly[args[1]] != nil):
		l.stateChance(result, cmp.Or(l.evenly[args[0]], l.evenly[args[1]]))
	case op == kernel.Equal && args[1].Is(0) && first > 0: // not
		l.chances[result] = 1 - first
	case op == kernel.Sub && args[0].Is(1) && second > 1-small && args[1].Op == kernel.Less:
		l.chances[result] = 1 - second
	case comparison && args[0].Kind == ir.Const && args[0].Value >= 0 && second > 0,
		op == kernel.Equal && args[1].Is(1) && first > 0:
		l.chances[result] = max(first, second)
	case comparison && l.frame.site == nil:
		// A smaller one is a guard against zero rather than an event.
		if p := l.chanceBelow(args[0], args[1]); p != nil && (p.Kind != ir.Const || min(p.Value, 1-p.Value) > leastInferred/100) {
			l.stateChance(result, p)
		}
	}
}

// chanceBelow is the chance that a < b, if one of them is a uniform draw. In a random loop, where no pilot can push
// draws to find a rare event, a normal or exponential one and its exponential count too.
func (l *lowerer) chanceBelow(a, b *ir.Node) *ir.Node {
	for side, pair := range [][2]*ir.Node{{a, b}, {b, a}} {
		draw, bound := pair[0], pair[1]
		peel := func(op, inverse kernel.Op) {
			if draw.Kind == ir.Apply && draw.Op == op && draw.Args[0].Kind == ir.Const && (op == kernel.Add || draw.Args[0].Value > 0) {
				draw, bound = draw.Args[1], l.Apply(inverse, bound, draw.Args[0])
			}
		}
		if bound.Depends&ir.OnInput != 0 || !isDrawOrImage(draw) {
			continue
		}
		if draw.Op == kernel.Exp && draw.Kind == ir.Apply {
			draw, bound = draw.Args[0], l.Apply(kernel.Log, bound)
		}
		peel(kernel.Add, kernel.Sub)
		peel(kernel.Mul, kernel.Div)
		var above *ir.Node
		switch {
		case draw.Kind != ir.Draw:
			continue
		case draw.Family == kernel.Uniform && side == 0:
			return bound
		case draw.Family == kernel.Uniform:
			return l.Apply(kernel.Sub, l.Const(1), bound)
		case !l.inRandomLoop || bound.Kind != ir.Const:
			continue
		case draw.Family == kernel.Normal:
			above = l.Const(kernel.NormalCDF.Eval(-bound.Value))
		default:
			above = l.Const(kernel.Exp.Eval(-bound.Value))
		}
		if min(above.Value, 1-above.Value) < leastInferred {
			return nil
		}
		if side == 0 {
			return l.Const(1 - above.Value)
		}
		return above
	}
	return nil
}

// isDrawOrImage reports whether a node is a draw, or comes from one by a few steps with constants.
func isDrawOrImage(node *ir.Node) bool {
	for range 3 {
		if node.Kind == ir.Apply && (len(node.Args) == 1 || node.Args[0].Kind == ir.Const) {
			node = node.Args[len(node.Args)-1]
		}
	}
	return node.Kind == ir.Draw
}

// asOften lowers code that runs the given number of times for each time that the present step does.
func (l *lowerer) asOften(times float64, code func()) {
	outer := l.reach
	l.reach *= times
	code()
	l.reach = outer
}

// given is asOften for code that runs where the condition holds.
func (l *lowerer) given(condition *ir.Node, code func()) {
	if p := l.chances[condition]; p > 0 && p < small {
		l.asOften(p, code)
	} else {
		code()
	}
}

// A Branch is an arm of an if whose condition is not a constant.
type Branch struct {
	Pos    syntax.Pos
	Text   string // the condition
	Side   bool   // what the condition is in this arm
	Surely bool   // taken somewhere with a constant condition
}

type branchKey struct {
	condition syntax.Expr
	side      bool
}

// watched wraps an arm of the model's own if, so that a run can tell whether any sample took it.
func (l *lowerer) watched(e syntax.Expr, condition *ir.Node, side bool, arm func()) func() {
	if l.frame.site != nil {
		return arm
	}
	return func() {
		key := branchKey{e, side}
		index, known := l.branchOf[key]
		if !known {
			index, l.branchOf[key] = len(l.model.Branches), len(l.model.Branches)
			l.model.Branches = append(l.model.Branches, Branch{Pos: e.Pos(), Text: syntax.Excerpt(e), Side: side})
		}
		if branch := &l.model.Branches[index]; condition.Kind == ir.Const {
			branch.Surely = true
		} else if !branch.Surely {
			l.Mark(index)
		}
		arm()
	}
}
