package sinks

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/pipeline"
)

// CSV writes a header, then a row for each estimate of each snapshot, whose notes stand in its
// first row. A number that is unknown or infinite is an empty cell. Text that a spreadsheet would
// run as a formula gets an apostrophe in front.
func CSV(w io.Writer) pipeline.Sink {
	out := csv.NewWriter(w)
	header := [][]string{{"name", "value", "low", "high", "reached", "status", "samples", "seconds", "confidence", "seed", "method", "notes"}}
	return writeFunc(func(s pipeline.Snapshot) error {
		rows, rec := header, recordOf(s)
		header = nil
		notes := textCell(rec.notesLine())
		for _, e := range rec.Estimates {
			rows = append(rows, []string{
				textCell(e.Name), numberCell(e.Value), numberCell(e.Low), numberCell(e.High), strconv.FormatBool(e.Reached),
				string(rec.Status), strconv.FormatUint(rec.Samples, 10), formatExact(rec.Seconds), numberCell(rec.Confidence),
				strconv.FormatUint(rec.Seed, 10), textCell(rec.Method), notes,
			})
			notes = ""
		}
		return out.WriteAll(rows)
	})
}

func numberCell(x *float64) string {
	if x == nil {
		return ""
	}
	return formatExact(*x)
}

// textCell guards what follows a semicolon too, since spreadsheets in many locales start a new
// cell there.
func textCell(text string) string {
	parts := strings.Split(Printable(text), ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, ` "`), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
