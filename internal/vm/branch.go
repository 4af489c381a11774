package vm

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// branch compiles an If that goes the same way for every sample.
func (c *compiler) branch(node *ir.Node) instruction {
	for _, result := range node.Results {
		c.slots[result] = c.newSlot(result.Varying)
	}
	condition, results := c.slotOf(node.Args[0]), c.slotsOf(node.Results)
	var arms [2][]instruction
	for side, region := range node.Regions {
		arms[side] = c.region(region, nil, func(code *[]instruction) {
			for i, value := range region.Yields {
				*code = append(*code, move(results[i], c.slotOf(value)))
			}
		})
	}
	return func(m *Machine) step {
		taken, then, otherwise := m.at(condition), m.bind(arms[0]), m.bind(arms[1])
		return step{action: func(n int) error {
			if taken[0] != 0 {
				return then.run(n)
			}
			return otherwise.run(n)
		}}
	}
}

// An arm runs on the samples that take it, gathered into a dense batch.
type arm struct {
	choose          func(positions []int32, condition []float64) int
	condition       slot
	outside, inside []slot // gathered on the way in
	yields, results []slot // scattered on the way out
	code            []instruction
}

func (c *compiler) randomBranch(code []instruction, node *ir.Node, inherit heir) []instruction {
	// Where one arm leaves a value as it was, a plain copy stands in for its scatter.
	results, copied := make([]slot, len(node.Results)), make([]*ir.Region, len(node.Results))
	for _, region := range slices.Backward(node.Regions) {
		made := madeIn(region)
		for i, value := range region.Yields {
			if copied[i] == nil && !made[value] {
				results[i], copied[i] = inherit(value), region
				code = append(code, move(results[i], c.slotOf(value)))
			}
		}
	}
	for i, result := range node.Results {
		if copied[i] == nil {
			results[i] = c.register()
		}
		c.slots[result] = results[i]
	}
	for side, whole := range node.Regions {
		a := arm{choose: kernel.NonZeros, condition: c.slotOf(node.Args[0])}
		if side == 1 {
			a.choose = kernel.Zeros
		}
		region := &ir.Region{Steps: whole.Steps}
		for i, value := range whole.Yields {
			if copied[i] != whole {
				region.Yields, a.results = append(region.Yields, value), append(a.results, results[i])
			}
		}
		if len(region.Steps)+len(region.Yields) == 0 {
			continue
		}
		a.outside, a.inside = c.privately(c.outerValues(region), func() {
			a.code = c.region(region, nil, func(*[]instruction) { a.yields = c.slotsOf(region.Yields) })
		})
		code = append(code, a.bind)
	}
	return code
}

func madeIn(region *ir.Region) map[*ir.Node]bool {
	made := map[*ir.Node]bool{}
	for _, step := range region.Steps {
		made[step] = true
		for _, result := range step.Results {
			made[result] = true
		}
	}
	return made
}

func (a arm) bind(m *Machine) step {
	condition, body, buffer := m.at(a.condition), m.bind(a.code), m.positions()
	outside, inside, yields, results := m.all(a.outside), m.all(a.inside), m.all(a.yields), m.all(a.results)
	return step{action: func(n int) error {
		chosen := listed(a.choose, buffer, condition, n)
		if len(chosen) == 0 {
			return nil
		}
		for i := range inside {
			kernel.Gather(inside[i], outside[i], chosen)
		}
		if err := m.thinned(chosen, body, len(chosen)); err != nil {
			return err
		}
		for i := range results {
			scatter(results[i], yields[i], chosen)
		}
		return nil
	}}
}

func scatter(dst, src []float64, to []int32) {
	if len(src) == 1 {
		for _, lane := range to {
			dst[lane] = src[0]
		}
		return
	}
	kernel.Scatter(dst, src, to)
}
