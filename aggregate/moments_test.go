package aggregate_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

func within(margin float64) pipeline.Config {
	return pipeline.Config{Within: pipeline.Target{Absolute: margin}}
}

func exported[T, A, R any](op aggregate.Op[T, A, R], items ...T) R {
	var acc A
	op.Add(&acc, items)
	return op.Export(&acc, 0.95)
}

func near(got, want, relative float64) bool { return math.Abs(got-want) <= relative*math.Abs(want) }

func TestSummaryAtAnySizeAndOffset(t *testing.T) {
	for _, size := range []float64{1, 1e-310, 1e-200, 1e-90, 1e90, 1e200, -4e307} {
		s := exported(aggregate.Summarize(), -4*size, 0, size, 3*size, 4*size)
		if !near(s.Mean.Value, 0.8*size, 1e-12) || !near(s.SD, math.Sqrt(9.7)*math.Abs(size), 1e-12) {
			t.Errorf("size %g: %+v", size, s)
		}
	}
	if s := exported(aggregate.Summarize(), 1e15+1, 1e15+2, 1e15+3); s.Mean.Value != 1e15+2 || s.Variance != 1 {
		t.Errorf("far from zero: %+v", s)
	}
}

func TestTheIntervalIsStudentsPlusUnseenItems(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{2, 3, 4, 5, 32, 201, 202, 5000} {
		var m aggregate.Moments
		items := make([]float64, n)
		for i := range items {
			items[i] = r.Float64()
		}
		m.Add(items)
		for _, confidence := range []float64{0.5, 0.95, 0.99, 0.9999} {
			critical := distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile((1 + confidence) / 2)
			unseen := max(3, -math.Log(1-confidence)) * (m.Greatest - m.Least) / float64(n)
			want := critical*stat.StdDev(items, nil)/math.Sqrt(float64(n)) + unseen
			if got := aggregate.Mean().Export(&m, confidence).Margin(); !near(got, want, 1e-8) {
				t.Errorf("%d items at %v: margin %v, want %v", n, confidence, got, want)
			}
		}
	}
}

func TestMeanOfTooLittleOrOfNonsense(t *testing.T) {
	if e := exported(aggregate.Mean()); !math.IsNaN(e.Value) || !math.IsInf(e.High, 1) || e.Unreachable != "" {
		t.Errorf("no items: %+v", e)
	}
	if e := exported(aggregate.Mean(), 5); e.Value != 5 || !math.IsInf(e.Low, -1) || !math.IsInf(e.High, 1) {
		t.Errorf("one item: %+v", e)
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for _, items := range [][]float64{{bad}, {bad, 1}, {1, bad}} {
			var first, good aggregate.Moments
			first.Add(items)
			good.Add([]float64{1, 2})
			good.Merge(&first)
			if e := aggregate.Mean().Export(&good, 0.95); !math.IsNaN(e.Value) || e.Unreachable == "" {
				t.Errorf("%v: %+v", items, e)
			}
		}
	}
}

func TestCoMomentsAcrossAChangeOfScale(t *testing.T) {
	xs, ys := []float64{0, 0, 1e-200, 3e-200, 1, 5, 1e100, 4e100}, []float64{1, 2, 4, 3, 7, 1, 2, 9}
	op := aggregate.CoMoments(2)
	var added, merged aggregate.Matrix
	for end := 2; end <= len(xs); end += 2 {
		batch := []aggregate.Columns{{xs[end-2 : end], ys[end-2 : end]}}
		var part aggregate.Matrix
		op.Add(&added, batch)
		op.Add(&part, batch)
		op.Merge(&merged, &part)
		want := stat.Covariance(xs[:end], ys[:end], nil)
		for _, table := range []*aggregate.Matrix{&added, &merged} {
			if got := op.Export(table, 0.95); !near(got[0][1], want, 1e-12) || got[1][0] != got[0][1] {
				t.Errorf("%d rows: %v, want a covariance of %v", end, got, want)
			}
		}
	}
}

func TestProportionBoundsAreOneSidedAtTheEnds(t *testing.T) {
	op := aggregate.Proportion()
	if e := op.Export(&aggregate.Tally{Trials: 1000}, 0.99); e.Low != 0 || math.Pow(1-e.High, 1000) > 0.01 {
		t.Errorf("never: %+v", e)
	}
	if e := op.Export(&aggregate.Tally{Trials: 1000, Hits: 1000}, 0.95); e.High != 1 || math.Pow(e.Low, 1000) > 0.05 {
		t.Errorf("always: %+v", e)
	}
}

func TestSumKeepsWhatRoundingLoses(t *testing.T) {
	var total aggregate.Total
	for _, x := range []float64{1e20, 1, -1e20, 0.5} {
		total.Add([]float64{x})
	}
	if total.Value() != 1.5 {
		t.Errorf("got %v, want 1.5", total.Value())
	}
	if total.Merge(&aggregate.Total{High: math.Inf(1)}); !math.IsInf(total.Value(), 1) {
		t.Errorf("got %v, want +Inf", total.Value())
	}
}
