package kernel

import (
	"fmt"
	"unsafe"
)

// A loop runs a kernel on the lanes [from, to). It returns where it stopped:
// short of to if it met what it scans for, or a lane that assembly cannot compute.
// Assembly works on whole rows, so from and to must be multiples of the kernel's width.
type loop func(o *operands, from, to int) int

// assembly holds a kernel's loops by level and by mix.
type assembly [avx512 + 1][16]loop

// operands is what a loop works on. Assembly finds the fields through go_asm.h.
type operands struct {
	dst   unsafe.Pointer
	args  [4]*float64
	state unsafe.Pointer
	flags *laneSet
	count int   // of the positions in dst, or of the flags
	mix   uint8 // bit i is set if args[i] is a scalar
}

// A laneSet has a bit for each of the 32 lanes from first on.
type laneSet struct{ first, lanes uint32 }

func (o *operands) flagged(n int) []laneSet { return unsafe.Slice(o.flags, n) }
func (o *operands) results() operand        { return operand{first: o.dst} }
func (o *operands) positions(n int) []int32 { return unsafe.Slice((*int32)(o.dst), n) }

// An operand is read without bounds checks, as assembly reads it: callers have checked the lengths.
type operand struct {
	first unsafe.Pointer
	mask  int // turns a lane into an index
}

func (o *operands) arg(i int) operand { return operand{unsafe.Pointer(o.args[i]), int(o.mix>>i&1) - 1} }

func (o operand) at(lane int) float64     { return *(*float64)(unsafe.Add(o.first, 8*(lane&o.mask))) }
func (o operand) set(lane int, x float64) { *(*float64)(unsafe.Add(o.first, 8*lane)) = x }

// A Call is a kernel bound to its operands, to be run many times.
type Call struct {
	operands       operands
	fast, portable loop
	length         int // the lanes in whole rows that every vector has
}

// Bind prepares dst = op(args...). An arg of length 1 is a scalar, and is read
// at each Run. At least one arg must be a vector, except for Copy and Select.
// For NormalOf, ExponentialOf and Between the first must be, and no other. For IfLess, IfLessEqual
// and IfEqual, a or b must be. For Cell, d must be, and neither b nor c. dst may be one of args, but must not overlap one otherwise.
func Bind(op Op, dst []float64, args ...[]float64) Call {
	return bind(activeLevel(), &ops[op], &opAssembly[op], dst, args...)
}

func bind(l level, d *description, loops *assembly, dst []float64, args ...[]float64) Call {
	d.checkArity(len(args))
	c := Call{fast: d.portable, portable: d.portable, length: len(dst)}
	c.operands.dst = unsafe.Pointer(&dst[0])
	for i, arg := range args {
		c.operands.args[i] = &arg[0]
		if len(arg) == 1 {
			c.operands.mix |= 1 << i
		} else {
			c.length = min(c.length, len(arg))
		}
	}
	c.length &^= Lanes - 1
	if d.mixes>>c.operands.mix&1 == 0 {
		panic(fmt.Sprintf("kernel: %s does not take this mix of vectors and scalars", d.name))
	}
	if l != portable {
		c.fast = loops[l][c.operands.mix]
	}
	return c
}

// Run computes the first n lanes, for n >= 1. It also overwrites the lanes up to
// the next multiple of Lanes, whose inputs may be anything.
func (c *Call) Run(n int) {
	if uint(n-1) >= uint(c.length) {
		panic("kernel: Run of no lanes, or of more than the vectors hold")
	}
	n = wholeRows(n)
	if done := c.fast(&c.operands, 0, n); done < n {
		c.resume(done, n)
	}
}

// resume gives each row that assembly stops in to the portable kernel.
func (c *Call) resume(done, n int) {
	for done < n {
		done = c.portable(&c.operands, done, wholeRows(done+1))
		if done < n {
			done = c.fast(&c.operands, done, n)
		}
	}
}
