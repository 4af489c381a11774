package ir

import "github.com/settle-engine/settle/internal/kernel"

// fusedForms returns the ops that make a comparison and then select or add, if there are any.
func fusedForms(test kernel.Op) (selects, adds kernel.Op, ok bool) {
	switch test {
	case kernel.Less:
		return kernel.IfLess, kernel.AddIfLess, true
	case kernel.LessEqual:
		return kernel.IfLessEqual, kernel.AddIfLessEqual, true
	case kernel.Equal, kernel.NotEqual:
		return kernel.IfEqual, kernel.AddIfEqual, true
	}
	return 0, 0, false
}

// A choice is a step read as yes where test holds and no elsewhere, added to base if there is one.
type choice struct{ test, yes, no, base *Node }

// fuseTests has each step that acts on a comparison make it itself, where no other step needs its result.
// The sign of a zero is not kept.
func fuseTests(region *Region) {
	spare, local := spares(region), map[*Node]bool{}
	choices, served := map[*Node]choice{}, map[*Node]int{}
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			fuseTests(inner)
		}
		if step.Kind == Mark {
			for _, guard := range step.Args {
				served[guard]++
			}
		} else if step.Kind == Apply && step.Varying {
			_, _, local[step] = fusedForms(step.Op)
			if c := asChoice(step, local); c.test != nil {
				choices[step] = c
				served[c.test]++
			}
		}
	}
	vanishes := func(test *Node) bool { return local[test] && served[test] == test.uses }
	for _, step := range region.Steps {
		if step.Kind == Mark {
			testGuards(step, vanishes)
		} else if c, ok := choices[step]; ok {
			if c = c.asSum(spare); c.base != nil || vanishes(c.test) {
				c.become(step)
			}
		}
		if step.Kind == Apply && step.Op == kernel.Add {
			addChosen(step, choices, spare)
		}
	}
}

func asChoice(step *Node, isTest map[*Node]bool) choice {
	if step.Op == kernel.Select && isTest[step.Args[0]] {
		return choice{test: step.Args[0], yes: step.Args[1], no: step.Args[2]}
	}
	if c := step.Args[0]; step.Op == kernel.Select && c.facts.condition() {
		return choice{test: &Node{Op: kernel.Less, Args: []*Node{Number(0), c}}, yes: step.Args[1], no: step.Args[2]}
	}
	for side := 0; side < 2 && len(step.Args) == 2; side++ {
		switch test, other := step.Args[1-side], step.Args[side]; {
		case !isTest[test]:
		case step.Op == kernel.Mul && other.facts.finite():
			return choice{test: test, yes: other, no: Number(0)}
		case step.Op == kernel.Add && test.Op != kernel.NotEqual:
			return choice{test: test, yes: Number(1), no: Number(0), base: other}
		}
	}
	return choice{}
}

// asSum reads a choice between x + y and x as x plus a choice between y and 0.
func (c choice) asSum(spare map[*Node]bool) choice {
	if op, x, y := terms(c.yes); c.base == nil && spare[c.yes] && op == kernel.Add && c.test.Op != kernel.NotEqual {
		if x == c.no {
			return choice{c.test, y, Number(0), x}
		} else if y == c.no {
			return choice{c.test, x, Number(0), y}
		}
	}
	return c
}

// addChosen joins a sum with the choice between a value and 0 that it alone uses.
func addChosen(sum *Node, choices map[*Node]choice, spare map[*Node]bool) {
	for side, term := range sum.Args {
		if c, ok := choices[term]; ok && spare[term] && c.base == nil && c.no.Is(0) && c.test.Op != kernel.NotEqual {
			c.base = sum.Args[1-side]
			c.become(sum)
			return
		}
	}
}

func (c choice) become(step *Node) {
	selects, adds, _ := fusedForms(c.test.Op)
	a, b := c.test.Args[0], c.test.Args[1]
	switch {
	case c.base != nil:
		step.Op, step.Args = adds, []*Node{a, b, c.yes, c.base}
	case c.test.Op == kernel.NotEqual:
		step.Op, step.Args = selects, []*Node{a, b, c.no, c.yes}
	default:
		step.Op, step.Args = selects, []*Node{a, b, c.yes, c.no}
	}
}

// testGuards gives a Mark its Tests. It seldom runs for long, so its comparisons cost little.
func testGuards(mark *Node, vanishes func(*Node) bool) {
	guards := mark.Args
	mark.Args = nil
	for _, guard := range guards {
		if vanishes(guard) {
			mark.Tests, mark.Args = append(mark.Tests, guard.Op), append(mark.Args, guard.Args...)
		} else {
			mark.Tests, mark.Args = append(mark.Tests, kernel.NotEqual), append(mark.Args, guard, Number(0))
		}
	}
}
