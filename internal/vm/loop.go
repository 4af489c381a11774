package vm

import (
	"fmt"
	"slices"

	"github.com/settle-engine/settle/internal/lang/ir"
)

type loop struct {
	rule      *ir.Rule
	condition slot
	code      []instruction

	// Only where samples leave at different times:
	initial, entered []slot // the parameters' first values and what else the body reads, and where the body has them
	finals, results  []slot // a leaving sample's values, and where they go
	unchanged        []slot // the results of a sample that makes no pass
	moving           []slot // what the samples that stay take to their new lanes
}

func (c *compiler) loop(code []instruction, node *ir.Node, inherit heir) []instruction {
	body := node.Regions[0]
	for _, param := range body.Params {
		c.slots[param] = c.newSlot(param.Varying)
	}
	params, initial := c.slotsOf(body.Params), c.slotsOf(node.Args)
	l := loop{rule: node.Rule, condition: params[0]}
	compileBody := func() {
		l.code = c.region(body, c.inPlace(body), func(code *[]instruction) { c.carry(code, params, c.slotsOf(body.Yields)) })
	}
	if !node.Varying {
		compileBody()
		for i, result := range node.Results {
			c.slots[result] = params[i]
		}
		return append(append(code, moves(params, initial)...), l.bindTogether)
	}

	for i, result := range node.Results {
		if result.Used() {
			c.slots[result] = inherit(node.Args[i])
			l.finals, l.results = append(l.finals, params[i]), append(l.results, c.slots[result])
			l.unchanged = append(l.unchanged, initial[i])
		}
	}
	outside, inside := c.privately(c.outerValues(body), compileBody)
	l.initial, l.entered = slices.Concat(initial, outside), slices.Concat(params, inside)
	l.moving = append(slices.DeleteFunc(slices.Clone(params[1:]), slot.scalar), inside...)
	if c.readsCondition(body) {
		l.moving = append(l.moving, l.condition)
	}
	c.release(params...)
	return append(code, l.bindApart)
}

func (c *compiler) readsCondition(body *ir.Region) bool {
	_, read := c.lastUses(body)[body.Params[0]]
	return read
}

// inPlace finds the steps that can write a parameter's next value over its last.
func (c *compiler) inPlace(body *ir.Region) map[*ir.Node]slot {
	last, position := c.lastUses(body), map[*ir.Node]int{}
	lastControl := -1 // lastUses does not see the scalars that inner regions read
	for i, step := range body.Steps {
		if position[step] = i; step.Regions != nil {
			lastControl = i
		}
	}
	homes := map[*ir.Node]slot{}
	for i, param := range body.Params {
		next := body.Yields[i]
		if at, isStep := position[next]; isStep && param.Varying == next.Varying && last[param] <= at && (param.Varying || lastControl < at) {
			homes[next] = c.slots[param]
		}
	}
	return homes
}

// carry moves every next value to its parameter as if all moved at once.
func (c *compiler) carry(code *[]instruction, params, next []slot) {
	overwritten := map[slot]bool{}
	for i, param := range params {
		overwritten[param] = param != next[i]
	}
	var spares []slot
	for i, source := range next {
		if overwritten[source] {
			next[i] = c.newSlot(!source.scalar())
			*code, spares = append(*code, move(next[i], source)), append(spares, next[i])
		}
	}
	for i, param := range params {
		if param != next[i] {
			*code = append(*code, move(param, next[i]))
		}
	}
	c.release(spares...)
}

// pass counts one pass through a loop by the sample in a lane, and gives a long loop the chance to be cancelled.
func (m *Machine) pass(rule *ir.Rule, lane int) error {
	if m.passes++; m.passes%256 != 0 {
		return nil
	}
	if m.passes > StepBudget || m.amnesty != nil && m.amnesty.Passes > 0 && m.passes > m.amnesty.Passes {
		spent := *rule
		spent.Message = fmt.Sprintf("%s: the budget is %d million steps a sample", rule.Message, StepBudget/1_000_000)
		return m.failure(&spent, nil, lane)
	}
	return m.ctx.Err()
}

// bindTogether runs a loop that every sample leaves at once.
func (l loop) bindTogether(m *Machine) step {
	condition, body := m.at(l.condition), m.bind(l.code)
	return step{action: func(n int) error {
		for condition[0] != 0 {
			if err := m.pass(l.rule, 0); err != nil {
				return err
			}
			if err := body.run(n); err != nil {
				return err
			}
		}
		return nil
	}}
}
