package kernels

import (
	"math"
	"sort"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

// A ziggurat stacks layers of equal area wholly under a falling density that starts at 1, as
// McFarland's (2016) does. Each is one of the slots that a word's top bits pick. The few slots
// left over stand for the rim, between the layers and the curve, which kernel's rim.go draws from.
type ziggurat struct {
	name    string
	widths  *lane.Table // from the bottom layer up
	heights []float64   // of each layer's top
	slope   float64     // the tail falls at least as fast as e^(-slope x)
}

const (
	slotBits  = 11
	rimMargin = 0x1p-19 // a layer's corner lies no further under the curve
)

func normalZiggurat() *ziggurat {
	z := stack("normal", math.Sqrt(math.Pi/2), func(x float64) float64 { return math.Exp(-x * x / 2) })
	z.slope = z.width(0)
	return z
}

func exponentialZiggurat() *ziggurat {
	z := stack("exponential", 1, func(x float64) float64 { return math.Exp(-x) })
	z.slope = 1
	return z
}

func doubled(half uint32) float64 { return math.Float64frombits(uint64(half) * (1<<halfWord + 1)) }
func upperHalf(x float64) uint32  { return uint32(math.Float64bits(x) >> halfWord) }

// stack makes each layer as wide as fits. Widths have 20 bits, so the last bits of density decide none.
func stack(name string, area float64, density func(x float64) float64) *ziggurat {
	z := &ziggurat{name: name, widths: &lane.Table{
		Name: name + "Widths", Doc: "holds each half of a layer's width, and then a negative NaN for the slots of the rim.",
	}}
	each, floor := area/(1<<slotBits), 0.0
	for half, narrowest := upperHalf(30), upperHalf(0x1p-10); half > narrowest; half-- {
		x := doubled(half)
		if top := floor + each/x; top <= density(x) {
			if density(x) > top+rimMargin {
				panic("kernels: a layer falls short of the curve")
			}
			z.widths.Halves, z.heights, floor = append(z.widths.Halves, half), append(z.heights, top), top
		}
	}
	for len(z.widths.Halves) < 1<<slotBits {
		z.widths.Halves = append(z.widths.Halves, upperHalf(math.Copysign(math.NaN(), -1)))
	}
	return z
}

func (z *ziggurat) width(layer int) float64 { return doubled(z.widths.Halves[layer]) }

// points turns words into draws, and flags the lanes that fall on the rim. A word's low bits are put at the
// end of the number low, and centre is taken from that. The last bit is set, so that no draw is 0.
func (z *ziggurat) points(low, centre float64) *lane.Kernel {
	k := &lane.Kernel{Name: z.name, Role: lane.AsLoop, Mixes: []lane.Mix{0b011}}
	scale, shift, random := k.Arg("scale"), k.Arg("shift"), k.Arg("word").Bits()
	width := z.widths.Entry(random)
	across := random.And(bits(1<<48 - 1)).Or(bits(math.Float64bits(low) | 1)).Float().Sub(num(centre))
	k.Result, k.Flag = across.Mul(width.Float()).MulAdd(scale, shift).Node, width.TopBit().Node
	return k
}

// tables also covers the rim with boxes. Box i lies to the right of layer i and on top of layer i-1.
// The first is the tail, under an exponential curve, and the last is the cap.
func (z *ziggurat) tables() []*lane.Table {
	levels := append(append([]float64{0}, z.heights...), 1)
	areas := []float64{(levels[1] + rimMargin) / z.slope}
	for box := 1; box <= len(z.heights); box++ {
		left := 0.0
		if box < len(z.heights) {
			left = z.width(box)
		}
		areas = append(areas, float64((z.width(box-1)-left)*(levels[box+1]+rimMargin-levels[box])))
	}
	floors := &lane.Table{Name: z.name + "Floors", Doc: "holds the bits of the height that each box starts at, and then of 1."}
	for _, level := range levels {
		floors.Words = append(floors.Words, math.Float64bits(level))
	}
	boxes := &lane.Table{Name: z.name + "Boxes", Words: aliases(areas),
		Doc: "picks a box by its area: each slot has its chance to stand, and in its low bits the box that stands in for it."}
	return []*lane.Table{z.widths, floors, boxes}
}

// aliases is Walker's table for a choice by weight.
func aliases(weights []float64) []uint64 {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	shares, table, open := make([]float64, 1<<slotBits), make([]uint64, 1<<slotBits), make([]int, 1<<slotBits)
	for slot := range open {
		open[slot] = slot
	}
	for slot, weight := range weights {
		shares[slot] = float64(weight / total * (1 << slotBits))
	}
	for ; len(open) > 0; open = open[1:] {
		sort.SliceStable(open, func(i, j int) bool { return shares[open[i]] < shares[open[j]] })
		least, most := open[0], open[len(open)-1]
		table[least] = uint64(min(shares[least], 1-0x1p-53)*(1<<(64-slotBits)))<<slotBits | uint64(most)
		shares[most] -= 1 - shares[least]
	}
	return table
}
