package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// AVX-512 does any two bitwise operations in one instruction, which is told their truth table.

var bitwise = map[lane.Op]func(x, y uint8) uint8{
	lane.OpAnd: func(x, y uint8) uint8 { return x & y },
	lane.OpOr:  func(x, y uint8) uint8 { return x | y },
	lane.OpXor: func(x, y uint8) uint8 { return x ^ y },
}

// absorb finds the bitwise nodes that every user can do as part of its own instruction.
func (f *function) absorb() {
	isAbsorbed := func(n *lane.Node) bool { return f.absorbed[n] }
	for _, n := range f.nodes {
		declines := func(user *lane.Node) bool {
			return slices.Contains(user.Args, n) &&
				(bitwise[user.Op] == nil || user.Args[0] == user.Args[1] || slices.ContainsFunc(user.Args, isAbsorbed))
		}
		f.absorbed[n] = f.evex && bitwise[n.Op] != nil && f.varying[n] && !slices.Contains(f.kernel.Roots(), n) &&
			!slices.ContainsFunc(n.Args, isAbsorbed) && !slices.ContainsFunc(f.nodes, declines)
	}
}

// bitwisePair computes n, whose argument on one side is absorbed.
func (b *block) bitwisePair(n *lane.Node, side, vector int) {
	inner, result := n.Args[side], b.value(n, vector)
	in := []*value{b.value(inner.Args[0], vector), b.value(inner.Args[1], vector), b.value(n.Args[1-side], vector)}
	b.add(func() {
		// The first operand is overwritten, and only the last may be in memory.
		rank := func(v *value) int {
			switch {
			case b.reusable(v, result) && v.in == result.fixed:
				return 0
			case b.reusable(v, result):
				return 1
			case v.in == nil && !v.single:
				return 2
			case v.in != nil:
				return 3
			}
			return 4
		}
		order := []int{0, 1, 2}
		slices.SortStableFunc(order, func(i, j int) int { return rank(in[i]) - rank(in[j]) })
		var truths [3]uint8
		for place, i := range order {
			truths[i] = [...]uint8{0xf0, 0xcc, 0xaa}[place]
		}
		table := bitwise[n.Op](bitwise[inner.Op](truths[0], truths[1]), truths[2])
		second := b.register(in[order[1]])
		third, suffix := b.operand(in[order[2]])
		b.emit("VPTERNLOGQ"+suffix, operand.U8(table), third, second, b.overwrite(in[order[0]], result))
	}, in...)
}
