package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/lower"
)

const (
	mostClimbs = 16 // in one search for one gauge
	// The interval allows for unseen values within the extent of those seen, and a few times that does no harm.
	harmless = 4
)

func climbsFor(gauges int) int { return min(mostClimbs+2*(gauges-1), 128) }

// deepen makes the pilot that steers the passes of random loops.
func (c *course) deepen() error {
	if c.deep != nil {
		return nil
	}
	l, err := c.pilot.deepLayout()
	if c.deep = c.pilot; err == nil && l.dimensions > c.pilot.dimensions {
		c.deep = c.newPilot(c.program, l, c.pilot.width)
		c.deep.amnesty.Passes = c.pilot.amnesty.Passes
	}
	c.deep.census = true
	return err
}

// leads is searcher.leads. It makes the searcher, and its probe if there are any.
func (c *course) leads(g *gauge) (leads []ir.Lead, err error) {
	if !c.searched && c.model.Program.Switches {
		c.searcher, err = c.newSearcher(c.traced().Program, c.cost)
	}
	if c.searched = true; c.searcher == nil {
		return nil, err
	}
	s := c.searcher
	if leads = s.leads(g); leads != nil && s.probe == nil {
		err = c.deepen()
		s.probe = c.newPilot(s.program, c.deep.layout, len(s.met))
		s.probe.amnesty.Passes = c.pilot.amnesty.Passes
	}
	return leads, err
}

// A suspicion is leads that might take a statistic to a value far beyond its plain ones.
type suspicion struct {
	gauge *gauge
	leads []ir.Lead
}

// suspect lists the leads of the statistics that one large value could move, but for those known to do no harm.
func (c *course) suspect() (suspicions []suspicion, err error) {
	var stretched *batch
	for index, statistic := range c.model.Statistics {
		if !unbounded(statistic) {
			continue
		}
		leads, err := c.leads(&gauge{Statistic: statistic})
		if err == nil && leads != nil && stretched == nil {
			stretched, err = c.probeStretched()
		}
		if err != nil {
			return nil, err
		}
		if leads == nil {
			continue
		}
		g := newGauge(c.model.Statistics, index, c.survey.plain.columns)
		values := g.readAll(stretched)
		leads = slices.DeleteFunc(leads, func(l ir.Lead) bool {
			met := hits(l, stretched, values)
			slices.Sort(met)
			// A run whose samples are all equal goes on until a later pilot has looked.
			return g.bounded() || len(met) > 0 && met[len(met)/2] <= harmless*g.extent || len(met) >= 8 && g.extent == 0
		})
		if len(leads) > 0 {
			suspicions = append(suspicions, suspicion{g, leads})
		}
	}
	return suspicions, nil
}

// probeStretched gives distances to as many of the survey's stretched samples as are cheap, which may be none.
func (c *course) probeStretched() (*batch, error) {
	probe := c.searcher.probe
	n := int(min(freeWork/2/c.probeCost()/pilotLanes, 8)) * pilotLanes
	if n == 0 {
		return newBatch(probe.width, 0), nil
	}
	return probe.collect(probe.widened(first(c.pilot.stretched, n)))
}

func (c *course) probeCost() uint64 {
	return c.costWith(c.searcher.probe.layout) + c.cost*c.searcher.cost/uint64(c.model.Program.Body.Cost()+1)
}

// seekLosses follows suspicions as far as some work allows, and adds what it finds to the survey.
func (c *course) seekLosses(work uint64) error {
	if len(c.suspicions) == 0 {
		return nil
	}
	s, climbs, samples := c.survey, climbsFor(len(c.suspicions)), int(work/c.probeCost())
	until, untilIfDoubtful := c.searcher.probe.ran+32*samples, c.searcher.probe.ran+samples
	var dead []ir.Lead
	for i := range c.suspicions {
		g, leads := c.suspicions[i].gauge, c.suspicions[i].leads
		if !g.Conditional && !g.ranks() {
			leads = slices.DeleteFunc(leads, func(l ir.Lead) bool { return slices.Contains(dead, l) })
		}
		o, err := c.searcher.pursue(quest{g, leads, rarest, func(r *region) bool {
			return r.chance < 30.0/LeastCount && r.mass() > harmless*g.extent*r.chance
		}, until, untilIfDoubtful}, &climbs)
		if err != nil {
			return err
		}
		if c.suspicions[i].leads = o.left; !g.Conditional && !g.ranks() {
			dead = append(dead, o.dead...)
		}
		for _, r := range o.regions {
			s.add(r)
			s.urgent = s.urgent || r.chance < 10.0/LeastCount && r.mass() > noticeable(math.Sqrt(g.variance))
		}
	}
	return nil
}

// first cuts vectors to at most n values.
func first(vectors [][]float64, n int) (cut [][]float64) {
	for _, v := range vectors {
		cut = append(cut, v[:min(len(v), n)])
	}
	return cut
}

// weighWithin is weigh, if a budget of the first pilot's samples allows for it.
func (c *course) weighWithin(start, budget uint64) (*Plan, error) {
	// Fitting costs several times what a trainer's samples do. That is no reason to wait if plain samples have
	// nothing to show, or have long shown nothing of some event.
	const fitting, long = 8, 1 << 33 // work
	rare, factor := c.survey.rare, uint64(fitting)
	if len(rare) >= len(c.survey.gauges) || start*c.cost >= long && slices.ContainsFunc(rare, func(g *gauge) bool { return g.extent == 0 }) {
		factor = 1
	}
	// The dimensions of a loop can make a pilot far dearer than the samples, which is no reason to wait for ever.
	const latest = 1 << 23
	affords := func(p *pilot) bool {
		return factor == 1 && start >= latest || 2*budget*c.pilotCost >= factor*uint64(min(len(rare), mostRare))*p.rareSamples()*c.costWith(p.layout)
	}
	if !affords(c.pilot) {
		return nil, nil
	}
	if err := c.deepen(); err != nil || !affords(c.deep) {
		return nil, err
	}
	return c.weigh(start, budget*c.pilotCost/c.costWith(c.deep.layout))
}

// weigh returns a plan with weights, or nil if that would not pay or could hide a region.
func (c *course) weigh(start, budget uint64) (*Plan, error) {
	// Weights make every sample dearer, and take samples from the estimates that are not rare.
	plain, least := 0.2, 40.0
	if len(c.model.Statistics) > 1 {
		plain, least = 0.4, 100
	}
	urgent := start == 0 && c.survey.urgent
	if urgent {
		least = 3
	}
	if err := c.deepen(); err != nil {
		return nil, err
	}
	if outruns, err := c.deep.outruns(); outruns || err != nil {
		c.rareTried = true
		return nil, err
	}
	t, err := c.startTraining(int(min(budget, 1<<20)/2), plain)
	if err != nil {
		return nil, err
	}
	regions, blind, err := c.seekUncovered(t)
	for _, r := range regions {
		c.survey.add(r)
	}
	if err == nil && regions != nil {
		t.include(regions)
		err = t.train()
	}
	c.rareTried = t.ends != nil // an event not found yet gets a longer search in the next epoch
	if err != nil || blind && !urgent || c.leavesLeads(t) || t.mixture.crowded() || t.gain() < least {
		return nil, err
	}
	if leans, err := t.leansOnFringe(); leans || err != nil {
		return nil, err
	}
	return &Plan{Name: Weighted, Since: start, Note: c.survey.note, Waits: t.waits(), mixture: t.mixture}, nil
}

// leavesLeads reports whether a lead that may matter has had no climb. No pilot runs once there are weights.
func (c *course) leavesLeads(t *trainer) bool {
	left := t.left
	for _, s := range c.suspicions {
		if !slices.ContainsFunc(t.gauges, func(g *gauge) bool { return g.index == s.gauge.index }) {
			left = slices.Concat(left, s.leads)
		}
	}
	return slices.ContainsFunc(left, func(l ir.Lead) bool { return !l.Doubtful })
}

func (c *course) startTraining(budget int, plain float64) (t *trainer, err error) {
	if c.deep.scouted == nil {
		c.deep.stretched = c.deep.widened(c.pilot.stretched)
		c.deep.scouted, err = c.deep.collect(c.deep.stretched)
	}
	if err == nil {
		t, err = c.deep.newTrainer(c.survey.rare, budget, plain)
	}
	if err != nil {
		return nil, err
	}
	t.include(c.survey.regions)
	return t, t.train()
}

// seekUncovered follows the leads, and returns the regions that the mixture does not cover.
// Blind means that one which may matter was neither found nor ruled out.
func (c *course) seekUncovered(t *trainer) (regions []*region, blind bool, err error) {
	climbs := climbsFor(len(t.gauges))
	var trial *batch
	for i, g := range t.gauges {
		leads, err := c.leads(g)
		crowded := len(leads)*len(t.gauges) > mostClimbs/2 && t.inputs != nil
		if err == nil && crowded && trial == nil {
			trial, err = c.searcher.probe.collect(t.inputs)
		}
		if err != nil {
			return nil, false, err
		}
		leads = slices.DeleteFunc(leads, func(l ir.Lead) bool {
			return slices.ContainsFunc(t.regions, func(r *region) bool { return r.lead == l && r.gauge.index == g.index })
		})
		if crowded {
			leads = unmet(leads, trial, g.readAll(trial), t.weights)
		}
		if len(leads) == 0 {
			continue
		}
		const slight = 1e-5 // of the gauge's mean
		e, floor := t.evidence[i], rarest
		if g.bounded() && e.mean() > 0 {
			floor = slight * e.mean()
		}
		o, err := c.searcher.pursue(quest{g, leads, floor, func(r *region) bool {
			return t.inputs == nil || r.mass() > slight*e.mean() && r.meanSquare(t.mixture) > 5*e.squares/e.count
		}, math.MaxInt, math.MaxInt}, &climbs)
		if err != nil {
			return nil, false, err
		}
		regions, t.left = append(regions, o.regions...), append(t.left, o.left...)
		blind = blind || g.Kind == lower.Prob && o.unfound > 100*slight*e.mean() || g.Kind == lower.Mean && o.unfound > 0
	}
	return regions, blind, nil
}

// unmet drops the leads that several samples of a trial meet. Those must carry some weight,
// since a pushed sample often meets a lead at a remote corner and not where it matters.
func unmet(leads []ir.Lead, trial *batch, values, weights []float64) []ir.Lead {
	once(kernel.Mul, values, values, weights)
	once(kernel.Abs, values, values)
	return slices.DeleteFunc(leads, func(l ir.Lead) bool {
		met := hits(l, trial, values)
		return len(met) >= 3 && total(met) > total(values)/1000
	})
}

// add notes a region, and that its gauge is rare.
func (s *survey) add(r *region) {
	s.regions = append(s.regions, r)
	if !slices.ContainsFunc(s.rare, func(g *gauge) bool { return g.index == r.gauge.index }) {
		s.rare = append(s.rare, r.gauge)
	}
}

// waits holds a run without weights back for the known regions that its intervals do not allow for.
func (s *survey) waits(method Name) (waits []Wait) {
	for _, r := range s.regions {
		g := r.gauge
		switch {
		case g.bounded() || r.mass() <= harmless*g.extent*r.chance:
		case method == Plain:
			waits = append(waits, r.waits(nil, beside(g.variance))...)
		default: // the margin may fall as fast as its allowance for unseen samples
			waits = append(waits, r.waits(nil, func(mass float64) float64 { return min(g.extent/mass, beside(g.variance)(mass)) })...)
		}
	}
	return waits
}
