package sinks

import (
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// JSONLines writes each snapshot as [WriteJSON] does.
func JSONLines(w io.Writer) pipeline.Sink {
	return writeFunc(func(s pipeline.Snapshot) error { return WriteJSON(w, s) })
}

// WriteJSON writes a snapshot as one JSON object on one line. Numbers keep every bit; one that is
// unknown or infinite is null.
func WriteJSON(w io.Writer, s pipeline.Snapshot) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(recordOf(s))
}

// A record is a snapshot in the form that programs read.
type record struct {
	Status      pipeline.Status  `json:"status"`
	Seed        uint64           `json:"seed"`
	Confidence  *float64         `json:"confidence"`
	Method      string           `json:"method"`
	Samples     uint64           `json:"samples"`
	Seconds     float64          `json:"seconds"`
	SecondsLeft *float64         `json:"seconds_left,omitempty"`
	Nodes       int              `json:"nodes"`
	Notes       []string         `json:"notes"`
	Estimates   []estimateRecord `json:"estimates"`

	Descriptions []descriptionRecord `json:"descriptions,omitempty"`
	Explanations []explanationRecord `json:"explanations,omitempty"` // in a result only
}

type estimateRecord struct {
	Name    string   `json:"name"`
	Value   *float64 `json:"value"`
	Low     *float64 `json:"low"`
	High    *float64 `json:"high"`
	Reached bool     `json:"reached"`
	digitsRecord
}

func recordOf(s pipeline.Snapshot) record {
	rec := record{
		Status: s.Status, Seed: s.Seed, Method: s.Method, Samples: s.Samples, Seconds: seconds(s.Elapsed),
		Nodes: s.Nodes, Notes: append([]string{}, s.Notes...), Estimates: make([]estimateRecord, len(s.Estimates)),
	}
	for _, d := range s.Descriptions {
		rec.Descriptions = append(rec.Descriptions, recordDescription(d, s.Status != pipeline.Running))
	}
	if !isSeries(s) {
		rec.Confidence = &s.Confidence
	}
	if s.Status != pipeline.Running {
		rec.Explanations = recordExplanations(s.Explanations)
	}
	if s.Status == pipeline.Running && s.Left >= 0 {
		rec.SecondsLeft = new(seconds(s.Left))
	}
	for i, r := range s.Estimates {
		rec.Estimates[i] = estimateRecord{r.Name, known(r.Value), known(r.Low), known(r.High), r.Reached, digitsOf(r)}
	}
	return rec
}

func (r record) notesLine() string { return Printable(strings.Join(r.Notes, " | ")) }

// seconds rounds once. Duration.Seconds rounds twice, and so can give 2.5545622100000003.
func seconds(d time.Duration) float64 { return float64(d) / float64(time.Second) }

func known(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}
