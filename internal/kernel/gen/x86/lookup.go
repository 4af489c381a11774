package x86

import (
	"math/bits"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// Gathers are slow on AMD's processors and on Intel's patched ones. A row's lookup
// instead stores its indices, reads each into a general register, and loads from there.

// tableBase returns the register that points at a table. The prologue loads it from address.
func (f *function) tableBase(address operand.Mem) reg.Register {
	if !slices.Contains(f.tableAddresses, address) {
		f.tableAddresses = append(f.tableAddresses, address)
	}
	return tables[slices.Index(f.tableAddresses, address)]
}

// inMemory returns a place that holds v for the rest of the block.
func (b *block) inMemory(v *value) operand.Mem {
	if v.home != nil && !v.single {
		return *v.home
	}
	slot := b.newSlot()
	b.store(v, slot)
	return slot
}

// narrow is the low part of a vector register.
func narrow(r reg.Register, size reg.Spec) reg.Register { return reg.LookupID(r.ID(), size) }

// pick permutes a table of eight words. AVX2 can permute only half words, so it picks each half of the entries by itself.
func (b *block) pick(result, index *value, whole func() operand.Mem, halves func(upper int) operand.Mem) {
	permute := func(opcode string, result, index *value, home operand.Mem) {
		if b.picked[home] == nil {
			b.picked[home] = &value{home: &home}
		}
		table := b.picked[home]
		b.add(func() { b.emit(opcode, b.register(table), b.register(index), b.define(result)) }, table, index)
	}
	if b.evex {
		permute("VPERMPD", result, index, whole())
		return
	}
	doubled, low, high := &value{}, &value{}, &value{}
	b.unary("VPSHUFD", doubled, index, imm(0b10_10_00_00)...)
	permute("VPERMD", low, index, halves(0))
	permute("VPERMD", high, doubled, halves(1))
	b.binary("VPBLENDD", false, result, low, high, imm(0b10101010)...)
}

func (b *block) pickConstant(t *lane.Table, result, index *value) {
	b.pick(result, index, func() operand.Mem { return b.constants.add(t.Words...) }, func(upper int) operand.Mem {
		words := make([]uint64, b.lanes)
		for i, w := range t.Words {
			words[i/2] |= uint64(uint32(w>>(32*upper))) << (32 * (i % 2))
		}
		return b.constants.add(words...)
	})
}

// pickGiven reads the nth of package kernel's octets.
func (b *block) pickGiven(n int, result, index *value) {
	const entriesBytes = 8 * lane.PickEntries
	octet := operand.Mem{Base: state, Disp: 2 * entriesBytes * n}
	b.pick(result, index, func() operand.Mem { return octet }, func(upper int) operand.Mem {
		return octet.Offset(entriesBytes + upper*entriesBytes/2)
	})
}

func (f *function) tableStart(t *lane.Table) reg.Register {
	return f.tableBase(operand.NewDataAddr(operand.Symbol{Name: "·" + t.Name}, 0))
}

// gather reads each lane's index into scratch, broadcasts its entry, and merges the vectors two by two.
func (b *block) gather(result *value, read string, indices operand.Mem, broadcast string, entry operand.Mem) {
	var merge func(merged *value, first, lanes int)
	merge = func(merged *value, first, lanes int) {
		if lanes == 1 {
			b.add(func() {
				b.emit(read, indices.Offset(8*first), scratch.As32())
				b.emit(broadcast, entry, b.place(merged))
			})
			return
		}
		low, high := &value{}, &value{}
		merge(low, first, lanes/2)
		merge(high, first+lanes/2, lanes/2)
		switch {
		case !b.evex:
			b.binary("VBLENDPD", false, merged, low, high, imm(map[int]uint64{2: 0b1010, 4: 0b1100}[lanes])...)
		case lanes == 2:
			b.binary("VUNPCKLPD", false, merged, low, high)
		default:
			b.binary("VSHUFF64X2", false, merged, low, high, imm(0b10_00_10_00)...)
		}
	}
	merge(result, 0, b.lanes)
}

// row loads each lane's row of a table, and transposes the rows into n's columns.
func (b *block) row(n *lane.Node, vector int) {
	start := operand.Mem{Base: b.tableStart(n.Table), Index: scratch, Scale: 1, Disp: -int(n.Table.First) * lane.RowBytes}
	stored := b.inMemory(b.value(n.Args[0], vector))

	var columns [lane.RowWords]*value
	for _, user := range b.nodes {
		if user.Op == lane.OpColumn && user.Args[0] == n {
			columns[user.Imm] = b.value(user, vector)
		}
	}
	// pair loads the rows of lanes i and i+2 into the low and high halves of each of parts.
	half, insert, size := b.bytes()/2, b.either("VINSERTF128", "VINSERTF64X4"), map[bool]reg.Spec{false: reg.S128, true: reg.S256}[b.evex]
	pair := func(i int) (parts []*value) {
		for range lane.RowBytes / half {
			parts = append(parts, &value{})
		}
		b.add(func() {
			b.emit("MOVQ", stored.Offset(8*i), scratch)
			for j, part := range parts {
				b.emit("VMOVUPD", start.Offset(j*half), narrow(b.place(part), size))
			}
			b.emit("MOVQ", stored.Offset(8*(i+2)), scratch)
			for j, part := range parts {
				b.emit(insert, operand.U8(1), start.Offset(j*half), b.register(part), b.register(part))
			}
		}, parts...)
		return parts
	}
	// A column that nothing reads is nil, and is left out.
	shuffle := func(opcode string, result, x, y *value, immediate ...operand.Op) {
		if result != nil {
			b.binary(opcode, false, result, x, y, immediate...)
		}
	}
	unpack := func(low, high, even, odd *value) {
		shuffle("VUNPCKLPD", low, even, odd)
		shuffle("VUNPCKHPD", high, even, odd)
	}
	if !b.evex {
		even, odd := pair(0), pair(1)
		unpack(columns[0], columns[1], even[0], odd[0])
		unpack(columns[2], columns[3], even[1], odd[1])
		return
	}
	var front, back [2]*value
	for i := range 2 {
		if columns[i] != nil || columns[i+2] != nil {
			front[i], back[i] = &value{}, &value{}
		}
	}
	unpack(front[0], front[1], pair(0)[0], pair(1)[0])
	unpack(back[0], back[1], pair(4)[0], pair(5)[0])
	for i := range 2 {
		shuffle("VSHUFF64X2", columns[i], front[i], back[i], imm(0b10_00_10_00)...)
		shuffle("VSHUFF64X2", columns[i+2], front[i], back[i], imm(0b11_01_11_01)...)
	}
}

// rowArg broadcasts the present row's entry of an argument.
func (b *block) rowArg(result *value, base reg.Register) {
	b.add(func() {
		b.emit("MOVQ", position, scratch)
		b.emit("SHRQ", operand.U8(bits.TrailingZeros(uint(b.kernel.Width))), scratch)
		b.emit("VBROADCASTSD", operand.Mem{Base: base, Index: scratch, Scale: 8}, b.place(result))
	})
}
