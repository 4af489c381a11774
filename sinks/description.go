package sinks

import (
	"fmt"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

func writeDescription(text *strings.Builder, s pipeline.Snapshot, d aggregate.Description) {
	if text.Len() > 0 {
		text.WriteByte('\n')
	}
	fmt.Fprintf(text, "%s:\n", Printable(d.Name))
	for _, e := range []aggregate.Estimate{d.Mean, d.SD, d.P5, d.Median, d.P95} {
		r := pipeline.Reading{Estimate: e}
		fmt.Fprintf(text, "  %-6s = %s   (%s)\n", Printable(e.Name), formatInterval(r), meaning(s, r))
	}
}

type descriptionRecord struct {
	Name      string         `json:"name"`
	Mean      intervalRecord `json:"mean"`
	SD        intervalRecord `json:"sd"`
	P5        intervalRecord `json:"p5"`
	Median    intervalRecord `json:"median"`
	P95       intervalRecord `json:"p95"`
	Histogram []barRecord    `json:"histogram,omitempty"` // in a result only
}

type intervalRecord struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

func recordInterval(e aggregate.Estimate) intervalRecord {
	return intervalRecord{known(e.Value), known(e.Low), known(e.High)}
}

type barRecord struct {
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Share float64 `json:"share"`
}

func recordDescription(d aggregate.Description, final bool) descriptionRecord {
	rec := descriptionRecord{
		Name: d.Name, Mean: recordInterval(d.Mean), SD: recordInterval(d.SD),
		P5: recordInterval(d.P5), Median: recordInterval(d.Median), P95: recordInterval(d.P95),
	}
	if final {
		for _, bar := range d.Histogram {
			rec.Histogram = append(rec.Histogram, barRecord(bar))
		}
	}
	return rec
}
