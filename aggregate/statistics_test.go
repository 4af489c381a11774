package aggregate_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/aggregate/aggregatetest"
)

func of(kind aggregate.Kind, level float64, columns ...int) aggregate.Statistic {
	return aggregate.Statistic{Kind: kind, Level: level, Columns: columns}
}

func given(column int, s aggregate.Statistic) aggregate.Statistic {
	s.Conditional, s.Given = true, column
	return s
}

// A claim is a formula with its true value.
type claim struct {
	aggregate.Formula
	truth float64
}

func bare(name string, truth float64, s aggregate.Statistic) claim {
	return claim{aggregate.Formula{Name: name, Statistics: []aggregate.Statistic{s}, Value: func(v values) float64 { return v[0] }}, truth}
}

func difference(name string, truth float64, a, b aggregate.Statistic) claim {
	return claim{aggregate.Formula{Name: name, Statistics: []aggregate.Statistic{a, b}, Value: func(v values) float64 { return v[0] - v[1] }}, truth}
}

func formulasOf(claims ...claim) (formulas []aggregate.Formula, truths []float64) {
	for _, c := range claims {
		formulas, truths = append(formulas, c.Formula), append(truths, c.truth)
	}
	return formulas, truths
}

// The columns of fillRow.
const (
	normalX, relatedY = 0, 1 // standard normal, with a correlation of 0.6
	positive, xIfSo   = 2, 3
	overOne           = 4
	weight, group     = 5, 6
	rowWidth          = 7
)

func fillRow(row []float64, x, other, w float64) {
	row[normalX], row[relatedY], row[weight] = x, 0.6*x+0.8*other, w
	row[positive], row[xIfSo], row[overOne] = oneIf(x > 0), max(x, 0), oneIf(x > 1)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func shortfall(p float64) float64 {
	return distuv.UnitNormal.Prob(distuv.UnitNormal.Quantile(p)) / (1 - p)
}

// everyKind has each kind of statistic on the columns of fillRow.
func everyKind() ([]aggregate.Formula, []float64) {
	quantile, half, beyondOne := distuv.UnitNormal.Quantile, math.Sqrt(2/math.Pi), distuv.UnitNormal.Survival(1)
	return formulasOf(
		bare("mean", 0, of(aggregate.MeanOf, 0, normalX)),
		bare("prob", beyondOne, of(aggregate.ProbOf, 0, overOne)),
		bare("sd", 1, of(aggregate.SDOf, 0, normalX)),
		bare("variance of a fair coin", 0.25, of(aggregate.VarianceOf, 0, positive)),
		bare("covariance", 0.6, of(aggregate.CovarianceOf, 0, normalX, relatedY)),
		bare("correlation", 0.6, of(aggregate.CorrelationOf, 0, normalX, relatedY)),
		bare("quantile", quantile(0.8), of(aggregate.QuantileOf, 0.8, normalX)),
		bare("tail mean", shortfall(0.8), of(aggregate.TailMeanOf, 0.8, normalX)),
		bare("mean given", half, given(positive, of(aggregate.MeanOf, 0, xIfSo))),
		bare("prob given", 2*beyondOne, given(positive, of(aggregate.ProbOf, 0, overOne))),
		bare("sd given", math.Sqrt(1-2/math.Pi), given(positive, of(aggregate.SDOf, 0, xIfSo))),
		bare("median given", quantile(0.75), given(positive, of(aggregate.QuantileOf, 0.5, xIfSo))),
		bare("tail mean given", shortfall(0.75), given(positive, of(aggregate.TailMeanOf, 0.5, xIfSo))),
		difference("quantile less mean", quantile(0.8), of(aggregate.QuantileOf, 0.8, normalX), of(aggregate.MeanOf, 0, normalX)),
		difference("mean given less sd", half-1, given(positive, of(aggregate.MeanOf, 0, xIfSo)), of(aggregate.SDOf, 0, normalX)),
	)
}

func independent(length int) func(*rand.Rand) aggregate.Columns {
	return rows(rowWidth, length, func(r *rand.Rand, row []float64) { fillRow(row, r.NormFloat64(), r.NormFloat64(), 1) })
}

// doubling runs op as a job would, with a plan at each doubling, up to 2^doublings batches.
func doubling[T, R any](op aggregate.Op[T, aggregate.Table, R], doublings int, batch func(i int) []T) *aggregate.Table {
	var all, empty aggregate.Table
	for i := range 1 << doublings {
		if i&(i-1) == 0 && op.Plan != nil {
			empty = op.Plan(&all)
		}
		var block aggregate.Table
		op.Merge(&block, &empty)
		op.Add(&block, batch(i))
		op.Merge(&all, &block)
	}
	return &all
}

// drawing gives batches of 1,024 items.
func drawing[T any](seed uint64, draw func(*rand.Rand) T) func(int) []T {
	r, batch := rand.New(rand.NewPCG(seed, 7)), make([]T, 1024)
	return func(int) []T {
		for i := range batch {
			batch[i] = draw(r)
		}
		return batch
	}
}

func after[T any](op aggregate.Op[T, aggregate.Table, aggregate.Estimate], doublings int, draw func(*rand.Rand) T) aggregate.Estimate {
	return op.Export(doubling(op, doublings, drawing(1, draw)), 0.95)
}

func contains(e aggregate.Estimate, truth float64) bool { return e.Low <= truth && truth <= e.High }

func related(r *rand.Rand) [2]float64 {
	x := r.NormFloat64()
	return [2]float64{x, 0.6*x + 0.8*r.NormFloat64()}
}

func die(r *rand.Rand) float64 { return float64(1 + r.IntN(6)) }

func slow(t *testing.T) {
	t.Helper()
	if os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("runs with SETTLE_SLOW=1")
	}
	t.Parallel()
}

func TestLawsOfMomentsAndRanks(t *testing.T) {
	t.Parallel()
	aggregatetest.Laws(t, aggregate.SD(), normal(3, 1))
	aggregatetest.Laws(t, aggregate.TailMean(0.6), die)
}

func TestLawsOfEveryStatistic(t *testing.T) {
	slow(t)
	lawful(t, "sd", aggregate.SD(), normal(3, 1))
	lawful(t, "variance", aggregate.Variance(), normal(0, 2))
	lawful(t, "covariance", aggregate.Covariance(), related)
	lawful(t, "correlation", aggregate.Correlation(), related)
	lawful(t, "median", aggregate.Median(), normal(0, 1))
	lawful(t, "quantile on atoms", aggregate.Quantile(0.6), die)
	lawful(t, "tail mean", aggregate.TailMean(0.7), normal(0, 1))
	lawful(t, "describe", aggregate.Describe("x"), normal(0, 1))
}

func TestEveryKindCovers(t *testing.T) {
	t.Parallel()
	formulas, truths := everyKind()
	covers(t, 100, truths, func(seed uint64) []aggregate.Estimate {
		op, r := aggregate.Formulas(formulas), rand.New(rand.NewPCG(seed, 1))
		return op.Export(doubling(op, 3, func(int) []aggregate.Columns { return []aggregate.Columns{independent(1024)(r)} }), 0.95).Values
	})
}

func TestStatisticsCoverWhereAJobStops(t *testing.T) {
	slow(t)
	aggregatetest.CoversAt(t, within(0.1), aggregate.SD(), func(r *rand.Rand) float64 { return 1e12 + r.ExpFloat64() }, 1)
	aggregatetest.CoversAt(t, within(0.1), aggregate.Quantile(0.9), (*rand.Rand).ExpFloat64, math.Ln10)
	aggregatetest.CoversAt(t, within(0.1), aggregate.TailMean(0.9), (*rand.Rand).ExpFloat64, math.Ln10+1)
}

// covers checks 95% intervals over some seeds, and allows three standard deviations of bad luck.
func covers(t *testing.T, seeds int, truths []float64, run func(seed uint64) []aggregate.Estimate) {
	t.Helper()
	misses := make([]float64, len(truths))
	var estimates []aggregate.Estimate
	for seed := range uint64(seeds) {
		estimates = run(seed)
		for i, e := range estimates {
			if e.Needs > 0 || math.IsInf(e.Margin(), 1) {
				t.Fatalf("seed %d has too few samples: %+v", seed, e)
			}
			misses[i] += oneIf(!contains(e, truths[i]))
		}
	}
	expected := 0.05 * float64(seeds)
	for i, missed := range misses {
		if t.Logf("%s: %v misses, ±%.3g", estimates[i].Name, missed, estimates[i].Margin()); missed > expected+3*math.Sqrt(0.95*expected) {
			t.Errorf("%s missed %v in %v of %d seeds", estimates[i].Name, truths[i], missed, seeds)
		}
	}
}

func TestIntervalsAreCloseToTheTextbookWidth(t *testing.T) {
	const n = 1 << 19
	z := distuv.UnitNormal
	for name, c := range map[string]struct {
		e  aggregate.Estimate
		sd float64
	}{
		"sd":          {after(aggregate.SD(), 9, normal(1e12, 1)), math.Sqrt(0.5)},
		"covariance":  {after(aggregate.Covariance(), 9, related), math.Sqrt(1.36)},
		"correlation": {after(aggregate.Correlation(), 9, related), 0.64},
		"median":      {after(aggregate.Median(), 9, normal(0, 1)), 0.5 / z.Prob(0)},
		"quantile":    {after(aggregate.Quantile(0.9), 9, normal(1e6, 1)), 0.3 / z.Prob(z.Quantile(0.9))},
		"tail mean":   {after(aggregate.TailMean(0.9), 9, (*rand.Rand).ExpFloat64), math.Sqrt(0.19) / 0.1},
	} {
		if ratio := (c.e.High - c.e.Low) / 2 / (1.96 * c.sd / math.Sqrt(n)); !(ratio > 0.9 && ratio < 1.25) {
			t.Errorf("%s: the interval is %.2f times the textbook's", name, ratio)
		}
	}
}

func TestValuesAreThoseOfTheSamples(t *testing.T) {
	items := drawing(3, normal(1e12, 1))(0)
	if got, want := exported(aggregate.SD(), items...).Value, stat.StdDev(items, nil); !near(got, want, 1e-6) {
		t.Errorf("sd with no plan: %v, want %v", got, want)
	}
	var all []float64
	next := drawing(4, (*rand.Rand).ExpFloat64)
	op := aggregate.TailMean(0.75)
	got := op.Export(doubling(op, 6, func(i int) []float64 { all = append(all, next(i)...); return all[1024*i:] }), 0.95)
	slices.Sort(all)
	if want := stat.Mean(all[len(all)*3/4:], nil); !near(got.Value, want, 1e-5) {
		t.Errorf("tail mean: %v, want %v", got.Value, want)
	}
}

func TestStatisticsAtAnySize(t *testing.T) {
	for _, size := range []float64{1e-200, 1e200} {
		for truth, e := range map[float64]aggregate.Estimate{
			1:              after(aggregate.SD(), 6, normal(0, size)),
			0:              after(aggregate.Median(), 6, normal(0, size)),
			shortfall(0.9): after(aggregate.TailMean(0.9), 6, normal(0, size)),
		} {
			if margin := e.Margin() / size; !(math.Abs(e.Value/size-truth) < 2*margin && margin > 0.003 && margin < 0.03) {
				t.Errorf("want %v × %v, got %+v", truth, size, e)
			}
		}
	}
}

func TestAQuantileIsExactOnAnAtom(t *testing.T) {
	amid := func(atom float64) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 { return atom + oneIf(r.Float64() < 0.7)*r.NormFloat64() }
	}
	for atom, draw := range map[float64]func(*rand.Rand) float64{
		0: amid(0), 7.3: amid(7.3),
		3: func(r *rand.Rand) float64 { return float64(1 + r.IntN(5)) },
		1: func(r *rand.Rand) float64 { return max(r.NormFloat64(), 1) },
	} {
		if e := after(aggregate.Median(), 7, draw); e.Low != atom || e.High != atom || e.Signs.Doubt != "" {
			t.Errorf("want %v, got %+v", atom, e)
		}
	}
}

func TestATailMeanSplitsAnAtom(t *testing.T) {
	// The top quarter of a die is all of the sixes and half of the fives.
	if e := after(aggregate.TailMean(0.75), 7, die); !contains(e, 17.0/3) || e.Margin() > 0.01 {
		t.Errorf("got %+v", e)
	}
}

func TestAQuantileInAGapNeverPicksASide(t *testing.T) {
	op := aggregate.Median()
	for seed := range uint64(40) {
		for _, draw := range []func(*rand.Rand) float64{die, func(r *rand.Rand) float64 { return 2 + r.Float64() + 2*float64(r.IntN(2)) }} {
			e := op.Export(doubling(op, 6, drawing(seed, draw)), 0.95)
			if e.Low > 3 || e.High < 4 || !strings.Contains(e.Signs.Doubt, "gap") {
				t.Fatalf("seed %d: %+v", seed, e)
			}
		}
	}
}

func TestAQuantileRecoversFromAWindowThatMissed(t *testing.T) {
	op := aggregate.Quantile(0.9)
	for _, offset := range []float64{-5, 5} {
		misleading, usual := drawing(1, normal(offset, 1)), drawing(2, normal(0, 1))
		e := op.Export(doubling(op, 9, func(i int) []float64 {
			if i == 0 {
				return misleading(i)[:256]
			}
			return usual(i)
		}), 0.95)
		if math.Abs(e.Value-distuv.UnitNormal.Quantile(0.9)) > 0.012 || e.Margin() > 0.007 {
			t.Errorf("first samples at %v: %+v", offset, e)
		}
	}
}

func TestAQuantileKeepsFewBins(t *testing.T) {
	bins := 0
	for _, layer := range doubling(aggregate.Median(), 12, drawing(1, (*rand.Rand).Float64)).Zooms[0].Layers {
		bins += len(layer.Inside.Bins)
	}
	if bins > 500 {
		t.Errorf("kept %d bins", bins)
	}
}

func TestNonsenseIsReported(t *testing.T) {
	for name, op := range map[string]aggregate.Op[float64, aggregate.Table, aggregate.Estimate]{
		"sd": aggregate.SD(), "median": aggregate.Median(), "tail mean": aggregate.TailMean(0.5),
	} {
		if e := exported(op, 1, math.NaN(), 3, 4); e.Unreachable == "" {
			t.Errorf("%s with a NaN: %+v", name, e)
		}
		if e := exported(op, 1); !math.IsInf(e.Margin(), 1) {
			t.Errorf("%s of one item: %+v", name, e)
		}
	}
	if e := after(aggregate.Correlation(), 2, func(r *rand.Rand) [2]float64 { return [2]float64{0.1, r.Float64()} }); e.Signs.Doubt == "" {
		t.Errorf("correlation with a constant: %+v", e)
	}
}

func TestARareCondition(t *testing.T) {
	formulas, _ := formulasOf(
		bare("mean", 0, given(1, of(aggregate.MeanOf, 0, 0))), bare("sd", 0, given(1, of(aggregate.SDOf, 0, 0))),
		bare("tail mean", 0, given(1, of(aggregate.TailMeanOf, 0.5, 0))),
	)
	op := aggregate.Formulas(formulas)
	with := func(chance float64) []aggregate.Estimate {
		r, draw := rand.New(rand.NewPCG(1, 1)), rows(2, 1024, func(r *rand.Rand, row []float64) {
			row[1] = oneIf(r.Float64() < chance)
			row[0] = row[1] * r.Float64()
		})
		return op.Export(doubling(op, 8, func(int) []aggregate.Columns { return []aggregate.Columns{draw(r)} }), 0.95).Values
	}
	for _, e := range with(0) {
		if !math.IsNaN(e.Value) || e.Signs.Doubt == "" || len(e.Notes) != 1 || e.Needs != 0 {
			t.Errorf("never: %+v", e)
		}
	}
	for _, e := range with(1e-3) {
		if !e.Tentative || e.Needs < 5e5 || e.Needs > 4e6 {
			t.Errorf("260 hits: %+v", e)
		}
	}
	for _, e := range with(1e-2) {
		if e.Tentative || e.Count < 1<<17 {
			t.Errorf("2,600 hits: %+v", e)
		}
	}
}

func TestOnlyStatisticsThatGainFromAPlanHaveOne(t *testing.T) {
	formulas, _ := everyKind()
	var unplanned []string
	for _, f := range formulas {
		if aggregate.Formulas([]aggregate.Formula{f}).Plan == nil {
			unplanned = append(unplanned, f.Name)
		}
	}
	if diff := cmp.Diff([]string{"mean", "prob", "prob given"}, unplanned); diff != "" {
		t.Error(diff)
	}
}

func TestAHistogramShowsTheBodyAndTheTail(t *testing.T) {
	op := aggregate.Describe("x")
	d := op.Export(doubling(op, 9, drawing(1, func(r *rand.Rand) float64 { return 1e6 + math.Exp(r.NormFloat64()) })), 0.95)
	truth, above := distuv.LogNormal{Sigma: 1}, 1.0
	for i, bar := range d.Histogram {
		above -= bar.Share
		want := truth.Survival(bar.High - 1e6)
		if bar.Share > 0.06 || i > 0 && bar.Low <= d.Histogram[i-1].High || math.Abs(above-want) > 4*math.Sqrt(want/2.5e5)+1e-5 {
			t.Errorf("bar %d is %+v, and leaves %v above it, not %v", i, bar, above, want)
		}
	}
	if len(d.Histogram) < 80 || len(d.Histogram) > 200 || !near(d.P95.Value-1e6, truth.Quantile(0.95), 0.02) {
		t.Errorf("got %d bars and %+v", len(d.Histogram), d.P95)
	}
}

func TestAtomsAreCountedInAnyBatches(t *testing.T) {
	for _, op := range []aggregate.Op[float64, aggregate.Table, aggregate.Estimate]{aggregate.Median(), aggregate.TailMean(0.5)} {
		empty, items := op.Plan(doubling(op, 2, drawing(1, die))), drawing(2, die)(0)
		var whole, cut aggregate.Table
		op.Merge(&whole, &empty)
		op.Merge(&cut, &empty)
		op.Add(&whole, items)
		for batch := range slices.Chunk(items, 100) {
			op.Add(&cut, batch)
		}
		if diff := cmp.Diff(whole.Zooms[0].Layers, cut.Zooms[0].Layers); diff != "" {
			t.Error(diff)
		}
	}
}
