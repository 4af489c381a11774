package simulations_test

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func runBy(t *testing.T, method, text string, cfg pipeline.Config) pipeline.Snapshot {
	t.Helper()
	model, err := simulations.Compile(simulations.Spec{File: "m", Text: text, Method: method})
	if err != nil {
		t.Fatal(err)
	}
	result, err := model.Job().Watch(t.Context(), cfg)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return result
}

func TestRareEvents(t *testing.T) {
	seeds, confidence, allowed := uint64(1), 0.9999, 0
	if os.Getenv("SETTLE_SLOW") != "" {
		seeds, confidence, allowed = 12, 0.99, 2
	}
	for line := range strings.Lines(read(t, "testdata/rare.tsv")) {
		if strings.Contains(line, "SETTLE_SLOW") && os.Getenv("SETTLE_SLOW") == "" {
			break
		}
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(line, "\t")
		truth, _ := strconv.ParseFloat(fields[1][1:], 64)
		within, relative := strings.CutSuffix(strings.Fields(fields[2])[1], "%")
		var target pipeline.Target
		if target.Absolute, _ = strconv.ParseFloat(within, 64); relative {
			target = pipeline.Target{Relative: target.Absolute / 100}
		}
		misses := 0
		for seed := range seeds {
			result := runBy(t, "auto", fields[3], pipeline.Config{Seed: seed, Within: target, Confidence: confidence, MaxSamples: 3e7})
			if result.Status != pipeline.Reached || result.Method != "importance" {
				t.Errorf("%s, seed %d: %s by %s; %v", fields[0], seed, result.Status, result.Method, result.Notes)
			}
			if e := result.Estimates[0]; truth < e.Low || truth > e.High {
				misses++
			}
		}
		if misses > allowed {
			t.Errorf("%s: %d of %d intervals miss %v", fields[0], misses, seeds, truth)
		}
	}
}

func TestARegionThatNoLobeFitsIsLeftToPlainSamples(t *testing.T) {
	const side = 3.167124183311986e-5 // beyond 4
	for text, truth := range map[string]float64{
		"prob(normal(0, 1) > 4 or integer(1, 30000) == integer(1, 30000))":        side + (1-side)/30000,
		"prob(normal(0, 1) > 4 or mod(integer(1, 1e7) * 7919, 25000) == 17)":      side + (1-side)/25000,
		"mean(uniform(0, 1) + 1e4 * (abs(uniform(0, 1) - uniform(0, 1)) < 5e-6))": 0.6,
	} {
		for seed := range uint64(3) {
			result := runBy(t, "auto", text, pipeline.Config{Seed: seed, Within: pipeline.Target{Relative: 0.25}, Confidence: 0.999})
			if e := result.Estimates[0]; result.Status != pipeline.Reached || result.Method == "importance" || truth < e.Low || truth > e.High {
				t.Errorf("%s, seed %d: %s by %s, in [%v, %v]; want %v", text, seed, result.Status, result.Method, e.Low, e.High, truth)
			}
		}
	}
}

func TestWeightsHideNothingPastTheirLimits(t *testing.T) {
	beyond := func(x float64) float64 { return math.Erfc(x/math.Sqrt2) / 2 }
	const family = "x = [normal(10, 1) + 1e7 * bernoulli(1e-3) * bernoulli(1e-3) for i in 1..%d]; estimate p[i] = mean(x[i]) for i in 1..%[1]d"
	cases := map[string]float64{
		"m = 0; while bernoulli(0.998) { m = max(m, normal(0, 1)) }; prob(m > 6)":                             499 * beyond(6),
		"prob(max(normal(0, 1) + normal(0, 1) for i in 1..60) > 8.5)":                                         60 * beyond(8.5/math.Sqrt2),
		"a = bernoulli(1e-6); s = sum(uniform(0, 1) for i in 1..1100); mean(s + 1e9 * (a + bernoulli(1e-6)))": 2550,
		fmt.Sprintf(family, 20): 20,
	}
	if os.Getenv("SETTLE_SLOW") != "" {
		cases[fmt.Sprintf(family, 200)] = 20
		cases["prob(max(normal(0, 1) for i in 1..1000) > 6)"] = 1000 * beyond(6)
		cases["prob(max(normal(0, 1) for i in 1..2000) > 6)"] = 2000 * beyond(6)
		cases["m = 0; for i in 1..poisson(400) { if bernoulli(0.005) { m = max(m, normal(0, 1)) } }; prob(m > 5.5)"] = 2 * beyond(5.5)
		cases["f = bernoulli(1e-7); t = 0; while not f and t < 1500 { t += 1; f = bernoulli(1e-9 * (t > 1400)) }; prob(f)"] = 2e-7
	}
	for text, truth := range cases {
		result := runBy(t, "auto", text, pipeline.Config{Seed: 1, Within: pipeline.Target{Relative: 0.1}, Confidence: 0.9999, MaxSamples: 2.5e6})
		if result.Status != pipeline.Reached && result.Method == "plain" {
			continue
		}
		for _, e := range result.Estimates {
			if truth < e.Low || truth > e.High {
				t.Errorf("%s: %s by %s, %s in [%v, %v]; want %v", text, result.Status, result.Method, e.Name, e.Low, e.High, truth)
			}
		}
	}
}

// In a few seeds of a hundred, a pilot's few plain samples meet this loss and the shortest run does not.
func TestALossThatOnlyAPilotMetIsNotForgotten(t *testing.T) {
	const text, truth = "mean(uniform(0, 1) + 1e3 * (0.3 < uniform(0, 1) < 0.30006))", 0.56
	for seed := range uint64(60) {
		result := runBy(t, "auto", text, pipeline.Config{Seed: seed, Within: pipeline.Target{Relative: 0.05}, Confidence: 0.9999})
		if e := result.Estimates[0]; truth < e.Low || truth > e.High {
			t.Errorf("seed %d: %s by %s, in [%v, %v]", seed, result.Status, result.Method, e.Low, e.High)
		}
	}
}

func TestAutoChooses(t *testing.T) {
	for _, c := range []struct {
		text, method  string
		within, truth float64
	}{
		{"mean(sin(uniform(0, pi)) * uniform(0, pi))", "sobol", 1e-5, 1},
		{"quantile(uniform(0, 1) + uniform(0, 1), 0.875)", "sobol", 1e-4, 1.5},
		{"mean(abs(sum(normal(0, 1) for i in 1..16)))", "rotated sobol", 1e-4, 3.1915382432114616},
		{"prob(sum(normal(0, 1) * (-1)^i for i in 1..16) > 0)", "rotated sobol", 1e-4, 0.5},
		{"mean(sum(normal(0, 1) for i in 1..poisson(20)))", "plain", 0.02, 0},
		{"estimate mean(sum(normal(0, 1) for i in 1..poisson(20))); estimate mean(uniform(0, 1))", "plain", 0.01, 0},
	} {
		result := runBy(t, "auto", c.text, pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: c.within}, Confidence: 0.999, MaxSamples: 2e7})
		if e := result.Estimates[0]; result.Status != pipeline.Reached || result.Method != c.method || c.truth < e.Low || c.truth > e.High {
			t.Errorf("%s: %s by %s after %d samples, in [%v, %v]; want %v by %s", c.text, result.Status, result.Method, result.Samples, e.Low, e.High, c.truth, c.method)
		}
	}
}

func TestAPushedDrawsErrorIsANote(t *testing.T) {
	const text = "z = normal(0, 1); assert z < 6.9, \"too far\"; n = 0; while n < sqrt(7.5 - z) { n += 1 }; prob(z > 5 and n > 0)"
	result := runBy(t, "auto", text, pipeline.Config{Seed: 1, Within: pipeline.Target{Relative: 0.02}, Confidence: 0.999})
	const truth = 2.866515718791939e-7
	if e := result.Estimates[0]; result.Status != pipeline.Reached || truth < e.Low || truth > e.High ||
		len(result.Notes) != 1 || !strings.HasPrefix(result.Notes[0], "m:1:19: too far, but only where draws were pushed") {
		t.Errorf("got %s, [%v, %v], %q", result.Status, e.Low, e.High, result.Notes)
	}
}

func TestWeightsDoNotHideAnInfiniteMean(t *testing.T) {
	for _, text := range []string{"mean(1 / uniform(0, 1))", "mean((1 - uniform(0, 1))^-2)", "mean(pareto(shape=0.9, min=1))", "mean(exp(normal(0, 1)^2 / 2))"} {
		for seed := range uint64(3) {
			if result := runBy(t, "auto", text, pipeline.Config{Seed: seed, Within: pipeline.Target{Relative: 0.05}, MaxSamples: 1 << 21}); result.Status == pipeline.Reached {
				t.Errorf("%s, seed %d: reached %v by %s", text, seed, result.Estimates[0].Value, result.Method)
			}
		}
	}
}
