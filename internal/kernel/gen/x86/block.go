package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A block is straight-line code for a few neighbouring vectors, which take turns
// at each operation so that one's latency hides behind the others.
type block struct {
	*allocator
	vectors int
	usual   bool // rare lanes leave the block, rather than being computed in it
	values  map[instance]*value
	picked  map[operand.Mem]*value // small tables
}

// An instance is a node's value in one of a block's vectors. Those that the
// second half of a cut kernel works on are numbered after the first half's.
type instance struct {
	node   *lane.Node
	vector int
}

func (f *function) newBlock(vectors int, usual bool) *block {
	return &block{allocator: newAllocator(f), vectors: vectors, usual: usual, values: map[instance]*value{}, picked: map[operand.Mem]*value{}}
}

// behind reports whether a vector is one of the second half's.
func (b *block) behind(vector int) bool { return vector >= b.vectors }

// received reports whether n comes from the pass before.
func (b *block) received(n *lane.Node, vector int) bool {
	return b.behind(vector) && slices.Contains(b.handed, n)
}

// element is where a vector lies in an operand or the results.
func (b *block) element(base reg.Register, vector int) operand.Mem {
	m := operand.Mem{Base: base, Index: position, Scale: 8, Disp: vector % b.vectors * b.bytes()}
	if b.behind(vector) {
		return m.Offset(-8 * b.stride())
	}
	return m
}

// boxed is where a value that is handed over lies in a buffer.
func (b *block) boxed(box reg.Register, n *lane.Node, vector int) operand.Mem {
	return operand.Mem{Base: box, Disp: (slices.Index(b.handed, n)*b.vectors + vector%b.vectors) * b.bytes()}
}

// source looks through the nodes that need no instruction.
func (b *block) source(n *lane.Node, vector int) *lane.Node {
	switch {
	case n.Op == lane.OpCast || n.Op == lane.OpTopBit && !b.evex || // AVX2 reads only the top bit of a mask
		n.Op == lane.OpAhead && !b.received(n, vector):
		return b.source(n.Args[0], vector)
	case b.usual && b.hoisted[n] == nil && (n.Op == lane.OpRare || n.Op == lane.OpEscape):
		return b.source(lane.UsualArgs(n)[1], vector)
	default:
		return n
	}
}

func (b *block) value(n *lane.Node, vector int) *value {
	n = b.source(n, vector)
	if b.shared(n) {
		vector = 0
	}
	key := instance{n, vector}
	if b.values[key] == nil {
		b.values[key] = b.newValue(n, vector)
	}
	return b.values[key]
}

func (b *block) newValue(n *lane.Node, vector int) *value {
	switch {
	case n.Op == lane.OpConst && b.evex:
		return &value{home: new(b.constants.add(n.Imm)), single: true}
	case n.Op == lane.OpConst:
		return &value{home: new(b.constants.add(slices.Repeat([]uint64{n.Imm}, b.lanes)...))}
	case n.Op == lane.OpArg && b.mix.Scalar(n.Imm):
		return &value{home: &operand.Mem{Base: args[n.Imm]}, single: true}
	case n.Op == lane.OpArg:
		return &value{home: new(b.element(args[n.Imm], vector))}
	case b.received(n, vector):
		return &value{home: new(b.boxed(inbox, n, vector))}
	default:
		return &value{inMask: b.evex && n.Type == lane.TypeMask, home: b.hoisted[n]}
	}
}

// compute adds the steps for roots, in the vectors from first on. A usual block
// jumps to the label "rare" as soon as it knows of a rare lane.
func (b *block) compute(roots []*lane.Node, first int) {
	edges := func(n *lane.Node) []*lane.Node {
		switch {
		case b.hoisted[n] != nil || b.received(n, first):
			return nil
		case b.usual:
			return lane.UsualArgs(n)
		default:
			return n.Args
		}
	}
	nodes := lane.Reach(roots, edges)
	for _, n := range nodes {
		if (len(edges(n)) > 0 || n.Op == lane.OpRowArg) && b.source(n, first) == n && !b.absorbed[n] {
			for vector := range b.copies(n) {
				b.lower(n, first+vector)
			}
		}
		if b.usual && !b.behind(first) && slices.Contains(b.handed, n) {
			for vector := range b.vectors {
				b.store(b.value(n, vector), b.boxed(outbox, n, vector))
			}
		}
		guards := func(user *lane.Node) bool {
			return (user.Op == lane.OpRare || user.Op == lane.OpEscape) && user.Args[0] == n
		}
		if b.usual && slices.ContainsFunc(nodes, guards) {
			b.leaveIfAny(n, first)
		}
	}
}

// shared reports whether one value of n serves all the block's vectors.
func (b *block) shared(n *lane.Node) bool { return b.invariant(n) || n.Op == lane.OpRowArg }

func (b *block) copies(n *lane.Node) int {
	if b.shared(n) {
		return 1
	}
	return b.vectors
}

func (b *block) leaveIfAny(mask *lane.Node, first int) {
	some := b.value(mask, first)
	for vector := 1; vector < b.copies(mask); vector++ {
		union := &value{inMask: b.evex}
		b.binary(b.either("VORPD", "KORB"), true, union, some, b.value(mask, first+vector))
		some = union
	}
	b.add(func() {
		b.emit(b.either("VTESTPD", "KORTESTB"), b.register(some), b.register(some))
		b.emit("JNE", operand.LabelRef("rare"))
	}, some)
}

// whole adds a pass of a kernel in one piece.
func (b *block) whole() {
	k := b.kernel
	b.compute(k.Roots(), 0)
	var kept, flagged []*value
	for vector := range b.vectors {
		if k.Result != nil {
			b.store(b.value(k.Result, vector), b.element(results, vector))
		}
		if k.Keep != nil {
			kept = append(kept, b.value(k.Keep, vector))
		}
		if k.Flag != nil {
			flagged = append(flagged, b.value(k.Flag, vector))
		}
	}
	if k.Stop != nil {
		b.leaveIfAny(k.Stop, 0)
	}
	if kept != nil {
		b.keep(kept)
	}
	if flagged != nil {
		b.flag(flagged)
	}
	b.carry()
}

func (b *block) firstHalf() {
	b.compute(slices.Concat(b.handed, b.kernel.Next), 0)
	b.carry()
}

func (b *block) secondHalf() {
	b.compute([]*lane.Node{b.kernel.Result}, b.vectors)
	for vector := b.vectors; vector < 2*b.vectors; vector++ {
		b.store(b.value(b.kernel.Result, vector), b.element(results, vector))
	}
}

// carry leaves the next state in the registers of the present one.
func (b *block) carry() {
	k := b.kernel
	for vector := range b.vectors {
		for word, n := range k.Next {
			next := b.value(n, vector)
			next.fixed = b.value(k.State[word], vector).fixed
			b.add(func() {
				if next.in != next.fixed {
					b.emit("VMOVAPD", b.register(next), b.name(next.fixed))
				}
			}, next)
		}
	}
}

func (b *block) store(v *value, to operand.Mem) {
	b.add(func() { b.emit(v.move(), b.register(v), to) }, v)
}
