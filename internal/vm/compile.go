package vm

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// A Program is compiled once and shared by every Machine.
type Program struct {
	body       []instruction
	columns    []slot
	vectors    int
	scalars    []float64 // with the constants in place
	arrays     []int     // lengths
	batch      int
	wide       int
	needsWidth bool
	branches   int
}

// An instruction becomes a step once it is given a machine's registers.
type instruction func(*Machine) step

// A slot is a register's number, or the complement of a scalar's.
type slot int32

const (
	laneSlot  slot = 0
	spareSlot slot = 1 // holds nothing from one step to the next
	startSlot slot = ^0

	firstRegister slot = 2
)

func (s slot) scalar() bool { return s < 0 }

// Batch is how many samples a machine runs at once: a power of two that depends only on the program.
func (p *Program) Batch() int { return p.batch }

// Wide is the same program with a larger batch, if it gains from one: a random branch or loop
// then fills more lanes, and a short program or many columns cost fewer calls.
func (p *Program) Wide() *Program {
	if p.wide == p.batch {
		return p
	}
	wide := *p
	wide.batch = p.wide
	return &wide
}

// GainsMuchIfWide is false if Wide saves no more than some calls of a short program.
func (p *Program) GainsMuchIfWide() bool { return p.needsWidth && p.wide > p.batch }

// Compile gives every value a slot, and every step an instruction.
func Compile(source *ir.Program) *Program {
	c := &compiler{
		program: &Program{vectors: int(firstRegister), scalars: []float64{0}},
		slots:   map[*ir.Node]slot{},
		arrays:  map[*ir.Array]int{},
		outer:   map[*ir.Region][]*ir.Node{},
		tables:  map[*ir.Node]strided{},
		byRows:  map[string][]float64{},
	}
	p := c.program
	p.body = c.region(source.Body, nil, func(code *[]instruction) {
		for _, column := range source.Body.Yields {
			s := c.slotOf(column)
			if s.scalar() {
				s = c.register()
				*code = append(*code, move(s, c.slotOf(column)))
			}
			p.columns = append(p.columns, s)
		}
	})
	const memory, secondCache, firstCache, manyColumns = 24 << 20, 1 << 20, 40 << 10, 32
	p.batch = p.largestBatch(kernel.Lanes, 512, memory)
	if p.needsWidth = c.thins || len(p.columns) > manyColumns; p.needsWidth {
		p.wide = p.largestBatch(p.batch, 8192, secondCache)
	} else {
		p.wide = p.largestBatch(p.batch, 2048, firstCache)
	}
	return p
}

// largestBatch is the most samples, from least to most, whose registers and lists fit in so many bytes.
func (p *Program) largestBatch(least, most, bytes int) int {
	stored := p.vectors - int(firstRegister)
	for _, length := range p.arrays {
		stored += length
	}
	for most > least && 8*most*stored > bytes {
		most /= 2
	}
	return most
}

type compiler struct {
	program  *Program
	slots    map[*ir.Node]slot
	thins    bool // it has a random branch or loop
	free     []slot
	thinning int // how many random branches and loops the present step is in
	arrays   map[*ir.Array]int
	outer    map[*ir.Region][]*ir.Node
	tables   map[*ir.Node]strided // for the lookups that read from byRows
	byRows   map[string][]float64
	rowCells int
}

// region compiles the steps, then calls finish while the yields are still in
// their slots. A step listed in homes writes straight to the slot given there.
func (c *compiler) region(region *ir.Region, homes map[*ir.Node]slot, finish func(*[]instruction)) []instruction {
	var code []instruction
	c.interleave(region)
	last := c.lastUses(region)
	owned := map[*ir.Node]bool{}
	release := func(values []*ir.Node, now int) {
		for _, value := range values {
			if owned[value] && last[value] <= now {
				delete(owned, value)
				c.release(c.slots[value])
			}
		}
	}
	for i, node := range region.Steps {
		if node.Regions != nil {
			code = c.control(code, node, func(value *ir.Node) slot {
				if !owned[value] || !value.Varying || last[value] > i || value == node.Args[0] {
					return c.register()
				}
				delete(owned, value)
				return c.slots[value]
			})
			for _, result := range node.Results {
				_, owned[result] = c.slots[result]
			}
			release(c.reads(node), i)
			release(node.Results, i)
			continue
		}
		args := c.slotsOf(node.Args)
		release(node.Args, i) // first, so that the result can take an argument's register
		dst, housed := homes[node]
		if !housed && node.Kind != ir.Check && node.Kind != ir.Mark && node.Kind != ir.Store {
			dst, owned[node] = c.newSlot(node.Varying), true
		}
		c.slots[node] = dst
		code = append(code, c.instruction(node, dst, args))
	}
	finish(&code)
	release(region.Yields, len(region.Steps))
	return code
}

// An heir gives a register to a result that starts as a copy of a value: the value's own, if no later step reads it.
type heir func(value *ir.Node) slot

func (c *compiler) control(code []instruction, node *ir.Node, inherit heir) []instruction {
	switch {
	case node.Kind == ir.Loop:
		return c.loop(code, node, inherit)
	case node.Varying:
		return c.randomBranch(code, node, inherit)
	default:
		return append(code, c.branch(node))
	}
}

func (c *compiler) instruction(node *ir.Node, dst slot, args []slot) instruction {
	switch node.Kind {
	case ir.Draw:
		return draw(node, dst, c.thinning > 0)
	case ir.Column:
		return column(node.Index, dst)
	case ir.Discrete:
		return discrete(node.Table, dst, args[0])
	case ir.Lookup:
		return c.lookup(node, dst, args[0])
	case ir.Load:
		return load(c.array(node.Array), dst, args)
	case ir.Store:
		return store(c.array(node.Array), node.Args[1], args)
	case ir.Mark:
		c.program.branches = max(c.program.branches, node.Index+1)
		return mark(node, args)
	case ir.Check:
		return check(node.Rule, args)
	default:
		return apply(node.Op, dst, args)
	}
}

func (c *compiler) array(array *ir.Array) int {
	if _, ok := c.arrays[array]; !ok {
		c.arrays[array] = len(c.program.arrays)
		c.program.arrays = append(c.program.arrays, array.Len)
	}
	return c.arrays[array]
}
