package series

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/series/shape"
	"github.com/settle-engine/settle/pipeline"
)

// A fractionSummer adds rational terms a group to a division, which is what limits the speed of such a sum.
type fractionSummer struct {
	*shape.Fraction
	start, totals []float64
	calls         []kernel.Call
}

const groupsAtOnce = 512

func newFractionSummer(f *shape.Fraction) *fractionSummer {
	v := kernel.Vectors(5, groupsAtOnce)
	lanes, x, top, bottom, totals := v[0], v[1], v[2], v[3], v[4]
	for i := range lanes {
		lanes[i] = float64(i)
	}
	s := &fractionSummer{Fraction: f, start: make([]float64, 1, 16), totals: totals} // a cache line of its own
	s.calls = []kernel.Call{kernel.Bind(kernel.Add, x, lanes, s.start)}
	horner := func(dst, coefficients []float64) []float64 {
		value := coefficients[len(coefficients)-1:]
		for _, c := range slices.Backward(coefficients[:len(coefficients)-1]) {
			s.calls, value = append(s.calls, kernel.Bind(kernel.MulAdd, dst, x, value, []float64{c})), dst
		}
		return value
	}
	above, below := horner(top, f.Top), horner(bottom, f.Bottom)
	s.calls = append(s.calls, kernel.Bind(kernel.Div, top, above, below), kernel.Bind(kernel.Add, totals, totals, top))
	return s
}

// takes reports whether a block is whole rows of groups, all of them past From.
func (s *fractionSummer) takes(b pipeline.Block) bool {
	return b.Count%(s.Size*kernel.Lanes) == 0 && b.Start%s.Size == 0 && b.Start/s.Size >= s.From
}

func (s *fractionSummer) sum(b pipeline.Block) partial {
	clear(s.totals)
	groups := b.Count / s.Size
	for done := uint64(0); done < groups; done += groupsAtOnce {
		s.start[0] = float64(b.Start/s.Size - s.From + done)
		for i := range s.calls {
			s.calls[i].Run(int(min(groupsAtOnce, groups-done)))
		}
	}
	var total aggregate.Total
	total.Add(s.totals)
	// Nothing cancels, so each step and each coefficient adds at most half an ulp to the relative error.
	steps := float64(uint64(2*(len(s.Top)+len(s.Bottom))) + groups/groupsAtOnce + 2)
	return partial{total, float64(steps * 0x1p-53 * math.Abs(total.High))}
}
