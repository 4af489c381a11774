package sources_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func meanOfFirstColumn() []aggregate.Formula {
	return []aggregate.Formula{{
		Name:       "mean",
		Statistics: []aggregate.Statistic{{Kind: aggregate.MeanOf, Columns: []int{0}}},
		Value:      func(statistics []float64) float64 { return statistics[0] },
	}}
}

// The mean distance between two points in a unit square is 0.5214. As many random samples would miss it by about 0.0005.
func ExampleSobol() {
	distances := sources.Sobol(1, func(p *sources.Point, values []float64) {
		values[0] = math.Hypot(p.Float64()-p.Float64(), p.Float64()-p.Float64())
	})
	replicates := aggregate.Design{Groups: sources.SobolReplicates, GroupColumn: 1}
	job := distances.RollingAggregate(aggregate.NewEstimator(meanOfFirstColumn()).Op(replicates))
	result, err := job.Run(context.Background(), pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 3e-5}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", result.Value.Values[0].Value)
	// Output: 0.5214
}

// byReplicate runs a source of one value, and returns each replicate's values in rising order.
func byReplicate(t *testing.T, cfg pipeline.Config, value func(p *sources.Point) float64) (all [sources.SobolReplicates][]float64) {
	t.Helper()
	var mu sync.Mutex
	seen := sources.Sobol(1, func(p *sources.Point, values []float64) { values[0] = value(p) }).Peek(func(batch aggregate.Columns) {
		mu.Lock()
		defer mu.Unlock()
		all[int(batch[1][0])] = append(all[int(batch[1][0])], batch[0]...)
	})
	if _, err := seen.RollingAggregate(aggregate.Formulas(meanOfFirstColumn())).Run(t.Context(), cfg); err != nil {
		t.Fatal(err)
	}
	for _, values := range all {
		slices.Sort(values)
	}
	return all
}

func TestSobolFillsEveryIntervalInEachReplicate(t *testing.T) {
	for name, c := range map[string]struct {
		points int
		share  func(p *sources.Point) float64
	}{
		"uniform":     {1 << 15, (*sources.Point).Float64},
		"normal":      {256, func(p *sources.Point) float64 { p.Float64(); return math.Erfc(p.NormFloat64()/math.Sqrt2) / 2 }},
		"exponential": {256, func(p *sources.Point) float64 { p.NormFloat64(); return math.Exp(-p.ExpFloat64()) }},
	} {
		all := byReplicate(t, pipeline.Config{Seed: 1, MaxSamples: uint64(c.points * sources.SobolReplicates)}, c.share)
		for replicate, shares := range all {
			if len(shares) != c.points || replicate > 0 && shares[0] == all[0][0] {
				t.Fatalf("%s: replicate %d has %d points, or those of the first", name, replicate, len(shares))
			}
			for i, u := range shares {
				if int(u*float64(c.points)) != i {
					t.Fatalf("%s: replicate %d has %v in place %d of %d", name, replicate, u, i, c.points)
				}
			}
		}
	}
}

func TestSobolDependsOnTheSeedAlone(t *testing.T) {
	const samples = 3*1024 + 77
	pastTheLastDimension := func(p *sources.Point) (sum float64) {
		for range 1030 {
			sum += p.Float64()
		}
		return sum
	}
	run := func(seed uint64, workers int) []float64 {
		all := byReplicate(t, pipeline.Config{Seed: seed, Workers: workers, MaxSamples: samples}, pastTheLastDimension)
		return slices.Concat(all[:]...)
	}
	one := run(1, 1)
	if !slices.Equal(one, run(1, 3)) || slices.Equal(one, run(2, 1)) {
		t.Error("the samples depend on the workers, or not on the seed")
	}
	if distinct := len(slices.Compact(one)); distinct != samples {
		t.Errorf("got %d distinct samples, want %d", distinct, samples)
	}
}
