package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// usualBlock returns an empty block of the loop, with the state and pins in the highest registers.
func (f *function) usualBlock(pins []*lane.Node) *block {
	b := f.newBlock(f.vectors(), true)
	next := f.registers
	for _, n := range slices.Concat(f.kernel.State, pins) {
		for vector := range b.copies(n) {
			next--
			b.reserve(next, b.value(n, vector))
		}
	}
	return b
}

// steadyBlock returns one pass of the loop.
func (f *function) steadyBlock(pins []*lane.Node) *block {
	b := f.usualBlock(pins)
	if len(f.handed) > 0 {
		b.firstHalf()
		b.secondHalf()
	} else {
		b.whole()
	}
	return b
}

// choosePins picks the invariants that stay in the registers that a trial run leaves over.
func (f *function) choosePins() []*lane.Node {
	trial := *f
	trial.code = nil
	b := trial.steadyBlock(nil)
	b.run()
	reads := map[*value]int{}
	for _, s := range b.steps {
		for _, v := range s.reads {
			reads[v]++
		}
	}
	var pins []*lane.Node
	worth := map[*lane.Node]int{}
	for _, n := range f.nodes {
		if v := b.values[instance{n, 0}]; reads[v] > 0 && f.invariant(n) && (len(n.Args) == 0 || f.hoisted[n] != nil) && !v.inMask {
			pins, worth[n] = append(pins, n), reads[v]
			if n.Op == lane.OpArg {
				worth[n]++ // AVX2 cannot take a scalar as an operand
			}
		}
	}
	slices.SortStableFunc(pins, func(x, y *lane.Node) int { return worth[y] - worth[x] })
	return pins[:min(len(pins), f.registers-len(f.kernel.State)*b.vectors-b.peak)]
}

func (f *function) loop(pins []*lane.Node) {
	f.label("resume")
	b := f.usualBlock(pins)
	for _, n := range pins {
		v := b.value(n, 0)
		f.load(v, b.name(v.fixed))
	}
	if f.kernel.Width > 0 {
		f.columns(pins)
	} else {
		f.passes(pins)
	}
	f.epilogue()
	if has(f.nodes, lane.OpRare, lane.OpEscape) || f.kernel.Stop != nil {
		f.rareGroup()
	}
}

// passes goes from position to the end. The second half of a cut kernel runs a stride behind position.
func (f *function) passes(pins []*lane.Node) {
	cut := len(f.handed) > 0
	if cut {
		b := f.usualBlock(pins)
		b.firstHalf()
		b.run()
		f.jump("JMP", "advance")
	}
	f.label("loop")
	f.steadyBlock(pins).run()
	f.label("advance")
	if cut {
		f.emit("XCHGQ", outbox, inbox)
	}
	f.advance(f.stride(), end, "loop")
	if cut {
		b := f.usualBlock(pins)
		b.secondHalf()
		b.run()
	}
}

func (f *function) advance(lanes int, limit reg.Register, again string) {
	f.emit("ADDQ", operand.I8(lanes), position)
	f.emit("CMPQ", position, limit)
	f.jump("JLT", again)
}

// columns runs down all the rows for a few lanes at a time, so that their state stays in registers.
func (f *function) columns(pins []*lane.Node) {
	k, b := f.kernel, f.usualBlock(pins)
	if has(f.nodes, lane.OpRare, lane.OpEscape) {
		panic("x86: " + k.Name + " has both state and a rare case")
	}
	eachWord := func(move func(r reg.Register, m operand.Mem)) {
		for word, n := range k.State {
			for vector := range b.vectors {
				move(b.name(b.value(n, vector).fixed), operand.Mem{Base: state, Index: column, Scale: 8, Disp: 8*word*k.Width + vector*f.bytes()})
			}
		}
	}
	f.emit("XORL", column.As32(), column.As32())
	f.label("column")
	eachWord(func(r reg.Register, m operand.Mem) { f.emit("VMOVUPD", m, r) })
	f.emit("MOVQ", parameter("from", 8), position)
	f.emit("ADDQ", column, position)
	f.passes(pins)
	eachWord(func(r reg.Register, m operand.Mem) { f.emit("VMOVUPD", r, m) })
	f.emit("ADDQ", operand.I8(b.vectors*f.lanes), column)
	f.emit("CMPQ", column, operand.I8(k.Width))
	f.jump("JLT", "column")
	f.emit("MOVQ", end, position)
}

// rareGroup computes the vectors around a rare lane again, from their operands and
// by the whole description. If the lane may be one that escapes or stops the loop, it returns.
func (f *function) rareGroup() {
	f.label("rare")
	if len(f.handed) > 0 {
		f.emit("SUBQ", operand.I8(f.stride()), position)
	}
	if !has(f.nodes, lane.OpEscape) && f.kernel.Stop == nil {
		f.emit("LEAQ", operand.Mem{Base: position, Disp: f.stride()}, column)
		f.label("rareVector")
		b := f.newBlock(1, false)
		b.whole()
		b.run()
		f.advance(f.lanes, column, "rareVector")
		f.emit("CMPQ", position, end)
		f.jump("JLT", "resume")
	}
	f.jump("JMP", "done")
}

func (f *function) epilogue() {
	if f.kernel.Keep != nil || f.kernel.Flag != nil {
		f.emit("MOVQ", parameter("o", 0), scratch)
		f.emit("MOVQ", state, field("count", 0))
	}
	f.label("done")
	f.emit("MOVQ", position, parameter("ret", 24))
	f.emit("VZEROUPPER")
	f.emit("RET")
}
