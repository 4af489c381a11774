package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAverages(t *testing.T) {
	if got := median([]float64{9, 1, 2}); got != 2 {
		t.Errorf("median of three = %v, want 2", got)
	}
	if got := median([]float64{9, 1, 4, 2}); got != 3 {
		t.Errorf("median of four = %v, want 3", got)
	}
	if got := geometricMean([]float64{1, 4, 16}); math.Abs(got-4) > 1e-12 {
		t.Errorf("geometric mean = %v, want 4", got)
	}
}

func TestAlternate(t *testing.T) {
	var order string
	scripted := func(name string, mean float64, rates ...float64) contender {
		return contender{name, func(context.Context, string) (measurement, error) {
			order += name
			m := measurement{rate: rates[0], mean: mean, standardError: 0.01}
			rates = rates[1:]
			return m, nil
		}}
	}
	l := &lab{rounds: 3}

	rates, err := l.alternate(t.Context(), "model", scripted("a", 1, 5, 100, 6), scripted("b", 1.05, 3, 2, 1))
	if err != nil || order != "ababab" || !slices.Equal(rates, []float64{6, 2}) {
		t.Errorf("ran %s and got %v, %v; want ababab and [6 2]", order, rates, err)
	}
	for _, wrong := range []float64{1.08, math.NaN()} {
		if _, err := l.alternate(t.Context(), "model", scripted("a", 1, 1), scripted("b", wrong, 1)); err == nil {
			t.Errorf("a mean of %v passed for 1 ± 0.01", wrong)
		}
	}
}

func TestUnknownSuite(t *testing.T) {
	if _, err := choose([]string{"native", "nonesuch"}); err == nil || !strings.Contains(err.Error(), "nonesuch") {
		t.Errorf("got %v, want an error that names the suite", err)
	}
}

// The figures of so short a run mean nothing, but every suite must work and every peer must agree.
func TestEverySuite(t *testing.T) {
	if os.Getenv("SETTLE_SLOW") != "1" || runtime.GOOS != "linux" {
		t.Skip("needs SETTLE_SLOW=1, on Linux")
	}
	var out strings.Builder
	if err := run(t.Context(), []string{"-rounds", "1", "-time", "200ms", "-seeds", "5", "-megabytes", "5"}, &out); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}
	tables := strings.Split(out.String(), "\n\n")[1:]
	if len(tables) != len(suites()) {
		t.Fatalf("got %d tables for %d suites:\n%s", len(tables), len(suites()), &out)
	}
	for _, table := range tables {
		if strings.Contains(table, "NaN") || !strings.Contains(table, "(goal: ") && !strings.Contains(table, "skipped: ") {
			t.Errorf("no verdict in:\n%s", table)
		}
	}
}

func TestEveryModelIsRun(t *testing.T) {
	basic, varied := chooseModels("")
	var files []string
	for _, name := range slices.Concat(basic, varied) {
		files = append(files, filepath.Join("models", name+".settle"))
	}
	slices.Sort(files)
	if found, _ := filepath.Glob("models/*.settle"); !slices.Equal(found, files) {
		t.Errorf("the suites run %v, and the folder holds %v", files, found)
	}
	if basic, varied = chooseModels("ruin,queue"); !slices.Equal(basic, []string{"queue"}) || !slices.Equal(varied, []string{"ruin"}) {
		t.Errorf("ruin,queue gives basic %v and varied %v", basic, varied)
	}
}
