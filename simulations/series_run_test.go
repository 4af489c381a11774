package simulations_test

import (
	"context"
	"fmt"
	"log"
	"math/big"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func ExampleCompile_series() {
	model, err := simulations.Compile(simulations.Spec{
		File: "zeta",
		Text: "param s = 2; sum(n^-s for n in 1..inf)",
		Set:  map[string]string{"s": "1.5"},
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := model.Job().Watch(context.Background(), pipeline.Config{Within: pipeline.Target{Digits: 40}})
	if err != nil {
		log.Fatal(err)
	}
	zeta := result.Estimates[0]
	fmt.Println(result.Status, result.Method, zeta.Bound, zeta.Decimal.Value)
	// Output: reached levin estimated 2.612375348685488343348567567924071630571
}

func TestExactValues(t *testing.T) {
	for model, want := range map[string]string{
		"sqrt(2)":                  "1.4142135623730950488",
		"(0.1 + 0.2 - 0.3) * 1e17": "0",
		"0.1 + 0.2":                "0.3",
		"x = [3, 1, 2]; x[2] = 5; sort(x)[3] + median(x) + argmin(x) + len(x)":                                                             "14",
		"t = 0; i = 0; while true { i += 1; if i == 2 { continue }; if i > 4 { break }; t += 1 / i }; t":                                   "1.5833333333333333333",
		"round(-2.5) + ceil(0.1) + mod(-1, 3) + clamp(7, 0, 2) + sign(-4) + floor(log10(1000))":                                            "4",
		"sum(1000^n / factorial(n) for n in 0..inf)":                                                                                       "1.9700711140170469939e434",
		"sum((-1000)^n / factorial(n) for n in 0..inf)":                                                                                    "5.0759588975494567653e-435",
		"product(1 - 4 / n^2 for n in 1..inf)":                                                                                             "0",
		"fn zeta(s) = sum(n^-s for n in 1..inf); zeta(2)^2 / zeta(4)":                                                                      "2.5000000000000000000",
		"fn f(n) { if mod(n, 2) == 0 { return 2 }; s = 1; if n == 1000 { s = 9 }; return s }; sum(f(n) / n^2 for n in 1..inf) / pi^2 * 24": "5.0000000000000000000",
		"sum(1 / (n * log(n)^2) for n in 2..inf)":                                                                                          "2.1097428012368919745",
	} {
		if result := toDigits(t, model, 20); result.Status != pipeline.Reached || result.Estimates[0].Decimal.Value != want {
			t.Errorf("%s: %s with %+v, want %s", model, result.Status, result.Estimates[0].Decimal, want)
		}
	}
}

func TestAnUndefinedTermIsNamed(t *testing.T) {
	for model, want := range map[string]string{
		"sum(1 / n^2 for n in 0..inf)":                                      "index 0 is undefined",
		"sum(1 / (n - 1000)^2 for n in 1..inf)":                             "index 1000 is undefined",
		"sum(1 / (0.1 * n - 3)^2 for n in 1..inf)":                          "index 30 is undefined",
		"sum(sqrt(500 - n) / n^3 for n in 1..inf)":                          "index 501 is undefined",
		"sum(0.5^n / (n - 900) for n in 1..inf)":                            "index 900 is undefined",
		"sum(1 / (n - 7) for n in 1..inf)":                                  "index 7 is undefined",
		"x = [1, 2]; sum(x[n] / n^2 for n in 1..inf)":                       "index 3 is undefined",
		"fn f(n) { assert n < 40; return n^-2 }; sum(f(n) for n in 1..inf)": "index 40 is undefined",
	} {
		for _, method := range []string{"auto", "plain"} {
			_, err := sumOf(t.Context(), simulations.Spec{Text: model, Method: method}, pipeline.Config{})
			if err == nil || !strings.HasPrefix(err.Error(), "model:1:") || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %s: got %v, want %q", model, method, err, want)
			}
		}
	}
}

func TestEveryWorkerCountGivesTheSameDigits(t *testing.T) {
	chudnovsky, _ := simulations.Lookup("chudnovsky")
	for model, digits := range map[string]int{chudnovsky.Text: 20_000, "sum(log(n) / n^2 for n in 1..inf)": 40} {
		var values []string
		for _, workers := range []int{1, 5} {
			cfg := pipeline.Config{Within: pipeline.Target{Digits: digits}, Workers: workers}
			result, err := sumOf(t.Context(), simulations.Spec{Text: model}, cfg)
			if err != nil || result.Status != pipeline.Reached {
				t.Fatal(result.Status, err)
			}
			values = append(values, fmt.Sprint(*result.Estimates[0].Decimal, result.Samples))
		}
		if values[0] != values[1] {
			t.Errorf("%s: the results differ", model)
		}
	}
}

// Each method is checked against another that shares none of its mathematics.
func TestAThousandDigitsOfPi(t *testing.T) {
	want := toDigits(t, "4 * atan(1)", 1000).Estimates[0].Decimal.Value
	for _, model := range []string{
		"sqrt(6 * sum(1 / n^2 for n in 1..inf))",
		"4 * sum((-1)^n / (2*n + 1) for n in 0..inf)",
		"2 * sum(2^n * factorial(n)^2 / factorial(2*n + 1) for n in 0..inf)",
	} {
		if got := toDigits(t, model, 1000).Estimates[0].Decimal.Value; got != want || len(got) != 1001 {
			t.Errorf("%s gave %s", model, got)
		}
	}
}

type sinkFunc func(pipeline.Snapshot)

func (f sinkFunc) Write(s pipeline.Snapshot) error { f(s); return nil }
func (sinkFunc) Close() error                      { return nil }

func TestAnInterruptedSumKeepsItsFirstDigits(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupt := sinkFunc(func(s pipeline.Snapshot) {
		if len(s.Estimates) > 0 && s.Estimates[0].Decimal != nil {
			cancel()
		}
	})
	cfg := pipeline.Config{Within: pipeline.Target{Digits: 1_000_000}, Every: time.Millisecond}
	result, err := sumOf(ctx, simulations.Spec{Text: "sum(1 / (n * 2^n) for n in 1..inf)"}, cfg, interrupt)
	if err != nil || result.Status != pipeline.Interrupted || !strings.HasPrefix(result.Estimates[0].Decimal.Value, "0.693147180559945") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestLimitsEndASum(t *testing.T) {
	const endless = "fn f(n) { while n > 0 { n += 1 }; return n }; sum(1 / f(n) for n in 1..inf)"
	for model, cfg := range map[string]pipeline.Config{
		endless:                        {MaxTime: time.Millisecond},
		"sum(1 / n^2 for n in 1..inf)": {MaxSamples: 5},
	} {
		if result, err := sumOf(t.Context(), simulations.Spec{Text: model}, cfg); err != nil || result.Status != pipeline.Limit {
			t.Errorf("%s ended %s, %v", model, result.Status, err)
		}
	}
}

func TestAPlainSumResumes(t *testing.T) {
	spec := simulations.Spec{Text: "sum((-1)^(n+1) / n for n in 1..inf)", Method: "plain"}
	state := filepath.Join(t.TempDir(), "state")
	var results []pipeline.Snapshot
	for _, cfg := range []pipeline.Config{
		{Within: pipeline.Target{Absolute: 1e-4}, State: state},
		{Within: pipeline.Target{Absolute: 1e-7}, State: state, Workers: 3},
		{Within: pipeline.Target{Absolute: 1e-7}, Workers: 1},
	} {
		result, err := sumOf(t.Context(), spec, cfg)
		if err != nil || result.Status != pipeline.Reached {
			t.Fatal(result.Status, err)
		}
		results = append(results, result)
	}
	resumed, whole := results[1].Estimates[0], results[2].Estimates[0]
	if resumed.Value != whole.Value || resumed.High != whole.High {
		t.Errorf("resumed %v, in one go %v", resumed, whole)
	}
	if off, _ := new(big.Rat).Sub(new(big.Rat).SetFloat64(whole.Value), exactly("0.69314718055994531")).Float64(); max(off, -off) > 1e-13 {
		t.Errorf("the sum is off by %v", off)
	}
}

func TestAPlainSumDoesItsBestBeforeItGivesUp(t *testing.T) {
	for model, margin := range map[string]float64{"sum((-0.5)^n for n in 0..inf)": 3e-16, "sum((-0.99)^n for n in 0..inf)": 1e-12} {
		cfg := pipeline.Config{Within: pipeline.Target{Digits: 17}}
		result, err := sumOf(t.Context(), simulations.Spec{Text: model, Method: "plain"}, cfg)
		if err != nil || result.Status != pipeline.Unreachable || result.Estimates[0].Margin() > margin {
			t.Errorf("%s: %+v, %v", model, result, err)
		}
	}
}
