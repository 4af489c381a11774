// Package x86 emits kernels as AVX2 and AVX-512 assembly. It allocates vector
// registers itself, since avo does not spill and would give AVX2 code Y16 and above.
package x86

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
	"github.com/settle-engine/settle/internal/kernel/gen/portable"
)

// A Target is an instruction set.
type Target struct {
	Name      string // as in package kernel's levels
	lanes     int
	registers int
	evex      bool // it has mask registers and broadcast operands
}

// Targets lists the instruction sets. AVX-512 means F, DQ, VL and BW.
func Targets() []Target {
	return []Target{{Name: "avx2", lanes: 4, registers: 16}, {Name: "avx512", lanes: 8, registers: 32, evex: true}}
}

func (t Target) bytes() int { return 8 * t.lanes }

// either picks between the AVX2 and the AVX-512 name of an instruction.
func (t Target) either(vex, evex string) string {
	if t.evex {
		return evex
	}
	return vex
}

// Symbol is the name of k's loop for one mix of operands, such as addAVX2VS.
func (t Target) Symbol(k *lane.Kernel, mix lane.Mix) string {
	name := portable.Symbol(k, strings.ToUpper(t.Name))
	for i := range k.Params {
		name += map[bool]string{false: "V", true: "S"}[mix.Scalar(uint64(i))]
	}
	return name
}

// An instruction is an opcode, as avo names it, with operands in Go's order. The opcode "Label" marks a place.
type instruction struct {
	opcode   string
	operands []operand.Op
}

// Source returns an assembly file, less its header, with every form of kernels.
func (t Target) Source(kernels []*lane.Kernel) (string, error) {
	ctx, constants := build.NewContext(), &pool{offsets: map[string]int{}}
	for _, k := range kernels {
		for _, mix := range k.Mixes {
			assemble(ctx, t.Symbol(k, mix), compile(t, constants, k, mix))
		}
	}
	constants.declare(ctx)
	file, err := ctx.Result()
	if err != nil {
		return "", err
	}
	file.Includes = []string{"go_asm.h", "textflag.h"}
	if err := pass.Concat(pass.Verify, pass.FunctionPass(pass.PruneDanglingLabels), pass.FunctionPass(pass.RequiredISAExtensions)).Execute(file); err != nil {
		return "", err
	}
	for _, fn := range file.Functions() {
		for _, isa := range fn.ISA {
			if !t.has(isa) {
				return "", fmt.Errorf("%s needs %s", fn.Name, isa)
			}
		}
	}
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	_, body, _ := strings.Cut(string(text), "\n\n")
	return body, err
}

func (t Target) has(isa string) bool {
	switch isa {
	case "AVX", "AVX2", "FMA3", "POPCNT":
		return true
	case "AVX512F", "AVX512DQ", "AVX512VL", "AVX512BW":
		return t.evex
	default:
		return false
	}
}

func assemble(ctx *build.Context, name string, f *function) {
	ctx.Function(name)
	ctx.SignatureExpr("func(o *struct{}, from, to int) int")
	if f.slots == 0 {
		ctx.Attributes(attr.NOSPLIT)
	} else {
		ctx.AllocLocal((f.slots + 1) * f.bytes())
	}
	for _, in := range f.code {
		if in.opcode == "Label" {
			ctx.Label(in.operands[0].Asm())
			continue
		}
		var args []reflect.Value
		for _, op := range in.operands {
			args = append(args, reflect.ValueOf(op))
		}
		reflect.ValueOf(ctx).MethodByName(in.opcode).Call(args)
	}
}

// A pool is the constant data of one file.
type pool struct {
	words   []uint64
	offsets map[string]int
}

const poolName = "constants"

// add returns the place of words, aligned for a 256-bit load if there are several.
func (p *pool) add(words ...uint64) operand.Mem {
	key := fmt.Sprint(words)
	if _, ok := p.offsets[key]; !ok {
		for len(words) > 1 && len(p.words)%4 != 0 {
			p.words = append(p.words, 0)
		}
		p.offsets[key] = 8 * len(p.words)
		p.words = append(p.words, words...)
	}
	return operand.NewDataAddr(operand.NewStaticSymbol(poolName), p.offsets[key])
}

func (p *pool) declare(ctx *build.Context) {
	if len(p.words) == 0 {
		return
	}
	ctx.StaticGlobal(poolName)
	ctx.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, w := range p.words {
		ctx.AppendDatum(operand.U64(w))
	}
}

// The general registers have fixed jobs.
var (
	position = reg.RAX // the lane that the loop has come to
	end      = reg.RCX
	results  = reg.RDI
	args     = []reg.Register{reg.RSI, reg.RDX, reg.R8, reg.R9}
	frame    = reg.RBX // the aligned start of the stack slots
	state    = reg.R10 // or the count of kept positions or of flags
	tables   = []reg.Register{reg.R11, reg.R12}
	column   = reg.R13 // or the end of a rare group
	scratch  = reg.R14
	// The two halves of a cut kernel hand values over in two buffers, which change places on each pass.
	outbox = reg.R15
	inbox  = reg.R9 // so a cut kernel has three arguments at most
	flags  = reg.R9 // and so has one that flags lanes
)

// field is a field of package kernel's operands, by its name in go_asm.h.
func field(name string, offset int) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: "operands_" + name}, Disp: offset, Base: scratch}
}
