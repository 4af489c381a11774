package simulations_test

import (
	"math"
	"os"
	"os/exec"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// Every row of a run shares one skewed level, and longer runs have higher ones.
const correlated = `awk -v seed={seed} 'BEGIN { srand(seed); level = -log(1 - rand()); print "x"; for (i = 0; i < 20 + 20 * (level > 1); i++) print level }'`

func TestCommandIntervalsCoverCorrelatedRows(t *testing.T) {
	if _, err := exec.LookPath("awk"); err != nil || os.Getenv("SETTLE_SLOW") == "" {
		t.Skip("needs awk and SETTLE_SLOW=1")
	}
	const seeds, allowed = 100, 13 // which 95% intervals pass once in a thousand tries
	long := math.Exp(-1)
	truths := []float64{(1 + 2*long) / (1 + long), math.Log(4 / (1 + long))}
	model, err := simulations.Compile(simulations.Spec{File: "m", Text: "estimate mean(x); estimate median(x)", Command: correlated})
	if err != nil {
		t.Fatal(err)
	}
	misses := make([]int, len(truths))
	for seed := range uint64(seeds) {
		result, err := model.Job().Watch(t.Context(), pipeline.Config{Seed: seed, Within: pipeline.Target{Absolute: 0.6}})
		if err != nil || result.Status != pipeline.Reached || result.Samples > 500 {
			t.Fatalf("seed %d: %s after %d runs, %v", seed, result.Status, result.Samples, err)
		}
		for i, e := range result.Estimates {
			if truths[i] < e.Low || truths[i] > e.High {
				misses[i]++
			}
		}
	}
	t.Logf("of %d seeds, the mean and the median missed %v", seeds, misses)
	if max(misses[0], misses[1]) > allowed {
		t.Errorf("missed %v of %d", misses, seeds)
	}
}
