package method

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A course is the plans for one seed, each of which follows from those before.
type course struct {
	*Planner
	*flight
	plans []*Plan

	surveyed   bool
	survey     *survey // nil if the model is not to be piloted
	pilot      *pilot
	deep       *pilot // with dimensions for many passes of random loops; made when first needed
	searcher   *searcher
	searched   bool
	suspicions []suspicion // that no pilot has had time for
	normals    []int       // the dimensions that may be rotated
	rotations  []*rotation
	cost       uint64 // of a sample of the run
	pilotCost  uint64 // of a pilot's
	rareTried  bool
}

func (c *course) next(start uint64) (*Plan, error) {
	if start == 0 {
		return c.first()
	}
	plan := c.plans[len(c.plans)-1]
	if !c.surveyed {
		if err := c.scout(); c.survey == nil {
			return plan, err
		}
		plan = &Plan{Name: plan.Name, Note: c.survey.note}
	}
	if c.survey == nil || plan.Name == Weighted || plan.Name == Rotated {
		return plan, nil
	}
	if err := c.seekLosses(start * c.cost / pilotShare / 2); err != nil {
		return nil, err
	}
	if len(c.survey.rare) > 0 && !c.forced && !c.rareTried {
		if weighted, err := c.weighWithin(start, max(freeWork, start*c.cost/pilotShare)/c.pilotCost); weighted != nil || err != nil {
			return weighted, err
		}
	}
	plan = new(*plan)
	plan.Waits = c.survey.waits(plan.Name)
	// Switching starts the count again, so that costs the shortest run too.
	budget := max(freeWork/c.pilotCost, start/pilotShare)
	if len(c.model.Statistics) > mostReplicated && !c.forced || budget < 2*LeastCount {
		return plan, nil
	}
	return c.replicate(plan, start, budget-LeastCount)
}

// first stays plain unless that could mislead, which it cannot for probabilities and quantiles.
func (c *course) first() (*Plan, error) {
	plan := &Plan{Name: Plain}
	if c.forced {
		plan.Name = Sobol
	}
	if c.forced || !slices.ContainsFunc(c.model.Statistics, unbounded) {
		return plan, nil
	}
	if err := c.scout(); c.survey == nil {
		return plan, err
	}
	var err error
	if c.suspicions, err = c.suspect(); err == nil {
		err = c.seekLosses(max(2*freeWork, LeastCount*c.cost/pilotShare))
	}
	if err != nil {
		return nil, err
	}
	if c.survey.urgent || c.survey.suspect {
		if weighted, err := c.weigh(0, c.pilot.rareSamples()); weighted != nil || err != nil {
			return weighted, err
		}
	}
	plan.Note, plan.Waits = c.survey.note, c.survey.waits(Plain)
	if c.survey.urgent {
		c.survey = nil // a tail that weights do not tame is judged best on plain samples
	}
	return plan, nil
}

// scout makes the survey, unless the model cannot be piloted.
func (c *course) scout() (err error) {
	if c.surveyed = true; c.program.Batch() < pilotLanes || len(c.model.Statistics) == 0 {
		return nil
	}
	c.cost = uint64(c.model.Program.Body.Cost() + 1)
	g, err := c.glimpse(c.program, int(min(max(freeWork/16/c.cost/pilotLanes, 2), 8))*pilotLanes)
	if err != nil || g.layout.dimensions == 0 {
		return c.ctx.Err() // the run itself reports a model's error
	}
	l := g.layout
	c.pilot = c.newPilot(c.program, l, len(c.model.Columns))
	c.pilot.amnesty.Passes = 1024 + 64*g.passes
	for d, family := range l.fixed {
		if family == kernel.Normal && len(c.normals) < mostTurned {
			c.normals = append(c.normals, d)
		}
	}
	const perDraw = 40 // since the text does not tell how long a random loop is
	c.cost = max(c.cost, uint64(perDraw*g.draws))
	c.pilotCost = c.costWith(l)
	scouts := min(max(freeWork/8/c.pilotCost/pilotLanes, 2), 32) * pilotLanes
	c.survey, err = c.pilot.scout(c.model.Statistics, g.plain, int(scouts))
	if c.survey != nil && c.forced {
		c.survey.note = ""
	}
	return err
}

// costWith adds a pilot's own work to the cost of a sample.
func (c *course) costWith(l *layout) uint64 {
	const perSample, perDimension = 100, 40
	return c.cost + uint64(perSample+perDimension*l.dimensions)
}

// replicate tries Sobol points, as they are and rotated, and returns the best plan.
func (c *course) replicate(current *Plan, start, budget uint64) (*Plan, error) {
	if c.rotations == nil && len(c.normals) > 1 && budget >= uint64(slopeLanes*len(c.normals))+2*LeastCount {
		var err error
		if c.rotations, err = c.pilot.rotations(c.normals, c.survey.gauges); err != nil {
			return nil, err
		}
	}
	if current.Name == Sobol && c.rotations == nil {
		return current, nil
	}
	samples := uint64(kernel.SobolReplicates * c.program.Batch())
	for samples < 1<<17 && 2*samples*uint64(1+len(c.rotations)) <= min(budget, start/2) {
		samples *= 2
	}
	// 32 replicates make a wider interval than plain samples of the same variance, and a pilot finds a gain of 2 by
	// chance once in a hundred tries. The samples so far are given up, which matters once they took a while.
	worthwhile := 2.0
	if start*c.cost > 2*freeWork {
		worthwhile = 3
	}
	if current.Name == Plain && c.program.GainsMuchIfWide() { // only plain samples come in wide batches
		worthwhile *= 1.5
	}
	best, bestScore := current, worthwhile
	cost, waits := float64(c.cost), c.survey.waits(Sobol)
	for _, r := range append([]*rotation{nil}, c.rotations...) {
		t, err := c.pilot.trySobol(c.program, r, c.survey.gauges, samples)
		if t == nil {
			return current, err
		}
		switch score := t.gain() * cost / (cost + float64(r.cost())); {
		case r == nil && current.Name == Sobol:
			bestScore = worthwhile * score
		case score > bestScore && r == nil:
			best, bestScore = &Plan{Name: Sobol, Since: start, Note: current.Note, Waits: waits}, 1.3*score
		case score > bestScore:
			best, bestScore = &Plan{Name: Rotated, Since: start, Note: current.Note, Waits: waits, rotation: r}, score
		}
	}
	if best.Name == Sobol && c.rotations != nil {
		c.survey = nil // nothing is left to try
	}
	return best, nil
}
