package library_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }

func TestQuantilesInvertTheReference(t *testing.T) {
	for _, f := range families() {
		for _, params := range f.cases {
			call := filled(f.call, literals(params)...)
			found := sample(t, 256, fmt.Sprintf("level = choice([%s])", strings.Join(literals(levels()), ", ")), "level", withAt(call, "level"))
			for i, p := range found[0] {
				x, slack := found[1][i], 1e-7*min(p, 1-p)
				before, after := x-1, x
				if !f.whole {
					before, after = x-math.Abs(x)*1e-14-1e-300, x+math.Abs(x)*1e-14+1e-300
				}
				if f.cdf(params, before) > p+slack || !(f.cdf(params, after) >= p-slack) {
					t.Errorf("%s at %v is %v, where the probability is %v", call, p, x, f.cdf(params, x))
					break
				}
			}
		}
	}
}

func TestQuantilesAgainstMpmath(t *testing.T) {
	table, err := os.ReadFile("testdata/quantiles.tsv")
	if err != nil || len(table) == 0 {
		t.Fatal("no table:", err)
	}
	var worst float64
	for line := range strings.Lines(string(table)) {
		call, text, _ := strings.Cut(strings.TrimSpace(line), "\t")
		want, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		got := value(t, call)
		if worst = max(worst, math.Abs(got/want-1)); !near(got, want, 1e-9) {
			t.Errorf("%s = %v, want %v", call, got, want)
		}
	}
	t.Logf("worst relative error: %.2g", worst)
}

func TestKnownQuantiles(t *testing.T) {
	for call, want := range map[string]float64{
		"normal(0, 1, at=1e-300)":                                     -37.0470962993612,
		"cauchy(0, 1, at=1e-300)":                                     -1e300 / math.Pi,
		"exponential(rate=1, at=1e-300)":                              1e-300,
		"triangular(min=0, mode=0, max=1, at=1e-300)":                 5e-301,
		"truncate(exponential(rate=1), min=600, at=0.5)":              600 + math.Ln2,
		"truncate(pareto(shape=1, min=1), min=1e200, at=0.5)":         2e200,
		"truncate(gumbel(location=0, scale=1), min=500, at=0.5)":      500 + math.Ln2,
		"truncate(cauchy(0, 1), max=-1e100, at=0.5)":                  -2e100,
		"truncate(truncate(uniform(0, 9), min=2), max=4, at=0.25)":    2.5,
		"truncate(uniform(0, 9), 2, 4, at=1)":                         4,
		"truncate(5 to 20, min=0, at=0.95)":                           20,
		"truncate(5 to 20, min=10, at=0.9)":                           20,
		"truncate(-5 to 20, max=7.5, at=0.1)":                         -5,
		"truncate(poisson(1), min=100.5, at=0.5)":                     101,
		"truncate(integer(1, 6), min=2.5, max=4.5, at=0)":             3,
		"truncate(normal(3, 0), min=3, max=3)":                        3,
		"gamma(shape=2, scale=1, at=0)":                               0,
		"beta(2, 3, at=1)":                                            1,
		"student_t(3, at=0.5)":                                        0,
		"binomial(2, 0.5, at=0.25) + binomial(2, 0.5, at=0.75)":       1,
		"binomial(vary(2), 0.5, at=0.25) + bernoulli(0.1, at=0.9)":    0,
		"integer(1, 100, at=0.07) + 100 * integer(1, 100, at=0.0701)": 807,
		"poisson(1000, at=1e-100)":                                    408,
	} {
		if got := sample(t, 1, vary, call)[0][0]; !near(got, want, 1e-13) {
			t.Errorf("%s = %v, want %v", call, got, want)
		}
	}
}

// The search must end, and rise with the level, for shapes of any size.
func TestQuantilesOfAnyShape(t *testing.T) {
	const model = "a = 10^uniform(-%d, %[1]d); b = 10^uniform(-%[1]d, %[1]d); p = 0.4 * 10^-(300 * uniform(0, 1)^8); q = 1 - max(p, 1e-15)"
	for _, call := range []string{"gamma(shape=a, scale=1)", "beta(a, b)", "student_t(a)", "negative_binomial(mean=min(a, 1e15), size=max(b, 1e-9))", "binomial(round(min(a, 1e15)), 1 / (1 + b))"} {
		for _, decades := range []int{3, 15, 100} {
			finite := func(level string) string { return "clamp(" + withAt(call, level) + ", -1e308, 1e308)" }
			found := sample(t, draws()/100, fmt.Sprintf(model, decades), finite("p"), finite("0.5"), finite("q"), "a", "b", "p")
			for i := range found[0] {
				if !slices.IsSorted([]float64{found[0][i], found[1][i], found[2][i]}) {
					t.Errorf("%s for a = %v, b = %v, p = %v: %v, %v, %v", call, found[3][i], found[4][i], found[5][i], found[0][i], found[1][i], found[2][i])
					break
				}
			}
		}
	}
}

func TestFarTruncationsFit(t *testing.T) {
	for _, from := range []float64{6, 30, 37} {
		cdf := func(x float64) float64 { return 1 - phi(-x)/phi(-from) }
		upper, lower := fmt.Sprintf("truncate(normal(0, 1), min=%v)", from), fmt.Sprintf("-truncate(normal(0, 1), max=-%v)", from)
		for _, values := range sample(t, draws(), "", upper, lower) {
			fits(t, upper, values, cuts(t, upper, false), cdf)
		}
	}
}

func TestZeroWidthIsAConstant(t *testing.T) {
	for call, want := range map[string]float64{
		"uniform(?(5), 5)": 5, "normal(5, ?(0))": 5, "lognormal(mean=5, sd=?(0))": 5, "lognormal(mu=0, sigma=?(0))": 1,
		"exponential(mean=?(0))": 0, "gamma(shape=2, scale=?(0))": 0, "weibull(shape=2, scale=?(0))": 0,
		"gumbel(mean=5, sd=?(0))": 5, "cauchy(5, ?(0))": 5, "integer(?(5), 5)": 5,
		"triangular(min=?(5), mode=5, max=5)": 5, "pert(min=?(5), mode=5, max=5)": 5,
		"bernoulli(?(0))": 0, "bernoulli(?(1))": 1, "poisson(?(0))": 0, "negative_binomial(mean=?(0), size=2)": 0,
		"binomial(?(0), 0.5)": 0, "binomial(1e12, ?(0))": 0, "binomial(1e12, ?(1))": 1e12, "truncate(?(5) to 5, min=1)": 5,
	} {
		for _, call := range []string{filled(call, ""), filled(call, "vary")} {
			for _, values := range sample(t, 100, vary, call, withAt(call, "uniform(0, 1)"), "truncate("+call+", min=-1, max=1e13)") {
				if slices.Min(values) != want || slices.Max(values) != want {
					t.Errorf("%s runs from %v to %v, want %v", call, slices.Min(values), slices.Max(values), want)
				}
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for call, want := range map[string]string{
		"gamma(shape=?(-2), scale=1)":              "gamma: the shape must be finite and above 0 (shape = -2)",
		"beta(1, ?(0))":                            "b = 0",
		"binomial(?(2.5), 0.5)":                    "n = 2.5",
		"binomial(3, ?(1.5))":                      "p = 1.5",
		"integer(?(4), 3)":                         "min must not exceed max (min = 4, max = 3)",
		"poisson(?(2e15))":                         "mean = 2e+15",
		"pert(min=1, mode=?(5), max=3)":            "mode = 5",
		"normal(0, 1, at=?(1.5))":                  "normal: at must lie between 0 and 1 (at = 1.5)",
		"truncate(uniform(0, 1), min=?(2))":        "no probability between min and max",
		"truncate(normal(0, 1), min=?(1), max=1)":  "no probability between min and max",
		"truncate(normal(0, 1), min=?(40))":        "too little for float64",
		"truncate(normal(0, 0), min=?(1))":         "no probability between min and max",
		"truncate(beta(2, ?(3)), min=1)":           "no probability between min and max",
		"truncate(poisson(3), ?(1.2), 1.8)":        "no probability between min and max",
		"truncate(normal(0, 1), min=?(2), max=1)":  "min must not exceed max (min = 2, max = 1)",
		"truncate(normal(0, 1), min=log(?(-1)))":   "NaN",
		"truncate(normal(0, 1), ?(2))":             "name the ends",
		"truncate(2 * normal(0, 1), min=?(2))":     "needs a distribution written out",
		"truncate(normal(0, 1, at=0.5), min=?(2))": "at= belongs to truncate itself",
		"gamma(2, ?(3))":                           "gamma(shape=, scale=) or gamma(shape=, rate=)",
		"vast() + ?(1)":                            "unknown function vast",
	} {
		for _, call := range []string{filled(call, ""), filled(call, "vary")} {
			if _, err := run(t, 10, vary, call); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", call, err, want)
			}
		}
	}
}

func TestNaNIsRefusedForEveryParameter(t *testing.T) {
	for _, f := range families() {
		for i := range f.cases[0] {
			args := literals(f.cases[0])
			args[i] = "log(vary(-1))"
			name, _, _ := strings.Cut(f.call, "(")
			if _, err := run(t, 10, vary, filled(f.call, args...)); err == nil || !strings.Contains(err.Error(), name+": ") {
				t.Errorf("%s: got %v", filled(f.call, args...), err)
			}
		}
	}
}
