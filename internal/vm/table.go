package vm

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// A strided table has its entries so many cells apart.
type strided struct {
	cells  []float64
	stride int
}

// interleave stores by rows the large tables that a region reads at one index, so that a row is one miss of the cache.
func (c *compiler) interleave(region *ir.Region) {
	const leastRows, mostCells = 1 << 12, 1 << 25
	var indices []*ir.Node
	groups := map[*ir.Node][]*ir.Node{}
	for _, step := range region.Steps {
		if step.Kind == ir.Lookup && step.Varying && len(step.Table) >= leastRows {
			index := step.Args[0]
			if groups[index] == nil {
				indices = append(indices, index)
			}
			groups[index] = append(groups[index], step)
		}
	}
	for _, index := range indices {
		group, key := groups[index], ""
		length := len(group[0].Table)
		if len(group) == 1 || slices.ContainsFunc(group, func(step *ir.Node) bool { return len(step.Table) != length }) {
			continue
		}
		for _, step := range group {
			key += fmt.Sprintf("%p %d ", step.Table, length)
		}
		if c.byRows[key] == nil {
			if c.rowCells += length * len(group); c.rowCells > mostCells {
				return
			}
			c.byRows[key] = byRows(group)
		}
		for i, step := range group {
			c.tables[step] = strided{c.byRows[key][i:], len(group)}
		}
	}
}

func byRows(lookups []*ir.Node) []float64 {
	cells := make([]float64, len(lookups)*len(lookups[0].Table))
	for column, step := range lookups {
		for row, x := range step.Table {
			cells[row*len(lookups)+column] = x
		}
	}
	return cells
}

func (c *compiler) lookup(node *ir.Node, dst, index slot) instruction {
	table, interleaved := c.tables[node]
	return func(m *Machine) step {
		out, in := m.at(dst), m.at(index)
		if index.scalar() {
			return step{action: func(int) error {
				out[0] = node.Table[place(in[0], len(node.Table))]
				return nil
			}}
		}
		if !interleaved {
			return step{call: kernel.BindTable(out, node.Table, in)}
		}
		return step{call: kernel.BindLookup(out, table.cells, in, len(node.Table)-1, table.stride)}
	}
}

const unsure = 1 << 30

// guideTo cuts [0, 1] into cells. Most hold a single answer. The rest hold the number to search from, plus unsure.
func guideTo(cdf []float64) []float64 {
	cells := 1024
	for cells < max(min(16*len(cdf), 1<<15), 2*len(cdf)) {
		cells *= 2
	}
	guide, below := make([]float64, cells+1), 0
	for cell := range guide {
		for below < len(cdf) && cdf[below] < (float64(cell)-0.5)/float64(cells) {
			below++
		}
		if guide[cell] = float64(below); below < len(cdf) && cdf[below] < (float64(cell)+0.5)/float64(cells) {
			guide[cell] += unsure
		}
	}
	return guide
}

// discrete inverts a table of probabilities.
func discrete(cdf []float64, dst, uniform slot) instruction {
	bounded := append(cdf[:len(cdf):len(cdf)], math.Inf(1), math.Inf(1))
	guide := sync.OnceValue(func() []float64 { return guideTo(cdf) }) // short and lopsided tables need none
	search := func(from int, u float64) float64 {
		for bounded[from] < u {
			from++
		}
		return float64(from)
	}
	return func(m *Machine) step {
		out, in, spare := m.at(dst), m.at(uniform), m.at(spareSlot)
		switch {
		case uniform.scalar():
			return step{action: func(int) error {
				out[0] = search(0, in[0])
				return nil
			}}
		case bounded[1] > 0.97:
			// Nearly all answers are 0 or 1, which one comparison tells apart.
			first := kernel.Bind(kernel.Less, out, bounded[:1], in)
			return step{action: func(n int) error {
				others := m.scratch[:kernel.Above(m.scratch, in[:n], bounded[1])]
				for i, lane := range others {
					spare[i] = search(2, in[lane])
				}
				first.Run(n)
				kernel.Scatter(out, spare, others)
				return nil
			}}
		case kernel.CanRank(len(cdf)):
			return step{call: kernel.BindRank(out, cdf, in)}
		}
		read, keep := kernel.BindLookup(spare, guide(), in, 1, len(guide())-1), kernel.Bind(kernel.Copy, out, spare)
		return step{action: func(n int) error {
			read.Run(n)
			for _, lane := range m.scratch[:kernel.Above(m.scratch, spare[:n], unsure-1)] {
				spare[lane] = search(int(spare[lane])-unsure, in[lane])
			}
			keep.Run(n)
			return nil
		}}
	}
}
