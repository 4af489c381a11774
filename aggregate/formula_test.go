package aggregate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/aggregate/aggregatetest"
)

func statistics(kind aggregate.Kind, columns []int) (list []aggregate.Statistic) {
	for _, c := range columns {
		list = append(list, aggregate.Statistic{Kind: kind, Columns: []int{c}})
	}
	return list
}

func means(columns ...int) []aggregate.Statistic { return statistics(aggregate.MeanOf, columns) }
func probs(columns ...int) []aggregate.Statistic { return statistics(aggregate.ProbOf, columns) }

type values = []float64

// The columns of mixed.
const (
	x, y, z         = 0, 1, 2 // independent, with mean 0
	u, uu           = 3, 4    // a uniform and its square
	never, never2   = 5, 6
	two, tinyU, big = 7, 8, 9
)

func mixed(length int) func(*rand.Rand) aggregate.Columns {
	return rows(10, length, func(r *rand.Rand, row []float64) {
		row[x], row[y], row[z], row[u] = r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.Float64()
		row[uu], row[two] = row[u]*row[u], 2
		row[tinyU], row[big] = 1e-200*row[u], 1e200*row[uu]
	})
}

var sample = sync.OnceValue(func() aggregate.Columns { return mixed(20_000)(rand.New(rand.NewPCG(1, 2))) })

func estimateOf(list []aggregate.Statistic, f func(values) float64) aggregate.Estimate {
	op := aggregate.Formulas([]aggregate.Formula{{Statistics: list, Value: f}})
	return exported(op, sample()).Values[0]
}

func TestFormulasCover(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name  string
		of    []aggregate.Statistic
		f     func(values) float64
		truth float64
	}{
		{"ratio", means(uu, u), func(s values) float64 { return s[0] / s[1] }, 2.0 / 3},
		{"variance", means(uu, u), func(s values) float64 { return s[0] - s[1]*s[1] }, 1.0 / 12},
		{"extreme sizes", means(big, tinyU), func(s values) float64 { return s[0] * s[1] }, 1.0 / 6},
		{"kink", means(x), func(s values) float64 { return math.Abs(s[0]) }, 0},
		{"cusp", means(x), func(s values) float64 { return math.Sqrt(math.Abs(s[0])) }, 0},
		{"flat", means(x), func(s values) float64 { return s[0] * s[0] }, 0},
		{"flat, named twice", means(x, x), func(s values) float64 { return -s[0] * s[1] }, 0},
		{"max of two", means(x, y), slices.Max[values], 0},
		{"max of three", means(x, y, z), slices.Max[values], 0},
		{"saddle", means(x, y), func(s values) float64 { return s[0] * s[1] }, 0},
		{"cone", means(x, y), func(s values) float64 { return math.Hypot(s[0], s[1]) }, 0},
		{"bowl", means(x, y, z), func(s values) float64 { return s[0]*s[0] + s[1]*s[1] + s[2]*s[2] }, 0},
		{"ridge", means(x, y), func(s values) float64 { return math.Abs(s[0] - s[1]) }, 0},
	}
	var formulas []aggregate.Formula
	var truths []float64
	for _, c := range cases {
		formulas, truths = append(formulas, aggregate.Formula{Name: c.name, Statistics: c.of, Value: c.f}), append(truths, c.truth)
	}
	// One job for all shares the samples. The loose target stops it at its first trusted look.
	aggregatetest.CoversAt(t, within(1), aggregate.Formulas(formulas), mixed(64), truths...)
}

func TestARatioHasTheTextbookWidth(t *testing.T) {
	e := estimateOf(means(uu, u), func(s values) float64 { return s[0] / s[1] })
	// The variance of u² - 2u/3 is 2/135, and mean(u) is 1/2.
	textbook := 1.96 * math.Sqrt(2.0/135/20_000) / 0.5
	unseen := 3 * (2 + 4.0/3) / 20_000
	if ratio := (e.Margin() - unseen) / textbook; ratio < 0.97 || ratio > 1.03 {
		t.Errorf("the margin is %.3f times the textbook's", ratio)
	}
}

func TestAPoleOrAGapInTheRegionLeavesNoBound(t *testing.T) {
	at := estimateOf(means(x), func(s values) float64 { return s[0] })
	apart := estimateOf(means(x, y), func(s values) float64 { return s[0] - s[1] }).Value
	for share := -0.99; share < 1; share += 0.031 {
		pole := at.Value + share*at.Margin()
		for name, e := range map[string]aggregate.Estimate{
			"1/m":     estimateOf(means(x), func(s values) float64 { return 1 / (s[0] - pole) }),
			"1/m²":    estimateOf(means(x), func(s values) float64 { return math.Pow(s[0]-pole, -2) }),
			"log|m|":  estimateOf(means(x), func(s values) float64 { return math.Log(math.Abs(s[0] - pole)) }),
			"√m":      estimateOf(means(x), func(s values) float64 { return math.Sqrt(s[0] - pole) }),
			"a/b":     estimateOf(means(u, x), func(s values) float64 { return s[0] / (s[1] - pole) }),
			"1/(a-b)": estimateOf(means(x, y), func(s values) float64 { return 1 / (s[0] - s[1] - apart + share*at.Margin()) }),
		} {
			if !math.IsInf(e.Margin(), 1) || e.Unreachable != "" {
				t.Errorf("%s with its pole %.2f margins away: %+v", name, share, e)
			}
		}
	}
}

func TestAPoleJustOutsideTheRegionMakesItTentative(t *testing.T) {
	at := estimateOf(means(x), func(s values) float64 { return s[0] })
	for margins, want := range map[float64]bool{2: true, 5: false} {
		pole := at.Value - margins*at.Margin()
		for name, e := range map[string]aggregate.Estimate{
			"√m":  estimateOf(means(x), func(s values) float64 { return math.Sqrt(s[0] - pole) }),
			"a/b": estimateOf(means(u, x), func(s values) float64 { return s[0] / (s[1] - pole) }),
		} {
			if e.Tentative != want || math.IsInf(e.Margin(), 1) {
				t.Errorf("%s, %v margins away: %+v", name, margins, e)
			}
		}
	}
}

func TestNothingButZerosIsFlat(t *testing.T) {
	if e := estimateOf(means(u, never), func(s values) float64 { return s[0] + s[1] }); !e.Signs.Flat {
		t.Errorf("as a term: %+v", e)
	}
}

func TestAnEventNeverSeen(t *testing.T) {
	p := estimateOf(probs(never), func(s values) float64 { return s[0] })
	if p.Value != 0 || p.Low != 0 || math.Abs(p.High*20_000-3) > 1e-9 || len(p.Notes) != 1 {
		t.Errorf("prob: %+v", p)
	}
	if q := estimateOf(probs(never), func(s values) float64 { return 1 - s[0] }); q.High > 1+1e-15 || q.Tentative {
		t.Errorf("1 - prob: %+v", q)
	}
	inverse := estimateOf(probs(never), func(s values) float64 { return 2 / s[0] })
	if inverse.Low != 2/p.High || !math.IsInf(inverse.High, 1) || inverse.Unreachable != "" {
		t.Errorf("2/prob: %+v", inverse)
	}
	if both := estimateOf(probs(never, never2), func(s values) float64 { return s[0] * s[1] }); both.High < p.High*p.High {
		t.Errorf("a product of two: %+v", both)
	}
	for _, of := range [][]aggregate.Statistic{probs(never, never2), means(never, never2)} {
		if e := estimateOf(of, func(s values) float64 { return s[0] / s[1] }); !math.IsNaN(e.Value) || e.Unreachable != "" {
			t.Errorf("0/0, which a hit would cure: %+v", e)
		}
	}
}

func TestAFormulaThatIsNowhereDefinedIsUnreachable(t *testing.T) {
	for name, e := range map[string]aggregate.Estimate{
		"one mean":  estimateOf(means(u), func(s values) float64 { return math.Log(-s[0]) }),
		"overflow":  estimateOf(means(big), func(s values) float64 { return s[0] * s[0] }),
		"two means": estimateOf(means(u, uu), func(s values) float64 { return math.Sqrt(s[1] - s[0]) }),
		"constant":  estimateOf(nil, func(values) float64 { return math.Inf(1) }),
	} {
		if e.Unreachable == "" || !math.IsNaN(e.Value) {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestConstants(t *testing.T) {
	if e := estimateOf(nil, func(values) float64 { return 7 }); !e.Certain || e.Value != 7 || e.Margin() != 0 {
		t.Errorf("no statistics: %+v", e)
	}
	if e := estimateOf(means(two), func(s values) float64 { return s[0] }); e.Value != 2 || e.Low >= 2 || e.Margin() > 1e-15 {
		t.Errorf("a constant column: %+v", e)
	}
	if e := estimateOf(means(u, u), func(s values) float64 { return s[0] - s[1] }); e.Margin() != 0 {
		t.Errorf("a mean less itself: %+v", e)
	}
}

func TestOnlyColumnsOfOneFormulaAreRelated(t *testing.T) {
	first := func(s values) float64 { return s[0] }
	op := aggregate.Formulas([]aggregate.Formula{
		{Statistics: means(x, y), Value: first}, {Statistics: means(x, y, x), Value: first}, {Statistics: means(z), Value: first},
	})
	var table aggregate.Table
	op.Add(&table, []aggregate.Columns{mixed(4)(rand.New(rand.NewPCG(1, 2)))})
	if p := table.Panels; len(p) != 2 || len(p[0].Terms.Products) != 1 || len(p[1].Terms.Products) != 0 {
		t.Errorf("kept %+v, want a pair and a single column", p)
	}
}
