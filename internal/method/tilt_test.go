package method

import (
	"math"
	"testing"

	"github.com/settle-engine/settle/internal/kernel"
)

func TestWeightsUndoATilt(t *testing.T) {
	const lanes, batches = 512, 400
	bounds := []float64{-3.5, -2, -0.3, 0, 1, 2.9, math.Inf(1)}
	for _, sides := range []tails{lowerTail, upperTail, bothTails} {
		for _, c := range []struct{ usual, chance float64 }{{1e-3, 0.4}, {0.3, 0.02}, {0.45, 0.9}} {
			tilted := tilt{tails: sides, usual: c.usual, chance: c.chance, edge: kernel.NormalQuantile.Eval(c.usual * sides.each())}
			var stream kernel.Stream
			stream.Seed(1, uint64(sides))
			z := kernel.Vectors(1, lanes)
			p := newPusher(&mixture{layout: firstLayout(nil, 1), plain: 0.125, lobes: []lobe{{share: 0.875, tilts: []tilt{tilted}}}}, &stream, z)
			below := make([]evidence, len(bounds))
			holds := make([]float64, lanes)
			for range batches {
				p.push(lanes)
				p.weigh.run(lanes)
				for i, bound := range bounds {
					once(kernel.Less, holds, z[0], scalar(bound))
					below[i].add(holds, p.weights)
				}
			}
			for i, e := range below {
				want, standardError := math.Erfc(-bounds[i]/math.Sqrt2)/2, math.Sqrt((e.squares/e.count-e.mean()*e.mean())/e.count)
				if math.Abs(e.mean()-want) > 4*standardError+3/e.count {
					t.Errorf("%+v: %v lies below %v, want %v", tilted, e.mean(), bounds[i], want)
				}
			}
		}
	}
}
