package series

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/series/accelerate"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/internal/series/shape"
)

// A part is one amplitude of one wave.
type part struct {
	shape.Wave
	amplitude *formula.Expr
	sine      bool
	decay     shape.Decay
}

// parts refuses a series of which any part diverges.
func (s *summer) parts(m *formula.Meter) (all []part) {
	for _, w := range s.shape.Waves {
		for i, amplitude := range []*formula.Expr{w.Cos, w.Sin} {
			if amplitude != nil {
				all = append(all, part{w, amplitude, i == 1, s.decay(m, w, amplitude)})
			}
		}
	}
	return all
}

// accelerated sums the first terms one by one, and each wave of the rest by the method that suits it. If a method
// falls short, the tail is started further out.
func (s *summer) accelerated(m *formula.Meter, goal int) sum {
	sh, parts, p := s.shape, s.parts(m), ball.Prec(goal+24)
	best, head, done := sum{value: ball.Unknown()}, ball.Ball{}, s.First
	from := int64(0)
	for attempt := range 5 {
		from = max(1, sh.Horizon, from+2*min(from, from-s.First/sh.Stride+int64(goal)))
		for _, each := range parts {
			from = max(from, s.leastStart(m, each, goal, attempt))
		}
		if from > (s.First+mostTerms)/sh.Stride {
			break
		}
		var methods []string
		var total ball.Ball
		if !m.Within(m.Left()*9/10, func(m *formula.Meter) {
			head, done = p.Add(head, s.span(m, done, from*sh.Stride, p, sh.Scale-int(p))), from*sh.Stride
			total = head
			for _, each := range parts {
				tail, method := s.sumTail(m, each, from, goal, attempt)
				total, methods = p.Add(total, tail), append(methods, method)
			}
		}) {
			break
		}
		if total.Radius().Top() < best.value.Radius().Top() {
			best = sum{value: total, method: joined(methods, "direct")}
		}
		if total.Radius().Top() <= max(sh.Scale, total.Top())-goal+4 {
			return best
		}
	}
	// A method that agrees with itself only roughly may not be converging at all.
	if best.value.Radius().Top() > max(sh.Scale, best.value.Top())-min(goal, 64) || !best.value.Known() {
		refuse("no method here converges on this series within the work budget")
	}
	return best
}

func joined(methods []string, otherwise string) string {
	slices.Sort(methods)
	if methods = slices.Compact(methods); len(methods) == 0 {
		return otherwise
	}
	return strings.Join(methods, " + ")
}

// byLevin says whether a steady part is first tried by Levin's transformation, which must start past every bend.
func (s *summer) byLevin(each part, goal, attempt int) bool {
	// The more digits, the more it saves over an integral.
	attempts, furthestBend := min(2, 1+goal/400), max(4000, 20*int64(goal))
	return each.decay == shape.Power && attempt < attempts && s.shape.Calm <= max(furthestBend, s.shape.Horizon)
}

func (s *summer) leastStart(m *formula.Meter, each part, goal, attempt int) int64 {
	differences := 4 * int64(accelerate.Differences(goal))
	switch {
	case each.Kind == shape.Oscillating:
		_, _, size := accelerate.Geometric(128, m.Value(each.Angle, 128), 0)
		return int64(min(1e15, math.Ceil(float64(differences)*size.Float64())))
	case each.Kind == shape.Alternating:
		return min(s.shape.Calm, int64(goal))
	case s.byLevin(each, goal, attempt) || each.amplitude.Slow():
		calm := min(s.shape.Calm, math.MaxInt64/4)
		return max(2*calm-max(0, s.First/s.shape.Stride), int64(accelerate.LevinOrder(goal)))
	}
	return differences
}

func (s *summer) sumTail(m *formula.Meter, each part, from int64, goal, attempt int) (ball.Ball, string) {
	tail := s.tail(m, each.amplitude, from)
	switch {
	case each.Kind == shape.Oscillating:
		return tail.Euler(goal, each.Angle, each.sine), "euler"
	case each.Kind == shape.Alternating && from%2 == 1:
		return tail.Alternating(goal).Neg(), "cvz"
	case each.Kind == shape.Alternating:
		return tail.Alternating(goal), "cvz"
	case s.byLevin(each, goal, attempt):
		return tail.Levin(goal), "levin"
	case each.amplitude.Slow():
		return s.sidi(tail, goal), "levin-sidi"
	}
	correction, top := tail.Gregory(goal), s.shape.Scale-goal
	if correction.Radius().Top() > top && attempt < 4 {
		return ball.Unknown(), ""
	}
	area := s.integral(m, each, from).Within(top, goal)
	if !area.Known() {
		refuse(noIntegral)
	}
	return ball.Prec(goal+24).Add(correction, area), "euler-maclaurin"
}

func (s *summer) integral(m *formula.Meter, each part, from int64) accelerate.Integral {
	calm := ball.Int(s.shape.Calm).Shift(2)
	if s.shape.Calm == math.MaxInt64 {
		calm = ball.Int(1).Shift(400)
	}
	return accelerate.Integral{Meter: m, F: formula.Compile(each.amplitude), From: from, Calm: calm, Logarithmic: each.decay == shape.Logarithmic}
}

// sidi finds at low precision how many powers and logarithms the terms mix, and then sums them.
func (s *summer) sidi(tail accelerate.Tail, goal int) ball.Ball {
	const trial, deepest = 64, 5
	for depth := 1; depth <= deepest; depth++ {
		if value := tail.Sidi(trial, depth); value.Accuracy() >= trial-16 {
			if goal <= trial-16 {
				return value
			}
			return tail.Sidi(goal, depth)
		}
	}
	return ball.Unknown()
}

// slowSum sums a series whose terms cost too much to be probed far out.
func (s *summer) slowSum(m *formula.Meter, goal int) sum {
	result := sum{method: "direct"}
	if end, rest := s.slowEnd(m, goal); rest.Known() {
		result.value = s.span(m, s.First, end, ball.Prec(goal+24), s.shape.Scale-goal-24).Widen(rest)
	} else if s.shape.Smooth {
		result = s.accelerated(m, goal)
	} else {
		refuse("the terms hold a loop or an inner sum that jumps, and do not shrink geometrically, so the rest has no bound")
	}
	result.note = slowNote()
	return result
}

func slowNote() string {
	return fmt.Sprintf("the terms hold a loop or an inner sum, so the first %d at most were probed, and the rest taken to go on alike", shape.SlowReach)
}

// slowEnd returns an index from which slow terms are negligible, and a bound on them, if they shrink geometrically.
func (s *summer) slowEnd(m *formula.Meter, goal int) (int64, ball.Ball) {
	end, rest := s.shape.SlowEnd(m, s.shape.Scale-goal)
	return end * s.shape.Stride, rest
}
