package aggregate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/settle-engine/settle/aggregate"
)

// Short batches are neither thinned nor binned in bulk, so they check the ways of long ones.
func TestLongBatchesAgreeWithShortOnes(t *testing.T) {
	formulas, _ := formulasOf(
		bare("mean", 0, of(aggregate.MeanOf, 0, 0)), bare("variance", 0, of(aggregate.VarianceOf, 0, 0)),
		bare("low tail", 0, of(aggregate.TailMeanOf, 0.02, 0)), bare("half", 0, of(aggregate.TailMeanOf, 0.5, 0)),
		bare("high tail", 0, of(aggregate.TailMeanOf, 0.9, 0)), bare("low", 0, of(aggregate.QuantileOf, 0.03, 0)),
	)
	for name, draw := range map[string]func(*rand.Rand) float64{
		"dense":      (*rand.Rand).NormFloat64,
		"sparse":     func(r *rand.Rand) float64 { return oneIf(r.Float64() < 0.2) * r.ExpFloat64() },
		"both signs": func(r *rand.Rand) float64 { return oneIf(r.Float64() < 0.3) * r.NormFloat64() },
		"negative":   func(r *rand.Rand) float64 { return -oneIf(r.Float64() < 0.3) * (1e9 + r.Float64()) },
		"counts":     func(r *rand.Rand) float64 { return math.Floor(r.ExpFloat64() / 2) },
		"zeros":      func(*rand.Rand) float64 { return 0 },
	} {
		for _, design := range []aggregate.Design{{}, {Groups: 4, GroupColumn: 1}} {
			op := aggregate.NewEstimator(formulas, aggregate.Described{}).Op(design)
			report := func(batch int) aggregate.Report {
				r := rand.New(rand.NewPCG(1, 2))
				var all aggregate.Table
				for range 3 { // too few samples to judge a tail, which goes by the batches
					epoch := op.Plan(&all)
					for group := range 4 {
						x := make([]float64, 333)
						for i := range x {
							x[i] = draw(r)
						}
						for part := range slices.Chunk(x, batch) {
							op.Add(&epoch, []aggregate.Columns{{part, {float64(group)}}})
						}
					}
					op.Merge(&all, &epoch)
				}
				return op.Export(&all, 0.95)
			}
			if diff := cmp.Diff(report(1), report(333), cmpopts.EquateApprox(1e-9, 1e-15), cmpopts.EquateNaNs()); diff != "" {
				t.Errorf("%s in %d groups: %s", name, design.Groups, diff)
			}
		}
	}
}

func TestADecodedZoomCannotAskForHugeBins(t *testing.T) {
	huge := aggregate.Table{Zooms: []aggregate.Zoom{{Groups: 1 << 30}}}
	if huge.Validate() == nil || (&aggregate.Table{Earlier: &huge}).Validate() == nil {
		t.Error("a billion groups passed")
	}
}
