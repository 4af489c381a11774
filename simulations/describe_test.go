package simulations_test

import (
	"math"
	"testing"

	"github.com/settle-engine/settle/pipeline"
)

func TestDescribeGiven(t *testing.T) {
	const text = "x = uniform(-3, 1)\nestimate prob(x > 0)\ndescribe [sqrt(x), 2] given x > 0"
	result, err := run(t, text, pipeline.Config{Seed: 1, Continuous: true, MaxSamples: 1 << 17})
	if err != nil {
		t.Fatal(err)
	}
	root, two := result.Descriptions[0], result.Descriptions[1]
	if root.Name != "[sqrt(x), 2][1] given x > 0" || two.P5.Value != 2 || len(two.Histogram) != 1 {
		t.Errorf("got %q and %+v", root.Name, two)
	}
	below := 0.0
	for _, bar := range root.Histogram {
		if below += bar.Share; math.Abs(below-bar.High*bar.High) > 0.01 {
			t.Fatalf("the share up to %v is %v", bar.High, below)
		}
	}
	for want, got := range map[float64]float64{1: below, 2.0 / 3: root.Mean.Value, math.Sqrt(1.0 / 18): root.SD.Value, math.Sqrt(0.5): root.Median.Value} {
		if !(math.Abs(got-want) < 0.01) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
