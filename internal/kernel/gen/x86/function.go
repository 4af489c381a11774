package x86

import (
	"cmp"
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A function is a kernel's loop for one target and one mix of operands.
type function struct {
	Target
	constants *pool
	kernel    *lane.Kernel
	mix       lane.Mix
	nodes     []*lane.Node
	varying   map[*lane.Node]bool
	absorbed  map[*lane.Node]bool
	handed    []*lane.Node // what the first half of a cut kernel hands to the second
	boxes     [2]operand.Mem

	hoisted        map[*lane.Node]*operand.Mem // computed before the loop
	tableAddresses []operand.Mem
	slots          int
	code           []instruction
}

const rowLanes = 32 // every call is for a multiple of this, of keepLanes, or of the kernel's Width

func compile(t Target, constants *pool, k *lane.Kernel, mix lane.Mix) *function {
	f := &function{
		Target: t, constants: constants, kernel: k, mix: mix,
		nodes:   lane.Reach(k.Roots(), lane.AllArgs),
		varying: map[*lane.Node]bool{}, absorbed: map[*lane.Node]bool{}, hoisted: map[*lane.Node]*operand.Mem{},
	}
	if k.Linear {
		f.linear()
		return f
	}
	if k.Window {
		f.window()
		return f
	}
	if k.Deal {
		f.deal()
		return f
	}
	if k.Moments {
		f.moments()
		return f
	}
	for _, n := range f.nodes {
		f.varying[n] = n.Op == lane.OpState || n.Op == lane.OpRowArg || n.Op == lane.OpEscape || n.Op == lane.OpArg && !mix.Scalar(n.Imm) ||
			slices.ContainsFunc(n.Args, func(arg *lane.Node) bool { return f.varying[arg] })
	}
	f.absorb()
	f.hoist()
	f.cut()
	f.loop(f.choosePins())
	rest := f.code
	f.code = nil
	f.prologue()
	f.code = append(f.code, rest...)
	return f
}

func (f *function) emit(opcode string, operands ...operand.Op) {
	f.code = append(f.code, instruction{opcode, operands})
}

func (f *function) label(name string)        { f.emit("Label", operand.LabelRef(name)) }
func (f *function) jump(opcode, name string) { f.emit(opcode, operand.LabelRef(name)) }

func (f *function) newSlot() operand.Mem {
	f.slots++
	return operand.Mem{Base: frame, Disp: (f.slots - 1) * f.bytes()}
}

func (f *function) invariant(n *lane.Node) bool { return !f.varying[n] }

func has(nodes []*lane.Node, ops ...lane.Op) bool {
	return slices.ContainsFunc(nodes, func(n *lane.Node) bool { return slices.Contains(ops, n.Op) })
}

// vectors is how many the loop takes at once. More registers allow more.
func (f *function) vectors() int {
	if f.kernel.Keep != nil {
		return keepLanes / f.lanes
	}
	return min(cmp.Or(f.kernel.Interleave, 4)*f.registers/16, cmp.Or(f.kernel.Width, rowLanes)/f.lanes)
}

func parameter(name string, offset int) operand.Mem { return operand.NewParamAddr(name, offset) }

func (f *function) prologue() {
	k := f.kernel
	f.emit("MOVQ", parameter("o", 0), scratch)
	f.emit("MOVQ", parameter("from", 8), position)
	f.emit("MOVQ", parameter("to", 16), end)
	f.emit("CMPQ", position, end)
	f.jump("JGE", "done")
	if k.Result != nil || k.Keep != nil {
		f.emit("MOVQ", field("dst", 0), results)
	}
	for i := range k.Params {
		f.emit("MOVQ", field("args", 8*i), args[i])
	}
	if k.Width > 0 || has(f.nodes, lane.OpFetch, lane.OpFetchFew) {
		f.emit("MOVQ", field("state", 0), state)
	}
	if k.Flag != nil {
		f.emit("MOVQ", field("flags", 0), flags)
	}
	if k.Keep != nil || k.Flag != nil {
		f.emit("MOVQ", field("count", 0), state)
	}
	for i, address := range f.tableAddresses {
		f.emit("LEAQ", address, tables[i])
	}
	if f.slots > 0 {
		f.emit("LEAQ", operand.NewStackAddr(f.bytes()-1), frame)
		f.emit("ANDQ", operand.I8(-f.bytes()), frame)
	}
	if len(f.handed) > 0 {
		f.emit("LEAQ", f.boxes[0], outbox)
		f.emit("LEAQ", f.boxes[1], inbox)
	}
}

// hoist computes, once, what the loop needs that depends on scalars alone.
func (f *function) hoist() {
	b := f.newBlock(1, false)
	var roots []*lane.Node
	for _, n := range lane.Reach(f.kernel.Roots(), lane.UsualArgs) {
		for _, arg := range lane.UsualArgs(n) {
			if arg = b.source(arg, 0); f.varying[n] && f.invariant(arg) && len(arg.Args) > 0 && !slices.Contains(roots, arg) {
				roots = append(roots, arg)
			}
		}
	}
	b.compute(roots, 0)
	for _, n := range roots {
		slot := f.newSlot()
		b.store(b.value(n, 0), slot)
		f.hoisted[n] = &slot
	}
	b.run()
}

// cut finds the values that are computed a pass ahead, and makes room for them.
// It leaves whole a kernel that cannot be cut there.
func (f *function) cut() {
	isHanded := func(n *lane.Node) bool { return n.Op == lane.OpAhead && f.varying[n] }
	if f.kernel.Result == nil {
		return
	}
	second := lane.Reach([]*lane.Node{f.kernel.Result}, func(n *lane.Node) []*lane.Node {
		if isHanded(n) {
			return nil
		}
		return lane.UsualArgs(n)
	})
	handed := slices.DeleteFunc(slices.Clone(second), func(n *lane.Node) bool { return !isHanded(n) })
	// Only the second half can leave for a rare lane, and only the first has the state.
	if len(handed) == 0 || len(f.kernel.Params) == len(args) || has(second, lane.OpState, lane.OpRowArg) ||
		has(lane.Reach(handed, lane.UsualArgs), lane.OpRare, lane.OpEscape) {
		return
	}
	f.handed = handed
	for i := range f.boxes {
		f.boxes[i] = f.newSlot()
		f.slots += len(f.handed)*f.vectors() - 1
	}
}

// stride is how far position moves in a pass.
func (f *function) stride() int { return cmp.Or(f.kernel.Width, f.vectors()*f.lanes) }
