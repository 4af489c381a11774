package simulations_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func absolute(margin float64) pipeline.Target { return pipeline.Target{Absolute: margin} }
func relative(share float64) pipeline.Target  { return pipeline.Target{Relative: share} }

// stopper compiles a model, and gives a function that runs it.
func stopper(t *testing.T, text string, target pipeline.Target) func(seed, most uint64) pipeline.Snapshot {
	t.Helper()
	model, err := simulations.Compile(simulations.Spec{File: "model", Text: text, Method: "plain"})
	if err != nil {
		t.Fatal(err)
	}
	return func(seed, most uint64) pipeline.Snapshot {
		t.Helper()
		s, err := model.Job().Watch(t.Context(), pipeline.Config{Seed: seed, Within: target, MaxSamples: most, Workers: 1})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
}

func onlyIfSlow(t *testing.T) {
	if os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("needs SETTLE_SLOW=1")
	}
}

// pareto is the text of a Pareto draw from 1 up.
func pareto(shape string) string { return "uniform(0, 1)^(-1 / " + shape + ")" }

const petersburg = "2^ceil(-log2(uniform(0, 1)))"

func TestAStopHoldsTheTruth(t *testing.T) {
	const most = 1 << 24
	seeds := uint64(3)
	if os.Getenv("SETTLE_SLOW") == "1" {
		seeds = 200
	}
	for _, c := range []struct {
		text      string
		target    pipeline.Target
		truth     float64
		mayRefuse bool
	}{
		{"lognormal(mu=0, sigma=2)", absolute(0.4), math.Exp(2), false},
		{"lognormal(mu=0, sigma=2)", relative(0.5), math.Exp(2), false},
		{"lognormal(mu=0, sigma=2.5)", relative(0.3), math.Exp(3.125), false},
		{pareto("2.2"), absolute(0.03), 2.2 / 1.2, false},
		{"1e9 - " + pareto("2.05"), absolute(0.1), 1e9 - 2.05/1.05, false},
		{"max(normal(0, 1) - 3.5, 0)", relative(0.3), 5.848091842142e-5, false},
		{"u = uniform(0, 1); u + 1e4 * (u < 1e-3)", relative(0.1), 10.5, false},
		{"u = uniform(0, 1); u + 1e3 * (u < 1e-2) + 1e4 * (u < 1e-3) + 1e5 * (u < 1e-4)", relative(0.2), 30.5, false},
		{"(uniform(0, 1) < 1e-3) * lognormal(mu=0, sigma=1)", relative(0.2), 1e-3 * math.Exp(0.5), false},
		{"if uniform(0, 1) < 1e-5 then 1e6 else 1", relative(0.3), 10.99999, false},
		{"min(1 / uniform(0, 1), 1e4)", relative(0.1), 1 + math.Log(1e4), false},
		{"normal(0.01, 1)", relative(0.3), 0.01, false},
		{pareto("1.8"), absolute(0.1), 2.25, true},
		{pareto("1.5"), absolute(0.2), 3, true},
		{pareto("1.5"), absolute(2), 3, true},
		{pareto("1.3"), relative(0.5), 1.3 / 0.3, true},
		{pareto("1.1"), absolute(10), 11, true},
		{"u = uniform(0, 1); log(u) / sqrt(u)", absolute(0.05), -4, true},
		{"lognormal(mu=0, sigma=3)", relative(0.3), math.Exp(4.5), true},
		{"lognormal(mu=0, sigma=4)", relative(0.5), math.Exp(8), true},
		{"lognormal(mu=0, sigma=4.9)", absolute(1e5), math.Exp(4.9 * 4.9 / 2), true},
	} {
		t.Run(c.text, func(t *testing.T) {
			run := stopper(t, c.text, c.target)
			var misses, refusals, samples float64
			for seed := range seeds {
				limit := uint64(most)
				if c.mayRefuse {
					limit /= 8
				}
				s := run(seed, limit)
				samples += float64(s.Samples)
				switch e := s.Estimates[0]; {
				case s.Status != pipeline.Reached:
					refusals++
				case e.Low > c.truth || e.High < c.truth:
					misses++
				}
			}
			t.Logf("%v missed, %v refused, %.3g samples a run", misses, refusals, samples/float64(seeds))
			if chance := (distuv.Binomial{N: float64(seeds), P: 0.05}).Survival(misses - 1); chance < 0.001 || refusals > 0 && !c.mayRefuse {
				t.Errorf("%v missed and %v refused of %d", misses, refusals, seeds)
			}
		})
	}
}

func TestNoTargetIsLooseEnoughWithoutAMean(t *testing.T) {
	for _, text := range []string{
		"1 / uniform(0, 1)", "normal(0, 1) / normal(0, 1)", "1e12 + tan(uniform(-pi / 2, pi / 2))", pareto("0.8"), pareto("0.1"),
		"exp(exponential(rate=1))", "mean(uniform(0, 1)) / mean(1 / uniform(0, 1))",
	} {
		run, reached := stopper(t, text, absolute(1e300)), 0
		const seeds = 50
		for seed := range uint64(seeds) {
			if run(seed, 1<<18).Status == pipeline.Reached {
				reached++
			}
		}
		if t.Log(text, reached); reached > seeds/10 {
			t.Errorf("%s reached its target in %d of %d runs", text, reached, seeds)
		}
	}
}

func TestAHopelessRunEndsAndSaysWhy(t *testing.T) {
	onlyIfSlow(t)
	percent := relative(0.01)
	for _, c := range []struct {
		text   string
		target pipeline.Target
		cause  string
	}{
		{"1 / uniform(0, 1)", percent, "seems infinite"},
		{"normal(0, 1) / normal(0, 1)", absolute(0.01), "seems infinite"},
		{petersburg, percent, "seems infinite"},
		{pareto("0.1"), relative(0.5), "mean seems infinite"},
		{"lognormal(mu=0, sigma=10)", percent, "too rare to sample"},
		{"sd(exp(exponential(rate=1.5)))", percent, "the variance seems infinite or undefined"},
		{pareto("1.5"), absolute(1e-5), "too heavy"},
		{"sin(uniform(-5, 5))", percent, "seems to be zero"},
		{"normal(0, 1)", relative(2), "seems to be zero"},
		{"normal(0, 1)", pipeline.Target{Digits: 2}, "seems to be zero"},
		{"mean(uniform(0, 1)) - mean(uniform(0, 1))", percent, "seems to be zero"},
		{"prob(uniform(0, 1) < 0.5) - 0.5", percent, "seems to be zero"},
		{"x = uniform(0, 1); mean(x - x)", percent, "zero"},
		{"x = uniform(0, 1); 1 / mean(x - x)", percent, "no bound"},
		{"1 / mean(uniform(-1, 1))", absolute(1), "no bound"},
		{"mean(uniform(0, 1)) / mean(uniform(-1, 1))", percent, "no bound"},
		{"1 / prob(uniform(0, 1) > 2)", percent, "never happened"},
		{"prob(uniform(0, 1) > 2)", percent, "only to lie below"},
		{"max(uniform(0, 1) - 2, 0)", percent, "zero in every sample"},
		{"uniform(0, 1)", absolute(1e-30), "float64"},
		{"normal(1e15, 1)", absolute(0.001), "float64"},
	} {
		t.Run(c.text, func(t *testing.T) {
			s := stopper(t, c.text, c.target)(1, 1<<32)
			t.Log(s.Samples, s.Elapsed, s.Notes)
			if s.Status != pipeline.Unreachable || !strings.Contains(strings.Join(s.Notes, "\n"), c.cause) {
				t.Errorf("%s after %d samples, with notes %q; want %q", s.Status, s.Samples, s.Notes, c.cause)
			}
		})
	}
}

func TestALongRunIsNotRefused(t *testing.T) {
	onlyIfSlow(t)
	for _, text := range []string{
		"uniform(0, 1)", "prob(uniform(0, 1) < 1e-8)", "uniform(-1, 1.001)", "lognormal(mu=0, sigma=2)", pareto("2.2"),
		"u = uniform(0, 1); u + 1e9 * (u < 1e-7)", "min(1 / uniform(0, 1), 1e6)", "u = uniform(0, 1); (u < 1e-7) * u",
	} {
		if s := stopper(t, text, relative(1e-9))(1, 5<<28); s.Status != pipeline.Limit {
			t.Errorf("%s: %s after %d samples, with notes %q", text, s.Status, s.Samples, s.Notes)
		}
	}
}
