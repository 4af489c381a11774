package shape

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A survey evaluates every part of a term on a grid of indices that reaches far out. A spike in the term that no
// grid would meet still shows in its parts: n - 77777 changes sign.
type survey struct {
	meter  *formula.Meter
	grid   []ball.Ball
	values map[*formula.Expr][]ball.Ball
	wild   map[*formula.Expr]bool // it oscillates or jumps for ever, so its values on the grid say nothing
	// The places in the grid from which the term has no sharp feature, and no feature at all.
	horizon, calm int
	// unseen is set if something is still to happen beyond the reach of a slow term.
	unseen bool
	// ranged is set while envelopes are scanned, whose values hold 0 by design and not through rounding.
	ranged bool
	extra  int // bits of precision
}

const (
	// SlowReach is how many terms of a slow series are probed.
	SlowReach = 1 << 12
	// sharp is the power of the index, in a change of size, from which a feature may be too narrow to smooth over.
	sharp = 12
)

func newSurvey(m *formula.Meter, first int64) *survey {
	s := &survey{meter: m, values: map[*formula.Expr][]ball.Ball{}, wild: map[*formula.Expr]bool{}}
	for step := int64(0); step < 1<<60; step += 1 + step/2 + 3*(step>>24<<24) {
		s.grid = append(s.grid, ball.Int(first+step))
	}
	for _, bits := range []int{64, 96, 128, 256, 400, 4096} {
		s.grid = append(s.grid, ball.Int(3).Shift(bits))
	}
	return s
}

func (s *survey) precision(i int) ball.Prec {
	if i == len(s.grid)-1 {
		return 128
	}
	return ball.Prec(128 + s.extra + max(0, s.grid[i].Top())/32*64)
}

// on returns the values of e on the grid. Those of a slow part are unknown beyond its reach.
func (s *survey) on(e *formula.Expr) []ball.Ball {
	if e.Op == formula.Index {
		return s.grid
	}
	if values := s.values[e]; values != nil {
		return values
	}
	args := make([][]ball.Ball, len(e.Args))
	if !e.Constant() {
		for k, arg := range e.Args {
			args[k] = s.on(arg)
		}
	}
	values, affordable := make([]ball.Ball, len(s.grid)), true
	for i := range values {
		apply := func(m *formula.Meter) {
			values[i] = m.Apply(e, s.precision(i), func(k int) ball.Ball { return args[k][i] })
		}
		switch {
		case e.Constant():
			values[i] = s.meter.Value(e, s.precision(min(i, len(s.grid)-2)))
		case e.Op == formula.Fold || e.Op == formula.Opaque:
			const mostWork = 100e6
			values[i] = ball.Unknown()
			affordable = affordable && s.withinReach(i) && s.meter.Within(mostWork, apply)
		default:
			apply(s.meter)
		}
	}
	s.values[e] = values
	return values
}

func (s *survey) withinReach(i int) bool { return s.grid[i].Float64()-s.grid[0].Float64() <= SlowReach }

// signs lists the places at which values have a certain sign or are exactly 0.
func signs(values []ball.Ball) (places []int) {
	for i, v := range values {
		if v.Sign() != 0 || v.IsZero() {
			places = append(places, i)
		}
	}
	return places
}

// lastChange is the place from which kind stays the same over the given places, or 0.
func lastChange[T comparable](places []int, kind func(i int) T) int {
	for k := len(places) - 1; k > 0; k-- {
		if kind(places[k]) != kind(places[k-1]) {
			return places[k]
		}
	}
	return 0
}

func (s *survey) mark(place int, isSharp bool) {
	if s.calm = max(s.calm, place); isSharp {
		s.horizon = max(s.horizon, place)
	}
}

// steep reports whether a change in a logarithm between two places is faster than any modest power of the index.
func (s *survey) steep(change float64, from, to int) bool {
	return math.Abs(change) > sharp*math.Abs(s.grid[to].Log2()-s.grid[from].Log2())
}

// scan marks the features of a smooth formula. In a sensitive one, a zero is sharp: it may be a pole or a jump above.
func (s *survey) scan(root *formula.Expr, isSensitive bool) {
	sensitive := map[*formula.Expr]bool{root: isSensitive}
	for _, e := range slices.Backward(formula.Nodes(root)) {
		if e.Constant() || e.Op == formula.Index {
			continue
		}
		for k, arg := range e.Args {
			linear := e.Op == formula.Add || e.Op == formula.Mul || e.Op == formula.Div && k == 0
			sensitive[arg] = sensitive[arg] || sensitive[e] || !linear
		}
		values := s.on(e)
		s.mark(lastChange(signs(values), func(i int) int { return values[i].Sign() }), sensitive[e])
		s.scanTurns(values, sensitive[e] && e.Op == formula.Add)
		if e.Op == formula.Add {
			s.scanCrossings(e)
		}
		overflowed := false // as 10^factorial(n) does, which is no pole
		for i, v := range values {
			if v.Problem() != "" || !v.Known() && !overflowed && !e.Slow() && s.grid[i].Top() < 10 {
				s.mark(i+1, true)
			}
			if v.Known() {
				overflowed = v.Sign() != 0 && max(v.Top(), -v.Top()) > 1<<24
			}
		}
	}
}

// scanTurns marks where the size of a part peaks or dips.
func (s *survey) scanTurns(values []ball.Ball, dipsAreSharp bool) {
	const level = 1e-6
	before, rise, from := -1, 0.0, 0
	for i, v := range values {
		if !v.Known() || v.IsZero() || v.Sign() == 0 && (!s.ranged || s.grid[i].Top() > 60) {
			continue
		}
		if before >= 0 {
			change := v.Log2() - values[before].Log2()
			if math.Abs(change) < level {
				continue
			}
			if change*rise < 0 {
				s.mark(i, change > 0 && dipsAreSharp && v.Sign() != 0 || s.steep(change, before, i) || s.steep(rise, from, before))
			}
			rise, from = change, before
		}
		before = i
	}
}

// scanCrossings marks where one side of a sum overtakes the other.
func (s *survey) scanCrossings(sum *formula.Expr) {
	a, b := s.on(sum.Args[0]), s.on(sum.Args[1])
	before, lead, gain := -1, 0.0, 0.0
	for i := range a {
		if a[i].Sign() == 0 || b[i].Sign() == 0 {
			continue
		}
		next := a[i].Log2() - b[i].Log2()
		if math.Abs(next) < 1e-3 {
			continue
		}
		if before >= 0 {
			if gain = math.Abs(lead) - math.Abs(next); next*lead < 0 {
				s.mark(i, s.steep(next-lead, before, i) && (s.grid[i].Top() < 60 || s.grid[before].Top() < 60))
			}
		}
		before, lead = i, next
	}
	s.unseen = s.unseen || sum.Slow() && math.Abs(lead) > 1 && gain > 1e-2
}

// index is the index at a place, or the largest int64.
func (s *survey) index(place int) int64 {
	if place < len(s.grid) {
		if n, ok := s.grid[place].Int64(); ok {
			return n
		}
	}
	return math.MaxInt64
}

// markIndex puts the horizon at or past an index.
func (s *survey) markIndex(n float64) {
	place := slices.IndexFunc(s.grid, func(index ball.Ball) bool { return index.Float64() >= n })
	s.mark(place, true)
}
