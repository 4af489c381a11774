package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// linear is the loop of kernel.Linear. It is written out because its operands are a
// list, which a description cannot have. A row's sums stay in registers through a step.
func (f *function) linear() {
	const entryBytes, valueOffset = 16, 8
	first, last, entry, terms := args[0], args[1], args[2], args[3]
	a := newAllocator(f)
	coefficient := a.name(a.registers[rowLanes/f.lanes])
	eachVector := func(base reg.Register, emit func(sum reg.Register, element operand.Mem)) {
		for i := range rowLanes / f.lanes {
			emit(a.name(a.registers[i]), operand.Mem{Base: base, Index: position, Scale: 8, Disp: i * f.bytes()})
		}
	}
	f.prologue()
	f.emit("MOVQ", field("state", 0), first)
	f.emit("MOVQ", field("count", 0), last)
	f.emit("IMUL3Q", operand.U8(entryBytes), last, last)
	f.emit("ADDQ", first, last)

	f.label("row")
	f.emit("MOVQ", first, entry)
	f.label("step")
	f.emit("MOVQ", operand.Mem{Base: entry}, results)
	f.emit("MOVQ", operand.Mem{Base: entry, Disp: valueOffset}, terms)
	eachVector(results, func(sum reg.Register, _ operand.Mem) { f.emit("VXORPD", sum, sum, sum) })
	f.jump("JMP", "next")

	f.label("term")
	f.emit("MOVQ", operand.Mem{Base: entry}, scratch)
	f.emit("VBROADCASTSD", operand.Mem{Base: entry, Disp: valueOffset}, coefficient)
	eachVector(scratch, func(sum reg.Register, element operand.Mem) { f.emit("VFMADD231PD", element, coefficient, sum) })
	f.label("next")
	f.emit("ADDQ", operand.I8(entryBytes), entry)
	f.emit("DECQ", terms)
	f.jump("JGE", "term")

	eachVector(results, func(sum reg.Register, element operand.Mem) { f.emit("VMOVUPD", sum, element) })
	f.emit("CMPQ", entry, last)
	f.jump("JCS", "step")
	f.advance(rowLanes, end, "row")
	f.epilogue()
}
