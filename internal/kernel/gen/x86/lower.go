package x86

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/operand"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A form is how an operation is spelt in each instruction set.
type form struct {
	vex, evex   string
	commutative bool
	immediate   []operand.Op
}

func imm(n uint64) []operand.Op { return []operand.Op{operand.U8(n)} }

func comparison(predicate uint64, commutative bool) form {
	return form{"VCMPPD", "VCMPPD", commutative, imm(predicate)}
}

var binaryForms = map[lane.Op]form{
	lane.OpAdd:          {"VADDPD", "VADDPD", true, nil},
	lane.OpSub:          {"VSUBPD", "VSUBPD", false, nil},
	lane.OpMul:          {"VMULPD", "VMULPD", true, nil},
	lane.OpDiv:          {"VDIVPD", "VDIVPD", false, nil},
	lane.OpMin:          {"VMINPD", "VMINPD", false, nil},
	lane.OpMax:          {"VMAXPD", "VMAXPD", false, nil},
	lane.OpIntAdd:       {"VPADDQ", "VPADDQ", true, nil},
	lane.OpIntSub:       {"VPSUBQ", "VPSUBQ", false, nil},
	lane.OpAnd:          {"VPAND", "VPANDQ", true, nil},
	lane.OpOr:           {"VPOR", "VPORQ", true, nil},
	lane.OpXor:          {"VPXOR", "VPXORQ", true, nil},
	lane.OpBoth:         {"VANDPD", "KANDB", true, nil},
	lane.OpEither:       {"VORPD", "KORB", true, nil},
	lane.OpEqual:        comparison(0, true),
	lane.OpLess:         comparison(1, false),
	lane.OpLessEqual:    comparison(2, false),
	lane.OpNotEqual:     comparison(4, true),
	lane.OpNotLessEqual: comparison(6, false),
}

var (
	fusedOpcodes  = map[lane.Op]string{lane.OpMulAdd: "VFMADD", lane.OpMulSub: "VFMSUB", lane.OpNegMulAdd: "VFNMADD"}
	roundingModes = map[lane.Op]uint64{lane.OpFloor: 9, lane.OpCeil: 10, lane.OpTrunc: 11}
)

// lower adds the steps that compute n for one vector.
func (b *block) lower(n *lane.Node, vector int) {
	if side := slices.IndexFunc(n.Args, func(arg *lane.Node) bool { return b.absorbed[arg] }); side >= 0 {
		b.bitwisePair(n, side, vector)
		return
	}
	result := b.value(n, vector)
	var in []*value
	for _, arg := range n.Args {
		in = append(in, b.value(arg, vector))
	}
	if f, ok := binaryForms[n.Op]; ok {
		b.binary(b.either(f.vex, f.evex), f.commutative, result, in[0], in[1], f.immediate...)
		return
	}
	switch n.Op {
	case lane.OpMulAdd, lane.OpMulSub, lane.OpNegMulAdd:
		b.fused(fusedOpcodes[n.Op], result, in[0], in[1], in[2])
	case lane.OpFloor, lane.OpCeil, lane.OpTrunc:
		b.unary(b.either("VROUNDPD", "VRNDSCALEPD"), result, in[0], imm(roundingModes[n.Op])...)
	case lane.OpSqrt:
		b.unary("VSQRTPD", result, in[0])
	case lane.OpShiftLeft:
		b.unary("VPSLLQ", result, in[0], imm(n.Imm)...)
	case lane.OpShiftRight:
		b.unary("VPSRLQ", result, in[0], imm(n.Imm)...)
	case lane.OpRotateLeft:
		b.rotate(result, in[0], n.Imm)
	case lane.OpTopBit:
		b.unary("VPMOVQ2M", result, in[0])
	case lane.OpSelect, lane.OpRare:
		if no := b.source(n.Args[2], vector); no.Op == lane.OpConst && no.Imm == 0 && fillsLanes(n.Args[0]) {
			b.keepOrZero(result, in[0], in[1])
		} else {
			b.blend(result, in[0], in[1], in[2])
		}
	case lane.OpRowArg:
		b.rowArg(result, args[n.Imm])
	case lane.OpPick:
		b.pickConstant(n.Table, result, in[0])
	case lane.OpFetchFew:
		b.pickGiven(int(n.Imm), result, in[0])
	case lane.OpEntry:
		b.gather(result, "MOVWLZX", b.inMemory(in[0]).Offset(6), "VBROADCASTSS", operand.Mem{Base: b.tableStart(n.Table), Index: scratch, Scale: 4})
	case lane.OpFetch:
		b.gather(result, "MOVL", b.inMemory(in[0]), "VBROADCASTSD", operand.Mem{Base: state, Index: scratch, Scale: 8})
	case lane.OpRow:
		b.row(n, vector)
	case lane.OpColumn: // its row defines it
	default:
		panic(fmt.Sprint("x86: no instructions for operation ", n.Op))
	}
}

// fillsLanes reports whether an AVX2 mask has all the bits of a lane alike.
func fillsLanes(mask *lane.Node) bool {
	if mask.Op == lane.OpBoth || mask.Op == lane.OpEither {
		return fillsLanes(mask.Args[0]) && fillsLanes(mask.Args[1])
	}
	return mask.Op != lane.OpTopBit
}

func (b *block) unary(opcode string, result, x *value, immediate ...operand.Op) {
	b.add(func() {
		b.emit(opcode, slices.Concat(immediate, []operand.Op{b.register(x), b.define(result)})...)
	}, x)
}

func (b *block) binary(opcode string, commutative bool, result, x, y *value, immediate ...operand.Op) {
	b.add(func() {
		if commutative && x.in == nil {
			x, y = y, x
		}
		first := b.register(x)
		second, suffix := b.operand(y)
		b.emit(opcode+suffix, slices.Concat(immediate, []operand.Op{second, first, b.define(result)})...)
	}, x, y)
}

// fused computes x*y and z together. Of the three forms it picks one that overwrites a dying operand.
func (b *block) fused(opcode string, result, x, y, z *value) {
	b.add(func() {
		if !b.reusable(x, result) && (b.reusable(y, result) || y.in == nil) {
			x, y = y, x
		}
		order, overwritten, inRegister, anywhere := "213PD", x, y, z
		switch {
		case !b.reusable(x, result) && b.reusable(z, result):
			order, overwritten, inRegister, anywhere = "231PD", z, y, x
		case y.in == nil && z.in != nil:
			order, inRegister, anywhere = "132PD", z, y
		}
		second := b.register(inRegister)
		third, suffix := b.operand(anywhere)
		b.emit(opcode+order+suffix, third, second, b.overwrite(overwritten, result))
	}, x, y, z)
}

func (b *block) rotate(result, x *value, n uint64) {
	if b.evex {
		b.unary("VPROLQ", result, x, imm(n)...)
		return
	}
	left, right := &value{}, &value{}
	b.unary("VPSLLQ", left, x, imm(n)...)
	b.unary("VPSRLQ", right, x, imm(64-n)...)
	b.binary("VPOR", true, result, left, right)
}

func (b *block) blend(result, mask, yes, no *value) {
	b.add(func() {
		m, otherwise := b.register(mask), b.register(no)
		chosen, suffix := b.operand(yes)
		if b.evex {
			b.emit("VBLENDMPD"+suffix, chosen, otherwise, m, b.define(result))
		} else {
			b.emit("VBLENDVPD", m, chosen, otherwise, b.define(result))
		}
	}, mask, yes, no)
}

func (b *block) keepOrZero(result, mask, x *value) {
	if !b.evex {
		b.binary("VANDPD", true, result, mask, x)
		return
	}
	b.add(func() { b.emit("VMOVAPD_Z", b.register(x), b.register(mask), b.define(result)) }, mask, x)
}
