package main

import (
	"context"
	"path/filepath"
	"slices"
)

// A drawing is one distribution in settle and in NumPy.
type drawing struct{ name, settle, numpy string }

// In the names, ~ marks parameters that differ between samples.
func drawings() []drawing {
	return []drawing{
		{"uniform", "uniform(2, 5)", "rng.uniform(2, 5, N)"},
		{"normal", "normal(2, 5)", "rng.normal(2, 5, N)"},
		{"lognormal", "lognormal(mu=1, sigma=0.5)", "rng.lognormal(1, 0.5, N)"},
		{"expon", "exponential(mean=2)", "rng.exponential(2, N)"},
		{"weibull", "weibull(shape=1.5, scale=1)", "rng.weibull(1.5, N)"},
		{"pareto", "pareto(shape=5, min=1) - 1", "rng.pareto(5, N)"},
		{"gumbel", "gumbel(location=1, scale=2)", "rng.gumbel(1, 2, N)"},
		{"cauchy", "cauchy(0, 1) < 1", "rng.standard_cauchy(N) < 1"},
		{"triangular", "triangular(min=0, mode=1, max=5)", "rng.triangular(0, 1, 5, N)"},
		{"pert", "pert(min=0, mode=0.2, max=1)", "rng.beta(1.8, 4.2, N)"},
		{"gamma", "gamma(shape=2.5, scale=2)", "rng.gamma(2.5, 2, N)"},
		{"gamma 0.3", "gamma(shape=0.3, scale=2)", "rng.gamma(0.3, 2, N)"},
		{"gamma ~", "gamma(shape=uniform(1, 5), scale=2)", "rng.gamma(rng.uniform(1, 5, N), 2)"},
		{"chi2", "chi_squared(7)", "rng.chisquare(7, N)"},
		{"beta", "beta(2, 3)", "rng.beta(2, 3, N)"},
		{"beta 0.5", "beta(0.5, 0.5)", "rng.beta(0.5, 0.5, N)"},
		{"student_t", "student_t(5)", "rng.standard_t(5, N)"},
		{"bernoulli", "bernoulli(0.3)", "rng.binomial(1, 0.3, N)"},
		{"integer", "integer(1, 6)", "rng.integers(1, 7, N)"},
		{"poisson", "poisson(4)", "rng.poisson(4, N)"},
		{"pois 1e9", "poisson(1e9)", "rng.poisson(1e9, N)"},
		{"pois ~", "poisson(uniform(0, 10))", "rng.poisson(rng.uniform(0, 10, N))"},
		{"pois ~100", "poisson(uniform(50, 150))", "rng.poisson(rng.uniform(50, 150, N))"},
		{"binomial", "binomial(100, 0.4)", "rng.binomial(100, 0.4, N)"},
		{"binom 1e9", "binomial(1e9, 0.4)", "rng.binomial(10**9, 0.4, N)"},
		{"binom ~", "binomial(200, uniform(0, 1))", "rng.binomial(200, rng.random(N))"},
		{"negbin", "negative_binomial(mean=6, size=2)", "rng.negative_binomial(2, 0.25, N)"},
		{"negbin 600", "negative_binomial(mean=600, size=2)", "rng.negative_binomial(2, 2 / 602, N)"},
	}
}

// settle's time includes taking the mean, and NumPy's does not.
func drawSpeed(ctx context.Context, l *lab) error {
	if !l.canImport(ctx, "numpy") {
		return nil
	}
	numpy := l.peer("numpy", l.cores[0], l.python, filepath.Join(l.sources, "peers", "draws.py"))
	l.heading("draw", "settle", "numpy", "ratio")
	var ratios []float64
	for _, d := range drawings() {
		settle := contender{"settle", func(ctx context.Context, _ string) (measurement, error) {
			return measureSettle(ctx, pinned(l.cores[:1], []string{l.settle, "run", "-e", "mean(" + d.settle + ")",
				"--json", "--method", "plain", "--continuous", "--max-time", l.length.String(), "--workers", "1"}))
		}}
		rates, err := l.alternate(ctx, d.numpy, settle, numpy)
		if err != nil {
			return err
		}
		ratios = append(ratios, rates[0]/rates[1])
		l.row(d.name, rates[0]/1e6, rates[1]/1e6, rates[0]/rates[1])
	}
	l.atLeast("least", slices.Min(ratios), 3)
	return nil
}
