package shape

import (
	"math/big"
	"slices"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A hypergeometric term is top(n)/bottom(n)·h(n), where h(n+1)/h(n) is the product of up over that of down.
// That holds where no guard has a root.
type hypergeometric struct {
	top, bottom      polynomial
	up, down, guards []polynomial
	rational         bool // h is 1
}

func fraction(top polynomial, rational bool) *hypergeometric {
	return &hypergeometric{top: top, bottom: constant(whole(1)), rational: rational}
}

func stepping(up ...polynomial) *hypergeometric {
	h := fraction(constant(whole(1)), false)
	h.up, h.guards = up, up
	return h
}

func (a *hypergeometric) times(b *hypergeometric) *hypergeometric {
	if a == nil || b == nil || a.size()+b.size() > mostDegree {
		return nil
	}
	return &hypergeometric{
		a.top.times(b.top), a.bottom.times(b.bottom),
		slices.Concat(a.up, b.up), slices.Concat(a.down, b.down), slices.Concat(a.guards, b.guards), a.rational && b.rational,
	}
}

func (a *hypergeometric) size() int {
	return len(a.top) + len(a.bottom) + len(a.up) + len(a.down) + len(a.guards)/4 - 2
}

func (a *hypergeometric) inverse() *hypergeometric {
	if a == nil || len(a.top) == 0 {
		return nil
	}
	return &hypergeometric{a.bottom, a.top, a.down, a.up, append(slices.Clone(a.guards), a.top), a.rational}
}

func (a *hypergeometric) plus(b *hypergeometric) *hypergeometric {
	sum := a.times(b)
	if sum == nil || !sum.rational {
		return nil
	}
	sum.top = a.top.times(b.bottom).plus(b.top.times(a.bottom))
	return sum
}

// ratios remembers the form of each node, or nil if it has none.
type ratios map[*formula.Expr]*hypergeometric

func (r ratios) of(e *formula.Expr) *hypergeometric {
	h, ok := r[e]
	if !ok {
		h = r.derive(e)
		r[e] = h
	}
	return h
}

func (r ratios) derive(e *formula.Expr) *hypergeometric {
	switch {
	case e.Op == formula.Rational:
		return fraction(constant(e.Rat), true)
	case e.Constant():
		return stepping()
	}
	switch e.Op {
	case formula.Index:
		return fraction(polynomial{whole(0), whole(1)}, true)
	case formula.Add:
		return r.of(e.Args[0]).plus(r.of(e.Args[1]))
	case formula.Mul:
		return r.of(e.Args[0]).times(r.of(e.Args[1]))
	case formula.Div:
		return r.of(e.Args[0]).times(r.of(e.Args[1]).inverse())
	case formula.Pow:
		return r.power(e.Args[0], e.Args[1])
	case formula.Factorial:
		return factorial(e.Args[0])
	case formula.Comb:
		n, k := e.Args[0], e.Args[1]
		return factorial(n).times(factorial(k).times(factorial(formula.Sub(n, k))).inverse())
	case formula.Fold:
		return r.product(e)
	default:
		return nil
	}
}

func (r ratios) power(base, exponent *formula.Expr) *hypergeometric {
	if k, ok := exponent.Int64(); ok {
		factor, result := r.of(base), fraction(constant(whole(1)), true)
		if k < 0 {
			factor, k = factor.inverse(), -k
		}
		if k > mostDegree {
			return nil
		}
		for range k {
			result = result.times(factor)
		}
		return result
	}
	line, ok := polynomialOf(exponent)
	if !ok || len(line) != 2 {
		return nil
	}
	if step := formula.New(formula.Pow, base, formula.Rat(line[1])); step.Op == formula.Rational && step.Rat.Sign() != 0 {
		return stepping(constant(step.Rat))
	}
	return nil
}

func factorial(arg *formula.Expr) *hypergeometric {
	line, ok := polynomialOf(arg)
	slope, isWhole := formula.Rat(line.coefficient(1)).Int64()
	if !ok || len(line) > 2 || !isWhole || slope < 0 || slope > mostDegree {
		return nil
	}
	var up []polynomial
	for k := range slope {
		up = append(up, line.plus(constant(whole(k+1))))
	}
	return stepping(up...)
}

// product knows an inner product of fractions up to n + c.
func (r ratios) product(e *formula.Expr) *hypergeometric {
	factor := r.of(e.Series.Term)
	last, ok := polynomialOf(e.Args[0])
	if !e.Series.Product || factor == nil || !factor.rational || !ok || len(last) != 2 || last[1].Cmp(whole(1)) != 0 {
		return nil
	}
	next := last.plus(constant(whole(1)))
	h := stepping(factor.top.of(next)).times(stepping(factor.bottom.of(next)).inverse())
	if h != nil {
		for _, guard := range append(slices.Clone(factor.guards), polynomial{whole(1 - e.Series.First), whole(1)}) {
			h.guards = append(h.guards, guard.of(next))
		}
	}
	return h
}

// A Ratio describes terms weight(n)·h(n), where h(n+1) = h(n)·up(n)/down(n) from the index From on.
type Ratio struct {
	From int64
	// Limit is what the size of the ratio of successive terms tends to, or nil if it grows without end.
	Limit *big.Rat

	weight, up, down    []*big.Int
	following, previous polynomial // |term(n+1) / term(n)| is their quotient
}

// RatioOf returns nil unless successive terms have a ratio of polynomials, whose last root is not far out.
func RatioOf(term *formula.Expr, first int64) *Ratio {
	h := ratios{}.of(term)
	if h == nil || h.rational || len(h.top) == 0 {
		return nil
	}
	up, down := cancelled(append(slices.Clone(h.up), h.bottom), append(slices.Clone(h.down), h.bottom.shifted(1)))
	if len(up) == 0 {
		return nil
	}
	r := &Ratio{From: first}
	const farthestRoot = 1 << 20
	for _, guard := range append(slices.Clone(h.guards), h.top, h.bottom) {
		for !guard.keepsSign(r.From) {
			if r.From += 1 + (r.From-first)/2; r.From-first > farthestRoot {
				return nil
			}
		}
	}
	common := new(big.Rat).SetInt(slices.Concat(up, down).denominator())
	r.weight = numerators(h.top.scaled(new(big.Rat).SetInt(h.top.denominator())))
	r.up, r.down = numerators(up.scaled(common)), numerators(down.scaled(common))
	positive := func(p polynomial) polynomial { return p.scaled(whole(int64(p.lead().Sign()))) }
	r.following, r.previous = positive(up.times(h.top.shifted(1))), positive(down.times(h.top))
	if len(up) <= len(down) {
		r.Limit = new(big.Rat).Quo(r.following.coefficient(len(r.previous)-1), r.previous.lead())
	}
	return r
}

// cancelled multiplies out two lists of factors, less those that they share.
func cancelled(ups, downs []polynomial) (up, down polynomial) {
	up, down = constant(whole(1)), constant(whole(1))
	for _, u := range ups {
		i := slices.IndexFunc(downs, func(d polynomial) bool { return u.scaled(d.lead()).equal(d.scaled(u.lead())) })
		if i < 0 || len(u) == 0 {
			up = up.times(u)
			continue
		}
		up = up.scaled(new(big.Rat).Quo(u.lead(), downs[i].lead()))
		downs = slices.Delete(downs, i, i+1)
	}
	for _, d := range downs {
		down = down.times(d)
	}
	scale := new(big.Rat).Inv(down.lead())
	return up.scaled(scale), down.scaled(scale)
}

func numerators(p polynomial) []*big.Int {
	all := make([]*big.Int, len(p))
	for i, c := range p {
		all[i] = c.Num()
	}
	return all
}

// At returns the three polynomials at an index.
func (r *Ratio) At(n int64) (up, down, weight ball.Ball) {
	index := big.NewInt(n)
	at := func(p []*big.Int) ball.Ball {
		value := new(big.Int)
		for _, c := range slices.Backward(p) {
			value.Add(value.Mul(value, index), c)
		}
		return ball.BigInt(value)
	}
	return at(r.up), at(r.down), at(r.weight)
}

// TailFactor returns a number that bounds the sum of the terms from n on, as a multiple of the first of them.
// It is unknown unless the coefficients prove that no later ratio exceeds some fixed number below 1.
func (r *Ratio) TailFactor(n int64) ball.Ball {
	following, previous := r.following.shifted(n), r.previous.shifted(n)
	bound := new(big.Rat).Quo(following[0], previous[0])
	if bound.Cmp(r.Limit) < 0 {
		bound.Set(r.Limit)
	}
	gap := new(big.Rat).Sub(whole(1), bound)
	gap.Quo(gap, whole(2))
	if gap.Sign() <= 0 || !previous.scaled(bound.Add(bound, gap)).plus(following.scaled(whole(-1))).keepsSign(0) {
		return ball.Unknown()
	}
	return ball.Prec(64).Rat(gap.Inv(gap))
}
