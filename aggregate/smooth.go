package aggregate

import (
	"math"
	"slices"
)

// A panelReading turns the means of a panel's terms into statistics, with errors by the delta method.
type panelReading struct {
	*Panel
	shape   *panelShape
	grouped bool
	means   []statistic // of each term
	spreads []float64   // the standard error of each, in its scale
}

func (s *panelShape) read(p *Panel, grouped bool) *panelReading {
	terms := p.Terms.Columns
	r := &panelReading{Panel: p, shape: s, grouped: grouped, means: make([]statistic, len(terms)), spreads: make([]float64, len(terms))}
	for i := range terms {
		r.means[i], r.spreads[i] = terms[i].statistic(), math.Sqrt(p.Terms.scaledError(i, i, grouped))
		r.means[i].standardError = r.spreads[i] / terms[i].scale()
		if p.Runs.kept() {
			r.means[i].oneItem = p.Runs.reach(i, r.means[i].value) / float64(terms[i].Count)
		}
	}
	return r
}

// find gives the index of a term, or none for the weight of samples that have none.
func (r *panelReading) find(t term) int {
	if i := slices.Index(r.shape.terms, t); i >= 0 || len(r.means) <= len(r.shape.terms) {
		return i
	}
	return len(r.shape.terms)
}

func (r *panelReading) weightOf(given int) int { return r.find(term{given, none, none}) }

// hits is the number of samples that met a condition, or what they are worth under their weights.
func (r *panelReading) hits(given int) float64 {
	n, weight := float64(r.Terms.count()), r.weightOf(given)
	if n == 0 || weight == none {
		return n
	}
	m := &r.Terms.Columns[weight]
	if !(m.Greatest > 0) {
		return 0
	}
	if n == 1 {
		return 1
	}
	mean := float64(m.mean() * m.scale())
	return math.Round(n / (1 + m.scaledVariance()/mean/mean*(n-1)/n))
}

// A smooth is a function of the terms' means, with its slope along each.
type smooth struct {
	value  float64
	slopes []part
	bend   float64 // the order of its error where the slopes vanish
}

// A part is the share of one term in a function, or in its error.
type part struct {
	term   int
	weight float64
}

// follow adds the slopes of g, times a factor, to those of f.
func (f *smooth) follow(factor float64, g smooth) {
	for _, slope := range g.slopes {
		i := slices.IndexFunc(f.slopes, func(p part) bool { return p.term == slope.term })
		if i < 0 {
			i, f.slopes = len(f.slopes), append(f.slopes, part{term: slope.term})
		}
		f.slopes[i].weight = math.FMA(factor, slope.weight, f.slopes[i].weight)
	}
	f.bend = math.FMA(math.Abs(factor), g.bend, f.bend)
}

// mean is that of a term over the weight of its condition.
func (r *panelReading) mean(t term) smooth {
	i, weight := r.find(t), r.weightOf(t.given)
	if weight == none {
		return smooth{value: r.means[i].value, slopes: []part{{i, 1}}}
	}
	mass := r.means[weight].value
	value := r.means[i].value / mass
	return smooth{value: value, slopes: []part{{i, 1 / mass}, {weight, -value / mass}}}
}

// parts splits the error of f among the terms, in units that give it a variance of 1.
func (r *panelReading) parts(f smooth) (parts []part, standardError float64) {
	largest := 0.0 // divided out, so that no square overflows
	for _, slope := range f.slopes {
		weight := float64(slope.weight * r.means[slope.term].standardError)
		parts, largest = append(parts, part{slope.term, weight}), max(largest, math.Abs(weight))
	}
	if !(largest > 0 && finite(largest)) {
		return nil, orUnbounded(largest)
	}
	for i := range parts {
		parts[i].weight /= largest
	}
	// Where the terms cancel, what is left is rounding.
	spread := math.Sqrt(max(r.covariance(parts, parts), 0x1p-50))
	for i := range parts {
		parts[i].weight /= spread
	}
	return parts, float64(largest * spread)
}

// covariance is that of two sums of terms, each term counted in its standard errors.
func (r *panelReading) covariance(a, b []part) (sum float64) {
	for _, x := range a {
		for _, y := range b {
			switch {
			case x.term == y.term:
				sum = math.FMA(x.weight, y.weight, sum)
			case x.weight != 0 && y.weight != 0:
				correlation := r.Terms.scaledError(x.term, y.term, r.grouped) / r.spreads[x.term] / r.spreads[y.term]
				sum = math.FMA(x.weight*y.weight, correlation, sum)
			}
		}
	}
	return sum
}

// inputOf gives f the interval that follows from those of its terms.
func (r *panelReading) inputOf(f smooth, given int) input {
	in := input{count: r.Terms.count(), value: f.value, oneItem: f.bend, floor: math.Inf(-1), ceiling: math.Inf(1)}
	in.parts, in.standardError = r.parts(f)
	for _, slope := range f.slopes {
		mean := &r.means[slope.term]
		in.oneItem = math.FMA(math.Abs(slope.weight), mean.oneItem+ulp(mean.value), in.oneItem)
		if slope.term != r.weightOf(given) && mean.tail.index > in.tail.index {
			in.tail = mean.tail
		}
	}
	return in
}

func (r *panelReading) input(m measure) input {
	hits := r.hits(m.given)
	if hits == 0 {
		if r.Terms.count() == 0 || m.given == always {
			return input{}
		}
		return neverHeld(r.Terms.count())
	}
	x, y := slices.Index(r.shape.variables, variable{m.x, m.given}), slices.Index(r.shape.variables, variable{m.y, m.given})
	var in input
	switch m.kind {
	case MeanOf:
		in = r.meanInput(x)
	case ProbOf:
		in = r.probInput(x)
	case CorrelationOf:
		in = r.correlationInput(x, y)
	default:
		in = r.covarianceInput(m.kind, x, y)
	}
	switch {
	case m.given == always:
	case r.Runs.kept():
		weight := r.weightOf(m.given)
		in.awaitHits(r.means[weight].value*float64(in.count)/r.Runs.Sums[weight].Greatest, leastRunsHit)
	case m.kind == ProbOf:
		in.awaitHits(hits, leastHits/10) // zeros and ones hide no tail
	default:
		in.awaitHits(hits, leastHits)
	}
	if r.Terms.filled() < len(r.Terms.Sizes) {
		in.needs = max(in.needs, 1)
	}
	return in
}

// own is the mean of a variable's own term.
func (r *panelReading) own(x int) *statistic {
	return &r.means[r.find(term{r.shape.variables[x].given, x, none})]
}

func (r *panelReading) meanInput(x int) input {
	given, origin := r.shape.variables[x].given, r.origin(x)
	in := r.inputOf(r.mean(term{given, x, none}), given)
	if r.weightOf(given) == none {
		in.oneItem = r.own(x).oneItem
	}
	in.value = origin.Centre + math.Ldexp(in.value, -origin.Shift)
	in.standardError, in.oneItem = math.Ldexp(in.standardError, -origin.Shift), math.Ldexp(in.oneItem, -origin.Shift)
	in.flat, in.oneSigned = r.own(x).flat, r.own(x).oneSigned && origin.Centre == 0
	return in
}

func (r *panelReading) probInput(x int) input {
	in := r.meanInput(x)
	if math.IsNaN(in.value) {
		return in
	}
	n, weight := in.count, r.weightOf(r.shape.variables[x].given)
	if weight == none && !r.Runs.kept() {
		standardError := in.standardError
		if in.statistic = (&Tally{n, uint64(math.Round(in.value * float64(n)))}).statistic(); r.grouped {
			in.standardError = standardError
		}
		return in
	}
	in.floor, in.ceiling, in.oneSigned, in.flat, in.tail = 0, 1, true, false, tail{}
	in.value = in.clamp(in.value)
	if in.value == 0 || in.value == 1 {
		// With nothing to go by, the outcome that was not seen may have the heaviest weight, and fill the longest run.
		in.oneItem = max(r.Runs.Sizes.Greatest, 1) / float64(n)
		if weight != none {
			in.oneItem *= r.Terms.Columns[weight].Greatest / r.means[weight].value
		}
		in.note = (&Tally{1, uint64(in.value)}).statistic().note
	}
	return in
}
