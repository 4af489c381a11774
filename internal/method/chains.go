package method

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// chainSteps allows for more inputs taking longer to forget their stretch.
func chainSteps(dimensions int) int { return 48 + 4*min(dimensions, 100) }

// starts finds inputs at which a gauge is large, by stretching them further and further, with about budget samples.
// It returns nil if the gauge is 0 at all of them.
func (p *pilot) starts(g *gauge, budget int) (z [][]float64, size []float64, err error) {
	type hit struct {
		z    []float64
		size float64
	}
	const chunk, enough = 2048, 128
	var hits []hit
	inputs, b := p.stretched, p.scouted
	for round := 0; round <= 3 || round*chunk <= budget && len(hits) < enough; round++ {
		if round > 0 {
			if inputs, b, err = p.spread(chunk, [...]float64{stretch, 2, 5}[round%3]); err != nil {
				return nil, nil, err
			}
		}
		sizes := g.readAll(b)
		var order []int
		for i := range sizes {
			if sizes[i] = math.Abs(sizes[i]); sizes[i] > 0 && sizes[i] <= math.MaxFloat64 {
				order = append(order, i)
			}
		}
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(sizes[j], sizes[i]) })
		for _, i := range order[:min(len(order), pilotLanes)] {
			h := hit{make([]float64, len(inputs)), sizes[i]}
			for d := range inputs {
				h.z[d] = inputs[d][i]
			}
			hits = append(hits, h)
		}
	}
	if len(hits) == 0 {
		return nil, nil, nil
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.size, a.size) })
	largest := 1
	for largest < len(hits) && hits[largest].size >= hits[0].size/100 {
		largest++
	}
	z, size = kernel.Vectors(len(p.z), pilotLanes), make([]float64, pilotLanes)
	for lane := range size {
		// The largest get more chains than their share, since a loss that few samples met may be what matters.
		h := hits[lane*len(hits)/pilotLanes]
		if lane%2 == 0 {
			h = hits[lane*largest/pilotLanes]
		}
		for d := range z {
			z[d][lane] = h.z[d]
		}
		size[lane] = h.size
	}
	return z, size, nil
}

// relax moves each lane's inputs by a Metropolis chain toward the density that
// would sample the gauge best: its size times the normal density. Chains never
// mix, so each region that stretched samples found keeps some.
//
// A proposal shrinks a value and adds the noise that keeps it standard normal,
// which is accepted as often in many dimensions as in few.
func (p *pilot) relax(g *gauge, z [][]float64, size []float64) error {
	scratch := kernel.Vectors(2, pilotLanes)
	chance, accepted, proposed := scratch[0], scratch[1], make([]float64, pilotLanes)
	uniforms := recipe{kernel.BindDraw(kernel.Uniform, &p.stream, chance, scalar(1), scalar(0))}
	keeps, noises := make([]float64, len(z)), make([]float64, len(z))
	var propose, move recipe
	for d := range z {
		propose = append(propose, kernel.BindDraw(kernel.Normal, &p.stream, p.z[d], noises[d:d+1], scalar(0)))
		propose.add(kernel.MulAdd, p.z[d], z[d], keeps[d:d+1], p.z[d])
		move.add(kernel.Select, z[d], accepted, p.z[d], z[d])
	}
	for step := range chainSteps(len(z)) {
		uniforms.run(pilotLanes)
		for d := range z {
			noises[d] = [...]float64{0.2, 0.35, 0.5, 0}[step%4]
			if step%4 == 3 && chance[d%pilotLanes] < 0.25 { // drawing some afresh soon clears those that do not matter
				noises[d] = 1
			}
			keeps[d] = math.Sqrt(1 - float64(noises[d]*noises[d]))
		}
		propose.run(pilotLanes)
		columns, err := p.evaluate(pilotLanes)
		if err != nil || columns == nil {
			return err
		}
		g.read(proposed, columns, p.amnesty.Failed)
		uniforms.run(pilotLanes)
		for lane, value := range proposed {
			accepted[lane] = 0
			if value = math.Abs(value); value > chance[lane]*size[lane] {
				accepted[lane], size[lane] = 1, value
			}
		}
		move.run(pilotLanes)
	}
	return nil
}
