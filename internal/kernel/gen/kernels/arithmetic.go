package kernels

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func arithmetic() Family {
	return Family{Name: "arithmetic", Kernels: []*lane.Kernel{
		orAllScalars(unary("Copy", func(x float) float { return x })),
		binary("Add", float.Add),
		binary("Sub", float.Sub),
		binary("Mul", float.Mul),
		binary("Div", float.Div),
		ternary("MulAdd", func(x, y, z float) float { return x.Mul(y).Add(z) }),
		ternary("MulSub", func(x, y, z float) float { return x.Mul(y).Sub(z) }),
		ternary("SubMul", func(x, y, z float) float { return z.Sub(x.Mul(y)) }),
		binary("Min", float.Min),
		binary("Max", float.Max),
		unary("Abs", float.Abs),
		unary("Floor", float.Floor),
		unary("Ceil", float.Ceil),
		unary("Round", round),
		inPairs(binary("Mod", mod)),
		unary("Sqrt", float.Sqrt),
		unary("Parity", parity),
	}}
}

// pairs holds the ops that save a pass through memory by doing two others.
func pairs() Family {
	return Family{Name: "pair", Kernels: []*lane.Kernel{
		ternary("AddAdd", func(x, y, z float) float { return x.Add(y).Add(z) }),
		ternary("AddSub", func(x, y, z float) float { return x.Add(y).Sub(z) }),
		ternary("SubAdd", func(x, y, z float) float { return x.Sub(y).Add(z) }),
		ternary("MulMul", func(x, y, z float) float { return x.Mul(y).Mul(z) }),
		ternary("SubScale", func(x, y, z float) float { return x.Sub(y).Mul(z) }),
		ternary("AddScale", func(x, y, z float) float { return x.Add(y).Mul(z) }),
		ternary("DivScale", func(x, y, z float) float { return x.Div(y).Mul(z) }),
		ternary("DivAdd", func(x, y, z float) float { return x.Div(y).Add(z) }),
		ternary("MulDiv", func(x, y, z float) float { return x.Mul(y).Div(z) }),
		ternary("DivMul", func(x, y, z float) float { return z.Div(x.Mul(y)) }),
		ternary("SubMax", func(x, y, z float) float { return x.Sub(y).Max(z) }),
		ternary("Clamp", func(x, y, z float) float { return x.Max(y).Min(z) }),
		vectorFirst(ternary("Between", between)),
	}}
}

// between selects twice, since joining the masks would take more of their registers than AVX-512 has.
func between(x, y, z float) float {
	above := y.Less(x).Select(num(1), num(0))
	return x.Less(z).Select(above, num(0))
}

func logic() Family {
	family := Family{Name: "logic", Kernels: []*lane.Kernel{
		orAllScalars(ternary("Select", func(x, y, z float) float { return x.NotEqual(num(0)).Select(y, z) })),
		binary("NotEqual", func(x, y float) float { return x.NotEqual(y).Select(num(1), num(0)) }),
	}}
	compare := func(name string, holds func(x, y float) lane.Mask) {
		fused := func(prefix string, body func(m lane.Mask, z, w float) float) *lane.Kernel {
			k := op(prefix+name, []string{"x", "y", "z", "w"}, func(a []float) float { return body(holds(a[0], a[1]), a[2], a[3]) })
			k.Mixes = slices.DeleteFunc(k.Mixes, func(mix lane.Mix) bool { return prefix == "If" && mix.Scalar(0) && mix.Scalar(1) })
			return k
		}
		family.Kernels = append(family.Kernels,
			binary(name, func(x, y float) float { return holds(x, y).Select(num(1), num(0)) }),
			fused("If", lane.Mask.Select),
			fused("AddIf", func(m lane.Mask, z, w float) float { return m.Select(z, num(0)).Add(w) }))
	}
	compare("Less", float.Less)
	compare("LessEqual", float.LessEqual)
	compare("Equal", float.Equal)
	return family
}

// tables holds the kernels that find and read the cells of a caller's table.
func tables() Family {
	scaled := func(a []float) float { return a[0].Max(num(0)).Min(a[1]).MulAdd(a[2], a[3]) }
	cell := op("Cell", []string{"x", "last", "step", "start"}, scaled)
	cell.Mixes = []lane.Mix{0b0110, 0b0111}
	fetch := vectorFirst(ternary("fetch", func(x, last, step float) float { return scaled([]float{x, last, step, num(0x1p52)}).Bits().Fetch() }))
	fetch.Role, fetch.Interleave = lane.AsLoop, 8 // so that the positions are stored well before they are read
	few := func(name string, read func(position word) float) *lane.Kernel {
		k := vectorFirst(binary(name, func(x, last float) float { return read(x.Max(num(0)).Min(last).Add(num(0x1p52)).Bits()) }))
		k.Role = lane.AsLoop
		return k
	}
	// The octets hold a search tree as a heap: the root at 1, and the last level in the second.
	rank := vectorFirst(binary("rank", func(x, root float) float {
		node := root.Less(x).Select(num(3), num(2))
		for _, octet := range []uint64{0, 0, 1} {
			left := node.Add(node)
			node = node.Add(num(0x1p52)).Bits().FetchFew(octet).Less(x).Select(left.Add(num(1)), left)
		}
		return node.Sub(num(16))
	}))
	rank.Role = lane.AsLoop
	return Family{Name: "table", Kernels: []*lane.Kernel{
		cell, fetch, rank,
		few("oneOctet", func(at word) float { return at.FetchFew(0) }),
		few("twoOctets", func(at word) float { return at.ShiftLeft(60).TopBit().Select(at.FetchFew(1), at.FetchFew(0)) }),
	}}
}

// round adds just under a half: a full half would carry the number below 0.5 up to 1.
func round(x float) float {
	return x.Add(num(math.Nextafter(0.5, 0)).Flip(x.Sign())).Trunc()
}

// mod relies on a rounded quotient under 2^52 being right or one too large.
func mod(x, y float) float {
	dividend, divisor := x.Flip(y.Sign()), y.Abs()
	quotient := dividend.Div(divisor).Floor()
	rest := dividend.SubMul(quotient, divisor)
	rest = rest.Add(rest.Less(num(0)).Select(divisor, num(0)))
	far := num(0x1p52).LessEqual(quotient.Abs()).And(num(0).Less(divisor)).Or(divisor.Equal(infinity()))
	return far.Escape(rest.Flip(y.Sign()), "modFar", x, y)
}

// lastBit is 0 for an even x and 1 for an odd one.
func lastBit(x float) float { return x.SubMul(x.Mul(num(0.5)).Floor(), num(2)) }

func parity(x float) float {
	return x.Floor().Equal(x).Select(num(1).SubMul(lastBit(x), num(2)), notANumber())
}
