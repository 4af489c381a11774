package aggregate

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Panel accumulates what the moment statistics of one formula need. Each is a function of the means of some terms:
// v, v·dx and v·dx·dy, where v is a sample's weight, or 0 if it fails the condition, and dx is x less its origin.
type Panel struct {
	Origins []Origin // of each variable; none at all if each is 0
	Terms   Matrix
	Runs    Runs // under a clustered design
}

// An Origin measures x as (x - Centre) * 2^Shift, so that its square neither cancels nor overflows.
type Origin struct {
	Centre float64
	Shift  int
}

func (p *Panel) origin(variable int) Origin {
	if len(p.Origins) == 0 {
		return Origin{}
	}
	return p.Origins[variable]
}

// merge starts afresh if the origins have moved, which as a rule they do once, after the first block.
func (p *Panel) merge(later *Panel) {
	if !slices.Equal(p.Origins, later.Origins) {
		*p = Panel{Origins: slices.Clone(later.Origins)}
	}
	p.Terms.merge(&later.Terms)
	p.Runs.merge(&later.Runs)
}

// A variable is a column under a condition.
type variable struct{ column, given int }

// A term is the weight under a condition, times up to two variables.
type term struct{ given, x, y int }

type panelShape struct {
	variables []variable
	kinds     []Kind // the highest that uses each variable
	terms     []term // the weight of all samples comes after these, if there are weights
}

func (s *panelShape) track(m measure) {
	if m.given != always {
		place(&s.terms, term{m.given, none, none})
	}
	x, y := s.trackVariable(m.x, m), s.trackVariable(m.y, m)
	if m.kind > ProbOf {
		place(&s.terms, term{m.given, min(x, y), max(x, y)})
	}
	if m.kind == CorrelationOf {
		place(&s.terms, term{m.given, x, x})
		place(&s.terms, term{m.given, y, y})
	}
}

func (s *panelShape) trackVariable(column int, m measure) int {
	i := place(&s.variables, variable{column, m.given})
	if i == len(s.kinds) {
		s.kinds, s.terms = append(s.kinds, m.kind), append(s.terms, term{m.given, i, none})
	}
	s.kinds[i] = max(s.kinds[i], m.kind)
	return i
}

func (s *panelShape) needsOrigins() bool {
	for i := range s.variables {
		if s.needsOrigin(i, Design{}) {
			return true
		}
	}
	return false
}

// needsOrigin is false where the term is the bare column, since Moments has a centre of its own.
func (s *panelShape) needsOrigin(i int, d Design) bool {
	return s.kinds[i] > ProbOf || d.Weighted || s.kinds[i] == MeanOf && s.variables[i].given != always
}

func (s *panelShape) add(p *Panel, l *lot) {
	if len(s.terms) == 1 && s.kinds[0] == ProbOf && l.isBare() && s.count(p, l) {
		return
	}
	terms := l.terms[:0]
	for i, t := range s.terms {
		var column []float64
		switch {
		case t.x == none:
			column = l.weigh(i, l.columns[t.given], l.weights)
		case t.y == none:
			column = s.firstOrder(p, l, i, terms)
		default:
			column = l.buffer(i)
			weighted := terms[slices.Index(s.terms, term{t.given, t.x, none})]
			p.origin(t.y).measure(column, l.column(s.variables[t.y].column), weighted)
		}
		terms = append(terms, column)
	}
	if l.weights != nil {
		terms = append(terms, l.weights)
	}
	p.Terms.add(terms, l.repeats, l.group, l.groups)
	if l.isRun {
		p.Runs.add(terms)
	}
	l.terms = terms
}

// count takes in a column of zeros and ones by its sum alone, unless that shows it to be something else.
func (s *panelShape) count(p *Panel, l *lot) bool {
	hits := kernel.Total(l.column(s.variables[0].column))
	if hits != math.Floor(hits) || hits < 0 || hits > float64(l.size) {
		return false
	}
	d := digestOfTwo(l.size, int(hits), 0, 1)
	return p.Terms.take(&d, l.group, l.groups)
}

// firstOrder computes the ith term, v·dx, after the earlier ones.
func (s *panelShape) firstOrder(p *Panel, l *lot, i int, earlier Columns) []float64 {
	t := s.terms[i]
	x, origin := l.column(s.variables[t.x].column), p.origin(t.x)
	if origin == (Origin{}) {
		return l.weigh(i, x, l.weights) // x is already 0 where the condition fails
	}
	weights := l.weights
	if t.given != always {
		weights = earlier[slices.Index(s.terms, term{t.given, none, none})]
	}
	column := l.buffer(i)
	origin.measure(column, x, weights)
	return column
}

// weigh gives x times the weights, if there are any, in the ith buffer.
func (l *lot) weigh(i int, x, weights []float64) []float64 {
	if weights == nil {
		return x
	}
	column := l.buffer(i)
	Origin{}.measure(column, x, weights)
	return column
}

// measure writes the measures of x, times the factors unless those are nil.
func (o Origin) measure(to, x, factors []float64) {
	if o.Shift != 0 || factors == nil {
		kernel.Scaled(to, x, o.Centre, math.Ldexp(1, o.Shift))
		x, o.Centre = to, 0
	}
	if factors != nil {
		kernel.Weighed(to, x, o.Centre, factors)
	}
}

// plan gives the origins of the next epoch. Moving one drops the samples so far, so that is done only if it lies far
// from its variable's values, or if a change of design drops them anyway.
func (s *panelShape) plan(p *Panel, before, next Design) []Origin {
	r := s.read(p, false)
	origins, move := make([]Origin, len(s.variables)), before != next
	for i := range origins {
		if s.needsOrigin(i, next) {
			var far bool
			origins[i], far = r.bestOrigin(i)
			move = move || far
		}
	}
	switch {
	case !move:
		return slices.Clone(p.Origins)
	case slices.ContainsFunc(origins, func(o Origin) bool { return o != Origin{} }):
		return origins
	}
	return nil
}

// bestOrigin gives the origin that suits a variable, and whether the present one is far from it.
func (r *panelReading) bestOrigin(i int) (best Origin, far bool) {
	// Enough that the look after a move still has some.
	const leastToMove, leastHitsToMove = 8, 128
	now, given := r.origin(i), r.shape.variables[i].given
	hits := r.hits(given)
	if hits < leastToMove || given != always && hits < leastHitsToMove {
		return now, false
	}
	offset := r.mean(term{given, i, none})
	_, standardError := r.parts(offset)
	spread, distance := float64(standardError*math.Sqrt(hits)), math.Abs(offset.value)
	best = Origin{now.Centre + math.Ldexp(offset.value, -now.Shift), now.Shift}
	switch kind := r.shape.kinds[i]; {
	case !finite(best.Centre) || !finite(spread):
		return now, false
	case kind == ProbOf:
		return Origin{Centre: math.Round(best.Centre)}, distance > 0.75
	case kind == MeanOf:
		far = distance > 4*spread
	default:
		far = distance > spread
	}
	far = far && best.Centre != now.Centre
	if _, exponent := math.Frexp(spread); r.shape.kinds[i] > ProbOf && (exponent > 100 || exponent < -100) {
		best.Shift = min(max(now.Shift-exponent, -1000), 1000)
		far = far || best.Shift != now.Shift
	}
	return best, far
}
