package x86

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// deal is the loop of kernel.Ladder. It takes a lane at a time, and adds to its rung's three sums with one store.
func (f *function) deal() {
	const rungBytes, centre, top = 64, 32, 40
	x, d, factors, ones := reg.X0, reg.Y1, reg.Y2, reg.Y3
	rungs := []reg.GPPhysical{reg.R8, reg.R9, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15, reg.RBX}
	lane := func(base reg.Register, i int) operand.Mem {
		return operand.Mem{Base: base, Index: position, Scale: 8, Disp: 8 * i}
	}
	f.prologue()
	f.emit("MOVQ", field("dst", 0), results)
	f.emit("MOVQ", field("state", 0), state)
	f.emit("MOVQ", field("count", 0), scratch)
	f.emit("SHLQ", operand.U8(2), scratch)
	f.emit("SUBQ", scratch, state)
	f.emit("VBROADCASTSD", f.constants.add(math.Float64bits(1)), ones)
	f.label("loop")
	// A load may have to wait for the addresses of earlier stores, so those are all found first.
	for i, rung := range rungs {
		f.emit("MOVQ", lane(args[1], i), rung)
		f.emit("MOVL", operand.Mem{Base: state, Index: rung, Scale: 4}, rung.As32())
	}
	for i, rung := range rungs {
		inRung := func(offset int) operand.Mem { return operand.Mem{Base: results, Index: rung, Scale: 1, Disp: offset} }
		f.emit("VBROADCASTSD", lane(args[0], i), x.AsY())
		f.label(fmt.Sprint("test", i))
		f.emit("VUCOMISD", inRung(top), x)
		f.jump("JHI", fmt.Sprint("climb", i))
		f.emit("VBROADCASTSD", inRung(centre), d)
		f.emit("VSUBPD", d, x.AsY(), d)
		f.emit("VBLENDPD", operand.U8(0b0100), d, ones, factors) // 1, 1, d, 1
		f.emit("VBLENDPD", operand.U8(0b0110), d, ones, d)       // 1, d, d, 1
		f.emit("VMULPD", d, factors, d)
		f.emit("VADDPD", inRung(0), d, d)
		f.emit("VMOVUPD", d, inRung(0))
	}
	f.advance(len(rungs), end, "loop")
	f.epilogue()
	for i, rung := range rungs {
		f.label(fmt.Sprint("climb", i))
		f.emit("ADDQ", operand.I8(rungBytes), rung)
		f.jump("JMP", fmt.Sprint("test", i))
	}
}
