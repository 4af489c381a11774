package vm_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/vm"
)

// sample runs n samples of a model, and returns the values of the given expressions.
func sample(ctx context.Context, text string, n int, outputs ...string) ([][]float64, error) {
	file, err := withMeans(text, outputs)
	if err != nil {
		return nil, err
	}
	model, err := lower.File(file, lower.Options{})
	if err != nil {
		return nil, err
	}
	return sampleOf(ctx, model, n)
}

func withMeans(text string, outputs []string) (*syntax.File, error) {
	for _, output := range outputs {
		text += "\nestimate mean(" + output + ")"
	}
	return syntax.Parse("model", text)
}

func sampleOf(ctx context.Context, model *lower.Model, n int) ([][]float64, error) {
	program := vm.Compile(model.Program).Wide()
	machine := program.NewMachine()
	machine.Seed(1, 0)
	values := make([][]float64, len(model.Estimates))
	for start := 0; start < n; start += program.Batch() {
		columns, err := machine.Run(ctx, uint64(start), min(n-start, program.Batch()))
		if err != nil {
			return nil, err
		}
		for i, estimate := range model.Estimates {
			values[i] = append(values[i], columns[model.Statistics[estimate.Value.Inputs[0]].Columns[0]]...)
		}
	}
	return values, nil
}

func TestGeneratedModelsAgreeWithAnInterpreter(t *testing.T) {
	const samples = 75
	models := 150
	if os.Getenv("SETTLE_SLOW") != "" {
		models = 4000
	}
	inputs, err := sample(t.Context(), draws, samples, drawn...)
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for seed := range models {
		text, outputs := (&author{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}).model()
		got, err := sample(t.Context(), text, samples, slices.Concat(outputs, drawn)...)
		want, failing := interpretAll(t, text, inputs, outputs)
		failure, failed := errors.AsType[*vm.Failure](err)
		switch {
		case failed && slices.Contains(failing, int(failure.Sample)), !failed && err != nil && len(failing) == samples:
		case err != nil || len(failing) > 0:
			t.Fatalf("seed %d: got error %v, and the interpreter fails in samples %v\n%s", seed, err, failing, text)
		case !slices.EqualFunc(got[:len(outputs)], want, slices.Equal):
			t.Fatalf("seed %d:\n%s\ngot  %v\nwant %v", seed, text, got[:len(outputs)], want)
		default:
			compared++
		}
	}
	if compared < models/2 {
		t.Errorf("only %d of %d models ran without failing", compared, models)
	}
}

func interpretAll(t *testing.T, text string, inputs [][]float64, outputs []string) (columns [][]float64, failing []int) {
	t.Helper()
	file, err := syntax.Parse("model", text+"estimate 1")
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	columns = make([][]float64, len(outputs))
	for i := range inputs[0] {
		given := map[string]float64{}
		for j, name := range drawn {
			given[name] = inputs[j][i]
		}
		vars, ok := interpret(file, given)
		for j, name := range outputs {
			columns[j] = append(columns[j], vars[name])
			ok = ok && math.Abs(vars[name]) <= math.MaxFloat64
		}
		if !ok {
			failing = append(failing, i)
		}
	}
	return columns, failing
}

func TestEqualProductsCancel(t *testing.T) {
	got, err := sample(t.Context(), "x = poisson(9); y = floor(x + uniform(0, 1))", 1000, "0.1 * x - 0.1 * y")
	if err != nil || slices.Min(got[0]) != 0 || slices.Max(got[0]) != 0 {
		t.Errorf("got %v, %v; want zeros", got, err)
	}
}

func TestBoundsOnBothSidesKeepTheirEnds(t *testing.T) {
	got, err := sample(t.Context(), "k = integer(0, 5)", 200, "k", "1 <= k <= 4", "1 < k < 4", "k <= 4 and k > 1")
	if err != nil {
		t.Fatal(err)
	}
	for i, k := range got[0] {
		for j, want := range []bool{1 <= k && k <= 4, 1 < k && k < 4, k <= 4 && k > 1} {
			if (got[1+j][i] == 1) != want {
				t.Fatalf("test %d of %v gives %v", j, k, got[1+j][i])
			}
		}
	}
}

func TestLargeTablesAreReadByRow(t *testing.T) {
	const text = "p = [2 * i for i in 1..5000]; q = [-3 * i for i in 1..5000]; k = integer(1, 5000)"
	got, err := sample(t.Context(), text, 20000, "k", "p[k]", "q[k]")
	if err != nil {
		t.Fatal(err)
	}
	for i, k := range got[0] {
		if got[1][i] != 2*k || got[2][i] != -3*k {
			t.Fatalf("row %v holds %v and %v", k, got[1][i], got[2][i])
		}
	}
}

func TestWorkOnOneRowIsFoldedIntoItsTable(t *testing.T) {
	const text = "p = [i^2 for i in 1..50]; q = [7 * i for i in 1..50]; k = integer(1, 50); j = integer(1, 50)"
	got, err := sample(t.Context(), text, 2000, "k", "j", "clamp(p[k] - q[k], 0, 900)", "q[k] - p[k]", "p[k] - q[j]", "clamp(p[j] - q[j], 0, 80)")
	if err != nil {
		t.Fatal(err)
	}
	for i, k := range got[0] {
		j := got[1][i]
		for column, want := range []float64{min(max(k*k-7*k, 0), 900), 7*k - k*k, k*k - 7*j, min(max(j*j-7*j, 0), 80)} {
			if got[2+column][i] != want {
				t.Fatalf("value %d of rows %v and %v is %v, want %v", column, k, j, got[2+column][i], want)
			}
		}
	}
}

func TestEverySampleKeepsItsOwnValuesThroughALoop(t *testing.T) {
	for _, mean := range []string{"0.05", "0.7", "20"} {
		text := "n = poisson(" + mean + "); x = uniform(0, 1); k = 0; y = x; u = 0\nwhile k < n { k += 1; y = max(y, x + k); u = uniform(0, 1) }"
		got, err := sample(t.Context(), text, 5000, "n", "x", "y", "u")
		if err != nil {
			t.Fatal(err)
		}
		seen := map[float64]bool{}
		for i, n := range got[0] {
			u := got[3][i]
			if got[2][i] != got[1][i]+n || (u > 0) != (n > 0) || seen[u] {
				t.Fatalf("mean %s, sample %d: n = %v, x = %v, y = %v, u = %v", mean, i, n, got[1][i], got[2][i], u)
			}
			seen[u] = u > 0
		}
	}
}

// The first passes of this loop are peeled off, since all who stay have the same values.
func TestPeeledPassesKeepEachSamplesValues(t *testing.T) {
	const samples = 1 << 16
	got, err := sample(t.Context(), "k = 0; x = 1\nwhile 0.4 < uniform(0, 1) { k += 1; x = 2 * x + k }", samples, "k", "x")
	if err != nil {
		t.Fatal(err)
	}
	var reached [8]float64
	for i, k := range got[0] {
		if want := 3*math.Exp2(k) - k - 2; got[1][i] != want {
			t.Fatalf("after %v passes x is %v, want %v", k, got[1][i], want)
		}
		for passes := range min(int(k)+1, len(reached)) {
			reached[passes]++
		}
	}
	for passes, count := range reached {
		if want := samples * math.Pow(0.6, float64(passes)); math.Abs(count-want) > 5*math.Sqrt(want) {
			t.Errorf("%v samples made %d passes or more, want about %.0f", count, passes, want)
		}
	}
}

func TestCountsFromATableAreExact(t *testing.T) {
	for _, law := range []string{"poisson(0.1", "poisson(6", "binomial(900, 0.4"} {
		drawn, err := sample(t.Context(), "", 1<<14, law+")")
		inverted, err2 := sample(t.Context(), "", 1<<14, law+", at=uniform(0, 1))")
		if err != nil || err2 != nil || !slices.Equal(drawn[0], inverted[0]) {
			t.Errorf("%s): the draws are not the quantiles of their uniform numbers: %v, %v", law, err, err2)
		}
	}
}

const endless = "x = uniform(0, 1)\nwhile x > 0 { x += 1 }"

func TestALongLoopCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sample(ctx, endless, 1, "x"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnEndlessLoopPassesTheBudget(t *testing.T) {
	if _, err := sample(t.Context(), endless, 1, "uniform(0, 1)"); err == nil || !strings.HasPrefix(err.Error(), "model:2:1: this loop does not end") {
		t.Errorf("got %v", err)
	}
}
