package x86

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// moments is the loop of kernel.Moments. Every column of every batch goes through it, so
// it is written out to fit in 16 registers, and to start and join its accumulators there.
// Its state is the sums and the squares, a word for each lane, and then the four results.
func (f *function) moments() {
	width := f.kernel.Width
	vectors := width / f.lanes
	a := newAllocator(f)
	var all []reg.Register
	for _, r := range a.registers[:16] {
		all = append(all, a.name(r))
	}
	sums, squares, least, greatest := all[:vectors], all[4:][:vectors], all[8:10], all[10:12]
	centre, x, d := all[12], all[13], all[14]

	f.prologue()
	f.emit("VBROADCASTSD", operand.Mem{Base: args[1]}, centre)
	for _, r := range slices.Concat(sums, squares) {
		f.emit("VXORPD", r, r, r)
	}
	for i := range 2 {
		f.emit("VBROADCASTSD", f.constants.add(math.Float64bits(math.Inf(1))), least[i])
		f.emit("VBROADCASTSD", f.constants.add(math.Float64bits(math.Inf(-1))), greatest[i])
	}
	f.label("loop")
	for i := range vectors {
		f.emit("VMOVUPD", operand.Mem{Base: args[0], Index: position, Scale: 8, Disp: i * f.bytes()}, x)
		f.emit("VSUBPD", centre, x, d)
		f.emit("VMINPD", least[i%2], x, least[i%2])
		f.emit("VMAXPD", greatest[i%2], x, greatest[i%2])
		f.emit("VADDPD", d, sums[i], sums[i])
		f.emit("VFMADD231PD", d, d, squares[i])
	}
	f.advance(width, end, "loop")

	for i, r := range slices.Concat(sums, squares) {
		f.emit("VMOVUPD", r, operand.Mem{Base: state, Disp: i * f.bytes()})
	}
	for i, parts := range [][]reg.Register{sums, squares, least, greatest} {
		f.join([]string{"VADDPD", "VADDPD", "VMINPD", "VMAXPD"}[i], parts, x)
		f.emit("VMOVSD", narrow(parts[0], reg.S128), operand.Mem{Base: state, Disp: 8 * (2*width + i)})
	}
	f.epilogue()
}

// join folds the upper half of the lanes onto the lower until one is left, which is the order of kernel's joined.
func (f *function) join(opcode string, parts []reg.Register, spare reg.Register) {
	for half := len(parts) / 2; half > 0; half /= 2 {
		for i := range half {
			f.emit(opcode, parts[i+half], parts[i], parts[i])
		}
	}
	fold := func(size reg.Spec) {
		f.emit(opcode, narrow(spare, size), narrow(parts[0], size), narrow(parts[0], size))
	}
	if f.evex {
		f.emit("VEXTRACTF64X4", operand.U8(1), parts[0], narrow(spare, reg.S256))
		fold(reg.S256)
	}
	f.emit("VEXTRACTF128", operand.U8(1), narrow(parts[0], reg.S256), narrow(spare, reg.S128))
	fold(reg.S128)
	f.emit("VPERMILPD", operand.U8(1), narrow(parts[0], reg.S128), narrow(spare, reg.S128))
	fold(reg.S128)
}
