// Package shape finds out how the terms of a series behave far out, from their formula and by probing it.
package shape

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A Shape describes the tail of a series. Its indices count groups of Stride terms: group n starts at term Stride·n.
type Shape struct {
	Stride int64
	// Horizon lies past every threshold, pole and narrow peak, and Calm past every gentle bend too.
	// Either is the largest int64 if that is too far out.
	Horizon, Calm int64
	// Scale is a power of two at about the largest term.
	Scale int
	// Waves add up to the groups beyond the horizon, if Smooth is set.
	Waves  []Wave
	Smooth bool
	// Slow is set if the terms could not be probed far out, and Unseen if they are bound to change there.
	Slow, Unseen bool
	// Cancels is set if rounding hid some of the terms, so that a more precise survey would see more.
	Cancels bool

	survey   *survey
	envelope *formula.Expr
	bound    *formula.Function
	tails    []ball.Ball     // bounds the sum from each place of the grid on
	members  []*formula.Expr // bound the terms of a group
}

const (
	rough      = ball.Prec(64)
	mostStride = 720
)

// Of surveys the series of term from first on, with extra bits of precision.
func Of(m *formula.Meter, term *formula.Expr, first int64, extra int) *Shape {
	shape := grouped(m, []*formula.Expr{term}, first, extra)
	stride := int64(1)
	for step := period(term); !shape.Smooth && step > 1 && stride*step <= mostStride; {
		stride *= step
		members := make([]*formula.Expr, stride)
		step = 1
		for rest := range members {
			m.Spend(100_000)
			members[rest] = class(term, stride, int64(rest))
			step = max(step, period(members[rest]))
		}
		if step == 1 {
			shape = grouped(m, members, int64(math.Ceil(float64(first)/float64(stride))), extra)
		}
	}
	return shape
}

func grouped(m *formula.Meter, members []*formula.Expr, first int64, extra int) *Shape {
	s := newSurvey(m, first)
	s.extra = extra
	shape := &Shape{Stride: int64(len(members)), survey: s, Smooth: true, envelope: formula.Int(0)}
	for _, member := range members {
		settled := s.settle(member)
		waves, ok := s.waves(settled)
		for _, w := range waves {
			shape.Waves = s.join(shape.Waves, w)
		}
		bound := s.envelope(settled)
		shape.Smooth, shape.members = shape.Smooth && ok, append(shape.members, bound)
		shape.envelope = formula.New(formula.Add, shape.envelope, bound)
	}
	parts := shape.members
	if shape.Smooth {
		parts = amplitudes(shape.Waves)
	}
	s.ranged = !shape.Smooth
	for _, part := range parts {
		s.scan(part, false)
		shape.Cancels = shape.Cancels || shape.Smooth && slices.ContainsFunc(s.on(part)[:40], func(v ball.Ball) bool {
			return v.Known() && v.Accuracy() <= 0
		})
	}
	shape.Waves = slices.DeleteFunc(shape.Waves, func(w Wave) bool { return w.Cos == nil && w.Sin == nil })
	shape.Horizon, shape.Calm = s.index(s.horizon), s.index(s.calm)
	shape.Slow, shape.Unseen, shape.bound = shape.envelope.Slow(), s.unseen, formula.Compile(shape.envelope)
	shape.Scale = math.MinInt32
	for i, v := range s.on(shape.envelope) {
		if v.Known() && !v.IsZero() && i <= s.calm+8 {
			shape.Scale = max(shape.Scale, v.Top())
		}
	}
	shape.sumEnvelope()
	return shape
}

// span bounds the sum of terms between two indices, given their sizes at both.
func span(from, to, first, last ball.Ball) ball.Ball {
	a, b := rough.Mul(from, first.Bound()).Bound(), rough.Mul(to, last.Bound()).Bound()
	if !b.Known() || ball.Less(a, b) {
		a = b
	}
	return rough.Add(first.Bound(), rough.Mul(a, ball.Float(1.5*(to.Log2()-from.Log2())))).Bound()
}

func (shape *Shape) sumEnvelope() {
	s := shape.survey
	values := s.on(shape.envelope)
	shape.tails = slices.Repeat([]ball.Ball{ball.Unknown()}, len(values))
	last := len(values) - 1
	for last > 0 && (!values[last].Known() || last == len(values)-1 && values[last].Sign() == 0) {
		last--
	}
	// Exponents can overflow even a ball, but only long after the terms have ceased to matter.
	if last < max(1, s.horizon) || s.index(last) < 1<<40 && (values[last].Top() > -1<<24 || values[last].IsZero() || shape.Slow) {
		return
	}
	// At the end the terms must still be falling well ahead of 1/n.
	end := rough.Mul(s.grid[last], values[last].Bound())
	if !end.IsZero() && !ball.Less(end.Shift(8), rough.Mul(s.grid[last-1], values[last-1].Bound())) {
		return
	}
	shape.tails = shape.tails[:last+1]
	shape.tails[last] = end.Shift(16).Bound()
	for i := last - 1; i >= s.horizon && s.grid[i].Sign() > 0; i-- {
		shape.tails[i] = rough.Add(shape.tails[i+1], span(s.grid[i], s.grid[i+1], values[i], values[i+1]))
	}
}

// Negligible returns the first index that was probed from which the terms add up to less than 2^top in size.
func (shape *Shape) Negligible(top int) int64 {
	place := slices.IndexFunc(shape.tails, func(tail ball.Ball) bool { return tail.Top() <= top })
	if place < 0 {
		return math.MaxInt64
	}
	return shape.survey.index(place)
}

// Rest bounds the sizes of the terms from an index on, added up.
func (shape *Shape) Rest(m *formula.Meter, from int64) ball.Ball {
	s, index := shape.survey, ball.Int(from)
	next := slices.IndexFunc(s.grid, func(n ball.Ball) bool { return !ball.Less(n, index) })
	switch {
	case next >= len(shape.tails):
		return shape.tails[len(shape.tails)-1]
	case s.index(next) == from:
		return shape.tails[next]
	case from < max(1, shape.Horizon) || !shape.tails[next].Known():
		return ball.Unknown()
	}
	return rough.Add(shape.tails[next], span(index, s.grid[next], shape.bound.At(m, index, 128), s.values[shape.envelope][next]))
}

// Variation bounds how far an amplitude moves, up and down, from an index at which it has the given value.
func (shape *Shape) Variation(amplitude *formula.Expr, from int64, value ball.Ball) ball.Ball {
	s := shape.survey
	if from >= shape.Calm {
		return value.Bound()
	}
	var total ball.Ball
	for i, v := range s.values[amplitude] {
		if v.Known() && s.index(i) > from {
			total, value = rough.Add(total, rough.Sub(v, value).Bound()), v
		}
	}
	return rough.Add(total, value.Bound()).Shift(1)
}

// Undefined returns an index that was probed at which the tail's formula is undefined.
func (shape *Shape) Undefined() (int64, bool) {
	s := shape.survey
	place := slices.IndexFunc(s.on(shape.envelope), func(v ball.Ball) bool { return v.Problem() != "" })
	if place < 0 || s.index(place) > 1<<50 {
		return 0, false
	}
	return s.index(place) * shape.Stride, true
}

// SlowEnd is Negligible and Rest for slow terms. They must fall ever more steeply to the last probe, as geometric ones
// do, and by then faster than any modest power. The bound is unknown if they do not.
func (shape *Shape) SlowEnd(m *formula.Meter, top int) (int64, ball.Ball) {
	const run = 8 // terms to a probe, since some may be 0
	s := shape.survey
	var sizes []ball.Ball
	for i, v := range s.on(shape.envelope) {
		if !v.Known() && i > s.horizon {
			break
		}
		sizes = append(sizes, v.Bound())
	}
	last := len(sizes) - 1
	steepness := func(i int) float64 {
		return (sizes[i-1].Log2() - sizes[i].Log2()) / (s.grid[i].Log2() - s.grid[i-1].Log2())
	}
	if shape.Unseen || last < max(12, s.horizon+2) || sizes[last].IsZero() || sizes[last-1].IsZero() || sizes[last-2].IsZero() ||
		steepness(last) < sharp || steepness(last) < 1.1*steepness(last-1) {
		return 0, ball.Unknown()
	}
	start := last
	for start > max(s.horizon, 1) && s.grid[start-1].Sign() > 0 && !sizes[start-1].IsZero() && steepness(start) > 2 {
		start--
	}
	for n := s.index(start); ; n += 1 + n/8 {
		var size ball.Ball
		for k := range int64(run) {
			size = rough.Add(size, shape.bound.At(m, ball.Int(n+k), 128).Bound())
		}
		if rest := rough.Mul(size, ball.Int(4*n)); !rest.Known() || !rest.IsZero() && rest.Top() <= top {
			return n, rest
		}
	}
}
