package sinks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/pipeline"
)

const (
	mostLiveEstimates = 20
	liveHistogramRows = 3
	longestLabel      = 32
	longestBar        = 24
	percentWidth      = len(" 100%")

	green, cyan, dim = "32", "36", "2"
)

// A frame is one drawing of the terminal's live view.
type frame struct {
	pipeline.Snapshot
	rate     float64
	width    int
	coloured bool
}

// draw gives at most so many lines, but always one, and none wider than the frame.
func (f frame) draw(rows int) []string {
	footer := f.footer()
	if len(footer) >= rows {
		footer = footer[:1]
	}
	rows -= len(footer)
	var histograms []string
	for _, d := range f.Descriptions {
		lines := drawHistogram(d, f.width, liveHistogramRows)
		if len(histograms)+len(lines)+min(len(f.Estimates), rows/2) > rows {
			break
		}
		histograms = append(histograms, lines...)
	}
	return slices.Concat(f.estimates(min(rows-len(histograms), mostLiveEstimates)), histograms, footer)
}

// chosen picks so many estimates, in their own order: the one that holds the run up, then those that it also waits for.
func (f frame) chosen(count int) []pipeline.Reading {
	slowest, order := f.Slowest(), make([]int, len(f.Estimates))
	for i := range order {
		order[i] = i
	}
	rank := func(i int) int {
		switch r := &f.Estimates[i]; {
		case i == slowest:
			return 0
		case !r.Target.IsZero() && !r.Reached:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	readings := make([]pipeline.Reading, count)
	for i, at := range slices.Sorted(slices.Values(order[:count])) {
		readings[i] = f.Estimates[at]
	}
	return readings
}

func (f frame) estimates(rows int) (lines []string) {
	count := min(len(f.Estimates), max(rows, 0))
	if count < len(f.Estimates) && count > 1 {
		count--
	}
	readings := f.chosen(count)
	labels, values := make([]string, count), make([]string, count)
	var labelWidth, valueWidth int
	for i, r := range readings {
		labels[i], values[i] = Printable(r.Name), formatInterval(r)
		labelWidth, valueWidth = max(labelWidth, uniseg.StringWidth(labels[i])), max(valueWidth, uniseg.StringWidth(values[i]))
	}
	// In a narrow window the bars go first, then the ends of the labels.
	labelWidth = min(labelWidth, longestLabel, max(f.width-valueWidth-len(" = "), 4))
	textWidth := labelWidth + len(" = ") + valueWidth
	for i, r := range readings {
		line := fit(shorten(labels[i], labelWidth), labelWidth) + " = " + values[i]
		if room := f.width - textWidth - 2; len(f.Estimates) > 1 && !r.Target.IsZero() && room >= percentWidth {
			lines = append(lines, fit(line, textWidth)+"  "+f.bar(r.Progress(f.Samples), room))
		} else {
			lines = append(lines, clip(line, f.width))
		}
	}
	if count < len(f.Estimates) && count < rows {
		lines = append(lines, f.paint(dim, clip(f.remainder(count), f.width)))
	}
	return lines
}

// shorten clips a label, but keeps an index at its end, which may be all that tells it from the next.
func shorten(label string, width int) string {
	if at := strings.LastIndexByte(label, '['); at > 0 && strings.HasSuffix(label, "]") {
		if room := width - uniseg.StringWidth(label[at:]); room > 0 {
			return clip(label[:at], room) + label[at:]
		}
	}
	return clip(label, width)
}

func (f frame) remainder(shown int) string {
	text := fmt.Sprintf("and %d more", len(f.Estimates)-shown)
	var targets, met int
	for _, r := range f.Estimates {
		if !r.Target.IsZero() {
			targets++
		}
		if r.Reached {
			met++
		}
	}
	if targets > 0 {
		text += fmt.Sprintf("; %d of %d targets met", met, targets)
	}
	return text
}

// footer is the bar of the whole run, if it has an end, and its figures on as many lines as they need.
func (f frame) footer() (lines []string) {
	if share, ok := completion(f.Snapshot); ok && f.width >= percentWidth {
		left := ""
		if f.Left >= 0 {
			left = "  " + timeLeft(f.Left)
		}
		// The bar keeps its length as the time's text changes.
		room := max(f.width-len("  999 days left"), percentWidth)
		lines = append(lines, f.bar(share, room)+clip(left, f.width-min(room, longestBar+percentWidth)))
	}
	facts := []string{work(f.Snapshot) + " in " + formatDuration(f.Elapsed)}
	switch {
	case f.rate >= 10:
		facts = append(facts, formatCount(uint64(f.rate))+" a second")
	case f.rate > 0:
		facts = append(facts, fmt.Sprintf("%.2g a second", f.rate))
	}
	if f.Nodes > 1 {
		facts = append(facts, fmt.Sprintf("%d nodes", f.Nodes))
	}
	for len(facts) > 0 {
		n := len(facts)
		for n > 1 && len(strings.Join(facts[:n], ", ")) > f.width {
			n--
		}
		lines, facts = append(lines, f.paint(dim, clip(strings.Join(facts[:n], ", "), f.width))), facts[n:]
	}
	return lines
}

// completion is the share of a run that is done, if it has a target or a limit.
func completion(s pipeline.Snapshot) (share float64, ok bool) {
	if slowest := s.Slowest(); slowest >= 0 {
		share, ok = s.Estimates[slowest].Progress(s.Samples), true
	}
	if s.Left >= 0 && s.Elapsed > 0 {
		share, ok = max(share, float64(s.Elapsed)/(float64(s.Elapsed)+float64(s.Left))), true
	}
	return min(share, 0.99), ok
}

// bar draws a share from 0 to 1 in at most so many columns, which are at least percentWidth.
func (f frame) bar(share float64, room int) string {
	length, colour := min(room-percentWidth, longestBar), cyan
	if share == 1 {
		colour = green
	}
	if length < 4 {
		length = 0
	}
	done := int(share * float64(length))
	return f.paint(colour, strings.Repeat("━", done)) + f.paint(dim, strings.Repeat("─", length-done)) +
		fmt.Sprintf(" %3.0f%%", math.Floor(100*share))
}

func (f frame) paint(colour, text string) string {
	if !f.coloured || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
