package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/vm"
)

// A searcher follows the leads in a model's text to regions that samples have not met.
type searcher struct {
	program *vm.Program // with columns for the distances
	ways    [][2]ir.Ways
	met     []int  // for each of its columns, the plain samples at a distance of 0
	cost    uint64 // of one of its samples
	probe   *pilot // on that program; made when first needed
}

const (
	seldom = 3     // plain samples, of a few hundred
	rarest = 1e-14 // chance: below this, float64 hardly resolves a window
	lifted = 1e50  // a climb whose level is above this has yet to reach its lead
)

// newSearcher returns nil if the model fails on plain samples. Cost is that of a sample without distances.
func (f *flight) newSearcher(traced *ir.Program, cost uint64) (*searcher, error) {
	s := &searcher{program: vm.Compile(traced), ways: traced.Ways, cost: uint64(traced.Body.Cost()), met: make([]int, len(traced.Body.Yields))}
	if s.program.Batch() < pilotLanes {
		return nil, nil
	}
	machine, lanes := s.program.NewMachine(), make([]int32, pilotLanes+kernel.Lanes)
	machine.Seed(f.seed, f.freshStream())
	const few = pilotLanes / 4
	n := int(min(max(freeWork/8/(cost+1)/few, 1), 8)) * few
	for ; n > 0; n -= pilotLanes {
		columns, err := machine.Run(f.ctx, 0, min(n, pilotLanes))
		if err != nil {
			return nil, f.ctx.Err()
		}
		for c := len(s.ways); c < len(s.met); c++ {
			s.met[c] += kernel.Zeros(lanes, columns[c])
		}
	}
	return s, nil
}

// eventOf gives the ways for a probability's gauge not to be 0.
func (s *searcher) eventOf(g *gauge) ir.Ways {
	if g.Kind == lower.Prob && g.centres[0] != 0 {
		return s.ways[g.Columns[0]][0]
	}
	return s.ways[g.Columns[0]][1]
}

// leads lists those of a gauge that plain samples seldom meet, the surest first.
func (s *searcher) leads(g *gauge) (leads []ir.Lead) {
	all := s.eventOf(g).Leads
	for _, column := range g.Columns[1:] {
		all = slices.Concat(all, s.ways[column][1].Leads)
	}
	if g.Conditional {
		all = slices.Concat(all, s.ways[g.Given][1].Leads)
	}
	for _, l := range all {
		if s.met[l.Distance] < seldom && !slices.Contains(leads, l) {
			leads = append(leads, l)
		}
	}
	rank := func(l ir.Lead) int { return slices.Index([]bool{l.Suffices, !l.Doubtful, true}, true) }
	slices.SortStableFunc(leads, func(a, b ir.Lead) int { return rank(a) - rank(b) })
	return leads
}

// toward measures the distance to any of the leads and then, from there, to a sample that counts for the gauge.
func (s *searcher) toward(g *gauge, leads []ir.Lead) func(out []float64, columns [][]float64) {
	v := kernel.Vectors(2, pilotLanes)
	rest, spare := v[0], v[1]
	return func(out []float64, columns [][]float64) {
		copy(out, columns[leads[0].Distance])
		for _, l := range leads[1:] {
			once(kernel.Min, out, out, columns[l.Distance])
		}
		clear(rest)
		if g.ranks() {
			for lane, x := range columns[g.Columns[0]] {
				if x == g.threshold || x < g.threshold != g.lowTail() {
					rest[lane] = max(math.Abs(x-g.threshold), ir.Nearest)
				}
			}
		}
		if g.Kind == lower.Prob {
			copy(rest, columns[s.eventOf(g).Distance])
		}
		if g.Conditional {
			once(kernel.Add, rest, rest, columns[s.ways[g.Given][1].Distance])
		}
		// The first distance is lifted above the second by a factor, since a sum would round away a model's small units.
		once(kernel.Min, rest, rest, scalar(lifted))
		once(kernel.Mul, spare, out, scalar(4*lifted/ir.Nearest))
		once(kernel.Select, out, out, spare, rest)
	}
}

// A quest is the search for one gauge's regions.
type quest struct {
	gauge *gauge
	leads []ir.Lead
	floor float64 // a lesser chance does not matter
	wants func(*region) bool
	// Until is the count of the probe's samples at which to stop. A doubtful lead gets fewer.
	until, untilIfDoubtful int
}

// An outcome is what a quest came to.
type outcome struct {
	regions []*region
	unfound float64   // bounds the chance of the leads that suffice, and were neither found nor ruled out
	dead    []ir.Lead // that a climb failed at
	left    []ir.Lead // for want of samples or climbs
}

// pursue climbs toward each lead, or toward all at once while they outnumber the climbs that are left.
func (s *searcher) pursue(q quest, climbs *int) (o outcome, err error) {
	const shortest = 16 * pilotLanes // climb
	leads, bounds := slices.Clone(q.leads), make([]float64, len(q.leads))
	for ; len(leads) > 0 && *climbs > 0; *climbs-- {
		group, until := leads, q.until
		if leads[0].Doubtful {
			until = q.untilIfDoubtful
		}
		if s.probe.ran+shortest > until {
			break
		}
		if len(leads) <= *climbs {
			group = leads[:1]
		}
		c := s.probe.newClimber(s.toward(q.gauge, group))
		if c.hasty = leads[0].Doubtful; !leads[0].Suffices {
			c.patience /= 2
		}
		end, err := c.climb(q.floor, until)
		if err != nil {
			return o, err
		}
		at, b, err := c.measured(q.gauge)
		if r := (&region{gauge: q.gauge, lead: nearest(group, b), witness: at}); err == nil && end == found && r.mass() > 0 && r.mass() <= math.MaxFloat64 && q.wants(r) {
			o.regions, err = append(o.regions, r), c.explore(r)
		}
		if err != nil {
			return o, err
		}
		if end == unfinished {
			break
		}
		followed := nearest(group, b)
		if end != found {
			o.dead = append(o.dead, followed)
		}
		if end == stuck {
			bounds[slices.Index(q.leads, followed)] = c.bound
		}
		share := func(l ir.Lead) float64 { return float64(len(hits(l, b, at.sizes))) / pilotLanes }
		for i, l := range q.leads {
			if end == found && share(l) > 0.5 { // this was a way across its plateau
				bounds[i] = 0
			}
		}
		leads = slices.DeleteFunc(leads, func(l ir.Lead) bool {
			return l == followed || end == found && (len(group) > 1 && share(l) > 0 || !l.Suffices && share(l) > 0.05)
		})
	}
	for i, l := range q.leads {
		if slices.Contains(leads, l) {
			bounds[i] = 1
		}
		if l.Suffices {
			o.unfound += bounds[i]
		}
	}
	o.left = leads
	return o, nil
}

// nearest is the lead that a batch has come closest to.
func nearest(leads []ir.Lead, b *batch) ir.Lead {
	best := leads[0]
	for _, l := range leads {
		if total(b.columns[l.Distance]) < total(b.columns[best.Distance]) {
			best = l
		}
	}
	return best
}

// hits lists the sizes of the values that are not 0, at the samples that meet a lead.
func hits(l ir.Lead, b *batch, values []float64) (met []float64) {
	for i, distance := range b.columns[l.Distance] {
		if distance == 0 && values[i] != 0 {
			met = append(met, math.Abs(values[i]))
		}
	}
	return met
}
