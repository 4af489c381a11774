package simulations_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func run(t *testing.T, text string, cfg pipeline.Config) (pipeline.Snapshot, error) {
	t.Helper()
	model, err := simulations.Compile(simulations.Spec{File: "m", Text: text})
	if err != nil {
		return pipeline.Snapshot{}, err
	}
	return model.Job().Watch(t.Context(), cfg)
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// holds checks that a run to 0.5% finds the truth, at a confidence that makes a miss a fault.
func holds(t *testing.T, text string, truth float64) {
	t.Helper()
	result, err := run(t, text, pipeline.Config{Seed: 1, Within: pipeline.Target{Relative: 0.005}, Confidence: 0.99999})
	if err != nil {
		t.Errorf("%s: %v", text, err)
	} else if e := result.Estimates[0]; result.Status != pipeline.Reached || truth < e.Low || truth > e.High {
		t.Errorf("%s: %s in [%v, %v], want %v; %v", text, result.Status, e.Low, e.High, truth, result.Notes)
	}
}

func TestKnownAnswers(t *testing.T) {
	for text, truth := range map[string]float64{
		"mean(uniform(max=5, min=1)^2)":                                                 31.0 / 3,
		"mean(normal(uniform(0, 2), 2)^2)":                                              4 + 4.0/3,
		"x = lognormal(mean=3, sd=2); sqrt(mean(x^2) - mean(x)^2) + mean(x)":            5,
		"mean(exponential(rate=4)) + mean(exponential(mean=2)^2)":                       8.25,
		"bernoulli(uniform(0, 0.5))":                                                    0.25,
		"prob(poisson(0.7) == 1)":                                                       0.7 * math.Exp(-0.7),
		"mean((poisson(5000) - 5000)^2)":                                                5000,
		"mean((poisson(1e9) - 1e9)^2)":                                                  1e9,
		"m = uniform(0, 60); mean((poisson(m) - m)^2)":                                  30,
		"m = 35 + floor(uniform(0, 1.000001)); prob(poisson(m) == 35)":                  0.06727317,
		"s = 0; n = 0; while s <= 1 { s += uniform(0, 1); n += 1 }; mean(n)":            math.E,
		"t = 0; for i in 1..poisson(3) { t += exponential(mean=i) }; mean(t)":           7.5,
		"x = normal(0, 1); y = 0; if x > 0 { y = sqrt(x)^2 }; mean(y)":                  1 / math.Sqrt(2*math.Pi),
		"fn big() { while true { u = uniform(0, 1); if u > 0.8 { return u } } }\nbig()": 0.9,
		"mean(clamp(uniform(-1, 3), 0, 1) + sign(uniform(-1, 3)))":                      0.625 + 0.5,
		"mean(mod(round(uniform(-10.5, -0.5)), 5))":                                     2,
		"mean(2^-ceil(uniform(0, 2)) + cos(uniform(0, pi / 2)))":                        0.375 + 2/math.Pi,
		"param k = 5; fn f(x) = x + k; t = 0; for k in 1..300 { t += f(0) }; t":         1500,
		"mean(uniform(0, 2)) + poisson(0)":                                              1,
		"mean(normal(7, 0)) + uniform(1, 1)":                                            8,
	} {
		holds(t, text, truth)
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		"x = normal(3, 1)\nmean(log(x))":                            `^m:2:6: a statistic needs finite numbers \(log\(x\) = NaN, x = -0\.\d+\), in sample \d+$`,
		"mean(exp(normal(0, 300)))":                                 `^m:1:6: a statistic needs finite numbers \(.* = inf\)`,
		"prob(log(normal(3, 1)) > 0)":                               `^m:1:6: NaN cannot be compared`,
		"mean(max(0, sqrt(normal(3, 1))))":                          `^m:1:13: NaN cannot be compared`,
		"mean(clamp(sqrt(normal(3, 1)), 0, 1))":                     `^m:1:6: clamp: NaN cannot be compared`,
		"mean(sign(sqrt(normal(3, 1))))":                            `^m:1:6: sign: NaN cannot be compared`,
		"mean(normal(0, normal(3, 1)))":                             `^m:1:6: normal: sd must be finite and not negative \(sd = -`,
		"mean(poisson(log(normal(9, 3))^2))":                        `^m:1:6: poisson: .* \(mean = NaN\)`,
		"t = 0; for i in 1..uniform(1, 3) { t += 1 }; t":            `^m:1:20: a loop's bound must be a whole number`,
		"prob(poisson(0.1))":                                        `^m:1:6: a condition must be true or false .* = 2\)`,
		"n = poisson(2); assert n < 9, \"too many\"; n":             `^m:1:17: too many \(n = (9|1\d)\)`,
		"t = 0; for i in 1..poisson(2) { assert i < 9; t += 1 }; t": `^m:1:33: the check i < 9 fails \(i = 9\)`,
	} {
		var messages []string
		for _, workers := range []int{1, 5} {
			_, err := run(t, text, pipeline.Config{Seed: 1, Workers: workers, Continuous: true, MaxSamples: 1e6})
			if fault, ok := errors.AsType[*pipeline.Fault](err); !ok || !regexp.MustCompile(want).MatchString(fault.Message) {
				t.Fatalf("%s: got %v, want %s", text, err, want)
			}
			messages = append(messages, err.Error())
		}
		if messages[0] != messages[1] {
			t.Errorf("the fault depends on the workers: %q", messages)
		}
	}
}

func TestAFormulaDoesNotHideNaN(t *testing.T) {
	for _, formula := range []string{"max(log(m - 5), 0)", "min(0, log(m - 5))", "clamp(sqrt(m - 5), 0, 1)"} {
		result, err := run(t, "m = mean(uniform(0, 1)); estimate "+formula+" within 0.1", pipeline.Config{})
		if err != nil || result.Status != pipeline.Unreachable {
			t.Errorf("%s: got %s, %v", formula, result.Status, err)
		}
	}
}

func TestDocumentedModels(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	found := 0
	for _, page := range pages {
		for _, example := range regexp.MustCompile("(?s)```settle\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			found++
			if result, err := run(t, example[1], pipeline.Config{Seed: 1, MaxSamples: 1 << 15}); err != nil || result.Status == pipeline.Unreachable {
				t.Errorf("%s: %v %v\n%s", page, err, result.Notes, example[1])
			}
		}
	}
	if found == 0 {
		t.Error("the docs show no model")
	}
}
