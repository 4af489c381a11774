package sinks

import (
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/pipeline"
)

const histogramRows = 5

// WriteResult is [WriteEstimates], then a histogram of each description and a table of each explanation.
// They fit the window if w is a terminal.
func WriteResult(w io.Writer, s pipeline.Snapshot) error {
	if err := WriteEstimates(w, s); err != nil {
		return err
	}
	width, _ := screen.Size(w)
	var blocks [][]string
	for _, d := range s.Descriptions {
		blocks = append(blocks, drawHistogram(d, width, histogramRows))
	}
	for _, e := range s.Explanations {
		blocks = append(blocks, drawExplanation(e, width))
	}
	for _, lines := range blocks {
		if len(lines) == 0 {
			continue
		}
		if _, err := io.WriteString(w, "\n"+strings.Join(lines, "\n")+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// clip shortens text to so many columns.
func clip(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	if width < 1 {
		return ""
	}
	end := 0
	for g, used := uniseg.NewGraphemes(text), 0; g.Next() && used+g.Width() < width; used += g.Width() {
		_, end = g.Positions()
	}
	return text[:end] + "…"
}

// fit clips or pads text to exactly so many columns.
func fit(text string, width int) string {
	text = clip(text, width)
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}
