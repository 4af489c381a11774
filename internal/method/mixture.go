package method

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A mixture is a distribution of the inputs that favours the regions which matter.
// A share of its samples is plain, which bounds the weights.
type mixture struct {
	*layout
	plain float64
	spike float64 // the share in which one input, picked at random, is stretched: this finds regions that lie along any axis
	lobes []lobe
}

const spikeStretch = 4

// A lobe is a normal distribution that differs from the standard one along some axes.
type lobe struct {
	share  float64
	axes   []axis
	spans  []span // along other dimensions than the axes
	tilts  []tilt // in place of axes
	tilted bool
	fixed  bool // a safeguard, which fitting leaves alone
}

type axis struct {
	dimension int
	mean, sd  float64
}

// lobeDensity is a recipe that writes the ratio of a lobe's density to the standard one, over the inputs that are not blank.
func (m *mixture) lobeDensity(l lobe, out, spare []float64, z [][]float64) (r recipe) {
	const greatest = 600 // exponent
	constants := scalar(0)
	r.add(kernel.Copy, out, constants)
	for _, a := range l.axes {
		square, slope, constant := a.exponent()
		x, factor := z[a.dimension], scalar(slope)
		if square != 0 {
			r.add(kernel.MulAdd, spare, x, scalar(square), factor)
			factor = spare
		}
		if m.mayGoUnread(a.dimension) {
			r.add(kernel.MulAdd, spare, x, factor, scalar(constant))
			r.add(kernel.AddIfEqual, out, x, x, spare, out)
		} else {
			r.add(kernel.MulAdd, out, x, factor, out)
			constants[0] += constant
		}
	}
	for _, t := range l.tilts {
		x := z[t.dimension]
		far, near := t.logRatios()
		r = append(r, t.addWhereFar(out, x, scalar(far-near))...)
		r.add(kernel.AddIfEqual, out, x, x, scalar(near), out)
	}
	r.add(kernel.Min, out, out, scalar(greatest))
	r.add(kernel.Exp, out, out)
	for _, s := range l.spans {
		x := z[s.dimension]
		constants[0] -= kernel.Log.Eval(s.chance)
		r.add(kernel.Between, spare, x, scalar(s.low), scalar(s.high))
		r.add(kernel.IfEqual, spare, x, x, spare, scalar(s.chance))
		r.add(kernel.Mul, out, out, spare)
	}
	return r
}

// exponent is the polynomial that is the logarithm of the axis's density over the standard one.
func (a axis) exponent() (square, slope, constant float64) {
	precision := 1 / (a.sd * a.sd)
	return (1 - precision) / 2, a.mean * precision, -float64(a.mean*a.mean*precision/2) - kernel.Log.Eval(a.sd)
}

func (m *mixture) spikeDensity(out, spare []float64, z [][]float64) (r recipe) {
	const curvature = (1 - 1.0/(spikeStretch*spikeStretch)) / 2
	r.add(kernel.Copy, out, scalar(0))
	for d, x := range z {
		r.add(kernel.Mul, spare, x, x)
		r.add(kernel.Mul, spare, spare, scalar(curvature))
		r.add(kernel.Min, spare, spare, scalar(600))
		r.add(kernel.Exp.Within(0, 600), spare, spare)
		if m.mayGoUnread(d) {
			r.add(kernel.IfEqual, spare, x, x, spare, scalar(spikeStretch))
		}
		r.add(kernel.MulAdd, out, spare, scalar(1/float64(spikeStretch*len(z))), out)
	}
	return r
}

// A pusher draws inputs from a mixture. Once the unread ones are blank, weigh gives their weights.
type pusher struct {
	*mixture
	z                 [][]float64
	weights, chances  []float64
	redraws           [][]redraw // by lobe
	draw, toss, weigh recipe
}

// A redraw leaves new values for one input in a pusher's chances.
type redraw struct {
	dimension int
	recipe
}

func newPusher(m *mixture, stream *kernel.Stream, z [][]float64) *pusher {
	v := kernel.Vectors(4, len(z[0]))
	p := &pusher{mixture: m, z: z, weights: v[0], chances: v[1]}
	p.draw, p.toss = normals(stream, 1, z), recipe{kernel.BindDraw(kernel.Uniform, stream, p.chances, scalar(1), scalar(0))}
	density, spare := v[2], v[3]
	p.weigh.add(kernel.Copy, p.weights, scalar(m.plain))
	include := func(share float64, r recipe) {
		p.weigh = append(p.weigh, r...)
		p.weigh.add(kernel.MulAdd, p.weights, density, scalar(share), p.weights)
	}
	if m.spike > 0 {
		include(m.spike, m.spikeDensity(density, spare, z))
	}
	for _, l := range m.lobes {
		include(l.share, m.lobeDensity(l, density, spare, z))
		var redraws []redraw
		for _, s := range l.spans {
			redraws = append(redraws, redraw{s.dimension, s.draw(stream, p.chances)})
		}
		for _, t := range l.tilts {
			redraws = append(redraws, redraw{t.dimension, t.draw(stream, p.chances, spare)})
		}
		p.redraws = append(p.redraws, redraws)
	}
	p.weigh.add(kernel.Div, p.weights, scalar(1), p.weights)
	return p
}

// push fills n lanes, and returns how many of them, at the front, are plain.
// Each part of the mixture gets its share of the lanes, rounded at random.
func (p *pusher) push(n int) (plain int) {
	p.draw.run(n)
	p.toss.run(n)
	covered, from, rounding := 0.0, 0, p.chances[0]
	next := func(share float64) (int, int) {
		covered += share
		start := from
		from = min(int(math.FMA(covered, float64(n), rounding)), n)
		return start, from
	}
	_, plain = next(p.plain)
	for lane, end := next(p.spike); lane < end; lane++ {
		p.z[int(p.chances[lane]*float64(len(p.z)))%len(p.z)][lane] *= spikeStretch
	}
	for k, l := range p.lobes {
		start, end := next(l.share)
		if end == start {
			continue
		}
		for _, r := range p.redraws[k] {
			r.run(end - start)
			copy(p.z[r.dimension][start:end], p.chances)
		}
		for _, a := range l.axes {
			for lane, z := start, p.z[a.dimension]; lane < end; lane++ {
				z[lane] = float64(z[lane]*a.sd) + a.mean
			}
		}
	}
	return plain
}
