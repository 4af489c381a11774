package pipeline

import (
	"slices"
	"testing"
)

func TestHistoryHoldsEarlierResults(t *testing.T) {
	job := averaging(uniforms())
	result := mustRun(t, job, Config{Seed: 3, Within: Target{Absolute: 0.002}, Workers: 3})
	if n := len(result.History); n < 50 || n > 150 {
		t.Fatalf("kept %d looks of %d samples", n, result.Samples)
	}
	if !slices.IsSortedFunc(result.History, func(a, b Look) int { return int(a.Samples) - int(b.Samples) }) {
		t.Error("the looks are out of order")
	}
	look := result.History[40]
	then := mustRun(t, job, Config{Seed: 3, MaxSamples: look.Samples, Continuous: true}).Value
	if want := (Interval{then.Value, then.Low, then.High}); look.Intervals[0] != want {
		t.Errorf("the look at %d holds %v, but a run of that length gives %v", look.Samples, look.Intervals[0], want)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var h history
	layout, many := Layout{First: 1, Largest: 1}, make([]Reading, 10*mostTracked)
	for look := layout.lookAfter(0); look < endless; look = layout.lookAfter(look) {
		h.record(Snapshot{Samples: look, Estimates: many})
	}
	if len(h) > 160 || len(h[0].Intervals) != mostTracked {
		t.Errorf("the longest run keeps %d looks of %d estimates", len(h), len(h[0].Intervals))
	}
}

func TestProgressFollowsTheSquareOfTheMargin(t *testing.T) {
	r := Reading{Estimate: about(1, 0.2), Target: Target{Absolute: 0.1}}
	if got := r.Progress(1000); got < 0.249 || got > 0.251 {
		t.Errorf("at twice the margin, got %v, want a quarter", got)
	}
	if r.Target = (Target{}); r.Progress(1000) != 0 {
		t.Errorf("with no target, got %v", r.Progress(1000))
	}
}
