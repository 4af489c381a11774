package main

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// A knownModel has one estimate, whose exact value is known and not zero.
type knownModel struct {
	name, text string
	truth      float64
	effort     uint64 // how many times the usual samples it needs before an interval means much
}

func knownModels() []knownModel {
	z := distuv.UnitNormal
	const pair = "z = mvnormal([0, 0], [[1, 0.6], [0.6, 1]]); "
	return []knownModel{
		{"Uniform mean", "uniform(0, 1)", 0.5, 1},
		{"Normal mean at 1e9", "normal(1e9, 1)", 1e9, 1},
		{"Exponential mean", "exponential(rate=4)", 0.25, 1},
		{"Poisson mean", "poisson(0.3)", 0.3, 1},
		{"Product of five", "product(uniform(0, 2) for i in 1..5)", 1, 1},
		{"European call", "exp(-5%) * mean(max(100 * exp(0.03 + 0.2 * normal(0, 1)) - 100, 0))", 10.450583572185565, 1},
		{"Far payoff", "max(normal(0, 1) - 2.5, 0)", z.Prob(2.5) - 2.5*z.Survival(2.5), 1},
		{"Lognormal, sigma 2", "lognormal(mu=0, sigma=2)", math.Exp(2), 4},
		{"Pareto, shape 2.2", "pareto(shape=2.2, min=1)", 2.2 / 1.2, 4},
		{"Logarithmic pole", "-log(uniform(0, 1))", 1, 1},
		{"Rare large loss", "uniform(0, 1) + 1000 * bernoulli(0.001)", 1.5, 1},
		{"Random loop", "s = 0; n = 0; while s <= 1 { s += uniform(0, 1); n += 1 }; mean(n)", math.E, 1},
		{"Compound Poisson", "t = 0; for i in 1..poisson(0.5) { t += exponential(mean=2) }; mean(t)", 1, 1},

		{"Fair coin", "prob(uniform(0, 1) < 0.5)", 0.5, 1},
		{"Step at 0.996", "prob(uniform(0, 1) > 0.996)", 0.004, 1},
		{"Event of 3.5 sigma", "prob(normal(0, 1) > 3.5)", z.Survival(3.5), 4},
		{"Quarter circle", "4 * prob(uniform(0, 1)^2 + uniform(0, 1)^2 < 1)", math.Pi, 1},
		{"Buffon's needle", "2 / prob(uniform(0, 1) < sin(uniform(0, pi / 2)))", math.Pi, 1},

		{"Ratio of means", "u = uniform(0, 1); mean(u * u) / mean(u)", 2.0 / 3, 1},
		{"Logarithm of a mean", "log(mean(exp(normal(0, 1))))", 0.5, 1},
		{"Larger of equal means", "max(mean(uniform(0, 1)), mean(uniform(0, 1)))", 0.5, 1},
		{"Flat point", "1 + mean(uniform(-1, 1))^2", 1, 1},

		{"Normal sd", "sd(normal(1e6, 2))", 2, 1},
		{"Lognormal sd", "sd(lognormal(mu=0, sigma=0.7))", math.Sqrt(math.Expm1(0.49) * math.Exp(0.49)), 4},
		{"Exponential variance", "variance(exponential(mean=3))", 9, 1},
		{"Coefficient of variation", "x = exponential(mean=3); sd(x) / mean(x)", 1, 1},
		{"Covariance", "u = uniform(0, 1); covariance(u, u * u)", 1.0 / 12, 1},
		{"Correlation", pair + "correlation(z[1], z[2])", 0.6, 1},

		{"Exponential median", "median(exponential(mean=1))", math.Ln2, 1},
		{"Lognormal 99% point", "quantile(lognormal(mu=0, sigma=1), 99%)", math.Exp(z.Quantile(0.99)), 1},
		{"Quantile on an atom", "quantile(floor(10 * uniform(0, 1)), 0.55)", 5, 1},
		{"Interquartile range", "x = normal(0, 1); quantile(x, 75%) - quantile(x, 25%)", 2 * z.Quantile(0.75), 1},
		{"Normal tail mean", "tail_mean(normal(0, 1), 99%)", z.Prob(z.Quantile(0.99)) / 0.01, 1},
		{"Exponential tail mean", "tail_mean(exponential(mean=1), 90%)", 1 + math.Ln10, 1},

		{"Conditional mean", "x = normal(0, 1); mean(x given x > 1)", z.Prob(1) / z.Survival(1), 4},
		{"Conditional probability", "u = uniform(0, 1); prob(u > 0.9 given u > 0.5)", 0.2, 2},
		{"Conditional median", "x = exponential(mean=1); median(x given x > 1)", 1 + math.Ln2, 2},
	}
}
