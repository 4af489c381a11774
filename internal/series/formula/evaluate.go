package formula

import (
	"math/big"
	"sync"

	"github.com/settle-engine/settle/internal/series/ball"
)

// remembered lists the values that a constant has taken, by precision.
type remembered struct {
	prec  ball.Prec
	value ball.Ball
	older *remembered
}

// Value evaluates a constant.
func (m *Meter) Value(e *Expr, p ball.Prec) ball.Ball {
	for r := e.values.Load(); r != nil; r = r.older {
		if r.prec == p {
			return r.value
		}
	}
	value := m.Apply(e, p, func(i int) ball.Ball { return m.Value(e.Args[i], p) })
	e.values.Store(&remembered{p, value, e.values.Load()})
	return value
}

// Apply evaluates the operation of e alone. It asks only for the arguments that it needs.
func (m *Meter) Apply(e *Expr, p ball.Prec, arg func(i int) ball.Ball) ball.Ball {
	switch e.Op {
	case Rational:
		return p.Rat(e.Rat)
	case Pi:
		return p.Pi()
	case Given:
		return e.Ball
	case Index, Infinite:
		return ball.Unknown()
	}
	x := arg(0)
	if x.Problem() != "" {
		return x
	}
	m.Spend(cost(e.Op, p))
	switch e.Op {
	case Select:
		if !x.Exact() {
			return p.Hull(arg(1), arg(2))
		} else if x.IsZero() {
			return arg(2)
		}
		return arg(1)
	case Fold, Opaque:
		n, ok := x.Int64()
		switch {
		case !ok:
			return ball.Unknown()
		case e.Op == Fold:
			return e.Series.upto(m, n, p)
		}
		return m.Value(e.Code.At(m, Int(n)), p)
	default:
		if len(e.Args) == 2 {
			return m.binary(e.Op, p, x, arg(1))
		}
		return m.unary(e.Op, p, x)
	}
}

func (m *Meter) binary(op Op, p ball.Prec, x, y ball.Ball) ball.Ball {
	switch op {
	case Add:
		return p.Add(x, y)
	case Mul:
		return p.Mul(x, y)
	case Div:
		return p.Div(x, y)
	case Mod:
		return p.Sub(x, p.Mul(y, p.Floor(p.Div(x, y))))
	case Comb:
		m.Spend(3 * factorialCost(p, x))
		return p.Comb(x, y)
	default:
		if y.IsInt() && y.Top() < 24 {
			m.Spend(int64(max(0, y.Top())) * Cost(p))
		} else {
			m.Spend(2 * cost(Exp, p))
		}
		return p.Pow(x, y)
	}
}

func factorialCost(p ball.Prec, x ball.Ball) int64 {
	if n, ok := x.Int64(); ok && n < 256+int64(p) {
		return 100 * max(0, n)
	}
	return cost(LogGamma, p)
}

func (m *Meter) unary(op Op, p ball.Prec, x ball.Ball) ball.Ball {
	switch op {
	case Exp:
		return p.Exp(x)
	case Log:
		return p.Log(x)
	case Sin:
		return p.Sin(x)
	case Cos:
		return p.Cos(x)
	case Atan:
		return p.Atan(x)
	case LogGamma:
		return p.LogGamma(x)
	case Factorial:
		m.Spend(factorialCost(p, x))
		return p.Factorial(x)
	case Erfc:
		return p.Erfc(x)
	case NormalQuantile:
		return p.NormalQuantile(x)
	case Floor:
		return p.Floor(x)
	default:
		if x.Sign() == 0 && !x.IsZero() {
			return p.Hull(ball.Int(0), ball.Int(1))
		}
		return ball.Int(int64(max(0, x.Sign())))
	}
}

// A Function is a formula made ready to be evaluated at many indices, on many goroutines.
type Function struct {
	steps []step // the last is the result
}

type step struct {
	*Expr
	args []int
}

// Compile prepares a formula.
func Compile(e *Expr) *Function {
	f, places := &Function{}, map[*Expr]int{}
	for i, node := range Nodes(e) {
		s := step{Expr: node}
		for _, arg := range node.Args {
			s.args = append(s.args, places[arg])
		}
		places[node], f.steps = i, append(f.steps, s)
	}
	return f
}

// At evaluates f with every operation at one precision.
func (f *Function) At(m *Meter, index ball.Ball, p ball.Prec) ball.Ball {
	e := evaluation{f, m, index, p, make([]ball.Ball, len(f.steps)), make([]bool, len(f.steps))}
	return e.value(len(f.steps) - 1)
}

// Until evaluates f at rising precision until the value is good enough, or more precision is unlikely to help.
func (f *Function) Until(m *Meter, index ball.Ball, p, most ball.Prec, good func(ball.Ball) bool) ball.Ball {
	for {
		value := f.At(m, index, p)
		if value.Problem() != "" || value.Exact() || good(value) || p >= most {
			return value
		}
		p *= 2
	}
}

type evaluation struct {
	*Function
	meter  *Meter
	index  ball.Ball
	prec   ball.Prec
	values []ball.Ball
	done   []bool
}

func (e *evaluation) value(i int) ball.Ball {
	s := e.steps[i]
	switch {
	case s.Constant():
		return e.meter.Value(s.Expr, e.prec)
	case s.Op == Index:
		return e.index
	case e.done[i]:
		return e.values[i]
	}
	value := e.meter.Apply(s.Expr, e.prec, func(k int) ball.Ball { return e.value(s.args[k]) })
	if onEdge(s.Op, value) {
		// Rounding cannot tell on which side of a jump or a pole 0.1*n lies, and fractions can.
		if n, ok := e.index.Int64(); ok {
			e.meter.Spend(2000 * int64(i))
			value = e.meter.Value(Replace(s.Expr, Index, Rat(big.NewRat(n, 1))), e.prec)
		}
	}
	e.values[i], e.done[i] = value, true
	return value
}

func onEdge(op Op, value ball.Ball) bool {
	switch op {
	case Positive, Floor:
		return !value.Exact()
	case Mod:
		return value.Accuracy() < 8
	case Div, Pow, Log, Factorial, Comb:
		return !value.Known() && value.Problem() == ""
	default:
		return false
	}
}

// prefixes keeps the partial sums of an inner series, so that each term of the outer one adds a single step.
type prefixes struct {
	sync.Mutex
	term *Function
	kept map[ball.Prec][]ball.Ball
}

const mostPrefixes = 1 << 16

// Empty is the value of s over no terms.
func (s *Series) Empty() ball.Ball {
	if s.Product {
		return ball.Int(1)
	}
	return ball.Ball{}
}

// Join adds or multiplies, as s does.
func (s *Series) Join(p ball.Prec, x, y ball.Ball) ball.Ball {
	if s.Product {
		return p.Mul(x, y)
	}
	return p.Add(x, y)
}

func (s *Series) upto(m *Meter, last int64, p ball.Prec) ball.Ball {
	c := &s.prefixes
	c.Lock()
	defer c.Unlock()
	if c.term == nil {
		c.term, c.kept = Compile(s.Term), map[ball.Prec][]ball.Ball{}
	}
	if c.kept[p] == nil {
		c.kept[p] = []ball.Ball{s.Empty()}
	}
	count := max(0, last-s.First+1)
	done := min(count, int64(len(c.kept[p])-1))
	total := c.kept[p][done]
	for ; done < count; done++ {
		m.Spend(cost(Add, p))
		if total = s.Join(p+16, total, c.term.At(m, ball.Int(s.First+done), p)); done < mostPrefixes {
			c.kept[p] = append(c.kept[p], total)
		}
	}
	return total
}
