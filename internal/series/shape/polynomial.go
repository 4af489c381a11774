package shape

import (
	"math/big"
	"slices"

	"github.com/settle-engine/settle/internal/series/formula"
)

// A polynomial lists its coefficients from the constant up, and does not end in 0.
type polynomial []*big.Rat

const mostDegree = 128

func constant(c *big.Rat) polynomial { return polynomial{c}.trimmed() }
func whole(n int64) *big.Rat         { return big.NewRat(n, 1) }

func (p polynomial) trimmed() polynomial {
	for len(p) > 0 && p[len(p)-1].Sign() == 0 {
		p = p[:len(p)-1]
	}
	return p
}

func (p polynomial) coefficient(i int) *big.Rat {
	if i < len(p) {
		return p[i]
	}
	return new(big.Rat)
}

func (p polynomial) lead() *big.Rat { return p.coefficient(max(0, len(p)-1)) }

func (p polynomial) plus(q polynomial) polynomial {
	sum := make(polynomial, max(len(p), len(q)))
	for i := range sum {
		sum[i] = new(big.Rat).Add(p.coefficient(i), q.coefficient(i))
	}
	return sum.trimmed()
}

func (p polynomial) times(q polynomial) polynomial {
	product := make(polynomial, len(p)+len(q))
	for i := range product {
		product[i] = new(big.Rat)
	}
	for i, a := range p {
		for j, b := range q {
			product[i+j].Add(product[i+j], new(big.Rat).Mul(a, b))
		}
	}
	return product.trimmed()
}

func (p polynomial) scaled(c *big.Rat) polynomial { return p.times(constant(c)) }

// of returns p(q(n)).
func (p polynomial) of(q polynomial) (result polynomial) {
	for _, c := range slices.Backward(p) {
		result = result.times(q).plus(constant(c))
	}
	return result
}

// shifted returns p(n + by).
func (p polynomial) shifted(by int64) polynomial { return p.of(polynomial{whole(by), whole(1)}) }

func (p polynomial) equal(q polynomial) bool {
	return slices.EqualFunc(p, q, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
}

// keepsSign reports whether its coefficients show that p has no root from n on.
func (p polynomial) keepsSign(n int64) bool {
	q := p.shifted(n)
	return q.coefficient(0).Sign() != 0 && !slices.ContainsFunc(q, func(c *big.Rat) bool { return c.Sign() == -q[0].Sign() })
}

// denominator is the least common one of the coefficients.
func (p polynomial) denominator() *big.Int {
	common := big.NewInt(1)
	for _, c := range p {
		common.Mul(common, new(big.Int).Quo(c.Denom(), new(big.Int).GCD(nil, nil, common, c.Denom())))
	}
	return common
}

// polynomialOf reads e as a polynomial with fractions for coefficients.
func polynomialOf(e *formula.Expr) (polynomial, bool) {
	h := ratios{}.of(e)
	if h == nil || !h.rational || len(h.bottom) != 1 {
		return nil, false
	}
	return h.top.scaled(new(big.Rat).Inv(h.bottom[0])), true
}
