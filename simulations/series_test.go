package simulations_test

import (
	"context"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// A seriesCase is a row of testdata/series.tsv. A divergent series has no truth.
type seriesCase struct {
	name, model string
	truth       *big.Rat
	mayRefuse   bool
}

func seriesCases(t *testing.T) (cases []seriesCase) {
	text, err := os.ReadFile("testdata/series.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); !strings.HasPrefix(line, "#") {
			truth, _ := new(big.Rat).SetString(fields[1][1:])
			cases = append(cases, seriesCase{fields[0], fields[3], truth, fields[1][0] == '?'})
		}
	}
	return cases
}

func (c seriesCase) start(t *testing.T) {
	costly := []string{"feature-3", "feature-6", "function-8", "inner-4", "inner-7", "divergent-6", "divergent-19", "divergent-30"}
	if slices.Contains(costly, c.name) && os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("set SETTLE_SLOW=1 to run it")
	}
	t.Parallel()
}

func sumOf(ctx context.Context, spec simulations.Spec, cfg pipeline.Config, sinks ...pipeline.Sink) (pipeline.Snapshot, error) {
	spec.File = "model"
	model, err := simulations.Compile(spec)
	if err != nil {
		return pipeline.Snapshot{}, err
	}
	return model.Job().Watch(ctx, cfg, sinks...)
}

func toDigits(t *testing.T, model string, digits int) pipeline.Snapshot {
	t.Helper()
	result, err := sumOf(t.Context(), simulations.Spec{Text: model}, pipeline.Config{Within: pipeline.Target{Digits: digits}})
	if err != nil {
		t.Fatalf("%s: %v", model, err)
	}
	return result
}

func exactly(text string) *big.Rat {
	x, _ := new(big.Rat).SetString(text)
	return x
}

// holdsExactly checks the digits against their own margin. The truth is itself good to 105 digits.
func holdsExactly(t *testing.T, r pipeline.Reading, truth *big.Rat) {
	t.Helper()
	allowed := new(big.Rat).Mul(truth, exactly("1e-105"))
	allowed.Add(allowed.Abs(allowed), exactly(r.Decimal.Margin))
	if off := new(big.Rat).Sub(exactly(r.Decimal.Value), truth); off.Abs(off).Cmp(allowed) > 0 {
		t.Errorf("got %s ± %s, want %s", r.Decimal.Value, r.Decimal.Margin, truth.FloatString(105))
	}
}

// TestKnownSeries allows no wrong digit, no value for a divergent series, and no refusal but those marked.
func TestKnownSeries(t *testing.T) {
	precisions := []int{20}
	if os.Getenv("SETTLE_SLOW") == "1" {
		precisions = []int{3, 8, 30, 100}
	}
	for _, c := range seriesCases(t) {
		t.Run(c.name, func(t *testing.T) {
			c.start(t)
			for _, digits := range precisions {
				result := toDigits(t, c.model, digits)
				r := result.Estimates[0]
				switch {
				case c.truth == nil && (result.Status != pipeline.Unreachable || r.Decimal != nil || len(result.Notes) == 0):
					t.Errorf("%s diverges, and ended %s with %v", c.model, result.Status, r.Value)
				case c.truth == nil:
					return
				case result.Status != pipeline.Reached && !c.mayRefuse:
					t.Errorf("%s to %d digits ended %s: %v", c.model, digits, result.Status, result.Notes)
				}
				if r.Decimal != nil && c.truth != nil {
					holdsExactly(t, r, c.truth)
				}
			}
		})
	}
}

// TestKnownSeriesTermByTerm checks the interval wherever a limit or the target ends a plain run.
func TestKnownSeriesTermByTerm(t *testing.T) {
	for _, c := range seriesCases(t) {
		t.Run(c.name, func(t *testing.T) {
			c.start(t)
			limits := []uint64{300}
			if os.Getenv("SETTLE_SLOW") == "1" {
				limits = []uint64{101, 9000}
			}
			for _, limit := range limits {
				cfg := pipeline.Config{Within: pipeline.Target{Relative: 1e-11}, MaxSamples: limit, Workers: 1}
				result, err := sumOf(t.Context(), simulations.Spec{Text: c.model, Method: "plain"}, cfg)
				if err != nil {
					t.Fatal(err)
				}
				r := result.Estimates[0]
				if c.truth == nil {
					if result.Status != pipeline.Unreachable || r.Bound != "" {
						t.Errorf("%s diverges, and ended %s with %v", c.model, result.Status, r.Value)
					}
					return
				}
				if truth, _ := c.truth.Float64(); truth < r.Low || truth > r.High {
					t.Errorf("%s after %d terms: [%v, %v] misses %v", c.model, result.Samples, r.Low, r.High, truth)
				}
				if result.Status == pipeline.Unreachable && r.Bound == "" && !c.mayRefuse && !strings.Contains(c.model, "for j in") {
					t.Errorf("%s is refused: %v", c.model, result.Notes)
				}
			}
		})
	}
}
