package aggregate_test

import (
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/aggregate/aggregatetest"
)

var (
	replicated = aggregate.Design{Groups: 32, GroupColumn: group}
	clustered  = aggregate.Design{Groups: 32, GroupColumn: group, Clustered: true}
	weighted   = aggregate.Design{Weighted: true, WeightColumn: weight}
)

// pushed draws a standard normal that is moved by shift half of the time, and its weight.
func pushed(r *rand.Rand, shift float64) (x, w float64) {
	x = r.NormFloat64() + shift*float64(r.IntN(2))
	return x, 2 / (1 + math.Exp(shift*x-shift*shift/2))
}

func pushedRows(length int) func(*rand.Rand) aggregate.Columns {
	return rows(rowWidth, length, func(r *rand.Rand, row []float64) {
		x, w := pushed(r, 2)
		fillRow(row, x, r.NormFloat64(), w)
	})
}

// stratified has one x in each of length strata.
func stratified(r *rand.Rand, length int) aggregate.Columns {
	stratum := 0.0
	return rows(rowWidth, length, func(r *rand.Rand, row []float64) {
		fillRow(row, distuv.UnitNormal.Quantile((stratum+r.Float64())/float64(length)), r.NormFloat64(), 1)
		stratum++
	})(r)
}

// oneRun has from 1 to 20 rows that are all alike.
func oneRun(r *rand.Rand) aggregate.Columns {
	x, other := r.NormFloat64(), r.NormFloat64()
	return rows(rowWidth, 1+r.IntN(20), func(_ *rand.Rand, row []float64) { fillRow(row, x, other, 1) })(r)
}

// dealt gives each group one batch.
func dealt(batch func() aggregate.Columns) func(int) []aggregate.Columns {
	return func(int) []aggregate.Columns {
		batches := make([]aggregate.Columns, 32)
		for g := range batches {
			batches[g] = batch()
			batches[g][group] = []float64{float64(g)}
		}
		return batches
	}
}

func TestEveryKindCoversUnderEveryDesign(t *testing.T) {
	t.Parallel()
	seeds := 25
	if os.Getenv("SETTLE_SLOW") == "1" {
		seeds = 400
	}
	both := replicated
	both.Weighted, both.WeightColumn = true, weight
	formulas, truths := everyKind()
	for name, c := range map[string]struct {
		design    aggregate.Design
		doublings int
		batch     func(*rand.Rand) aggregate.Columns
	}{
		"replicated": {replicated, 2, func(r *rand.Rand) aggregate.Columns { return stratified(r, 128) }},
		"weighted":   {weighted, 2, pushedRows(64)},
		"both":       {both, 2, pushedRows(64)},
		"clustered":  {clustered, 4, oneRun},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			op := aggregate.NewEstimator(formulas).Op(c.design)
			covers(t, seeds, truths, func(seed uint64) []aggregate.Estimate {
				r := rand.New(rand.NewPCG(seed, 2))
				return op.Export(doubling(op, c.doublings, dealt(func() aggregate.Columns { return c.batch(r) })), 0.95).Values
			})
		})
	}
}

func TestLawsUnderGroupsAndWeights(t *testing.T) {
	t.Parallel()
	formulas, _ := everyKind()
	design := aggregate.Design{Groups: 3, GroupColumn: group, Clustered: true, Weighted: true, WeightColumn: weight}
	aggregatetest.Laws(t, aggregate.NewEstimator(formulas[6:9]).Op(design), func(r *rand.Rand) aggregate.Columns {
		batch := pushedRows(3)(r)
		batch[group][0] = float64(r.IntN(3))
		return batch
	})
}

func TestReplicatesShowWhatStratificationGains(t *testing.T) {
	formulas, _ := everyKind()
	margins := func(d aggregate.Design) []aggregate.Estimate {
		op, r := aggregate.NewEstimator(formulas).Op(d), rand.New(rand.NewPCG(1, 2))
		return op.Export(doubling(op, 3, dealt(func() aggregate.Columns { return stratified(r, 512) })), 0.95).Values
	}
	plain := margins(aggregate.Design{})
	for i, e := range margins(replicated) {
		if e.Name != "covariance" && e.Name != "correlation" && e.Name != "variance of a fair coin" && e.Margin() > plain[i].Margin()/2 {
			t.Errorf("%s: ±%v, against ±%v read as independent", e.Name, e.Margin(), plain[i].Margin())
		}
	}
}

func TestAnEstimateWaitsForEveryGroup(t *testing.T) {
	formulas, _ := everyKind()
	r := rand.New(rand.NewPCG(1, 2))
	batches := dealt(func() aggregate.Columns { return independent(512)(r) })(0)
	for _, e := range exported(aggregate.NewEstimator(formulas).Op(replicated), batches[:31]...).Values {
		if !e.Tentative {
			t.Errorf("%+v", e)
		}
	}
}

func TestAnEventNeverSeenMayFillAWholeRun(t *testing.T) {
	formulas, _ := formulasOf(bare("prob", 0, of(aggregate.ProbOf, 0, overOne)))
	batches := dealt(func() aggregate.Columns { return rows(rowWidth, 100, func(*rand.Rand, []float64) {})(nil) })(0)
	if e := exported(aggregate.NewEstimator(formulas).Op(clustered), batches...).Values[0]; !near(e.High, 3.0/32, 1e-9) {
		t.Errorf("got %+v", e)
	}
}

func TestWeightsReachRareEvents(t *testing.T) {
	t.Parallel()
	p := distuv.UnitNormal.CDF(-6)
	formulas, truths := formulasOf(
		bare("prob", p, of(aggregate.ProbOf, 0, 1)),
		bare("rare loss", 1e6+0.5+1e10*p, of(aggregate.MeanOf, 0, 2)),
		bare("mean given", shortfall(1-p), given(1, of(aggregate.MeanOf, 0, 3))),
		bare("quantile", 6, of(aggregate.QuantileOf, 1-p, 0)),
		bare("tail mean", shortfall(1-p), of(aggregate.TailMeanOf, 1-p, 0)),
	)
	widest := []float64{0.08 * p, 0.8, 0.02, 0.02, 0.02}
	op := aggregate.NewEstimator(formulas).Op(weighted)
	draw := rows(rowWidth, 1024, func(r *rand.Rand, row []float64) {
		row[0], row[weight] = pushed(r, 6)
		row[1] = oneIf(row[0] > 6)
		row[2], row[3] = 1e6+r.Float64()+1e10*row[1], row[0]*row[1]
	})
	covers(t, 100, truths, func(seed uint64) []aggregate.Estimate {
		r := rand.New(rand.NewPCG(seed, 3))
		estimates := op.Export(doubling(op, 5, func(int) []aggregate.Columns { return []aggregate.Columns{draw(r)} }), 0.95).Values
		for i, e := range estimates {
			if e.Margin() > widest[i] {
				t.Fatalf("seed %d: too wide after 32,768 samples: %+v", seed, e)
			}
		}
		return estimates
	})
}

func TestAChangeOfDesign(t *testing.T) {
	formulas, _ := everyKind()
	estimator, r := aggregate.NewEstimator(formulas), rand.New(rand.NewPCG(1, 4))
	op := estimator.Op(aggregate.Design{})
	all := doubling(op, 4, func(int) []aggregate.Columns { return []aggregate.Columns{independent(1024)(r)} })
	before, next := op.Export(all, 0.95), weighted
	next.Generation = 1
	empty := estimator.Plan(all, next)
	var fresh aggregate.Table
	for blocks := 1; blocks <= 16; blocks++ {
		var block, copied aggregate.Table
		op.Merge(&block, &empty)
		op.Add(&block, []aggregate.Columns{pushedRows(1024)(r)})
		op.Merge(all, &block)
		op.Merge(&fresh, &block)
		op.Merge(&copied, all)
		got := op.Export(&copied, 0.95)
		if blocks == 16 {
			if diff := cmp.Diff(op.Export(&fresh, 0.95), got, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the earlier samples still count:\n%s", diff)
			}
		} else if e := got.Values[0]; e.Value != before.Values[0].Value || !e.Tentative {
			t.Errorf("after %d blocks: %+v", blocks, e)
		}
	}
}
