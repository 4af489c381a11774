package sinks

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/settle-engine/settle/pipeline"
)

// WriteEstimates writes a line for each estimate, and five for each description, with the digits that the intervals
// support:
//
//	pi = 3.14163 ± 0.00010   (95% confidence)
func WriteEstimates(w io.Writer, s pipeline.Snapshot) error {
	var text strings.Builder
	for _, r := range s.Estimates {
		fmt.Fprintf(&text, "%s = %s   (%s)\n", Printable(r.Name), formatInterval(r), meaning(s, r))
	}
	for _, d := range s.Descriptions {
		writeDescription(&text, s, d)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteSummary writes the notes, then a line that says why the run ended:
//
//	Target reached after 2.2 billion samples in 0.9 s, seed 4417.
func WriteSummary(w io.Writer, s pipeline.Snapshot) error {
	var text strings.Builder
	for _, note := range s.Notes {
		fmt.Fprintf(&text, "Note: %s\n", Printable(note))
	}
	text.WriteString(outcome(s))
	if s.Samples > 0 || !isSeries(s) { // a model of constants has no terms to count
		text.WriteString(" after " + work(s))
	}
	text.WriteString(" in " + formatDuration(s.Elapsed))
	if !isSeries(s) {
		fmt.Fprintf(&text, ", seed %d", s.Seed)
	}
	_, err := fmt.Fprintf(w, "%s.\n", &text)
	return err
}

func isSeries(s pipeline.Snapshot) bool { return s.Confidence == 0 }

// meaning says what the printed interval stands for.
func meaning(s pipeline.Snapshot, r pipeline.Reading) string {
	switch {
	case r.Bound != "":
		return boundMeaning(s, r)
	case !finite(r.Value) || !finite(r.Low) && !finite(r.High):
		return "no error bound"
	case r.Tentative:
		return "provisional"
	case r.Certain || isSeries(s):
		return "error bound"
	}
	return strconv.FormatFloat(100*s.Confidence, 'g', 14, 64) + "% confidence"
}

func outcome(s pipeline.Snapshot) string {
	short := ""
	if s.Targeted {
		short = " short of the target"
	}
	switch s.Status {
	case pipeline.Reached:
		return "Target reached"
	case pipeline.Limit:
		return "Stopped at the limit" + short
	case pipeline.Complete:
		return "Finished" + short
	case pipeline.Unreachable:
		return "Target unreachable; stopped"
	case pipeline.Interrupted:
		return "Interrupted"
	}
	return "Running"
}

// work is the count of samples, terms or runs, in words.
func work(s pipeline.Snapshot) string {
	if s.Samples == 1 {
		return "1 " + sampleNoun(s)
	}
	return formatCount(s.Samples) + " " + sampleNoun(s) + "s"
}

// sampleNoun is what a snapshot's Samples count.
func sampleNoun(s pipeline.Snapshot) string {
	switch {
	case isSeries(s):
		return "term"
	case s.Method == "command":
		return "run"
	}
	return "sample"
}

func formatCount(n uint64) string {
	switch {
	case n < 1e3:
		return strconv.FormatUint(n, 10)
	case n < 1e6:
		return fmt.Sprintf("%d,%03d", n/1000, n%1000)
	}
	scaled, names := float64(n)/1e6, []string{"million", "billion", "trillion", "quadrillion", "quintillion"}
	for scaled >= 999.5 {
		scaled, names = scaled/1000, names[1:]
	}
	return roughly(scaled) + " " + names[0]
}

func formatDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 100*time.Microsecond:
		return "under 0.1 ms"
	case d < 100*time.Millisecond:
		return roughly(1000*d.Seconds()) + " ms"
	case d < 2*time.Minute:
		return roughly(d.Seconds()) + " s"
	case d < 2*time.Hour:
		return roughly(d.Minutes()) + " min"
	case d < 2*day:
		return roughly(d.Hours()) + " h"
	}
	return roughly(d.Hours()/24) + " days"
}

// roughly keeps one decimal below ten, and none above.
func roughly(x float64) string {
	if x < 9.95 {
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', 0, 64)
}

// Printable keeps a user's text on one line, and escapes whatever a terminal would obey.
func Printable(text string) string {
	var clean strings.Builder
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&clean, `\x%02x`, text[i]) // so that labels in another encoding stay apart
		case unicode.IsSpace(r):
			clean.WriteByte(' ')
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			clean.WriteRune(r)
		}
	}
	return clean.String()
}
