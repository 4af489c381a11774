package sinks

import "github.com/settle-engine/settle/pipeline"

// A digitsRecord is what the record of a series' value adds to that of any estimate.
type digitsRecord struct {
	Digits string `json:"digits,omitempty"`
	Margin string `json:"margin,omitempty"`
	Bound  string `json:"bound,omitempty"`
}

func digitsOf(r pipeline.Reading) digitsRecord {
	rec := digitsRecord{Bound: string(r.Bound)}
	if r.Decimal != nil && r.Decimal.Beyond {
		rec.Digits, rec.Margin = r.Decimal.Value, r.Decimal.Margin
	}
	return rec
}

// boundMeaning names the kind of a series' bound, and the method behind it.
func boundMeaning(s pipeline.Snapshot, r pipeline.Reading) string {
	return "error bound, " + string(r.Bound) + "; method " + Printable(s.Method)
}
