package kernels

import "github.com/settle-engine/settle/internal/kernel/gen/lane"

func reductions() Family {
	return Family{Name: "reduce", Kernels: []*lane.Kernel{
		moments(), cross(), sum(), total(), clamped(), countBelow(), deviations("scaled", 0b110), deviations("weighed", 0b010), slot(), deal(),
	}}
}

const reductionLanes = 16

func reduction(name string, mix lane.Mix) *lane.Kernel {
	return &lane.Kernel{Name: name, Role: lane.AsLoop, Mixes: []lane.Mix{mix}, Width: reductionLanes}
}

func accumulator(k *lane.Kernel) float { return float{Node: k.Carry(lane.TypeFloat)} }

func moments() *lane.Kernel {
	k := reduction("moments", 0b10)
	k.Moments = true
	x, centre := k.Arg("x"), k.Arg("centre")
	sum, squares, least, greatest := accumulator(k), accumulator(k), accumulator(k), accumulator(k)
	d := x.Sub(centre)
	k.Next = []*lane.Node{sum.Add(d).Node, d.MulAdd(d, squares).Node, x.Min(least).Node, x.Max(greatest).Node}
	return k
}

func cross() *lane.Kernel {
	k := reduction("cross", 0b1100)
	x, y, centreX, centreY := k.Arg("x"), k.Arg("y"), k.Arg("centreX"), k.Arg("centreY")
	sum := accumulator(k)
	k.Next = []*lane.Node{x.Sub(centreX).MulAdd(y.Sub(centreY), sum).Node}
	return k
}

// sum keeps each addition's rounding error by Knuth's two-sum.
func sum() *lane.Kernel {
	k := inPairs(reduction("sum", 0))
	x, high, low := k.Arg("x"), accumulator(k), accumulator(k)
	next := high.Add(x)
	taken := next.Sub(high)
	lost := high.Sub(next.Sub(taken)).Add(x.Sub(taken))
	k.Next = []*lane.Node{next.Node, low.Add(lost).Node}
	return k
}

func total() *lane.Kernel {
	k := reduction("total", 0)
	x, sum := k.Arg("x"), accumulator(k)
	k.Next = []*lane.Node{sum.Add(x).Node}
	return k
}

func clamped() *lane.Kernel {
	k := reduction("clamped", 0b1110)
	x, low, high, centre := k.Arg("x"), k.Arg("low"), k.Arg("high"), k.Arg("centre")
	sum, squares := accumulator(k), accumulator(k)
	d := x.Max(low).Min(high).Sub(centre)
	k.Next = []*lane.Node{sum.Add(d).Node, d.MulAdd(d, squares).Node}
	return k
}

func countBelow() *lane.Kernel {
	k := reduction("countBelow", 0b10)
	x, bound, count := k.Arg("x"), k.Arg("bound"), accumulator(k)
	k.Next = []*lane.Node{count.Add(x.Less(bound).Select(num(1), num(0))).Node}
	return k
}

// deviations is (x - centre) * factor, for one mix of operands.
func deviations(name string, mix lane.Mix) *lane.Kernel {
	k := &lane.Kernel{Name: name, Role: lane.AsLoop, Mixes: []lane.Mix{mix}}
	x, centre, factor := k.Arg("x"), k.Arg("centre"), k.Arg("factor")
	k.Result = x.Sub(centre).Mul(factor).Node
	return k
}

// slot numbers x from low to high, with 4,096 numbers to each doubling of x - low + width.
func slot() *lane.Kernel {
	k := &lane.Kernel{Name: "slot", Role: lane.AsLoop, Mixes: []lane.Mix{0b1110}}
	x, low, high, width := k.Arg("x"), k.Arg("low"), k.Arg("high"), k.Arg("width")
	k.Result = x.Max(low).Min(high).Sub(low).Add(width).Bits().ShiftRight(mantissaBits - 12).Float().Node
	return k
}

func deal() *lane.Kernel {
	return &lane.Kernel{Name: "deal", Role: lane.AsLoop, Mixes: []lane.Mix{0}, Params: []string{"x", "slots"}, Deal: true}
}

func window() *lane.Kernel {
	return &lane.Kernel{Name: "window", Role: lane.AsLoop, Mixes: []lane.Mix{0b110}, Params: []string{"x", "low", "high"}, Window: true}
}

func above() *lane.Kernel {
	k := &lane.Kernel{Name: "above", Role: lane.AsLoop, Mixes: []lane.Mix{0b10}}
	x, bound := k.Arg("x"), k.Arg("bound")
	k.Keep = bound.Less(x).Node
	return k
}

func scans() Family {
	scan := func(name string, describe func(k *lane.Kernel, x float)) *lane.Kernel {
		k := &lane.Kernel{Name: name, Role: lane.AsLoop, Mixes: []lane.Mix{0}}
		describe(k, k.Arg("x"))
		return k
	}
	return Family{Name: "scan", Kernels: []*lane.Kernel{
		scan("firstZero", func(k *lane.Kernel, x float) { k.Stop = x.Equal(num(0)).Node }),
		scan("firstNaN", func(k *lane.Kernel, x float) { k.Stop = x.NotEqual(x).Node }),
		scan("firstNotFinite", func(k *lane.Kernel, x float) { k.Stop = x.Sub(x).NotEqual(num(0)).Node }),
		above(),
		scan("zeros", func(k *lane.Kernel, x float) { k.Keep = x.Equal(num(0)).Node }),
		scan("nonZeros", func(k *lane.Kernel, x float) { k.Keep = x.NotEqual(num(0)).Node }),
		window(),
	}}
}
