package library_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sort"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/internal/lang/library"
)

func draws() int {
	if os.Getenv("SETTLE_SLOW") == "1" {
		return 4_000_000
	}
	return 100_000
}

func levels() []float64 {
	tail := []float64{1e-5, 1e-4, 1e-3, 0.004, 0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.27, 0.35, 0.43}
	all := append(slices.Clone(tail), 0.5001)
	for _, p := range slices.Backward(tail) {
		all = append(all, 1-p)
	}
	return all
}

// cuts returns a call's quantiles. It leaves out those so near 0 or 1 that draws are rounded across them.
func cuts(t *testing.T, call string, whole bool) []float64 {
	t.Helper()
	model := fmt.Sprintf("level = choice([%s])", strings.Join(literals(levels()), ", "))
	points := sample(t, 512, model, withAt(call, "level"))[0]
	slices.Sort(points)
	return slices.DeleteFunc(slices.Compact(points), func(x float64) bool { return !whole && (math.Abs(x) < 1e-300 || math.Abs(x-1) < 1e-12) })
}

// fits applies Pearson's test to the cells between the cuts, and a test of its own to each tail.
func fits(t *testing.T, name string, values, cuts []float64, cdf func(float64) float64) {
	t.Helper()
	const unlikely = 1e-7
	counts := make([]float64, len(cuts)+1)
	for _, x := range values {
		counts[sort.SearchFloat64s(cuts, x)]++
	}
	var pearson, cells, seen, seenBefore, expectedBefore float64
	n := float64(len(values))
	for i, cut := range cuts {
		p := min(cdf(cut), 1)
		seen += counts[i]
		if count := (distuv.Binomial{N: n, P: p}); !(count.CDF(seen) > unlikely && count.CDF(seen-1) < 1-unlikely) {
			t.Errorf("%s: %v of %v draws are at most %v, and about %.1f should be", name, seen, n, cut, n*p)
			return
		}
		if expected := n*p - expectedBefore; expected > 20 {
			excess := seen - seenBefore - expected
			pearson += excess * excess / expected
			cells, seenBefore, expectedBefore = cells+1, seen, n*p
		}
	}
	if chance := (distuv.ChiSquared{K: cells}).Survival(pearson); !(chance > unlikely) {
		t.Errorf("%s: chi-squared is %.1f on %v cells", name, pearson, cells)
	}
}

func TestEveryDistributionHasAFamily(t *testing.T) {
	for _, name := range library.Distributions.Names() {
		if !slices.ContainsFunc(families(), func(f family) bool { return strings.HasPrefix(f.call, name+"(") }) {
			t.Errorf("%s is not tested", name)
		}
	}
}

// Each family is drawn from with constant parameters, and then with every sample picking its own.
func TestDrawsFit(t *testing.T) {
	for _, f := range families() {
		t.Run(f.call, func(t *testing.T) {
			var rows, picked []string
			for _, params := range f.cases {
				rows = append(rows, "["+strings.Join(literals(params), ", ")+"]")
			}
			for i := range f.cases[0] {
				picked = append(picked, fmt.Sprintf("rows[row][%d]", i+1))
			}
			model := fmt.Sprintf("rows = [%s]; row = integer(1, len(rows))", strings.Join(rows, ", "))
			mixed := sample(t, draws()*len(rows), model, "row", filled(f.call, picked...))
			byRow := make([][]float64, len(rows))
			for i, row := range mixed[0] {
				byRow[int(row)-1] = append(byRow[int(row)-1], mixed[1][i])
			}
			for i, params := range f.cases {
				call := filled(f.call, literals(params)...)
				points, cdf := cuts(t, call, f.whole), func(x float64) float64 { return f.cdf(params, x) }
				fits(t, call, sample(t, draws(), "", call)[0], points, cdf)
				fits(t, call+", varying", byRow[i], points, cdf)
			}
		})
	}
}

// The ranges are wide, where a draw is tried again, and narrow, where it is inverted.
func TestTruncatedDrawsFit(t *testing.T) {
	for _, f := range families() {
		t.Run(f.call, func(t *testing.T) {
			params := f.cases[len(f.cases)/2]
			base := filled(f.call, literals(params)...)
			for _, span := range [][2]string{{"0.3", "0.9"}, {"0.99", "0.9999"}, {"0.001", "0.01"}} {
				low, high := value(t, withAt(base, span[0])), value(t, withAt(base, span[1]))
				before, upTo := f.below(params, low), f.cdf(params, high)
				cdf := func(x float64) float64 { return (f.cdf(params, x) - before) / (upTo - before) }
				call := fmt.Sprintf("truncate(%s, min=%s, max=%s)", base, literal(low), literal(high))
				varying := fmt.Sprintf("truncate(%s, min=vary(%s), max=vary(%s))", base, literal(low), literal(high))
				points := cuts(t, call, f.whole)
				for i, values := range sample(t, draws()/25, vary, call, varying) {
					if slices.Min(values) < low || slices.Max(values) > high {
						t.Errorf("%s: drew from %v to %v", call, slices.Min(values), slices.Max(values))
					}
					fits(t, []string{call, varying}[i], values, points, cdf)
				}
			}
		})
	}
}

func TestWideIntegersUseTheirLastDigits(t *testing.T) {
	values := sample(t, draws(), "", "mod(integer(0, 2^53 - 1), 4)")[0]
	fits(t, "the remainder", values, []float64{0, 1, 2}, func(k float64) float64 { return (k + 1) / 4 })
}

// With the same seed, a count is the exact quantile of the uniform draw that it was made from.
func TestCountsAreQuantilesOfOneDraw(t *testing.T) {
	const model = "m = 10^uniform(0, 3.5); p = uniform(0.001, 0.5); n = ceil(m / p)"
	for _, call := range []string{"poisson(m)", "binomial(n, p)"} {
		drawn := sample(t, draws(), model, "m + n", call)[1]
		for i, want := range sample(t, draws(), model, "m + n", withAt(call, "uniform(0, 1)"))[1] {
			if drawn[i] != want {
				t.Fatalf("%s: sample %d is %v, want %v", call, i, drawn[i], want)
			}
		}
	}
}
