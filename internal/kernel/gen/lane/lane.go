// Package lane is the language that kernels are written in: operations on one
// lane of a vector, each of which gives the same bits on every back end.
// Calling them computes nothing. It builds a graph for the emitters.
package lane

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// An Op is a lane operation.
type Op uint8

// The lane operations. Each is described at the method that makes it.
const (
	OpConst Op = iota
	OpArg
	OpRowArg
	OpState
	OpCast
	OpAhead
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpSqrt
	OpMulAdd
	OpMulSub
	OpNegMulAdd
	OpMin
	OpMax
	OpFloor
	OpCeil
	OpTrunc
	OpIntAdd
	OpIntSub
	OpAnd
	OpOr
	OpXor
	OpShiftLeft
	OpShiftRight
	OpRotateLeft
	OpLess
	OpLessEqual
	OpEqual
	OpNotEqual
	OpNotLessEqual
	OpTopBit
	OpBoth
	OpEither
	OpSelect
	OpPick
	OpEntry
	OpFetch
	OpFetchFew
	OpRow
	OpColumn
	OpRare
	OpEscape
)

// A Type is what a lane holds.
type Type uint8

// The types behind Float, Word and Mask.
const (
	TypeFloat Type = iota
	TypeWord
	TypeMask
)

// A Node is one operation in a kernel's graph.
type Node struct {
	Op    Op
	Type  Type
	Args  []*Node
	Imm   uint64 // a constant's bits, a shift, or the number of an argument, state word, column or octet
	Table *Table
	Func  string // the Go function of an OpEscape
	order int64
}

// Nodes are emitted in the order of their making, so a description is also a schedule.
var made atomic.Int64

func node(op Op, t Type, imm uint64, args ...*Node) *Node {
	return &Node{Op: op, Type: t, Imm: imm, Args: args, order: made.Add(1)}
}

// A Float is a float64 in each lane.
type Float struct{ *Node }

// A Word is a uint64 in each lane.
type Word struct{ *Node }

// A Mask is a bool in each lane.
type Mask struct{ *Node }

func float(op Op, args ...*Node) Float { return Float{node(op, TypeFloat, 0, args...)} }
func word(op Op, args ...*Node) Word   { return Word{node(op, TypeWord, 0, args...)} }
func mask(op Op, args ...*Node) Mask   { return Mask{node(op, TypeMask, 0, args...)} }

// SignBit is the sign of a float64.
const SignBit = 1 << 63

// F is the constant x.
func F(x float64) Float { return Float{node(OpConst, TypeFloat, math.Float64bits(x))} }

// W is the constant w.
func W(w uint64) Word { return Word{node(OpConst, TypeWord, w)} }

// Add is x + y.
func (x Float) Add(y Float) Float { return float(OpAdd, x.Node, y.Node) }

// Sub is x - y.
func (x Float) Sub(y Float) Float { return float(OpSub, x.Node, y.Node) }

// Mul is x * y.
func (x Float) Mul(y Float) Float { return float(OpMul, x.Node, y.Node) }

// Div is x / y.
func (x Float) Div(y Float) Float { return float(OpDiv, x.Node, y.Node) }

// Sqrt is the square root of x.
func (x Float) Sqrt() Float { return float(OpSqrt, x.Node) }

// MulAdd is x*y + z, rounded once.
func (x Float) MulAdd(y, z Float) Float { return float(OpMulAdd, x.Node, y.Node, z.Node) }

// MulSub is x*y - z, rounded once.
func (x Float) MulSub(y, z Float) Float { return float(OpMulSub, x.Node, y.Node, z.Node) }

// SubMul is x - y*z, rounded once.
func (x Float) SubMul(y, z Float) Float { return float(OpNegMulAdd, y.Node, z.Node, x.Node) }

// Min is x if x < y, and otherwise y: a NaN on either side gives y.
func (x Float) Min(y Float) Float { return float(OpMin, x.Node, y.Node) }

// Max is x if x > y, and otherwise y: a NaN on either side gives y.
func (x Float) Max(y Float) Float { return float(OpMax, x.Node, y.Node) }

// Floor rounds x down.
func (x Float) Floor() Float { return float(OpFloor, x.Node) }

// Ceil rounds x up.
func (x Float) Ceil() Float { return float(OpCeil, x.Node) }

// Trunc rounds x toward zero.
func (x Float) Trunc() Float { return float(OpTrunc, x.Node) }

// Bits is the encoding of x. A NaN's sign and payload differ between processors,
// so they must not decide a result.
func (x Float) Bits() Word { return word(OpCast, x.Node) }

// Abs is the magnitude of x.
func (x Float) Abs() Float { return x.Bits().And(W(SignBit - 1)).Float() }

// Sign is the sign bit of x, in place.
func (x Float) Sign() Word { return x.Bits().And(W(SignBit)) }

// Flip negates x where sign is SignBit, and keeps it where sign is 0.
func (x Float) Flip(sign Word) Float { return x.Bits().Xor(sign).Float() }

// Polynomial is c[0] + c[1]*x + ..., by Horner's rule.
func (x Float) Polynomial(c ...Float) Float {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = sum.MulAdd(x, c[i])
	}
	return sum
}

// Ahead is x, with a hint to cut the kernel in two. Assembly computes x for the
// next vectors while it finishes the present ones, which hides a long latency such
// as a division's. What follows the cut recomputes anything else that it needs.
func (x Float) Ahead() Float { return float(OpAhead, x.Node) }

// Less is x < y.
func (x Float) Less(y Float) Mask { return mask(OpLess, x.Node, y.Node) }

// LessEqual is x <= y.
func (x Float) LessEqual(y Float) Mask { return mask(OpLessEqual, x.Node, y.Node) }

// Equal is x == y.
func (x Float) Equal(y Float) Mask { return mask(OpEqual, x.Node, y.Node) }

// NotEqual is x != y, which holds for a NaN.
func (x Float) NotEqual(y Float) Mask { return mask(OpNotEqual, x.Node, y.Node) }

// NotLessEqual is !(x <= y), which holds for a NaN.
func (x Float) NotLessEqual(y Float) Mask { return mask(OpNotLessEqual, x.Node, y.Node) }

// Float is the number that w encodes.
func (w Word) Float() Float { return float(OpCast, w.Node) }

// Ahead is as for a Float.
func (w Word) Ahead() Word { return word(OpAhead, w.Node) }

// Add is w + v, wrapping around.
func (w Word) Add(v Word) Word { return word(OpIntAdd, w.Node, v.Node) }

// Sub is w - v, wrapping around.
func (w Word) Sub(v Word) Word { return word(OpIntSub, w.Node, v.Node) }

// And is w & v.
func (w Word) And(v Word) Word { return word(OpAnd, w.Node, v.Node) }

// Or is w | v.
func (w Word) Or(v Word) Word { return word(OpOr, w.Node, v.Node) }

// Xor is w ^ v.
func (w Word) Xor(v Word) Word { return word(OpXor, w.Node, v.Node) }

// ShiftLeft is w << n.
func (w Word) ShiftLeft(n uint64) Word { return Word{node(OpShiftLeft, TypeWord, n, w.Node)} }

// ShiftRight is w >> n.
func (w Word) ShiftRight(n uint64) Word { return Word{node(OpShiftRight, TypeWord, n, w.Node)} }

// RotateLeft rotates w by n bits.
func (w Word) RotateLeft(n uint64) Word { return Word{node(OpRotateLeft, TypeWord, n, w.Node)} }

// TopBit holds where bit 63 of w is set.
func (w Word) TopBit() Mask { return mask(OpTopBit, w.Node) }

// And holds where m and n both do.
func (m Mask) And(n Mask) Mask { return mask(OpBoth, m.Node, n.Node) }

// Or holds where m or n does.
func (m Mask) Or(n Mask) Mask { return mask(OpEither, m.Node, n.Node) }

// Select is yes where m holds, and no elsewhere.
func (m Mask) Select(yes, no Float) Float { return float(OpSelect, m.Node, yes.Node, no.Node) }

// Rarely is Select for a mask that seldom holds: the work that only rare needs
// is skipped unless some lane calls for it.
func (m Mask) Rarely(rare, usual Float) Float { return float(OpRare, m.Node, rare.Node, usual.Node) }

// Escape is the Go function named fn, of package kernel, applied to args where
// m holds, and usual elsewhere. It is for what lanes cannot do, such as a loop.
// Assembly hands the lanes around one that escapes to the portable kernel.
func (m Mask) Escape(usual Float, fn string, args ...Float) Float {
	result := float(OpEscape, m.Node, usual.Node)
	for _, arg := range args {
		result.Args = append(result.Args, arg.Node)
	}
	result.Func = fn
	return result
}

// The shapes of table that can be looked up.
const (
	PickEntries = 8
	RowWords    = 4
	RowBytes    = 8 * RowWords
)

// A Table is constant data that each lane indexes for itself.
type Table struct {
	Name, Doc string
	Words     []uint64
	First     uint64   // the index of the first row
	Halves    []uint32 // in place of Words, for Entry
}

// Pick is the entry of a table of PickEntries that the low bits of index name.
func (t *Table) Pick(index Word) Word {
	entry := word(OpPick, index.Node)
	entry.Table = t
	return entry
}

// Entry is the word whose two halves are both the table's half that the top 16 bits of index name. They are not checked.
func (t *Table) Entry(index Word) Word {
	entry := word(OpEntry, index.Node)
	entry.Table = t
	return entry
}

// Fetch is the number at a position in the table that the caller gives in place of state.
// The position is the low half of w, and is not checked.
func (w Word) Fetch() Float { return float(OpFetch, w.Ahead().Node) }

// FetchFew is Pick from the nth kernel.octet that the caller gives in place of state.
func (w Word) FetchFew(n uint64) Float { return Float{node(OpFetchFew, TypeFloat, n, w.Node)} }

// Row is a row of a table of any length. The index is not checked: it must be
// in range for every input, NaN included.
func (t *Table) Row(index Word) (row [RowWords]Word) {
	found := word(OpRow, index.ShiftLeft(uint64(bits.TrailingZeros(RowBytes))).Ahead().Node)
	found.Table = t
	for i := range row {
		row[i] = Word{node(OpColumn, TypeWord, uint64(i), found.Node)}
	}
	return row
}
