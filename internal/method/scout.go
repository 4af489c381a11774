package method

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/vm"
)

const (
	// Stretching every input by this factor brings an event six standard deviations out to two, in any number of dimensions.
	stretch = 3
	// LeastCount is the length of the shortest run.
	LeastCount = 1 << 14
	mostGauges = 8
)

// A survey is what plain and stretched samples show of a model.
type survey struct {
	gauges []*gauge // of the statistics that change most when the inputs are stretched
	rare   []*gauge // those that a few samples dominate
	// Urgent means that an event which the shortest run would miss seems to matter, so plain sampling could mislead.
	urgent bool
	// Suspect means that it would matter if its region is a corner, where several inputs are far out at once.
	suspect bool
	note    string
	regions []*region // that leads have led to
	plain   *batch
}

// A glimpse is what a few plain samples show of a program.
type glimpse struct {
	plain  *batch
	layout *layout
	draws  int // that a sample makes in random branches and loops, on average
	passes int // through loops, in a batch
}

func (f *flight) glimpse(program *vm.Program, n int) (glimpse, error) {
	var g glimpse
	var fixed []kernel.Draw
	var stream kernel.Stream
	places := 0
	machine := program.Supplied(vm.Supplier{
		Dimension: func(_ int, site vm.Site) vm.Fill {
			fixed = append(fixed, site.Family)
			return nil
		},
		Site: func(site vm.Site) vm.Fill {
			places++
			fill := unsteered(site, &stream)
			return func(n int) { g.draws += n; fill(n) }
		},
	})
	stream.Seed(f.seed, f.freshStream())
	machine.Seed(f.seed, f.freshStream())
	for at := 0; at < n; at += pilotLanes {
		columns, err := machine.Run(f.ctx, 0, pilotLanes)
		if err != nil {
			return g, err
		}
		if at == 0 {
			g.plain = newBatch(len(columns)-1, n)
		}
		for c, column := range g.plain.columns {
			copy(column[at:], columns[c])
		}
	}
	g.layout, g.draws, g.passes = firstLayout(fixed, places), g.draws/n, machine.Passes()
	return g, nil
}

// scout adds n stretched samples to plain ones.
func (p *pilot) scout(statistics []lower.Statistic, plain *batch, n int) (*survey, error) {
	z, wide, err := p.spread(n, stretch)
	p.stretched, p.scouted = z, wide
	if err != nil {
		return nil, err
	}
	s := &survey{plain: plain}
	if wide.broken != nil && unstretched(float64(wide.failures())/float64(n)) > 1e-15 {
		s.note = PushedNote(wide.broken)
	}
	for _, index := range mostStretched(statistics, plain, wide) {
		g := newGauge(statistics, index, plain.columns)
		s.gauges = append(s.gauges, g)
		usual := g.readAll(plain)
		var excess []float64
		if !g.bounded() {
			excess = g.beyond(g.readAll(wide))
		}
		unseen := g.hidesALoss(excess, n, unstretched, 0)
		// Stretching brings a corner far less near than a flat boundary. Only a sudden, huge loss is worth a search for one.
		excess = g.pastAJump(excess)
		cornered := g.hidesALoss(excess, n, func(p float64) float64 { return p * p * p }, 1e3) ||
			g.hidesALoss(excess, n, func(p float64) float64 { return p * math.Sqrt(p) }, 1e5)
		if unseen || cornered || g.ranks() && min(g.Level, 1-g.Level) < rareShare/2 || !g.ranks() && fewDominate(usual) {
			s.rare, s.urgent, s.suspect = append(s.rare, g), s.urgent || unseen, s.suspect || cornered
		}
	}
	return s, nil
}

// PushedNote reports a rule that only samples pushed into the tails have broken.
func PushedNote(rule *ir.Rule) string {
	return fmt.Sprintf("%v: %s, but only where draws were pushed into their tails; such samples are left out", rule.Pos, rule.Message)
}

// unstretched is the chance of an event whose chance is p for stretched inputs, if its boundary is flat.
func unstretched(p float64) float64 {
	return kernel.NormalCDF.Eval(stretch * kernel.NormalQuantile.Eval(min(p, 0.5)))
}

// mostStretched picks a few statistics, so that pilots cost little however many there are.
func mostStretched(statistics []lower.Statistic, plain, wide *batch) []int {
	order := make([]int, len(statistics))
	for i := range order {
		order[i] = i
	}
	if len(order) <= mostGauges {
		return order
	}
	reach := func(s lower.Statistic) float64 {
		usual := plain.columns[s.Columns[0]]
		_, _, least, greatest := kernel.Moments(wide.columns[s.Columns[0]], 0)
		if least == greatest {
			return 0
		}
		return (greatest - least) / math.Sqrt(variance(usual))
	}
	reaches := make([]float64, len(statistics))
	for i, s := range statistics {
		reaches[i] = reach(s)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(reaches[j], reaches[i]) })
	return order[:mostGauges]
}

// hidesALoss reports whether values that the shortest run would not meet could move the mean by more than its interval allows.
// Beyond lists by how much stretched samples, of so many, exceed the usual ones, in rising order. Chance turns a share
// of stretched samples into one of plain samples. Only values so many sds beyond count.
func (g *gauge) hidesALoss(beyond []float64, stretched int, chance func(float64) float64, sds float64) bool {
	const met = 3.0 / LeastCount // the chance of what that run does meet
	sd := math.Sqrt(g.variance)
	// The interval allows for a few more values like the largest met, which is enough for a tail that grows smoothly.
	reach, likely := 0.0, true
	for rank := len(beyond); rank >= 1; rank -= 1 + rank/8 {
		p, excess := chance(float64(rank)/float64(stretched)), beyond[len(beyond)-rank]
		if likely = likely && p > met; likely {
			reach = excess
		} else if excess > sds*sd && p*(excess-reach) > noticeable(sd)+float64(met/4*(g.extent+reach)) {
			return true
		}
	}
	return false
}

// pastAJump keeps the values that lie beyond a wide gap, which a smooth tail does not have.
func (g *gauge) pastAJump(beyond []float64) []float64 {
	const jump = 200
	below := 0.0
	for i, excess := range beyond {
		if excess > jump*(g.extent+below) {
			return beyond[i:]
		}
		below = excess
	}
	return nil
}

// beyond lists in rising order by how much far values lie outside the range of the usual ones.
func (g *gauge) beyond(far []float64) (excess []float64) {
	for _, x := range far {
		if x > g.greatest || x < g.least {
			excess = append(excess, max(x-g.greatest, g.least-x))
		}
	}
	slices.Sort(excess)
	return excess
}

// noticeable is half the standard error of the shortest run.
func noticeable(sd float64) float64 { return sd / math.Sqrt(LeastCount) / 2 }

// fewDominate reports whether the sum of squares rests on a small share of the samples, or on none.
func fewDominate(values []float64) bool {
	var squares, fourths float64
	size := max(slices.Max(values), -slices.Min(values))
	if size == 0 {
		return true
	}
	for _, x := range values {
		square := float64((x / size) * (x / size))
		squares, fourths = squares+square, fourths+float64(square*square)
	}
	return squares*squares/fourths < rareShare*float64(len(values))
}
