package kernel

import (
	"math"
	"math/bits"
	"unsafe"
)

// A normal or exponential kernel flags the 2 lanes or so in a thousand that fall outside
// its ziggurat's layers. They take draws from the rim; gen/kernels/ziggurat.go lays out its tables.
const (
	slotBits  = 11
	rimMargin = 0x1p-19
	rimTrials = 2 * Lanes
)

// A rim holds draws that were made ahead, since trials side by side hide each other's waits.
type rim struct {
	draws [rimTrials]float64
	left  int
}

// shape turns the words in x into draws. It lists the lanes of the rim first, since a branch at each would be mispredicted.
func (s *Stream) shape(l level, d Draw, o *operands, x []float64) {
	if len(s.flags) < len(x) {
		s.flags = make([]laneSet, len(x))
	}
	if o.flags, o.count = &s.flags[0], 0; d == Normal {
		normalLoop(l, o, 0, len(x))
	} else {
		exponentialLoop(l, o, 0, len(x))
	}
	r := &s.rims[d]
	for _, f := range s.flags[:o.count] {
		for lanes := f.lanes; lanes != 0; lanes &= lanes - 1 {
			for r.left == 0 {
				s.tryRim(l, d)
			}
			r.left--
			x[int(f.first)+bits.TrailingZeros32(lanes)] = math.FMA(r.draws[r.left], *o.args[0], *o.args[1])
		}
	}
}

// tryRim picks points in the boxes that cover an empty rim, and keeps the half or so that lie under the curve.
func (s *Stream) tryRim(l level, d Draw) {
	const slots = 1 << slotBits
	widths, floors, boxes := &exponentialWidths, exponentialFloors[:], &exponentialBoxes
	if d == Normal {
		widths, floors, boxes = &normalWidths, normalFloors[:], &normalBoxes
	}
	width := func(layer uint64) float64 { return math.Float64frombits(uint64(widths[layer%slots]) * (1<<32 + 1)) }
	picks, xs, ys, tails := &s.trials[0], &s.trials[1], &s.trials[2], &s.trials[3]
	unitLoop(l, &operands{dst: unsafe.Pointer(picks), state: unsafe.Pointer(&s.state)}, 0, 3*rimTrials)
	// Any branch below would be a toss, so every trial has its point in the tail too.
	s.tailMean[0] = choose(d == Normal, 1/width(0), 1)
	s.work = bind(l, &ops[ExponentialOf], &opAssembly[ExponentialOf], tails[:], xs[:], s.tailMean[:])
	s.work.Run(rimTrials)
	top := uint64(len(floors) - 2)
	for i := range rimTrials {
		pick := uint64(int64(picks[i]*0x1p63)) << 1
		box := pick >> (64 - slotBits)
		entry := boxes[box]
		_, stands := bits.Sub64(pick<<slotBits, entry&^(slots-1), 0)
		box = box&-stands | (entry%slots)&(stands-1)
		floor, across, up := math.Float64frombits(floors[box]), xs[i], math.FMA(ys[i], 2, -1)
		y := math.FMA(math.Float64frombits(floors[box+1])+rimMargin-floor, math.Abs(up), floor)
		left := choose(box == top, 0, width(box))
		x := choose(box == 0, left+tails[i], math.FMA(width(box-1)-left, across, left))
		picks[i], ys[i] = -x, y*choose(box == 0, across, 1)
		if d == Normal {
			picks[i], x = float64(x*x)*-0.5, math.Copysign(x, up)
		}
		xs[i] = x
	}
	s.work = bind(l, &ops[expBounded], &opAssembly[expBounded], picks[:], picks[:])
	s.work.Run(rimTrials)
	r, kept := &s.rims[d], uint(0)
	for i, x := range xs {
		r.draws[kept%rimTrials] = x
		kept += uint(oneIf(ys[i] < picks[i]))
	}
	r.left = int(kept)
}
