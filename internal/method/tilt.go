package method

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A tilt changes the chance that one input of a lobe lies far out, and keeps its usual shape on each side of the edge.
// One lobe of tilts covers the many regions of an event like "any four of twelve parts fail".
type tilt struct {
	dimension int
	tails     tails
	edge      float64 // far out is below it in the lower tail, and above its negative in the upper

	usual, chance float64 // of being far out
}

type tails uint8

const (
	lowerTail tails = 1 << iota
	upperTail
	bothTails = lowerTail | upperTail
)

// each is the part of a chance that lies in one of the tails.
func (t tails) each() float64 {
	if t == bothTails {
		return 0.5
	}
	return 1
}

// logRatios gives the logarithm of the tilted density over the standard one, on each side of the edge.
func (t tilt) logRatios() (far, near float64) {
	return kernel.Log.Eval(t.chance / t.usual), kernel.Log.Eval((1 - t.chance) / (1 - t.usual))
}

// addWhereFar is a recipe that adds a term to out where z is far out.
func (t tilt) addWhereFar(out, z, term []float64) (r recipe) {
	if t.tails&lowerTail != 0 {
		r.add(kernel.AddIfLess, out, z, scalar(t.edge), term, out)
	}
	if t.tails&upperTail != 0 {
		r.add(kernel.AddIfLess, out, scalar(-t.edge), z, term, out)
	}
	return r
}

// draw is a recipe that fills out with tilted values. It works in the lower tail, since float64 is finer near a chance of 0.
func (t tilt) draw(stream *kernel.Stream, out, spare []float64) recipe {
	uniforms := func(shift float64) kernel.Call {
		return kernel.BindDraw(kernel.Uniform, stream, spare, scalar(1), scalar(shift))
	}
	each, sign := t.tails.each(), 1.0
	if t.tails == upperTail {
		sign = -1
	}
	r := recipe{uniforms(-t.chance)}
	r.add(kernel.IfLess, out, spare, scalar(0), scalar(each*t.usual/t.chance), scalar(each*(1-t.usual)/(1-t.chance)))
	r.add(kernel.MulAdd, out, out, spare, scalar(each*t.usual))
	r.add(kernel.Clamp, out, out, scalar(t.usual*0x1p-54), scalar(1-0x1p-53))
	r.add(kernel.NormalOf, out, out, scalar(sign), scalar(0))
	if t.tails == bothTails {
		r = append(r, uniforms(-0.5))
		r.add(kernel.IfLess, spare, spare, scalar(0), scalar(-1), scalar(1))
		r.add(kernel.Mul, out, out, spare)
	}
	return r
}

// fitness sums the logarithm of the ratio over points, of which some lie far out.
func (t tilt) fitness(farOut, points float64) float64 {
	far, near := t.logRatios()
	return math.FMA(farOut, far-near, points*near)
}
