package sinks

import (
	"fmt"
	"math"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/aggregate"
)

const mostInputsDrawn = 12

// formatShare writes a share from 0 to 1 in per cent, with its bounds rounded outward.
func formatShare(e aggregate.Estimate) string {
	if !finite(e.Value) {
		return "unknown"
	}
	return fmt.Sprintf("%.1f%% [%.1f, %.1f]", 100*e.Value, math.Floor(1000*e.Low)/10, math.Ceil(1000*e.High)/10)
}

func drawnShare(e aggregate.Estimate) float64 {
	if e.Value > 0 {
		return min(e.Value, 1)
	}
	return 0
}

// drawExplanation gives a table of the chief inputs. Its bars are solid for an input alone, and pale for its interactions.
func drawExplanation(e aggregate.Explanation, width int) []string {
	inputs := e.Inputs[:min(len(e.Inputs), mostInputsDrawn)]
	rows := [][3]string{{"input", "alone", "total"}}
	for _, input := range inputs {
		rows = append(rows, [3]string{Printable(input.Name), alignShare(input.First), alignShare(input.Total)})
	}
	var widths [3]int
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	room := width - widths[1] - widths[2] - 4
	const barWorthKeeping, nameWorthKeeping = 12, 24
	widths[0] = min(widths[0], max(room-barWorthKeeping, min(room, nameWorthKeeping), 8))
	bar := min(room-widths[0]-2, 20)

	lines := []string{"Shares of the variance of " + Printable(e.Name)}
	for i, row := range rows {
		line := fit(row[0], widths[0]) + "  " + fit(row[1], widths[1]) + "  " + fit(row[2], widths[2])
		if i > 0 && bar >= 5 {
			cells := func(e aggregate.Estimate) int { return int(math.Round(drawnShare(e) * float64(bar))) }
			alone := cells(inputs[i-1].First)
			line += "  " + strings.Repeat("█", alone) + strings.Repeat("░", max(0, cells(inputs[i-1].Total)-alone))
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	if more := len(e.Inputs) - len(inputs); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// alignShare lines up the decimal points of shares below 100%.
func alignShare(e aggregate.Estimate) string {
	text := formatShare(e)
	if strings.IndexByte(text, '.') == 1 {
		return " " + text
	}
	return text
}

type explanationOf[Share intervalRecord | shareView] struct {
	Name   string               `json:"name"`
	Inputs []influenceOf[Share] `json:"inputs"`
}

type influenceOf[Share intervalRecord | shareView] struct {
	Name  string `json:"name"`
	First Share  `json:"first"`
	Total Share  `json:"total"`
}

type shareView struct {
	Share float64 `json:"share"`
	Text  string  `json:"text"`
}

type (
	explanationRecord = explanationOf[intervalRecord]
	explanationView   = explanationOf[shareView]
)

func recordExplanations(explanations []aggregate.Explanation) []explanationRecord {
	return encodeExplanations(explanations, strings.Clone, recordInterval)
}

func viewExplanations(explanations []aggregate.Explanation) []explanationView {
	return encodeExplanations(explanations, Printable, func(e aggregate.Estimate) shareView {
		return shareView{drawnShare(e), formatShare(e)}
	})
}

func encodeExplanations[Share intervalRecord | shareView](
	explanations []aggregate.Explanation, name func(string) string, share func(aggregate.Estimate) Share,
) (encoded []explanationOf[Share]) {
	for _, e := range explanations {
		inputs := make([]influenceOf[Share], len(e.Inputs))
		for i, input := range e.Inputs {
			inputs[i] = influenceOf[Share]{name(input.Name), share(input.First), share(input.Total)}
		}
		encoded = append(encoded, explanationOf[Share]{name(e.Name), inputs})
	}
	return encoded
}
