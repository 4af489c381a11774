package simulations_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// Adding a zero that the compiler cannot see keeps a column from being a ramp, so the two ways can be compared.
func TestRampsAgreeWithTheirColumns(t *testing.T) {
	t.Parallel()
	forms := []string{
		"max(x - k, 0)", "max(k - x, 0)", "0.9 * max(0, x + -k)", "min(x, k)", "max(x, k) * -2", "clamp(x - k, 0, step)",
		"min(max(k - x, 0), 100 * step)", "x > k", "x >= k", "x < k", "x <= k", "3 * (k < x)",
	}
	for _, c := range []struct{ x, from, step string }{
		{"normal(0, 4)", "-8", "1/8"},
		{"round(normal(0, 4))", "-8", "1/8"},
		{"normal(1e12, 1)", "0", "1"},
		{"bernoulli(0.1) * lognormal(mu=0, sigma=2)", "-1", "1/4"},
		{"bernoulli(0.5) * normal(2^40, 4)", "2^40 - 64", "1"},
		{"normal(0, 1e200)", "-8", "1"},
		{"normal(0, 1e-200)", "0", "2^-670"},
	} {
		for _, family := range []string{"[64]", "40..88"} {
			for _, how := range []string{"plain", "sobol"} {
				text := fmt.Sprintf("x = %s\nu = uniform(0, 1)\nstep = %s\n", c.x, c.step)
				for i, form := range forms {
					form = strings.ReplaceAll(form, "k", "("+c.from+" + i * step)")
					text += fmt.Sprintf("estimate ramp%d[i] = mean(%s) for i in %s\n", i, form, family)
					text += fmt.Sprintf("estimate column%d[i] = mean((%s) + (u - u)) for i in %s\n", i, form, family)
				}
				t.Run(c.x+"/"+family+"/"+how, func(t *testing.T) { compareRamps(t, text, how) })
			}
		}
	}
}

func compareRamps(t *testing.T, text, how string) {
	model, err := simulations.Compile(simulations.Spec{File: "m", Text: text, Method: how})
	if err != nil {
		t.Fatal(err)
	}
	const samples = 1 << 11
	result, err := model.Job().Watch(t.Context(), pipeline.Config{Seed: 1, Continuous: true, MaxSamples: samples})
	if err != nil {
		t.Fatal(err)
	}
	ramps := map[string]int{}
	for i, want := range result.Estimates {
		name, isColumn := strings.CutPrefix(want.Name, "column")
		if !isColumn {
			ramps[strings.TrimPrefix(name, "ramp")] = i
			continue
		}
		got := result.Estimates[ramps[name]]
		// A probability that is 0 or 1 has an interval of its own.
		isEvent := want.Value == 0 || want.Value == 1 || got.Low == 0 || got.High == 1
		slack := 1e-9*want.Margin() + 1e-15*math.Abs(want.Value)
		if !(math.Abs(got.Value-want.Value) <= slack) || !isEvent && !(math.Abs(got.Margin()-want.Margin()) <= slack) {
			t.Fatalf("%s is %v ± %v, and its column gives %v ± %v", got.Name, got.Value, got.Margin(), want.Value, want.Margin())
		}
	}
}

func TestEachRampIsChecked(t *testing.T) {
	for text, want := range map[string]string{
		"x = log(normal(2, 1))\nestimate c[k] = mean(max(x - k, 0)) for k in 1..30":                         "NaN cannot be compared",
		"x = exp(normal(0, 300))\nestimate mean(max(1 - x, 0))\nestimate mean(max(x - 1, 0))":               "3:15: a statistic needs finite numbers",
		"x = exp(uniform(0, 700))\nestimate mean(max(x - 1, 0))\nestimate mean(1e9 * max(x - 2, 0))":        "3:15: a statistic needs finite numbers",
		"z = normal(2, 1)\nx = log(z)\nestimate mean(z > 0 and x > 1)\nestimate c[k] = x > k for k in 1..2": "4:17: NaN cannot be compared",
	} {
		if _, err := run(t, text, pipeline.Config{Seed: 1}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
