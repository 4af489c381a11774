package series

import (
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// split sums a series with a rational ratio by binary splitting, and proves the bound on its tail.
// The result is unknown if that would take too many terms.
func (s *summer) split(m *formula.Meter, goal int) ball.Ball {
	r := s.ratio
	end := s.splitLength(m, goal)
	if end == r.From {
		return ball.Unknown()
	}
	p := ball.Prec(goal + 64)
	s.counter.admit(end - r.From)
	s.counter.planned.Store(s.counter.taken.Load() + end - r.From)
	run := p.Split(r.From, end, m.Workers, func(n int64) (up, down, weight ball.Ball) {
		if s.counter.taken.Add(1); m.Cancelled() {
			return up, down, ball.Unknown()
		}
		return r.At(n)
	})
	m.Spend(0)
	_, _, firstWeight := r.At(r.From)
	_, _, lastWeight := r.At(end)
	rest := rough.Mul(rough.Div(rough.Round(run.P), rough.Round(run.Q)), rough.Mul(lastWeight, r.TailFactor(end)))
	var sum, unit ball.Ball
	m.Each(2, func(i int) {
		if i == 0 {
			sum = p.Div(run.T, run.Q).Widen(rest)
		} else {
			unit = p.Div(s.at(m, s.term, r.From, p, noFloor), firstWeight)
		}
	})
	return p.Add(s.span(m, s.First, r.From, p, noFloor), p.Mul(unit, sum))
}

// splitLength returns an index from which the tail is proved small enough, or the first if that is too far.
func (s *summer) splitLength(m *formula.Meter, goal int) int64 {
	r := s.ratio
	most := int64(20_000_000)
	if r.Limit.Sign() > 0 {
		// Terms that shrink very slowly are better taken as smooth.
		limit := rough.Rat(r.Limit)
		if needed := float64(goal) / -limit.Log2(); !(needed > 0 && needed < float64(min(most, 100_000+100*int64(goal)))) {
			return r.From
		}
	}
	var size, largest float64 // logarithms
	for n, step := r.From, int64(1); n-r.From < most; n, step = n+step, 1+(n-r.From)/256 {
		m.Spend(4 * formula.Cost(0))
		_, _, weight := r.At(n)
		if n == r.From {
			largest = weight.Log2()
		}
		term := size + weight.Log2()
		if largest = max(largest, term); term < largest-float64(goal+8) {
			if factor := r.TailFactor(n); factor.Known() && term+factor.Log2() < largest-float64(goal+4) {
				return n
			}
		}
		up, down, _ := r.At(n + step/2)
		size += float64(float64(step) * (up.Log2() - down.Log2()))
	}
	return r.From
}
