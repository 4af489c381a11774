package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// Draws without a dimension cannot be pushed. Weights would leave their part of a rare event out of the estimate, and
// out of its interval.

// outruns reports whether plain samples make such draws.
func (p *pilot) outruns() (bool, error) {
	const batches = 8
	for _, place := range p.places {
		place.outrun = false
	}
	for i := 0; i < batches && len(p.places) > 0 && p.fringe() == nil; i++ {
		normals(&p.stream, 1, p.z).run(pilotLanes)
		if _, err := p.evaluate(pilotLanes); err != nil {
			return false, err
		}
	}
	return p.beyond || p.fringe() != nil, nil
}

// fringe lists the last quarter of the dimensions of each place that has had too few.
func (r *rig) fringe() (dimensions []int) {
	for i, p := range r.places {
		if passes := r.repeated[i]; p.outrun {
			dimensions = append(dimensions, passes[3*len(passes)/4:]...)
		}
	}
	return dimensions
}

// leansOnFringe reports whether part of a result is found only by pushing the fringe. The draws that come
// next then likely hold a part too.
func (t *trainer) leansOnFringe() (bool, error) {
	const trials, pushed, slight = 4, 10, 1.0 / 500 // a weight that the fringe cuts tenfold; a share of the variance
	if t.inputs == nil || t.fringe() == nil {
		return false, nil
	}
	z := kernel.Vectors(len(t.z), trialSamples)
	pusher, weights := newPusher(t.mixture, &t.stream, z), kernel.Vectors(1, trialSamples)[0]
	whole, part := make([]evidence, len(t.gauges)), make([]evidence, len(t.gauges))
	for range trials {
		pusher.push(trialSamples)
		b, err := t.collectAndBlank(z)
		if err != nil {
			return false, err
		}
		pusher.weigh.run(trialSamples)
		copy(weights, pusher.weights)
		for _, d := range t.fringe() {
			once(kernel.Copy, z[d], scalar(math.NaN()))
		}
		pusher.weigh.run(trialSamples)
		leaning := slices.Clone(weights)
		for i, without := range pusher.weights {
			if without < pushed*weights[i] {
				leaning[i] = 0
			}
		}
		for i, g := range t.gauges {
			values := g.readAll(b)
			whole[i].add(values, weights)
			part[i].add(values, leaning)
		}
	}
	for i := range whole {
		if part[i].plainSquares > slight*whole[i].plainSquares {
			return true, nil
		}
	}
	return false, nil
}
