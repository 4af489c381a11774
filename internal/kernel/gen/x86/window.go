package x86

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// window is the loop of kernel.Window. It is written out since a description can neither count
// masks nor leave its usual path to list lanes. Its state is the count of those below the window.
func (f *function) window() {
	const less, notGreater = 1, 10
	a := newAllocator(f)
	vector := func(i int) reg.Register { return a.name(a.registers[i]) }
	low, high, counts, x, under, upTo := vector(0), vector(1), vector(2), vector(3), vector(4), vector(5)
	inside, part, kept, below := reg.R11, reg.R12, reg.R13, reg.R15

	f.prologue()
	f.emit("MOVQ", field("dst", 0), results)
	f.emit("MOVQ", field("state", 0), state)
	f.emit("VBROADCASTSD", operand.Mem{Base: args[1]}, low)
	f.emit("VBROADCASTSD", operand.Mem{Base: args[2]}, high)
	f.emit("VXORPD", counts, counts, counts)
	f.emit("XORQ", kept, kept)
	f.emit("XORQ", below, below)

	f.label("row")
	f.emit("XORL", inside.As32(), inside.As32())
	for i := range rowLanes / f.lanes {
		f.emit("VMOVUPD", operand.Mem{Base: args[0], Index: position, Scale: 8, Disp: i * f.bytes()}, x)
		if f.evex {
			f.emit("VCMPPD", operand.U8(less), low, x, reg.K1)
			f.emit("VCMPPD", operand.U8(notGreater), high, x, reg.K2)
			f.emit("KMOVB", reg.K1, part.As32())
			f.emit("POPCNTL", part.As32(), part.As32())
			f.emit("ADDQ", part, below)
			f.emit("KANDNB", reg.K2, reg.K1, reg.K2)
			f.emit("KMOVB", reg.K2, part.As32())
		} else {
			f.emit("VCMPPD", operand.U8(less), low, x, under)
			f.emit("VCMPPD", operand.U8(notGreater), high, x, upTo)
			f.emit("VPSUBQ", under, counts, counts)
			f.emit("VPANDN", upTo, under, upTo)
			f.emit("VMOVMSKPD", upTo, part.As32())
		}
		if i > 0 {
			f.emit("SHLL", operand.U8(i*f.lanes), part.As32())
		}
		f.emit("ORL", part.As32(), inside.As32())
	}
	f.jump("JNE", "list")
	f.label("next")
	f.advance(rowLanes, end, "row")
	if !f.evex {
		f.join("VPADDQ", []reg.Register{counts}, x)
		f.emit("VMOVQ", narrow(counts, reg.S128), below)
	}
	f.emit("MOVQ", below, operand.Mem{Base: state})
	f.emit("MOVQ", kept, field("count", 0))
	f.epilogue()

	f.label("list")
	f.emit("BSFL", inside.As32(), part.As32())
	f.emit("ADDL", position.As32(), part.As32())
	f.emit("MOVL", part.As32(), operand.Mem{Base: results, Index: kept, Scale: 4})
	f.emit("INCQ", kept)
	f.emit("LEAL", operand.Mem{Base: inside, Disp: -1}, part.As32())
	f.emit("ANDL", part.As32(), inside.As32())
	f.jump("JNE", "list")
	f.jump("JMP", "next")
}
