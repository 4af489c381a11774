package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A value is one vector, or one mask, of a block.
type value struct {
	inMask  bool         // it lives in a mask register
	home    *operand.Mem // where memory has it, if anywhere
	single  bool         // home has one lane, to be broadcast
	spilled bool         // home is a stack slot, to be given back
	fixed   *register    // the register reserved for it, if any
	in      *register
	reads   []int // the steps yet to read it
}

type register struct {
	index    int
	inMask   bool
	reserved bool
	holds    *value
}

// A step is a few instructions, and the values that they read.
type step struct {
	reads []*value
	emit  func()
}

// An allocator gives registers to the values of straight-line code. When it runs
// out, it evicts the value that is needed last.
type allocator struct {
	*function
	registers []*register
	steps     []step
	now       int
	freeSlots []operand.Mem
	peak      int // the most vector registers in use at once
}

func newAllocator(f *function) *allocator {
	a := &allocator{function: f}
	for i := range f.registers {
		a.registers = append(a.registers, &register{index: i})
	}
	for i := 1; f.evex && i < 8; i++ {
		a.registers = append(a.registers, &register{index: i, inMask: true})
	}
	return a
}

// reserve sets a register aside for v, which is taken to be in it already.
func (a *allocator) reserve(index int, v *value) {
	r := a.registers[index]
	r.reserved, r.holds, v.in, v.fixed = true, v, r, r
}

func (a *allocator) add(emit func(), reads ...*value) { a.steps = append(a.steps, step{reads, emit}) }

func (a *allocator) run() {
	for i, s := range a.steps {
		for _, v := range s.reads {
			v.reads = append(v.reads, i)
		}
	}
	for i, s := range a.steps {
		a.now = i
		s.emit()
		a.release()
		for _, v := range s.reads {
			v.reads = v.reads[1:]
			if len(v.reads) == 0 && v.spilled {
				a.freeSlots, v.spilled = append(a.freeSlots, *v.home), false
			}
		}
	}
}

// dying reports whether no later step reads v.
func (a *allocator) dying(v *value) bool {
	return len(v.reads) == 0 || v.reads[len(v.reads)-1] <= a.now
}

// release frees the registers of the values that this step is the last to read.
func (a *allocator) release() {
	for _, v := range a.steps[a.now].reads {
		if v.in != nil && a.dying(v) {
			v.in.holds, v.in = nil, nil
		}
	}
}

func (a *allocator) name(r *register) reg.Register {
	switch {
	case r.inMask:
		return reg.Opmask.Lookup(reg.Index(r.index), reg.S64)
	case a.evex:
		return reg.Vector.Lookup(reg.Index(r.index), reg.S512)
	default:
		return reg.Vector.Lookup(reg.Index(r.index), reg.S256)
	}
}

func (a *allocator) free(inMask bool) *register {
	for _, r := range a.registers {
		if r.inMask == inMask && !r.reserved && r.holds == nil {
			return r
		}
	}
	return nil
}

// place puts v in a register, which it returns, without loading it.
func (a *allocator) place(v *value) reg.Register {
	r := v.fixed
	if r == nil || r.holds != nil {
		r = a.free(v.inMask)
	}
	if r == nil {
		r = a.evict(v.inMask)
	}
	r.holds, v.in = v, r
	if !r.inMask && !r.reserved {
		a.peak = max(a.peak, r.index+1)
	}
	return a.name(r)
}

func (a *allocator) evict(inMask bool) *register {
	// A value that memory has already is the cheaper to lose.
	distance := func(v *value) int {
		if v.home != nil {
			return 4 * (v.reads[0] - a.now)
		}
		return v.reads[0] - a.now
	}
	var victim *value
	for _, r := range a.registers {
		v := r.holds
		if r.inMask == inMask && !r.reserved && !slices.Contains(a.steps[a.now].reads, v) && (victim == nil || distance(v) > distance(victim)) {
			victim = v
		}
	}
	r := victim.in
	if victim.home == nil {
		victim.home, victim.spilled = new(a.spillSlot()), true
		a.emit(victim.move(), a.name(r), *victim.home)
	}
	victim.in, r.holds = nil, nil
	return r
}

func (a *allocator) spillSlot() operand.Mem {
	if len(a.freeSlots) == 0 {
		return a.newSlot()
	}
	slot := a.freeSlots[0]
	a.freeSlots = a.freeSlots[1:]
	return slot
}

func (v *value) move() string {
	if v.inMask {
		return "KMOVD"
	}
	return "VMOVUPD"
}

// load fills a register from v's home.
func (f *function) load(v *value, to reg.Register) {
	if v.single {
		f.emit("VBROADCASTSD", *v.home, to)
	} else {
		f.emit(v.move(), *v.home, to)
	}
}

// register returns v in a register.
func (a *allocator) register(v *value) reg.Register {
	if v.in == nil {
		a.load(v, a.place(v))
	}
	return a.name(v.in)
}

// operand returns v in a register or in memory, and the suffix that the opcode then needs.
func (a *allocator) operand(v *value) (op operand.Op, suffix string) {
	switch {
	case v.in != nil || v.inMask || v.single && !a.evex || a.worthLoading(v):
		return a.register(v), ""
	case v.single:
		return *v.home, "_BCST"
	default:
		return *v.home, ""
	}
}

// worthLoading reports whether one load would serve three reads close together.
func (a *allocator) worthLoading(v *value) bool {
	const near = 8
	return len(v.reads) >= 3 && v.reads[2]-a.now <= near && a.free(false) != nil
}

// define returns the register for this step's result, which may be that of a dying operand.
func (a *allocator) define(result *value) reg.Register {
	a.release()
	return a.place(result)
}

// reusable reports whether result can take over v's register.
func (a *allocator) reusable(v, result *value) bool {
	return v.in != nil && a.dying(v) && (!v.in.reserved || v.in == result.fixed)
}

// overwrite returns the register for a result that starts out as v. It comes after a step's other operands.
func (a *allocator) overwrite(v, result *value) reg.Register {
	if a.reusable(v, result) {
		result.in, v.in = v.in, nil
		result.in.holds = result
		return a.name(result.in)
	}
	r := a.place(result)
	if v.in == nil {
		a.load(v, r)
	} else {
		a.emit("VMOVAPD", a.name(v.in), r)
	}
	return r
}
