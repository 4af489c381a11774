package method

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A climber finds an event from its distance, by subset simulation. Each stage keeps the nearest quarter of the
// lanes, and spreads them out again by Metropolis steps that may not move further away. The lanes are then samples
// from within that distance, and the shares that were kept multiply to its chance.
type climber struct {
	*pilot
	measure func(out []float64, columns [][]float64)

	points    [][]float64 // by dimension, then lane
	distances []float64
	level     float64 // the greatest distance allowed
	chance    float64 // of a distance within the level
	// Bound is the chance without credit for leaps off a plateau, which may be rare only because the lanes are trapped.
	bound    float64
	patience float64 // stages without progress
	hasty    bool    // gives up once it slows down far from its goal

	// Steps take turns at nudging every input, by a multiple of its spread, and at drawing a share of them afresh.
	nudge, afresh      float64
	spreads            []float64
	proposed, accepted []float64
}

// An ending says how a climb ended.
type ending int

const (
	found ending = iota
	negligible
	stuck // on a plateau, or against what no dimension steers
	unfinished
)

func (p *pilot) newClimber(measure func(out []float64, columns [][]float64)) *climber {
	v := kernel.Vectors(3, pilotLanes)
	return &climber{
		pilot: p, measure: measure, points: kernel.Vectors(len(p.z), pilotLanes), spreads: make([]float64, len(p.z)),
		distances: v[0], proposed: v[1], accepted: v[2], level: math.MaxFloat64, chance: 1, bound: 1, patience: 12, nudge: 0.6, afresh: 0.25,
	}
}

// climb gives up on an event that is less likely than the floor, and once the pilot has run so many samples.
func (c *climber) climb(floor float64, until int) (ending, error) {
	const steps = 4
	normals(&c.stream, 1, c.z).run(pilotLanes)
	if err := c.try(c.distances); err != nil {
		return stuck, err
	}
	for d := range c.z {
		copy(c.points[d], c.z[d])
	}
	var levels []float64
	for tries := 1.0; c.level > 0; tries++ {
		switch kept := c.tighten(); {
		case kept > 0:
			share := float64(kept) / pilotLanes / tries
			if c.chance, tries = c.chance*share, 0; kept >= pilotLanes/4 {
				c.bound *= share
			}
		case tries == c.patience:
			return stuck, nil
		}
		if c.bound < floor {
			return negligible, nil
		}
		if levels = append(levels, c.level); c.hasty && flags(levels) {
			return stuck, nil
		}
		if c.ran > until && c.level > 0 {
			return unfinished, nil
		}
		if err := c.wander(steps); err != nil {
			return stuck, err
		}
	}
	return found, nil
}

// flags reports whether a climb is slowing down, and would need far more stages even at its present pace.
func flags(levels []float64) bool {
	const stages, many = 2, 40
	n := len(levels) - 1
	if n < 2*stages || levels[n] <= lifted {
		return false
	}
	before, lately := levels[n-2*stages]-levels[n-stages], levels[n-stages]-levels[n]
	return lately <= before && lately/stages*many < levels[n]
}

// tighten lowers the level, and deals the lanes that are within it out to all. It returns their number.
func (c *climber) tighten() (kept int) {
	order := make([]int32, pilotLanes)
	for lane := range order {
		order[lane] = int32(lane)
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(c.distances[i], c.distances[j]), cmp.Compare(i, j)) })
	at := func(rank int) float64 { return c.distances[order[rank]] }
	for kept = pilotLanes / 4; kept > 0 && !(at(kept-1) < c.level); {
		kept--
	}
	if kept == 0 {
		return 0
	}
	for c.level = at(kept - 1); kept < pilotLanes && at(kept) == c.level; {
		kept++
	}
	slices.Sort(order[:kept]) // so that the nearest get no more copies than the rest
	for lane := range order {
		order[lane] = order[lane%kept]
	}
	for _, x := range append(slices.Clip(c.points), c.distances) {
		kernel.Gather(c.proposed, x, order)
		copy(x, c.proposed)
	}
	return kept
}

// try measures the inputs in the rig.
func (c *climber) try(out []float64) error {
	columns, err := c.evaluate(pilotLanes)
	if columns != nil {
		c.measure(out, columns)
	}
	for lane := range out {
		if columns == nil || c.amnesty.Failed[lane] {
			out[lane] = math.Inf(1)
		}
	}
	return err
}

// wander makes steps that leave normal inputs normal, and takes those that stay within the level.
func (c *climber) wander(steps int) error {
	for d, x := range c.points {
		c.spreads[d] = math.Sqrt(variance(x))
	}
	for step := range steps {
		size := &c.nudge
		if step%2 == 1 {
			size = &c.afresh
		}
		normals(&c.stream, 1, c.z).run(pilotLanes)
		for d, z := range c.z {
			if step%2 == 1 {
				recipe{kernel.BindDraw(kernel.Uniform, &c.stream, c.accepted, scalar(1), scalar(0))}.run(pilotLanes)
				once(kernel.Less, c.accepted, c.accepted, scalar(c.afresh))
				once(kernel.Select, z, c.accepted, z, c.points[d])
				continue
			}
			// Copies of one lane have no spread, and must still be able to part.
			noise := min(c.nudge*max(c.spreads[d], min(c.chance, 0.1)), 1)
			once(kernel.Mul, z, z, scalar(noise))
			once(kernel.MulAdd, z, c.points[d], scalar(math.Sqrt(1-float64(noise*noise))), z)
		}
		if err := c.try(c.proposed); err != nil {
			return err
		}
		once(kernel.LessEqual, c.accepted, c.proposed, scalar(c.level))
		once(kernel.Select, c.distances, c.accepted, c.proposed, c.distances)
		for d, x := range c.points {
			once(kernel.Select, x, c.accepted, c.z[d], x)
		}
		const wanted = 0.4 // share of steps taken
		*size *= kernel.Exp.Eval(3 * (total(c.accepted)/pilotLanes - wanted))
		c.nudge, c.afresh = min(c.nudge, 3), min(max(c.afresh, 0.5/float64(len(c.z))), 0.5)
	}
	return nil
}
