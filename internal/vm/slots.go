package vm

import (
	"slices"

	"github.com/settle-engine/settle/internal/lang/ir"
)

func (c *compiler) slotOf(node *ir.Node) slot {
	s, ok := c.slots[node]
	switch {
	case ok:
		return s
	case node.Kind == ir.Lane:
		return laneSlot
	case node.Kind == ir.Start:
		return startSlot
	}
	s = c.newSlot(false)
	c.program.scalars[^s], c.slots[node] = node.Value, s
	return s
}

func (c *compiler) slotsOf(nodes []*ir.Node) []slot {
	slots := make([]slot, len(nodes))
	for i, node := range nodes {
		slots[i] = c.slotOf(node)
	}
	return slots
}

func (c *compiler) newSlot(varying bool) slot {
	if varying {
		return c.register()
	}
	c.program.scalars = append(c.program.scalars, 0)
	return ^slot(len(c.program.scalars) - 1)
}

// register returns the one freed last, which is the likeliest to be in cache.
func (c *compiler) register() slot {
	if len(c.free) == 0 {
		c.program.vectors++
		return slot(c.program.vectors - 1)
	}
	s := c.free[len(c.free)-1]
	c.free = c.free[:len(c.free)-1]
	return s
}

func (c *compiler) release(slots ...slot) {
	for _, s := range slots {
		if !s.scalar() {
			c.free = append(c.free, s)
		}
	}
}

// privately gives the region its own registers for the varying values that it
// reads from outside, while compile runs. It returns both sets of slots.
func (c *compiler) privately(values []*ir.Node, compile func()) (outside, inside []slot) {
	outside = c.slotsOf(values)
	for _, value := range values {
		c.slots[value] = c.register()
	}
	inside = c.slotsOf(values)
	c.thins = true
	c.thinning++
	compile()
	c.thinning--
	for i, value := range values {
		c.slots[value] = outside[i]
	}
	c.release(inside...)
	return outside, inside
}

// lastUses maps each value to the last of the region's steps that reads it. Yields count as one more step.
func (c *compiler) lastUses(region *ir.Region) map[*ir.Node]int {
	last := make(map[*ir.Node]int, len(region.Steps))
	for i, step := range region.Steps {
		for _, value := range c.reads(step) {
			last[value] = i
		}
	}
	for _, value := range region.Yields {
		last[value] = len(region.Steps)
	}
	return last
}

func (c *compiler) reads(step *ir.Node) []*ir.Node {
	values := slices.Clip(step.Args)
	for _, region := range step.Regions {
		values = append(values, c.outerValues(region)...)
	}
	return values
}

// outerValues lists the varying values that a region reads and does not define.
func (c *compiler) outerValues(region *ir.Region) []*ir.Node {
	if values, ok := c.outer[region]; ok {
		return values
	}
	var values []*ir.Node
	seen := map[*ir.Node]bool{}
	define := func(nodes ...*ir.Node) {
		for _, node := range nodes {
			seen[node] = true
		}
	}
	read := func(nodes []*ir.Node) {
		for _, node := range nodes {
			if node.Varying && !seen[node] {
				values, seen[node] = append(values, node), true
			}
		}
	}
	define(region.Params...)
	for _, step := range region.Steps {
		read(c.reads(step))
		define(step)
		define(step.Results...)
	}
	read(region.Yields)
	c.outer[region] = values
	return values
}
