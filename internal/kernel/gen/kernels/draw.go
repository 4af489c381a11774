package kernels

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func draws() Family {
	normal, exponential := normalZiggurat(), exponentialZiggurat()
	uniform, unit := uniforms()
	return Family{Name: "draw", Tables: slices.Concat(normal.tables(), exponential.tables()), Kernels: []*lane.Kernel{
		uniform, unit, words(), normal.points(32, 33), exponential.points(16, 16),
		sobol("sobolUniform", float.MulAdd),
		sobol("sobolNormal", func(u, sd, mean float) float { return normalBody(u, u.SubMul(u, u), sd, mean) }),
		sobol("sobolExponential", func(u, scale, shift float) float { return shortLog(u).MulAdd(scale, shift) }),
	}}
}

// midpoint takes the bits of 1 + k/2^52 to (k + 1/2)/2^52.
func midpoint(w word) float { return w.Float().Sub(num(1 - 0x1p-53)) }

const streamLanes = 32

// generator describes a kernel that steps Blackman and Vigna's xoshiro256+ in each lane.
func generator(name string, mix lane.Mix) (k *lane.Kernel, random word) {
	k = &lane.Kernel{Name: name, Role: lane.AsLoop, Mixes: []lane.Mix{mix}, Width: streamLanes, Interleave: 2}
	carry := func() word { return word{Node: k.Carry(lane.TypeWord)} }
	a, b, c, d := carry(), carry(), carry(), carry()

	random, shifted := a.Add(d), b.ShiftLeft(17)
	c, d = c.Xor(a), d.Xor(b)
	b, c = b.Xor(c), c.Xor(shifted) // before a, which they need
	k.Next = []*lane.Node{a.Xor(d).Node, b.Node, c.Node, d.RotateLeft(45).Node}
	return k, random
}

// uniforms describes the uniform draw, and a shorter form for a scale of 1 and no shift.
func uniforms() (scaled, unit *lane.Kernel) {
	describe := func(name string, mix lane.Mix) (*lane.Kernel, float) {
		k, random := generator(name, mix)
		u := midpoint(random.ShiftRight(64 - mantissaBits).Or(bits(oneBits)))
		k.Result = u.Node
		return k, u
	}
	unit, _ = describe("unit", 0)
	scaled, u := describe("uniform", 0b11)
	scaled.Result = u.MulAdd(scaled.Arg("scale"), scaled.Arg("shift")).Node
	return scaled, unit
}

// words leaves a ziggurat's slot in the top 16 bits of each lane, and 48 random bits below it.
func words() *lane.Kernel {
	k, random := generator("words", 0)
	k.Result = random.ShiftRight(16 - slotBits).Float().Node
	return k
}

// sobol describes a kernel that shapes the sum over GF(2) of its row's word and its lane's.
func sobol(name string, shape func(u, scale, shift float) float) *lane.Kernel {
	k := &lane.Kernel{Name: name, Role: lane.AsLoop, Mixes: []lane.Mix{0b011}, Width: streamLanes}
	scale, shift, row := k.Arg("scale"), k.Arg("shift"), k.RowArg("row")
	k.Result = shape(midpoint(row.Bits().Xor(word{Node: k.Carry(lane.TypeWord)})), scale, shift).Node
	return k
}
