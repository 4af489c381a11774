package kernel

import (
	"math"
	"unsafe"
)

// A Ladder deals numbers out to the intervals between some edges, at a cost that does not grow with the edges.
// It is safe for concurrent use.
type Ladder struct {
	edges []float64
	// A number's slot rises with it: evenly up to width above the first edge, and by its logarithm beyond.
	width     float64
	firstSlot int
	passed    []uint32 // for each slot, the offset in bytes of its first rung
}

// A Rung sums up the numbers x in one interval.
type Rung struct {
	Count, Sum, Squares float64 // the sums are of x - Centre
	_                   float64 // assembly adds to four words at once
	Centre, top         float64
	_                   [2]float64
}

// NewLadder takes one edge or more. They must rise strictly, over a span that is well within range.
func NewLadder(edges []float64) *Ladder {
	const gapsInWidth = 1 << 7
	mostDoublings := min(len(edges)/4, 32)
	l, span := &Ladder{edges: edges, width: 1}, edges[len(edges)-1]-edges[0]
	if span > 0 {
		l.width = span
		for i, edge := range edges[1:] {
			l.width = min(l.width, max(gapsInWidth*(edge-edges[i]), math.Ldexp(span, -mostDoublings)))
		}
	}
	slots := make([]uint64, len(edges))
	l.findSlots(portable, slots, edges)
	l.firstSlot = int(slots[0])
	for i, slot := range slots {
		for len(l.passed) <= int(slot)-l.firstSlot {
			l.passed = append(l.passed, uint32(i)*uint32(unsafe.Sizeof(Rung{})))
		}
	}
	return l
}

func (l *Ladder) findSlots(at level, slots []uint64, x []float64) {
	o := operands{
		dst: unsafe.Pointer(unsafe.SliceData(slots[:len(x)])), mix: 0b1110,
		args: [4]*float64{unsafe.SliceData(x), &l.edges[0], &l.edges[len(l.edges)-1], &l.width},
	}
	slotPortable(&o, slotLoop(at, &o, 0, wholePart(len(x), Lanes)), len(x))
}

// Deal fills a rung for each edge, with the x up to it and above the one before, and a last rung with the rest.
// A rung's centre is its point that is nearest to pivot. NaN goes to the first rung.
func (l *Ladder) Deal(rungs []Rung, x []float64, pivot float64) {
	l.deal(activeLevel(), rungs, x, pivot)
}

func (l *Ladder) deal(at level, rungs []Rung, x []float64, pivot float64) {
	centre := pivot
	for i, edge := range l.edges {
		rungs[i] = Rung{Centre: seldom(edge < centre, edge, centre), top: edge}
		centre = seldom(edge > pivot, edge, pivot)
	}
	rungs[len(l.edges)] = Rung{Centre: centre, top: math.Inf(1)}
	var slots [512]uint64
	for len(x) > 0 {
		part := x[:min(len(x), len(slots))]
		l.findSlots(at, slots[:], part)
		o := operands{
			dst: unsafe.Pointer(&rungs[0]), state: unsafe.Pointer(&l.passed[0]), count: l.firstSlot,
			args: [4]*float64{&part[0], (*float64)(unsafe.Pointer(&slots[0]))},
		}
		dealPortable(&o, dealLoop(at, &o, 0, wholePart(len(part), dealLanes)), len(part))
		x = x[len(part):]
	}
}

const dealLanes = 8

func dealPortable(o *operands, from, to int) int {
	xs, slots, passed, first := o.arg(0), cells[int64]{unsafe.Pointer(o.args[1])}, cells[uint32]{o.state}, o.count
	for i := from; i < to; i++ {
		x, rung := xs.at(i), (*Rung)(unsafe.Add(o.dst, *passed.at(int(*slots.at(i)) - first)))
		for x > rung.top { // few slots hold an edge
			rung = cells[Rung]{unsafe.Pointer(rung)}.at(1)
		}
		d := x - rung.Centre
		rung.Count, rung.Sum, rung.Squares = rung.Count+1, rung.Sum+d, rung.Squares+float64(d*d)
	}
	return to
}
