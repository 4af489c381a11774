package series

import (
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/internal/series/shape"
)

// A sum is the value of a series, and how it was found.
type sum struct {
	value  ball.Ball
	method string
	proved bool
	note   string
}

// A summer sums one series to any precision, and keeps what it has found out about it.
type summer struct {
	terms
	ratio  *shape.Ratio
	shape  *shape.Shape
	decays map[*formula.Expr]shape.Decay
	logs   *summer // of a product: the logarithms of its factors, from where they stay positive
	best   sum
	goal   int // of best
}

func newSummer(s *formula.Series, c *counter) *summer {
	return &summer{terms: terms{s, formula.Compile(s.Term), c}, decays: map[*formula.Expr]shape.Decay{}}
}

func refuse(format string, args ...any) { formula.Abandon(refusal(fmt.Sprintf(format, args...))) }

// mostTerms is the longest head that is summed one term at a time.
const mostTerms = 4_000_000

// sum aims for an error of 2^-goal times the largest term. It may fall short, and abandons the meter with a refusal
// if it has no bound at all.
func (s *summer) sum(m *formula.Meter, goal int) sum {
	if goal > s.goal {
		s.best, s.goal = s.compute(m, goal), goal
	}
	return s.best
}

func (s *summer) compute(m *formula.Meter, goal int) sum {
	if s.Product {
		head := s.factorHead(m, goal)
		if head.IsZero() {
			return sum{value: head, method: "direct", proved: true}
		}
		logs, p := s.logs.sum(m, goal), ball.Prec(goal+32)
		logs.value = p.Mul(head, p.Exp(logs.value))
		return logs
	}
	if s.checkRatio(m); s.ratio != nil {
		if value := s.split(m, goal); value.Known() {
			return sum{value: value, method: "binary splitting", proved: true}
		}
	}
	s.survey(m, goal)
	sh, floor := s.shape, s.shape.Scale-goal-24
	if sh.Slow {
		return s.slowSum(m, goal)
	}
	end := sh.Negligible(sh.Scale - goal)
	if s.accelerates(goal) {
		return s.accelerated(m, goal)
	}
	// Where no method applies, as many terms as the budget allows still give some digits.
	affordable := int64(math.MaxInt32)
	if !s.fades(goal) {
		affordable = min(mostTerms, m.Left()/(3*s.workOfTerm(m, goal)))
	}
	for top := sh.Scale - goal; end > (s.First+affordable)/sh.Stride; end = sh.Negligible(top) {
		if top += 1 + (sh.Scale-top)/16; top > sh.Scale {
			refuse(untamed)
		}
	}
	head := s.span(m, s.First, end*sh.Stride, ball.Prec(goal+24), floor)
	return sum{value: head.Widen(sh.Rest(m, end)), method: "direct"}
}

// fades reports whether the terms become negligible so soon that no acceleration would pay.
func (s *summer) fades(goal int) bool {
	sh, first := s.shape, s.First/s.shape.Stride
	return sh.Negligible(sh.Scale-goal) <= first+2*max(sh.Horizon-first, int64(2*goal)+64)
}

// accelerates is false, too, for terms such as 1 - (1 - 0.99^n)^3, which rounding hides before their decay can be probed.
func (s *summer) accelerates(goal int) bool {
	sh := s.shape
	hidden := sh.Cancels && sh.Negligible(sh.Scale-goal) <= (s.First+mostTerms)/sh.Stride
	return sh.Smooth && !s.fades(goal) && !hidden
}

func (s *summer) workOfTerm(m *formula.Meter, goal int) int64 {
	before := m.Left()
	s.at(m, s.term, s.First+1000, ball.Prec(goal+24), s.shape.Scale-goal-24)
	return before - m.Left() + formula.Cost(0)
}

// factorHead returns the product of the factors before those whose logarithms are summed.
func (s *summer) factorHead(m *formula.Meter, goal int) ball.Ball {
	if s.logs == nil {
		logs := &formula.Series{Term: formula.New(formula.Log, s.Term), First: s.First, Place: s.Place}
		sh := shape.Of(m, logs.Term, s.First, 0)
		if sh.Horizon > (s.First+mostTerms)/sh.Stride {
			if s.span(m, s.First, s.First+firstTerms, rough, noFloor).IsZero() {
				return ball.Ball{}
			}
			refuse("the factors do not settle at 1, so the product seems to diverge")
		}
		logs.First = max(s.First, sh.Horizon*sh.Stride)
		s.logs = newSummer(logs, s.counter)
	}
	return s.span(m, s.First, s.logs.First, ball.Prec(goal+24), noFloor)
}

// checkRatio looks for a rational ratio of terms, and keeps it if that tends to less than 1.
func (s *summer) checkRatio(m *formula.Meter) {
	if s.ratio != nil || s.shape != nil {
		return
	}
	r := shape.RatioOf(s.Term, s.First)
	if r == nil || s.at(m, s.term, r.From, rough, noFloor).Sign() == 0 {
		return
	}
	if r.Limit == nil || r.Limit.Cmp(big.NewRat(1, 1)) > 0 {
		refuse("the terms grow without end, so the series diverges")
	}
	if r.Limit.Cmp(big.NewRat(1, 1)) < 0 {
		s.ratio = r
	}
}

// survey refuses a series that diverges, or that changes its ways too far out.
func (s *summer) survey(m *formula.Meter, goal int) {
	sh := s.shape
	if sh == nil {
		sh = shape.Of(m, s.Term, s.First, 0)
	}
	if sh.Cancels && !sh.Slow {
		sh = shape.Of(m, s.Term, s.First, goal+64)
	}
	if sh.Horizon > (s.First+mostTerms)/sh.Stride {
		if n, ok := sh.Undefined(); ok {
			s.span(m, s.First, min(n, s.First+100_000), rough, noFloor)
			s.at(m, s.term, n, rough, noFloor)
		}
		where := "very far out"
		if sh.Horizon < math.MaxInt64 {
			where = fmt.Sprintf("as far out as index %.2g", float64(sh.Horizon)*float64(sh.Stride))
		}
		refuse("the terms have a threshold, a pole or a narrow peak %s, beyond those that can be summed one by one", where)
	}
	if !sh.Vanishes(m) {
		refuse(persistent)
	}
	s.shape = sh
}

const (
	noIntegral = "the terms fall too slowly or unevenly for the integral of the tail to be bounded"
	persistent = "the terms do not tend to 0, so the series diverges"
	untamed    = "the terms oscillate or jump in a way that no method here follows, and their sizes fall too slowly to bound the rest"
)

// decay refuses an amplitude whose wave does not converge.
func (s *summer) decay(m *formula.Meter, w shape.Wave, amplitude *formula.Expr) shape.Decay {
	d, ok := s.decays[amplitude]
	if !ok {
		d = s.shape.DecayOf(m, amplitude)
		s.decays[amplitude] = d
	}
	switch {
	case d == shape.Obscure:
		refuse("the terms cannot be followed far enough out to tell whether the series converges")
	case d == shape.Persistent:
		refuse(persistent)
	case d == shape.Vanishing && w.Kind == shape.Steady:
		refuse("the terms shrink too slowly, as 1/n does, so the series seems to diverge")
	}
	return d
}

// firstTerms is how many terms a refusal adds up.
const firstTerms = 1000

// explain adds the partial sum to a refusal. An undefined term among the first is the error to report.
func (s *summer) explain(ctxMeter func(budget int64) *formula.Meter, why string) (string, error) {
	m, total, count := ctxMeter(baseWork/40), s.Empty(), int64(0)
	s.counter.most = 0
	err := m.Try(func() {
		for ; count < firstTerms; count += 10 {
			total = s.Join(2*rough, total, s.span(m, s.First+count, s.First+count+10, rough, noFloor))
		}
	})
	if _, refused := errors.AsType[refusal](err); err != nil && !refused && !errors.Is(err, formula.ErrBudget) {
		return "", fault(err)
	}
	switch {
	case count == 0:
		return why, nil
	case s.Product:
		return fmt.Sprintf("%s; its first %d factors multiply to %v", why, count, total), nil
	}
	return fmt.Sprintf("%s; its first %d terms add up to %v", why, count, total), nil
}
