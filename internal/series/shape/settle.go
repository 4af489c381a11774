package shape

import (
	"math"
	"math/big"
	"slices"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// settle returns the formula that a term has beyond the horizon, where each comparison has come to rest.
// What never does is marked wild.
func (s *survey) settle(term *formula.Expr) *formula.Expr {
	return formula.Rewrite(term, func(e *formula.Expr) *formula.Expr {
		if e.Constant() {
			return e
		}
		if slices.ContainsFunc(e.Args, func(arg *formula.Expr) bool { return s.wild[arg] }) {
			s.wild[e] = true
			return e
		}
		switch e.Op {
		case formula.Positive, formula.Floor:
			return s.rested(e)
		case formula.Mod:
			whole := s.rested(formula.New(formula.Floor, formula.New(formula.Div, e.Args...)))
			if whole.Constant() {
				return formula.Sub(e.Args[0], formula.New(formula.Mul, e.Args[1], whole))
			}
			s.wild[e] = true
		case formula.Sin, formula.Cos:
			const mostTurns = 10
			angle := s.on(e.Args[0])
			s.wild[e] = e.Slow() || slices.ContainsFunc(angle[len(angle)-7:len(angle)-1], func(v ball.Ball) bool { return v.Top() > mostTurns })
			if !s.wild[e] {
				s.markLarge(angle, mostTurns)
			}
		case formula.Pow:
			return s.signed(e)
		case formula.Comb:
			n, k := e.Args[0], e.Args[1]
			if s.endsNegative(k) || s.endsNegative(formula.Sub(n, k)) {
				return formula.Int(0)
			}
		case formula.Fold, formula.Opaque:
			s.lookInside(e)
		default:
		}
		return e
	})
}

func (s *survey) markLarge(values []ball.Ball, top int) {
	for i, v := range values[:len(values)-1] {
		if v.Top() > top {
			s.mark(i+1, true)
		}
	}
}

// rested returns the value at which a comparison or a floor stays, or marks it wild.
func (s *survey) rested(e *formula.Expr) *formula.Expr {
	values := s.on(e)
	var places []int
	for i, v := range values {
		if v.Exact() {
			places = append(places, i)
		}
	}
	from := lastChange(places, func(i int) float64 { return values[i].Float64() })
	if e.Slow() || len(places) < 3 || from > places[len(places)-3] || s.index(places[len(places)-1]) < 1<<40 {
		s.wild[e] = true
		return e
	}
	last, ok := values[places[len(places)-1]].Int64()
	if !ok {
		s.wild[e] = true
		return e
	}
	s.mark(max(from, places[0]), true)
	s.scan(e.Args[0], true)
	return formula.Int(last)
}

func (s *survey) endsNegative(e *formula.Expr) bool {
	values := s.on(e)
	places := signs(values)
	if len(places) == 0 {
		return false
	}
	s.mark(lastChange(places, func(i int) bool { return values[i].Sign() < 0 }), true)
	return values[places[len(places)-1]].Sign() < 0
}

// signed takes the sign out of a power of a negative number.
func (s *survey) signed(e *formula.Expr) *formula.Expr {
	base, exponent := e.Args[0], e.Args[1]
	if exponent.Constant() || !s.endsNegative(base) {
		return e
	}
	sign := formula.New(formula.Pow, formula.Int(-1), exponent)
	e = sign
	if !base.Is(-1) {
		e = formula.New(formula.Mul, sign, formula.New(formula.Pow, formula.Neg(base), exponent))
	}
	s.wild[sign], s.wild[e] = true, true
	return e
}

// lookInside finds the features of a part that cannot be probed far out, from its text.
func (s *survey) lookInside(e *formula.Expr) {
	if e.Op == formula.Opaque {
		s.markIndex(2 * e.Code.Largest)
		s.wild[e] = e.Code.Jumps
		return
	}
	inner := newSurvey(s.meter, e.Series.First)
	body := inner.settle(e.Series.Term)
	waves, ok := inner.waves(body)
	s.wild[e] = !ok
	if inner.ranged = !ok; !ok {
		inner.scan(inner.envelope(body), false)
	}
	for _, part := range amplitudes(waves) {
		inner.scan(part, false)
	}
	s.unseen = s.unseen || inner.unseen
	for i, last := range s.on(e.Args[0]) {
		if i > 0 && last.Float64() < float64(inner.index(inner.calm)) {
			s.mark(i+1, true)
		}
	}
}

// envelope replaces what is wild by the range of its values.
func (s *survey) envelope(e *formula.Expr) *formula.Expr {
	const p = ball.Prec(64)
	unit, signed := formula.Of(p.Hull(ball.Int(0), ball.Int(1))), formula.Of(p.Hull(ball.Int(-1), ball.Int(1)))
	done := map[*formula.Expr]*formula.Expr{}
	var bound func(e *formula.Expr) *formula.Expr
	replace := func(e *formula.Expr) *formula.Expr {
		switch {
		case !s.wild[e] || e.Op == formula.Fold || e.Op == formula.Opaque:
			return e
		case e.Op == formula.Sin || e.Op == formula.Cos || e.Op == formula.Pow && e.Args[0].Is(-1):
			return signed
		case e.Op == formula.Positive:
			return unit
		case e.Op == formula.Floor:
			return formula.Sub(bound(e.Args[0]), unit)
		case e.Op == formula.Mod:
			return formula.New(formula.Mul, bound(e.Args[1]), unit)
		}
		args := make([]*formula.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = bound(arg)
		}
		return formula.New(e.Op, args...)
	}
	bound = func(e *formula.Expr) *formula.Expr {
		if done[e] == nil {
			done[e] = replace(e)
		}
		return done[e]
	}
	return bound(e)
}

// cycles returns the argument of a periodic operation as a polynomial, in whole turns and less its constant.
func cycles(e *formula.Expr) (turns polynomial, ok bool) {
	switch {
	case e.Constant():
	case e.Op == formula.Floor:
		turns, ok = polynomialOf(e.Args[0])
	case e.Op == formula.Mod && e.Args[1].Constant():
		turns, ok = polynomialOf(formula.New(formula.Div, e.Args...))
	case e.Op == formula.Pow && e.Args[0].Op == formula.Rational && e.Args[0].Rat.Sign() < 0:
		turns, ok = polynomialOf(formula.New(formula.Div, e.Args[1], formula.Int(2)))
	case e.Op == formula.Sin || e.Op == formula.Cos:
		// The angle is a polynomial times π if it scales with what stands for π.
		for i, standIn := range []*big.Rat{big.NewRat(1, 2), big.NewRat(7, 3), big.NewRat(-11, 5)} {
			angle, isPolynomial := polynomialOf(formula.Replace(e.Args[0], formula.Pi, formula.Rat(standIn)))
			angle = varying(angle).scaled(new(big.Rat).Quo(big.NewRat(1, 2), standIn))
			if !isPolynomial || i > 0 && !angle.equal(turns) {
				return nil, false
			}
			turns, ok = angle, true
		}
	}
	return varying(turns), ok
}

func varying(p polynomial) polynomial { return p.plus(constant(new(big.Rat).Neg(p.coefficient(0)))) }

// period is the least stride at which the innermost periodic parts of e stand still.
func period(e *formula.Expr) int64 {
	var all polynomial
	for _, node := range formula.Nodes(e) {
		turns, _ := cycles(node)
		all = append(all, turns...)
	}
	if common := all.denominator(); common.BitLen() < 31 {
		return common.Int64()
	}
	return math.MaxInt32
}

// class returns term(stride·n + rest) for whole n, without the periodic parts that then stand still.
func class(term *formula.Expr, stride, rest int64) *formula.Expr {
	index := formula.New(formula.Add, formula.New(formula.Mul, formula.Int(stride), formula.NewIndex(0)), formula.Int(rest))
	atZero := func(e *formula.Expr) *formula.Expr { return formula.Replace(e, formula.Index, formula.Int(0)) }
	return formula.Rewrite(formula.Replace(term, formula.Index, index), func(e *formula.Expr) *formula.Expr {
		if turns, ok := cycles(e); !ok || turns.denominator().BitLen() > 1 {
			return e
		}
		switch e.Op {
		case formula.Floor:
			return formula.New(formula.Add, formula.Sub(e.Args[0], atZero(e.Args[0])), atZero(e))
		case formula.Pow:
			sign := formula.New(formula.Pow, formula.Int(-1), atZero(e.Args[1]))
			if e.Args[0].Is(-1) {
				return sign
			}
			return formula.New(formula.Mul, sign, formula.New(formula.Pow, formula.Neg(e.Args[0]), e.Args[1]))
		default:
			return atZero(e)
		}
	})
}
