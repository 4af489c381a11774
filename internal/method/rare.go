package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

const (
	trialSamples = 4096
	mostRare     = 4 // gauges that get chains
)

// rareSamples is about what a trainer runs for each gauge.
func (p *pilot) rareSamples() uint64 { return uint64(chainSteps(len(p.z))*pilotLanes + 6*trialSamples) }

// A trainer fits a mixture to the regions where some gauges are large.
type trainer struct {
	*pilot
	mixture *mixture
	gauges  []*gauge
	ends    [][][]float64 // of chains, a set at a time
	regions []*region
	left    []ir.Lead // for want of climbs

	// Of the finished mixture:
	evidence []evidence
	inputs   [][]float64 // of its last trial
	weights  []float64
}

// newTrainer looks for the gauges' regions by stretching, with about budget samples for the first sight of each.
// Plain is the share of samples to leave plain.
func (p *pilot) newTrainer(rare []*gauge, budget int, plain float64) (*trainer, error) {
	p.reseed()
	t := &trainer{pilot: p, mixture: newMixture(p.layout, plain), evidence: make([]evidence, len(rare))}
	for i, shared := range rare {
		g := new(*shared) // its threshold will move
		if t.gauges = append(t.gauges, g); i >= mostRare {
			continue
		}
		z, size, err := p.starts(g, budget)
		if err == nil && z != nil {
			t.ends, err = append(t.ends, z), p.relax(g, z, size)
		}
		if err == nil && z != nil {
			_, err = p.collectAndBlank(z)
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// place is where in the trainer's lists a region's gauge stands.
func (t *trainer) place(r *region) int {
	return slices.IndexFunc(t.gauges, func(g *gauge) bool { return g.index == r.gauge.index })
}

// include gives regions lobes of their own, which take up to half of what fitting deals out.
func (t *trainer) include(regions []*region) {
	claims, sum := make([]float64, len(regions)), 0.0
	for i, r := range regions {
		claims[i] = math.Sqrt(max(r.mass()/(r.mass()+t.evidence[t.place(r)].mean()), 0.01))
		sum += claims[i]
	}
	m := t.mixture
	free, taken := m.free(), min(sum, 1)/2
	m.yield(taken)
	for i, r := range regions {
		lobes := r.lobes(m)
		if len(lobes) == 1 || t.ends == nil { // with no box, its shape is left to the fit
			t.ends = append(t.ends, r.shape.points)
		}
		for _, l := range lobes {
			l.share *= free * taken * claims[i] / sum
			m.lobes = append(m.lobes, l)
		}
	}
	t.regions = append(t.regions, regions...)
}

// train fits the mixture, if any region is known, and gathers evidence on it.
func (t *trainer) train() error {
	if t.ends == nil {
		return nil
	}
	// Chains say where the regions are, and weighted samples say how much each matters. A fit sees both.
	m, chains := t.mixture, len(t.ends)*pilotLanes
	points := kernel.Vectors(len(t.z), trialSamples+chains)
	z, chainEnds := make([][]float64, len(points)), make([][]float64, len(points))
	for d := range points {
		z[d], chainEnds[d] = points[d][:trialSamples], points[d][trialSamples:]
		for i, end := range t.ends {
			copy(chainEnds[d][i*pilotLanes:], end[d])
		}
	}
	if t.inputs == nil {
		fit(m, chainEnds, slices.Repeat(scalar(1), chains))
	}

	// A mixture that few samples bear out may yet improve, and is then tested at length.
	const leastRounds, fittingRounds, mostRounds = 3, 7, 19
	gauges, evidence := t.gauges, t.evidence
	clear(evidence)
	for round, settled := 0, 0; ; round++ {
		pusher := newPusher(m, &t.stream, z)
		pusher.push(trialSamples)
		b, err := t.collectAndBlank(z)
		if err != nil {
			return err
		}
		pusher.weigh.run(trialSamples)
		for i, g := range gauges {
			evidence[i].add(g.readAll(b), pusher.weights)
		}
		_, count := bestGain(gauges, evidence)
		switch {
		case (settled >= leastRounds || round >= fittingRounds) && count > 40, round == mostRounds:
			t.inputs, t.weights = z, pusher.weights
			return nil
		case round >= fittingRounds:
			continue
		}
		clear(evidence)
		settled++
		mass := make([]float64, trialSamples)
		for _, g := range gauges {
			if !g.advance(b, pusher.weights) {
				settled = 0
			}
			addMass(mass, g.readAll(b), pusher.weights)
		}
		// A lobe fitted to one or two heavy samples would lose its region, so their mass counts only in part.
		heaviest := total(mass) / 40
		for i := range mass {
			mass[i] = min(mass[i], heaviest)
		}
		// Chains ended at a first guess of a threshold, so they count for little once it has moved.
		each := 1.0
		if total(mass) > 0 {
			each = total(mass) / max(effectiveCount(mass), float64(chains))
		}
		if slices.ContainsFunc(gauges, (*gauge).ranks) {
			each /= 100
		}
		fit(m, points, append(mass, slices.Repeat(scalar(each), chains)...))
	}
}

// gain is the factor by which the mixture cuts the variance, for the gauge that gains most.
// It counts the known regions, which a trial may not have met.
func (t *trainer) gain() float64 {
	all := slices.Clone(t.evidence)
	for _, r := range t.regions {
		e := &all[t.place(r)]
		e.unmet = max(e.unmet, e.count*r.meanSquare(t.mixture))
	}
	gain, _ := bestGain(t.gauges, all)
	return gain
}

// waits holds a run back for what the mixture covers poorly.
func (t *trainer) waits() (waits []Wait) {
	for _, r := range t.regions {
		e := t.evidence[t.place(r)]
		waits = append(waits, r.waits(t.mixture, beside(e.squares/e.count))...)
	}
	return waits
}

func newMixture(l *layout, plain float64) *mixture {
	m, dimensions := &mixture{layout: l, plain: plain}, l.dimensions
	if dimensions > 1 && dimensions <= 24 { // among more, stretching them all lands nowhere likely
		wide := lobe{share: wideShare, fixed: true}
		for d := range dimensions {
			wide.axes = append(wide.axes, axis{dimension: d, sd: 2.5})
		}
		m.lobes = []lobe{wide}
	}
	return m
}

// addMass adds each sample's share of a gauge's weighted total.
func addMass(mass, values, weights []float64) {
	for i := range values {
		values[i] = math.Abs(values[i]) * weights[i]
	}
	if sum := total(values); sum > 0 && sum <= math.MaxFloat64 {
		for i := range mass {
			mass[i] += values[i] / sum
		}
	}
}

// evidence sums the sizes of a gauge's weighted values.
type evidence struct {
	count        float64
	sum, squares float64
	plainSquares float64 // what squares would be without the mixture
	unmet        float64 // what a known region adds to squares in the long run
	// Of the absurdly unlikely samples: their part of sum and of plainSquares, and their largest value.
	remote, remoteSquares, largest float64
	beyond                         float64 // the part of sum from where even draws run out of range
}

func (e *evidence) add(values, weights []float64) {
	const absurd = 1e-13
	e.count += float64(len(values))
	for i, value := range values {
		weighted := float64(math.Abs(value) * weights[i])
		e.sum += weighted
		e.squares += float64(weighted * weighted)
		e.plainSquares += float64(weighted * math.Abs(value))
		if weights[i] < absurd*absurd {
			e.beyond += weighted
		}
		if weights[i] < absurd {
			e.remote, e.remoteSquares, e.largest = e.remote+weighted, e.remoteSquares+float64(weighted*math.Abs(value)), max(e.largest, math.Abs(value))
		}
	}
}

func (e *evidence) mean() float64 { return e.sum / max(e.count, 1) }

// bestGain also returns the number of equal samples that the gain as good as rests on.
func bestGain(gauges []*gauge, evidence []evidence) (best, count float64) {
	for i, e := range evidence {
		// A mean that rests on values still growing out there may be infinite, which weights would hide and plain samples show.
		if !gauges[i].bounded() && (e.remote > e.sum/1000 && e.largest > 1.05*e.remoteSquares/e.remote || e.beyond > e.sum/1000) {
			return 0, math.Inf(1)
		}
		if gain, support := e.plainSquares/max(e.squares, e.unmet), e.sum*e.sum/e.squares; support >= 20 && gain > best {
			best, count = gain, support
		}
	}
	return best, count
}
