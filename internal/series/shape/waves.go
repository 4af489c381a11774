package shape

import (
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A Wave is Cos(n)·cos(Angle·n) + Sin(n)·sin(Angle·n), with smooth amplitudes. One that is absent is nil.
type Wave struct {
	Angle    *formula.Expr
	Kind     WaveKind
	Cos, Sin *formula.Expr
}

// A WaveKind tells the angles 0 and π from the rest.
type WaveKind uint8

// The kinds of wave.
const (
	Steady WaveKind = iota
	Alternating
	Oscillating
)

const mostWaves = 32

func amplitudes(waves []Wave) (all []*formula.Expr) {
	for _, w := range waves {
		for _, part := range []*formula.Expr{w.Cos, w.Sin} {
			if part != nil {
				all = append(all, part)
			}
		}
	}
	return all
}

// combine applies an operation to amplitudes, of which nil is 0.
func combine(op formula.Op, x, y *formula.Expr) *formula.Expr {
	switch {
	case op == formula.Add && x == nil:
		return y
	case op == formula.Add && y == nil:
		return x
	case x == nil || y == nil:
		return nil
	}
	return present(formula.New(op, x, y))
}

func present(e *formula.Expr) *formula.Expr {
	if e.Is(0) || e.Op == formula.Mul && (e.Args[0].Is(0) || e.Args[1].Is(0)) || e.Op == formula.Div && e.Args[0].Is(0) {
		return nil
	}
	return e
}

// wholeTurns reports whether an angle is a multiple of 2π, as far as 300 digits show.
func (s *survey) wholeTurns(angle *formula.Expr) bool {
	const p = ball.Prec(1024)
	turns := p.Div(s.meter.Value(angle, p), p.Pi().Shift(1))
	return p.Sub(turns, p.Floor(p.Add(turns, ball.Float(0.5)))).Top() < 64-int(p)
}

// join adds a wave to a list, in which no two have the same frequency.
func (s *survey) join(waves []Wave, w Wave) []Wave {
	switch w.Kind = Oscillating; {
	case s.wholeTurns(w.Angle):
		w.Kind, w.Sin = Steady, nil
	case s.wholeTurns(formula.New(formula.Add, w.Angle, w.Angle)):
		w.Kind, w.Sin = Alternating, nil
	}
	for i, old := range waves {
		if s.wholeTurns(formula.New(formula.Add, old.Angle, w.Angle)) {
			w.Sin = combine(formula.Mul, formula.Int(-1), w.Sin)
		} else if !s.wholeTurns(formula.Sub(old.Angle, w.Angle)) {
			continue
		}
		waves[i].Cos, waves[i].Sin = combine(formula.Add, old.Cos, w.Cos), combine(formula.Add, old.Sin, w.Sin)
		return waves
	}
	return append(waves, w)
}

// product turns a product of waves into a sum.
func (s *survey) product(as, bs []Wave) (waves []Wave) {
	for _, a := range as {
		for _, b := range bs {
			if b.Kind == Steady || b.Kind == Alternating {
				angle := formula.New(formula.Add, a.Angle, b.Angle)
				waves = s.join(waves, Wave{Angle: angle, Cos: combine(formula.Mul, a.Cos, b.Cos), Sin: combine(formula.Mul, a.Sin, b.Cos)})
				continue
			}
			for _, sign := range []int64{1, -1} {
				half := func(x, y *formula.Expr, sign int64) *formula.Expr {
					return combine(formula.Div, combine(formula.Mul, x, y), formula.Int(2*sign))
				}
				waves = s.join(waves, Wave{
					Angle: formula.New(formula.Add, a.Angle, formula.New(formula.Mul, formula.Int(sign), b.Angle)),
					Cos:   combine(formula.Add, half(a.Cos, b.Cos, 1), half(a.Sin, b.Sin, -sign)),
					Sin:   combine(formula.Add, half(a.Sin, b.Cos, 1), half(a.Cos, b.Sin, sign)),
				})
			}
		}
	}
	return waves
}

// waves writes a settled formula as a sum of waves, if it is one.
func (s *survey) waves(e *formula.Expr) ([]Wave, bool) {
	s.meter.Spend(20_000)
	if !s.wild[e] {
		return []Wave{{Angle: formula.Int(0), Cos: present(e)}}, true
	}
	switch e.Op {
	case formula.Sin, formula.Cos:
		slope, offset := line(e.Args[0])
		if slope == nil {
			return nil, false
		}
		sin, cos := formula.New(formula.Sin, offset), formula.New(formula.Cos, offset)
		if e.Op == formula.Cos {
			sin, cos = cos, formula.Neg(sin)
		}
		return s.join(nil, Wave{Angle: slope, Cos: present(sin), Sin: present(cos)}), true
	case formula.Pow:
		return s.power(e.Args[0], e.Args[1])
	case formula.Add, formula.Mul, formula.Div:
		return s.arithmetic(e)
	default:
		return nil, false
	}
}

func (s *survey) arithmetic(e *formula.Expr) ([]Wave, bool) {
	as, okA := s.waves(e.Args[0])
	bs, okB := s.waves(e.Args[1])
	if !okA || !okB || len(as)+len(bs) > mostWaves {
		return nil, false
	}
	switch e.Op {
	case formula.Add:
		for _, b := range bs {
			as = s.join(as, b)
		}
		return as, true
	case formula.Div:
		if len(bs) != 1 || bs[0].Kind == Oscillating || bs[0].Cos == nil {
			return nil, false
		}
		for i, a := range as {
			as[i].Cos, as[i].Sin = combine(formula.Div, a.Cos, bs[0].Cos), combine(formula.Div, a.Sin, bs[0].Cos)
		}
		bs[0].Cos = formula.Int(1)
	}
	return s.product(as, bs), true
}

func (s *survey) power(base, exponent *formula.Expr) ([]Wave, bool) {
	if base.Is(-1) {
		steps, ok := polynomialOf(exponent)
		if !ok || len(steps) > 2 || steps.denominator().BitLen() > 1 {
			return nil, false
		}
		angle := formula.New(formula.Mul, formula.Rat(steps.coefficient(1)), formula.New(formula.Pi))
		return s.join(nil, Wave{Angle: angle, Cos: formula.New(formula.Pow, base, formula.Rat(steps.coefficient(0)))}), true
	}
	k, _ := exponent.Int64()
	factor, ok := s.waves(base)
	if !ok || k < 1 || k > mostWaves {
		return nil, false
	}
	result := factor
	for ; k > 1 && len(result) <= mostWaves; k-- {
		result = s.product(result, factor)
	}
	return result, k == 1
}

// line writes e as slope·n + offset. The slope is nil if it is no line.
func line(e *formula.Expr) (slope, offset *formula.Expr) {
	slopes := map[*formula.Expr]*formula.Expr{}
	for _, node := range formula.Nodes(e) {
		switch {
		case node.Constant():
			slopes[node] = formula.Int(0)
		case node.Op == formula.Index:
			slopes[node] = formula.Int(1)
		case len(node.Args) != 2 || slopes[node.Args[0]] == nil || slopes[node.Args[1]] == nil:
		case node.Op == formula.Add:
			slopes[node] = formula.New(formula.Add, slopes[node.Args[0]], slopes[node.Args[1]])
		case (node.Op == formula.Mul || node.Op == formula.Div) && node.Args[1].Constant():
			slopes[node] = formula.New(node.Op, slopes[node.Args[0]], node.Args[1])
		case node.Op == formula.Mul && node.Args[0].Constant():
			slopes[node] = formula.New(formula.Mul, node.Args[0], slopes[node.Args[1]])
		}
	}
	if offset = present(formula.Replace(e, formula.Index, formula.Int(0))); offset == nil {
		offset = formula.Int(0)
	}
	return slopes[e], offset
}
