package ir

import (
	"math"
	"math/rand/v2"

	"github.com/settle-engine/settle/internal/kernel"
)

// A gate is the event that a value is 0, or is not.
type gate struct {
	value *Node
	open  bool
}

// staysShut tries values for the draws behind a gate, many of them far out, and reports whether none lets it pass.
// A gate that is too long to work out, or that rests on a loop, gets the benefit of the doubt.
func (g gate) staysShut() bool {
	const trials = 256
	random, drawn := rand.New(rand.NewPCG(0, 0)), map[*Node]float64{}
	suppose := func(n *Node) (float64, bool) {
		switch {
		case n.Kind == Discrete && n.Args[0].Kind == Draw && len(n.Table) > 0:
			// The upper end of an entry, so that the unlikely ones get their turn.
			end := n.Table[random.IntN(len(n.Table))]
			if _, known := drawn[n.Args[0]]; !known && end > 0 && end < 1 && random.IntN(2) == 0 {
				drawn[n.Args[0]] = end
			}
		case n.Kind == Draw:
			if _, known := drawn[n]; !known {
				drawn[n] = trialDraw(n, random)
			}
			return drawn[n], true
		}
		return 0, false
	}
	for range trials {
		clear(drawn)
		if value, ok := evaluate(g.value, suppose, true); !ok || (value != 0) == g.open {
			return false
		}
	}
	return true
}

func trialDraw(draw *Node, random *rand.Rand) float64 {
	x := []float64{0x1p-53, 1 - 0x1p-53, random.Float64(), random.Float64()}[random.IntN(4)]
	switch draw.Family {
	case kernel.Normal:
		x = math.FMA(x, 16, -8)
	case kernel.Exponential:
		x = float64(x*x) * 36
	}
	return math.FMA(x, draw.Scale, draw.Shift)
}
