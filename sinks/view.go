package sinks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

const (
	// plottedGrowth is how far back a plot of convergence goes: to this many times fewer samples.
	plottedGrowth    = 1 << 10
	mostPlottedAtoms = 200
)

// About says what a run is of, for the report and the live page. Any field may be empty.
type About struct {
	Title  string
	Model  string      // its text
	Params [][2]string // names and values
	// Command gives the shell command that repeats a run.
	Command func(pipeline.Snapshot) string
	Failure string // the error that ended the run without a result
}

// A view is a snapshot in the form that the page's script reads, with the terminal's words and digits.
type view struct {
	Title        string            `json:"title"`
	Status       pipeline.Status   `json:"status"`
	Outcome      string            `json:"outcome"`
	Summary      string            `json:"summary"`
	Progress     float64           `json:"progress,omitempty"`
	Count        uint64            `json:"count"`
	Seconds      float64           `json:"seconds"`
	Unit         string            `json:"unit"`
	Samples      []uint64          `json:"samples,omitempty"` // at each plotted look
	Estimates    []estimateView    `json:"estimates,omitempty"`
	Notes        []string          `json:"notes,omitempty"`
	Descriptions []descriptionView `json:"descriptions,omitempty"`
	Explanations []explanationView `json:"explanations,omitempty"`
	Params       [][2]string       `json:"params,omitempty"`
	Model        string            `json:"model,omitempty"`
	Command      string            `json:"command,omitempty"`
}

type estimateView struct {
	Name    string     `json:"name"`
	Text    string     `json:"text"`
	Meaning string     `json:"meaning"`
	Target  string     `json:"target"`
	Reached bool       `json:"reached"`
	Values  []*float64 `json:"values,omitempty"`
	Lows    []*float64 `json:"lows,omitempty"`
	Highs   []*float64 `json:"highs,omitempty"`
}

type descriptionView struct {
	Name    string      `json:"name"`
	Figures [][2]string `json:"figures"`
	Bars    []barView   `json:"bars,omitempty"`    // for the chance of exceeding
	Columns []barView   `json:"columns,omitempty"` // for the histogram
	From    float64     `json:"from"`
	To      float64     `json:"to"`
}

type barView struct {
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Share float64 `json:"share"`
}

// View encodes a snapshot for the page of the report and of package web. Its form is no contract: programs read [WriteJSON].
func (a About) View(s pipeline.Snapshot) (json.RawMessage, error) {
	looks := plottedLooks(s)
	v := view{
		Title: a.title(), Status: s.Status, Outcome: strings.TrimSuffix(outcome(s), "; stopped"), Summary: facts(s),
		Count: s.Samples, Seconds: seconds(s.Elapsed), Unit: sampleNoun(s) + "s", Model: a.Model, Explanations: viewExplanations(s.Explanations),
	}
	if s.Status == pipeline.Running {
		v.Progress, _ = completion(s)
	}
	if a.Failure != "" {
		v.Outcome, v.Summary = "Failed", Printable(a.Failure)
	}
	if a.Command != nil {
		v.Command = a.Command(s)
	}
	for _, look := range looks {
		v.Samples = append(v.Samples, look.Samples)
	}
	for i := range s.Estimates {
		v.Estimates = append(v.Estimates, viewEstimate(s, i, looks))
	}
	for _, note := range s.Notes {
		v.Notes = append(v.Notes, Printable(note))
	}
	for _, d := range s.Descriptions {
		v.Descriptions = append(v.Descriptions, viewDescription(s, d))
	}
	for _, p := range a.Params {
		v.Params = append(v.Params, [2]string{Printable(p[0]), Printable(p[1])})
	}
	return json.Marshal(v)
}

func (a About) title() string { return Printable(cmp.Or(a.Title, "Result")) }

func facts(s pipeline.Snapshot) string {
	if s.Status == pipeline.Running && s.Samples == 0 {
		return "No samples yet"
	}
	parts := []string{work(s) + " in " + formatDuration(s.Elapsed)}
	if s.Nodes > 1 {
		parts[0] += fmt.Sprintf(" on %d nodes", s.Nodes)
	}
	if s.Method != "" {
		parts = append(parts, "method "+Printable(s.Method))
	}
	if !isSeries(s) {
		parts = append(parts, fmt.Sprint("seed ", s.Seed))
	}
	if s.Status == pipeline.Running && s.Left >= 0 {
		parts = append(parts, timeLeft(s.Left))
	}
	return strings.Join(parts, " · ")
}

func timeLeft(left time.Duration) string {
	const century = 36525 * 24 * time.Hour
	if left > century {
		return "over 100 years left"
	}
	return formatDuration(left) + " left"
}

// plottedLooks is the recent history, then the snapshot itself. It is empty if the snapshot is all there is.
func plottedLooks(s pipeline.Snapshot) []pipeline.Look {
	looks := slices.DeleteFunc(slices.Clone(s.History), func(l pipeline.Look) bool {
		return l.Samples == 0 || l.Samples < s.Samples/plottedGrowth || l.Samples >= s.Samples
	})
	if len(looks) == 0 {
		return nil
	}
	now := pipeline.Look{Samples: s.Samples}
	for _, r := range s.Estimates {
		now.Intervals = append(now.Intervals, pipeline.Interval{Value: r.Value, Low: r.Low, High: r.High})
	}
	return append(looks, now)
}

func viewEstimate(s pipeline.Snapshot, i int, looks []pipeline.Look) estimateView {
	r := s.Estimates[i]
	e := estimateView{Name: Printable(r.Name), Text: formatInterval(r), Meaning: meaning(s, r), Reached: r.Reached}
	switch {
	case r.Target.IsZero():
	case r.Reached:
		e.Target = "✓ target met"
	case r.Unreachable != "":
		e.Target = "target out of reach"
	case s.Status == pipeline.Running:
		e.Target = fmt.Sprintf("%.0f%% of the way", math.Floor(100*r.Progress(s.Samples)))
	default:
		e.Target = "short of the target"
	}
	if slices.ContainsFunc(looks, func(l pipeline.Look) bool { return i >= len(l.Intervals) }) {
		return e
	}
	for _, look := range looks {
		at := look.Intervals[i]
		e.Values, e.Lows, e.Highs = append(e.Values, known(at.Value)), append(e.Lows, known(at.Low)), append(e.Highs, known(at.High))
	}
	return e
}

func viewDescription(s pipeline.Snapshot, d aggregate.Description) descriptionView {
	usual := meaning(s, pipeline.Reading{})
	text := func(e aggregate.Estimate) string {
		r := pipeline.Reading{Estimate: e}
		if own := meaning(s, r); own != usual {
			return formatInterval(r) + " (" + own + ")"
		}
		return formatInterval(r)
	}
	v := descriptionView{Name: Printable(d.Name), Figures: [][2]string{
		{"mean", text(d.Mean)}, {"sd", text(d.SD)}, {"5%", text(d.P5)}, {"median", text(d.Median)}, {"95%", text(d.P95)},
		{"intervals", usual},
	}}
	bars := drawable(d.Histogram, mostPlottedAtoms)
	for _, bar := range bars {
		v.Bars = append(v.Bars, barView(bar))
	}
	if len(bars) > 0 {
		v.From, v.To = bulk(bars)
		v.Columns = plottedColumns(bars, v.From, v.To)
	}
	return v
}

// plottedColumns is the atoms in a range, and equal columns that share out the other bars.
func plottedColumns(bars []aggregate.Bar, from, to float64) (columns []barView) {
	if to/2 > from/2 {
		edge := func(i int) float64 { return from*(1-float64(i)/widestHistogram) + to*(float64(i)/widestHistogram) }
		spans, _ := spread(bars, from, to, widestHistogram)
		for i, share := range spans {
			if low, high := max(from, edge(i)), min(to, edge(i+1)); share > 0 && low < high {
				columns = append(columns, barView{low, high, share})
			}
		}
	}
	for _, bar := range bars {
		if bar.Low == bar.High && from <= bar.Low && bar.Low <= to {
			columns = append(columns, barView(bar))
		}
	}
	return columns
}
