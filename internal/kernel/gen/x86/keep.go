package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// keepLanes is how many lanes a pass of a scan takes. A scan can take any multiple of it.
const keepLanes = 16

// pack leaves a bit for each lane of the masks in scratch.
func (b *block) pack(masks []*value) {
	if !b.evex {
		b.add(func() {
			b.emit("VMOVMSKPD", b.register(masks[0]), scratch.As32())
			for i, mask := range masks[1:] {
				b.emit("VMOVMSKPD", b.register(mask), column.As32())
				b.emit("SHLL", operand.U8((i+1)*b.lanes), column.As32())
				b.emit("ORL", column.As32(), scratch.As32())
			}
		}, masks...)
		return
	}
	all := b.unite(masks)
	b.add(func() { b.emit("KMOVD", b.register(all), scratch.As32()) }, all)
}

// unite lays two or four AVX-512 masks end to end.
func (b *block) unite(masks []*value) *value {
	half := len(masks) / 2
	if half == 0 {
		return masks[0]
	}
	both := &value{inMask: true}
	b.binary(map[int]string{1: "KUNPCKBW", 2: "KUNPCKWD"}[half], false, both, b.unite(masks[half:]), b.unite(masks[:half]))
	return both
}

// flag writes the pass's position and lanes at the end of the list, and counts the entry unless it has no lane.
func (b *block) flag(masks []*value) {
	b.pack(masks)
	b.add(func() {
		entry := operand.Mem{Base: flags, Index: state, Scale: 8}
		b.emit("MOVL", position.As32(), entry)
		b.emit("MOVL", scratch.As32(), entry.Offset(4))
		b.emit("NEGL", scratch.As32())
		b.emit("ADCQ", operand.I8(0), state)
	})
}

// keep appends the positions where the masks hold. It writes one for each lane, and counts only those.
func (b *block) keep(masks []*value) {
	if b.evex {
		b.compress(b.unite(masks))
		return
	}
	for i, pair := range slices.Collect(slices.Chunk(masks, 2)) {
		b.pack(pair)
		b.list(i * 2 * b.lanes)
	}
}

func (b *block) compress(mask *value) {
	var inOrder []uint64
	for i := uint64(0); i < keepLanes; i += 2 {
		inOrder = append(inOrder, (i+1)<<32|i)
	}
	listed := &value{}
	b.add(func() {
		r := b.place(listed)
		b.emit("VPBROADCASTD", position.As32(), r)
		b.emit("VPADDD", b.constants.add(inOrder...), r, r)
		b.emit("VPCOMPRESSD", r, b.register(mask), r) // its form that stores is slow on some processors
		b.emit("KMOVW", b.register(mask), scratch.As32())
		b.storeKept("VMOVDQU32", r)
	}, mask, listed)
}

// list looks up the positions of the eight lanes in scratch, which start at an offset in the pass.
func (b *block) list(offset int) {
	const lanes = 8
	var lists []uint64 // for each set of lanes, their numbers in bytes
	for set := range 1 << lanes {
		var list uint64
		for i := lanes - 1; i >= 0; i-- {
			if set>>i&1 != 0 {
				list = list<<8 | uint64(i)
			}
		}
		lists = append(lists, list)
	}
	first, listed := &value{}, &value{}
	b.add(func() {
		base, r := b.place(first), b.place(listed)
		b.emit("LEAL", operand.Mem{Base: position, Disp: offset}, column.As32())
		b.emit("VMOVD", column.As32(), narrow(base, reg.S128))
		b.emit("VPBROADCASTD", narrow(base, reg.S128), base)
		b.emit("VPMOVZXBD", operand.Mem{Base: b.tableBase(b.constants.add(lists...)), Index: scratch, Scale: 8}, r)
		b.emit("VPADDD", base, r, r)
		b.storeKept("VMOVDQU", r)
	}, first, listed)
}

// storeKept stores positions, and counts as many as scratch has bits.
func (b *block) storeKept(move string, positions reg.Register) {
	b.emit(move, positions, operand.Mem{Base: results, Index: state, Scale: 4})
	b.emit("POPCNTL", scratch.As32(), scratch.As32())
	b.emit("ADDQ", scratch, state)
}
