package simulations_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func TestLists(t *testing.T) {
	for text, truth := range map[string]float64{
		"mean(max([uniform(0, 1) for i in 1..4]))":                                                       0.8,
		"mean(sort([uniform(0, 1) for i in 1..21])[5])":                                                  5.0 / 22,
		"mean(median([exponential(mean=1) for i in 1..4]))":                                              5.0 / 6,
		"mean(sd([normal(5, 2) for i in 1..3])^2)":                                                       4,
		"mean(mean(uniform(0, i) for i in 1..(1 + bernoulli(0.5))))":                                     0.625,
		"mean(product(uniform(0, 2) for i in 1..poisson(1)))":                                            1,
		"mean(argmin([exponential(rate=r) for r in [1, 3]]))":                                            1.75,
		"mean(choice([1, 2, 6]))":                                                                        3,
		"mean(choice([1, 2, 6], weights=[0, 3, 1]))":                                                     3,
		"u = uniform(0, 1); mean(choice([0, 1, 9], weights=[u, 1 - u, 0]))":                              0.5,
		"row = choice([[1, 10], [3, 30]]); mean(row[1] * row[2])":                                        50,
		"prob((2 to 50) < 2) + prob((-3 to 1) < 1)":                                                      1,
		"a = choice([-1, 1]); prob((a to 7) > 7)":                                                        0.05,
		"z = mvnormal([1, 2], [[4, -1], [-1, 1]]); mean(z[1] * z[2])":                                    1,
		"z = mvnormal([0, 1, 0], [[1, 1, 0], [1, 1, 0], [0, 0, 0]]); mean(z[2] - z[1] + z[3])":           1,
		"r = uniform(0, 1); z = mvnormal([0, 0], [[1, r], [r, 1]]); mean(z[1] * z[2])":                   0.5,
		"x = [1, 2]; x[1] = 5; y = x; x[1] = 7; y[2] = 3; x[1] * 1000 + x[2] * 100 + y[1] * 10 + y[2]":   7253,
		"x = [1, 2]; x[1] = 5; a = sum(x) + mean(x); x[1] = 7; a + sum(x) + mean(x)":                     24,
		"m = [[1, 2], [3, 4]]; m[1][1] = 5; r = m[1]; m[1][1] = 6; r[1] + m[1][1]":                       11,
		"t = [1 for i in 1..3000]; for i in 2..3000 { t[i] += t[i - 1] }; t[3000] * mean(uniform(0, 2))": 3000,
		"x = [uniform(0, 1) for i in 1..3]; estimate sum(mean(x[i]) for i in 1..3)":                      1.5,
		`seen = [0 for day in 1..365]; shared = false
		for person in 1..23 { day = ceil(uniform(0, 365)); shared = shared or seen[day]; seen[day] = true }
		prob(shared)`: 0.5072972343239854,
		`grid = [[0 for j in 1..4] for i in 1..5]
		for k in 1..poisson(40) { grid[choice([1, 2, 3, 4, 5])][choice([1, 2, 3, 4])] += 1 }
		mean(sum(grid[2]))`: 8,
		`move = [[0.9, 0.1], [0.4, 0.6]]; state = 1
		for step in 1..500 { state = choice([1, 2], weights=move[state]) }
		prob(state == 1)`: 0.8,
	} {
		holds(t, text, truth)
	}
}

func TestListFaults(t *testing.T) {
	for text, want := range map[string]string{
		"x = [1, 2, 3]; mean(x[poisson(9) + 1])":                        "x runs from 1 to 3",
		"x = [0 for i in 1..20]; x[poisson(9)] = 1; mean(sum(x))":       "x runs from 1 to 20",
		"mean(sort([log(normal(3, 1)), 1])[1])":                         "NaN cannot be compared",
		"mean(argmax([1, log(normal(3, 1))]))":                          "NaN cannot be compared",
		"mean(max(i for i in 1..poisson(3)))":                           "the range is empty",
		"r = normal(0, 1); mean(mvnormal([0, 0], [[1, r], [r, 1]])[2])": "positive semidefinite",
	} {
		if _, err := run(t, text, pipeline.Config{Continuous: true, MaxSamples: 1e6}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestDataAndFamilies(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"risks.csv": "Risks\n\nname;Kind;Paid out;remark\r\nFire;a;1,5;\r\n=Flood;b;20%;x\r\n",
		"other.csv": "name,Kind,Paid out\nHail,a,7\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const text = `data risks = "risks.csv"
		param levels = [1, 2.5M]
		paid = risks["Paid out"]
		estimate row[risks.name[i]] = paid[i] for i in 1..len(paid)
		estimate a = sum(paid[i] * (risks.kind[i] == "a") for i in 1..len(risks))
		estimate twice[t] = 2 * t for t in levels`
	mistyped := simulations.Spec{File: "m", Text: `data risks = "risks.csv"; sum(risks.name[i] == "fire" for i in 1..2)`}
	if _, err := mistyped.ReadData(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := simulations.Compile(mistyped); err == nil || !strings.Contains(err.Error(), `did you mean "Fire"?`) {
		t.Errorf("got %v", err)
	}
	for _, c := range []struct {
		set    map[string]string
		names  []string
		values []float64
	}{
		{nil, []string{"row[Fire]", "row[=Flood]", "a", "twice[1]", "twice[2500000]"}, []float64{1.5, 0.2, 1.5, 2, 5e6}},
		{map[string]string{"risks": filepath.Join(dir, "other.csv"), "levels": "[4]"}, []string{"row[Hail]", "a", "twice[4]"}, []float64{7, 7, 8}},
	} {
		spec := simulations.Spec{File: "m", Text: text, Set: c.set}
		if _, err := spec.ReadData(dir); err != nil {
			t.Fatal(err)
		}
		model, err := simulations.Compile(spec)
		if err != nil {
			t.Fatal(err)
		}
		result, err := model.Job().Watch(t.Context(), pipeline.Config{})
		var values []float64
		for _, e := range result.Estimates {
			values = append(values, e.Value)
		}
		if err != nil || !slices.Equal(model.Estimates(), c.names) || !slices.Equal(values, c.values) {
			t.Errorf("got %v = %v, %v; want %v = %v", model.Estimates(), values, err, c.names, c.values)
		}
	}
}

func TestAStatedChanceRaisesTheLeastCount(t *testing.T) {
	for event, chance := range map[string]float64{
		"bernoulli(1e-5)":                                                 1e-5,
		"1 - bernoulli(1 - 1e-5)":                                         1e-5,
		"not bernoulli(0.998) and not bernoulli(0.995)":                   1e-5,
		"(1 - bernoulli(0.998)) * (1 - bernoulli(0.995))":                 1e-5,
		"sum(normal(1, 2) > 9.5298 for i in 1..poisson(2))":               1e-5,
		"sum(lognormal(mu=0, sigma=1) < 0.014053 for i in 1..poisson(2))": 1e-5,
		"integer(1, 100k) == 777":                                         1e-5,
		"poisson(1e-5)":                                                   1e-5,
		"uniform(0, 10) > 9.9999":                                         1e-5,
		"choice([0, 1], weights=[1, 1e-5])":                               1e-5,
		"bernoulli(uniform(0, 2e-5))":                                     1e-5,
		"bernoulli(0.002) * bernoulli(0.005)":                             1e-5,
		"bernoulli(0.002) and uniform(0, 1) < 0.005":                      1e-5,
		"if bernoulli(0.002) then bernoulli(0.005) else 0":                1e-5,
		"sum(bernoulli(0.005) for i in 1..poisson(0.002))":                1e-5,
		"sum(bernoulli([0.5, 1e-5][1 + mod(i, 2)]) for i in 1..2)":        1e-5,
		"sum(bernoulli(1e-7) for i in 1..1000)":                           1e-4,
		"product(bernoulli(0.999) for i in 1..9)":                         1e-3,
		"poisson(30) + (uniform(0, 1) < 1e-300) + (normal(9, 1) < 0)":     1,
	} {
		result := runBy(t, "plain", "mean(normal(0, 1) + ("+event+"))", pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 100}})
		if want := max(10/chance, 1<<14); math.Abs(math.Log2(float64(result.Samples)/want)) > 0.3 {
			t.Errorf("%s: stopped at %d, want about %.0f", event, result.Samples, want)
		}
	}
}

func TestABranchNeverTakenIsNamed(t *testing.T) {
	const text = `param careful = false
		x = normal(0, 1)
		if careful { x = 0 }
		if x > 0 { x = 1 } else if x < -30 { for i in 1..poisson(3) { x += 1 } }
		mean((if x > 5 then 1 else x) + 9 * (x > 6) + 2 * (x > 0)) within 0.1`
	result := runBy(t, "plain", text, pipeline.Config{Seed: 1})
	if len(result.Notes) != 3 || !strings.Contains(result.Notes[2], "where x > 6 is true") ||
		!strings.HasPrefix(result.Notes[0], "m:4:30: no sample took the branch where x < -30 is true") ||
		!strings.HasPrefix(result.Notes[1], "m:5:12: no sample took the branch where x > 5 is true") {
		t.Errorf("got %q", result.Notes)
	}
}
