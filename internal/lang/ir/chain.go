package ir

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A chain is a loop whose state takes few values: it starts from constants, and only sorts uniform draws into classes.
// Where its samples stand after some passes is worked out once, and each sample draws a row of that table.

// A row is the values of a chain's parameters, and their chance.
type row struct {
	values []float64
	chance float64
}

// mayBeChain reports whether a random loop reads nothing but constants and uniform draws.
func mayBeChain(loop *Node) bool {
	body, closed := loop.Regions[0], true
	own := map[*Node]bool{}
	reads := func(nodes []*Node) {
		closed = closed && !slices.ContainsFunc(nodes, func(n *Node) bool { return n.Kind != Const && !own[n] && n.owner != loop && !own[n.owner] })
	}
	body.Walk(func(step *Node) { own[step] = true })
	body.Walk(func(step *Node) {
		closed = closed && followed(step)
		reads(step.Args)
		for _, arm := range step.Regions {
			reads(arm.Yields)
		}
	})
	reads(body.Yields)
	return closed
}

// loopsOfMostSamples calls visit with the loops that no random branch or loop holds, and their regions.
func loopsOfMostSamples(region *Region, visit func(*Region, *Node)) {
	for _, step := range slices.Clone(region.Steps) {
		if step.Kind == Loop && step.Varying {
			visit(region, step)
		} else if step.Kind == Loop {
			loopsOfMostSamples(step.Regions[0], visit)
		}
	}
}

// chains lists the loops that may be chains or, if the Builder is tabulated, those that it starts from a table.
func (b *Builder) chains() (found []syntax.Pos) {
	budget := 1 << 17 // steps to evaluate, which take some milliseconds
	loopsOfMostSamples(b.body, func(region *Region, loop *Node) {
		if mayBeChain(loop) && (!b.Tabulated || b.startFrom(region, loop, tabulate(loop, &budget))) {
			found = append(found, loop.Rule.Pos)
		}
	})
	return found
}

// tabulate makes passes for all of a loop's samples at once, while that pays. It returns nil if it does not.
func tabulate(loop *Node, budget *int) []row {
	// A table notes no branch, so it may hold only those that earlier samples have surely taken.
	const leastMarked = 1e-3
	const mostRows, leastLeft, leastPasses = 1 << 12, 1.0 / (1 << 14), 1.5
	entering := shareEntering(loop)
	if entering < 0.5 {
		return nil
	}
	rows := []row{{[]float64{1}, 1}}
	for _, arg := range loop.Args[1:] {
		if arg.Kind != Const {
			return nil
		}
		rows[0].values = append(rows[0].values, arg.Value)
	}
	p := &passer{body: loop.Regions[0], budget: budget, marked: map[int]float64{}}
	passes := 0.0
	for left := 1.0; left > leastLeft; {
		next, ok := afterPass(p, rows)
		if !ok || len(next) > mostRows || slices.ContainsFunc(slices.Collect(maps.Values(p.marked)), func(chance float64) bool { return chance < leastMarked }) {
			break
		}
		rows, passes, left = next, passes+left, 0
		for _, r := range rows {
			left += float64(r.chance * r.values[0])
		}
	}
	if entering*passes < leastPasses {
		return nil
	}
	return rows
}

// shareEntering is roughly the share of samples that make a pass. It is 0 if that takes more than one uniform draw to tell.
func shareEntering(loop *Node) float64 {
	const points = 16
	var draw *Node
	entered := 0.0
	for k := range points {
		enters, known := evaluate(loop.Args[0], func(n *Node) (float64, bool) {
			if draw == nil && n.Kind == Draw && n.Family == kernel.Uniform {
				draw = n
			}
			return math.FMA((float64(k)+0.5)/points, n.Scale, n.Shift), n == draw
		}, true)
		if !known {
			return 0
		}
		entered += enters
	}
	return entered / points
}

// afterPass gives each row that is still in the loop one more pass, and joins the rows that come out equal.
func afterPass(p *passer, rows []row) (next []row, ok bool) {
	places := map[string]int{}
	add := func(r row) {
		*p.budget -= 1 + len(r.values)/4
		key, _ := binary.Append(nil, binary.LittleEndian, r.values)
		if place, known := places[string(key)]; known {
			next[place].chance += r.chance
		} else {
			places[string(key)], next = len(next), append(next, r)
		}
	}
	for _, r := range rows {
		if r.values[0] == 0 {
			add(r)
		} else if !p.outcomes(r, add) {
			return nil, false
		}
	}
	return next, true
}

// startFrom makes the samples that enter a loop start from a random row, if there are any.
func (b *Builder) startFrom(region *Region, loop *Node, rows []row) bool {
	if rows == nil {
		return false
	}
	// Small chances come first, where a sum keeps their digits.
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.chance, b.chance) })
	cdf, sum := make([]float64, len(rows)-1), 0.0
	for i := range cdf {
		sum += rows[i].chance
		cdf[i] = sum
	}
	at, enters := slices.Index(region.Steps, loop), loop.Args[0]
	later := slices.Clone(region.Steps[at:])
	b.current, region.Steps = region, region.Steps[:at]
	drawn := b.Discrete(cdf, b.Draw(kernel.Uniform))
	for i, first := range loop.Args {
		if i == 0 {
			first = b.Const(0)
		}
		column := make([]float64, len(rows))
		for k, r := range rows {
			column[k] = r.values[i]
		}
		loop.Args[i] = b.Apply(kernel.Select, enters, b.Lookup(column, drawn), first)
	}
	region.Steps = append(region.Steps, later...)
	return true
}
