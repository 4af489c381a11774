package sinks

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

// rolling has so many estimates, of which the last is furthest from its target.
func rolling(estimates int) pipeline.Snapshot {
	s := result()
	s.Status, s.Left, s.Nodes, s.Estimates = pipeline.Running, 3*s.Elapsed, 3, nil
	for i := range estimates {
		r := reading(fmt.Sprintf("損失 x[%d]", i), 10, 9.875, 10.125)
		r.Target = pipeline.Target{Absolute: 0.1}
		s.Estimates = append(s.Estimates, r)
	}
	s.Estimates[estimates-1].Target.Absolute = 0.0625
	return s
}

func described(bars ...aggregate.Bar) aggregate.Description {
	return aggregate.Description{Name: "x", Histogram: bars}
}

func bar(low, high, share float64) aggregate.Bar {
	return aggregate.Bar{Low: low, High: high, Share: share}
}

func wantLines(t *testing.T, got []string, want string) {
	t.Helper()
	if text := "\n" + strings.Join(got, "\n"); text != want {
		t.Errorf("got%s\nwant%s", text, want)
	}
}

func TestLiveView(t *testing.T) {
	wantLines(t, frame{rolling(200), 1.1e9, 60, false}.draw(5), `
損失 x[0]   = 10.00 ± 0.13  ━━━━━━━━━━━━━━━─────────  64%
損失 x[199] = 10.00 ± 0.13  ━━━━━━──────────────────  25%
and 198 more; 0 of 200 targets met
━━━━━━──────────────────  25%  7.7 s left
2.2 billion samples in 2.6 s, 1.1 billion a second, 3 nodes`)
}

func TestANarrowViewKeepsIndices(t *testing.T) {
	if got, want := (frame{rolling(200), 0, 23, false}).draw(3)[0], "損…[199] = 10.00 ± 0.13"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLiveViewFitsAnyWindow(t *testing.T) {
	for _, estimates := range []int{1, 3, 200} {
		s := rolling(estimates)
		s.Descriptions = []aggregate.Description{described(bar(-1e9, 0, 0.5), bar(0, 3e9, 0.5))}
		for width := 1; width < 90; width += 1 + width/12 {
			for _, rows := range []int{1, 2, 3, 4, 7, 12, 23} {
				lines := frame{s, 1e9, width, false}.draw(rows)
				if len(lines) > rows || len(lines) == 0 {
					t.Fatalf("%d lines in %d by %d", len(lines), width, rows)
				}
				for _, line := range lines {
					if uniseg.StringWidth(line) > width {
						t.Fatalf("%q is wider than %d", line, width)
					}
				}
			}
		}
	}
}

func TestRateLeavesOutSavedSamples(t *testing.T) {
	var p progress
	p.rate(pipeline.Snapshot{Samples: 1e12, Elapsed: time.Second})
	if got := p.rate(pipeline.Snapshot{Samples: 1e12 + 500, Elapsed: 3 * time.Second}); got != 250 {
		t.Errorf("got %v a second, want 250", got)
	}
}

func TestHistogram(t *testing.T) {
	// The wide bar holds most, but is the least dense. The far one is cropped.
	wantLines(t, drawHistogram(described(bar(0, 1, 0.2), bar(1, 2, 0.4), bar(2, 6, 0.399), bar(6, 1e6, 0.001)), 24, 2), `
x
    ████
████████▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄▄
0          3           6`)
	wantLines(t, drawHistogram(described(bar(0, 0, 0.9), bar(0, 0.5, 0.1)), 20, 1), `
x (90% exactly 0)
█▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆▆
0.000  0.250   0.500`)
	wantLines(t, drawHistogram(described(bar(7, 7, 1)), 40, 1), "\nx: every sample is 7")
}

func TestEvenWholeNumbersDrawFlat(t *testing.T) {
	var singles, pairs []aggregate.Bar
	for i := 0.0; i < 100; i++ {
		singles, pairs = append(singles, bar(i, i, 0.01)), append(pairs, bar(2*i, 2*i+1, 0.01))
	}
	for _, bars := range [][]aggregate.Bar{singles, pairs} {
		if got := drawHistogram(described(bars...), 60, 1)[1]; strings.Trim(got, "▇█") != "" {
			t.Errorf("got %s", got)
		}
	}
}

func TestAnyBarsCanBeShown(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	odd := []float64{0, 1, math.Nextafter(1, 2), -1, 0.25, 5e-324, 1e-300, 1e300, -math.MaxFloat64, math.MaxFloat64, math.Inf(1), math.NaN()}
	pick := func() float64 { return odd[r.IntN(len(odd))] }
	for range 400 {
		s := result()
		s.Descriptions = []aggregate.Description{described(bar(pick(), pick(), pick()), bar(pick(), pick(), 0.5), bar(pick(), pick(), 0.5))}
		for _, line := range drawHistogram(s.Descriptions[0], 30, 3) {
			if uniseg.StringWidth(line) > 30 {
				t.Fatalf("%v: %q is too wide", s.Descriptions, line)
			}
		}
		if _, err := (About{}).View(s); err != nil {
			t.Fatalf("%v: %v", s.Descriptions, err)
		}
	}
}

func TestExplanation(t *testing.T) {
	share := func(x float64) aggregate.Estimate {
		return aggregate.Estimate{Value: x, Low: x - 0.00125, High: x + 0.00125}
	}
	e := aggregate.Explanation{Name: "y", Inputs: []aggregate.Influence{
		{Name: "rain", First: share(0.5), Total: share(0.75)}, {Name: "sun\a", First: share(0.05), Total: share(0.25)},
	}}
	wantLines(t, drawExplanation(e, 79), `
Shares of the variance of y
input  alone               total
rain   50.0% [49.8, 50.2]  75.0% [74.8, 75.2]  ██████████░░░░░
sun\a   5.0% [4.8, 5.2]    25.0% [24.8, 25.2]  █░░░░`)
	long := aggregate.Explanation{Inputs: []aggregate.Influence{{Name: strings.Repeat("x", 70), First: share(1), Total: share(1)}}}
	if row := drawExplanation(long, 79)[2]; !strings.HasSuffix(row, "█████") {
		t.Errorf("a long name leaves no room for the bar: %s", row)
	}
	s := result()
	s.Explanations = []aggregate.Explanation{e}
	const want = `"explanations":[{"name":"y","inputs":[{"name":"rain","first":{"value":0.5,"low":0.49875,"high":0.50125},"total":{"value":0.75,`
	if got := written(t, JSONLines, s); !strings.Contains(got, want) {
		t.Errorf("got %s, want it to hold %s", got, want)
	}
}

func TestReportReplacesAFileOnlyWithAResult(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	after := func(s pipeline.Snapshot) string {
		opened, err := Open([]string{path}, nil, &About{})
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(opened[0].Write(s), opened[0].Close()); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		return string(text)
	}
	first := after(result())
	if !strings.Contains(first, "pi = 3.14163 ± 0.00012") {
		t.Fatal("the report lacks the result as plain text")
	}
	if after(rolling(1)) != first {
		t.Error("a run that gave no result changed the report")
	}
}

func TestAFailedRunIsNotShownAsInterrupted(t *testing.T) {
	got, err := About{Failure: "m:1:1: out of range"}.View(pipeline.Snapshot{Status: pipeline.Interrupted})
	if want := `"outcome":"Failed","summary":"m:1:1: out of range"`; err != nil || !strings.Contains(string(got), want) {
		t.Errorf("got %s, %v; want it to hold %s", got, err, want)
	}
}
