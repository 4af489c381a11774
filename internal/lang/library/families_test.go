package library_test

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// A family is a call with a question mark for each parameter, and parameters to try it with.
type family struct {
	call  string
	whole bool
	cdf   func(p []float64, x float64) float64
	cases [][]float64
}

func phi(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// Gonum's series give up on shapes above this, where Edgeworth's first term is enough.
const large = 1e7

func edgeworth(x, mean, variance, skewness float64) float64 {
	z := (x - mean) / math.Sqrt(variance)
	return phi(z) - distuv.UnitNormal.Prob(z)*skewness*(z*z-1)/6
}

func gammaCDF(shape, x float64) float64 {
	if shape > large {
		return edgeworth(x, shape, shape, 2/math.Sqrt(shape))
	}
	return mathext.GammaIncReg(shape, max(x, 0))
}

func betaCDF(a, b, x float64) float64 {
	switch n := a + b; {
	case min(a, b) > large:
		return edgeworth(x, a/n, a*b/(n*n*(n+1)), 2*(b-a)/math.Sqrt(a*b*n))
	case b > 100*large:
		return gammaCDF(a, b*x)
	}
	return distuv.Beta{Alpha: a, Beta: b}.CDF(x)
}

func poissonCDF(mean, k float64) float64 {
	if mean > large {
		return edgeworth(k+0.5, mean, mean, 1/math.Sqrt(mean))
	}
	return distuv.Poisson{Lambda: mean}.CDF(k)
}

func binomialCDF(n, p, k float64) float64 {
	switch variance := n * p * (1 - p); {
	case variance > large:
		return edgeworth(k+0.5, n*p, variance, (1-2*p)/math.Sqrt(variance))
	case p < 1e-9:
		return poissonCDF(n*p, k)
	}
	return distuv.Binomial{N: n, P: p}.CDF(k)
}

func families() []family {
	return []family{
		{"uniform(?, ?)", false, func(p []float64, x float64) float64 { return distuv.Uniform{Min: p[0], Max: p[1]}.CDF(x) },
			[][]float64{{0, 1}, {-5, 1e9}}},
		{"normal(?, ?)", false, func(p []float64, x float64) float64 { return phi((x - p[0]) / p[1]) },
			[][]float64{{0, 1}, {-3e4, 20}}},
		{"lognormal(mu=?, sigma=?)", false, func(p []float64, x float64) float64 { return phi((math.Log(x) - p[0]) / p[1]) },
			[][]float64{{0, 1}, {-2, 30}}},
		{"lognormal(mean=?, sd=?)", false, func(p []float64, x float64) float64 {
			spread := math.Log1p(p[1] * p[1] / (p[0] * p[0]))
			return phi((math.Log(x/p[0]) + spread/2) / math.Sqrt(spread))
		}, [][]float64{{10, 30}, {1, 1e-4}}},
		{"exponential(rate=?)", false, func(p []float64, x float64) float64 { return -math.Expm1(-p[0] * x) },
			[][]float64{{2}, {1e-100}}},
		{"weibull(shape=?, scale=?)", false, func(p []float64, x float64) float64 { return distuv.Weibull{K: p[0], Lambda: p[1]}.CDF(x) },
			[][]float64{{2, 3}, {0.05, 1}, {500, 7}}},
		{"pareto(shape=?, min=?)", false, func(p []float64, x float64) float64 { return distuv.Pareto{Alpha: p[0], Xm: p[1]}.CDF(x) },
			[][]float64{{3, 2}, {0.1, 1}, {1000, 5}}},
		{"gumbel(location=?, scale=?)", false, func(p []float64, x float64) float64 { return distuv.GumbelRight{Mu: p[0], Beta: p[1]}.CDF(x) },
			[][]float64{{0, 1}, {100, 0.3}}},
		{"gumbel(mean=?, sd=?)", false, func(p []float64, x float64) float64 {
			unit := distuv.GumbelRight{Beta: 1}
			return unit.CDF(unit.Mean() + (x-p[0])/p[1]*unit.StdDev())
		}, [][]float64{{0, 1}, {50, 9}}},
		{"cauchy(?, ?)", false, func(p []float64, x float64) float64 { return math.Atan2(p[1], p[0]-x) / math.Pi },
			[][]float64{{0, 1}, {-7, 0.01}}},
		{"triangular(min=?, mode=?, max=?)", false, func(p []float64, x float64) float64 { return distuv.NewTriangle(p[0], p[2], p[1], nil).CDF(x) },
			[][]float64{{0, 1, 5}, {2, 2, 3}, {-1, 4, 4}}},
		{"pert(min=?, mode=?, max=?)", false, func(p []float64, x float64) float64 {
			width := p[2] - p[0]
			return betaCDF(1+4*(p[1]-p[0])/width, 1+4*(p[2]-p[1])/width, (x-p[0])/width)
		}, [][]float64{{0, 1, 5}, {7.8, 7.9, 8}, {2, 2, 3}, {-1, 4, 4}}},
		{"gamma(shape=?, scale=?)", false, func(p []float64, x float64) float64 { return gammaCDF(p[0], x/p[1]) },
			[][]float64{{1e-4, 1}, {0.05, 1}, {0.999, 3}, {1, 1}, {2.5, 0.1}, {40, 1}, {1e4, 1}, {1e12, 2}}},
		{"gamma(shape=?, rate=?)", false, func(p []float64, x float64) float64 { return gammaCDF(p[0], x*p[1]) },
			[][]float64{{3, 4}, {0.5, 0.01}}},
		{"chi_squared(?)", false, func(p []float64, x float64) float64 { return distuv.ChiSquared{K: p[0]}.CDF(x) },
			[][]float64{{0.2}, {1}, {7}}},
		{"beta(?, ?)", false, func(p []float64, x float64) float64 { return betaCDF(p[0], p[1], x) },
			[][]float64{{0.001, 0.001}, {0.5, 0.5}, {1, 1}, {2, 3}, {0.02, 5}, {30, 0.7}, {3, 1e12}, {1e12, 2e12}}},
		{"student_t(?)", false, func(p []float64, x float64) float64 {
			if p[0] > large {
				return phi(x)
			}
			return distuv.StudentsT{Sigma: 1, Nu: p[0]}.CDF(x)
		}, [][]float64{{0.1}, {0.5}, {1}, {2}, {4.5}, {1e9}}},
		{"bernoulli(?)", true, func(p []float64, k float64) float64 { return distuv.Bernoulli{P: p[0]}.CDF(k) },
			[][]float64{{0.3}, {0.001}, {0.999}}},
		{"integer(?, ?)", true, func(p []float64, k float64) float64 { return (k - p[0] + 1) / (p[1] - p[0] + 1) },
			[][]float64{{1, 6}, {-40, 1000}, {0, 5e9}, {-1e15, 3e15}}},
		{"poisson(?)", true, func(p []float64, k float64) float64 { return poissonCDF(p[0], k) },
			[][]float64{{0.002}, {1}, {9.9}, {10}, {40}, {1000}, {9999}, {1e4}, {2e5}, {1e15}}},
		{"binomial(?, ?)", true, func(p []float64, k float64) float64 { return binomialCDF(p[0], p[1], k) },
			[][]float64{{1, 0.5}, {10, 0.3}, {20, 0.5}, {100, 0.95}, {100, 0.8}, {3000, 0.01}, {5e4, 0.4}, {1e12, 0.3}, {1e12, 2e-12}, {1e12, 1e-10}}},
		{"negative_binomial(mean=?, size=?)", true, func(p []float64, k float64) float64 {
			if k < 0 {
				return 0
			}
			if p[1] > large {
				return poissonCDF(p[0], k)
			}
			return betaCDF(p[1], k+1, p[1]/(p[0]+p[1]))
		}, [][]float64{{5, 2}, {0.1, 0.01}, {300, 0.4}, {2e4, 50}, {4, 1e12}}},
	}
}

// below is P(X < x).
func (f family) below(params []float64, x float64) float64 {
	if f.whole {
		x = math.Ceil(x) - 1
	}
	return f.cdf(params, x)
}
