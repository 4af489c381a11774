package sinks_test

import (
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

func TestTSVKeepsLabelsAsText(t *testing.T) {
	type key struct {
		Name string
		Year int
	}
	e := aggregate.Estimate{Value: -1.5, Low: -2, High: 1}
	result := aggregate.Keyed[key, aggregate.Estimate]{
		{Key: key{"=1+1", -1}, Value: e}, {Key: key{"a\tb\n", 2}, Value: e}, {Key: key{`"hi`, 3}, Value: e}, {Key: key{"-inf", 4}, Value: aggregate.Unknown()},
	}
	var out strings.Builder
	sink := sinks.TSV(&out)
	for _, status := range []pipeline.Status{pipeline.Running, pipeline.Complete} {
		if err := sink.Write(pipeline.Snapshot{Status: status, Exported: result}); err != nil {
			t.Fatal(err)
		}
	}
	const want = "'=1+1\t-1\t-1.5\t-2\t1\na b \t2\t-1.5\t-2\t1\n\"\"\"hi\"\t3\t-1.5\t-2\t1\n'-inf\t4\t\t\t\n"
	if out.String() != want {
		t.Errorf("got %q\nwant %q", out.String(), want)
	}
}

func TestAStoreOfAnotherTypeIsAnError(t *testing.T) {
	err := sinks.Into(new(sinks.MemoryStore[string, int])).Write(pipeline.Snapshot{Exported: aggregate.Keyed[string, uint64]{}})
	if err == nil || !strings.Contains(err.Error(), "Keyed[string,uint64]") {
		t.Errorf("got %v", err)
	}
}

func TestTSVHasACellForEachName(t *testing.T) {
	type least = aggregate.Reduced[string]
	result := pipeline.Snapshot{Status: pipeline.Complete, Exported: aggregate.Keyed[string, aggregate.Pair[int, least]]{
		{Key: "a", Value: aggregate.Pair[int, least]{First: 2, Second: least{Value: "an", Any: true}}}, {Key: "b"},
	}}
	var out strings.Builder
	for _, header := range [][]string{{"k", "n"}, {"k", "n", "min", "any"}} {
		if err := sinks.TSV(&out, header...).Write(result); err == nil || !strings.Contains(err.Error(), "have 3 cells") {
			t.Errorf("%q: got %v", header, err)
		}
	}
	if err := sinks.TSV(&out, "k", "n", "min").Write(result); err != nil || out.String() != "k\tn\tmin\na\t2\tan\nb\t0\t\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestLabels(t *testing.T) {
	for text, want := range map[string]string{
		"New York": "New York", "a-b=c": "a-b=c", "a;=1": "a;'=1", " =1": "' =1", "S\xe3o": `S\xe3o`, "S\ufffdo": "S\ufffdo",
	} {
		if got := sinks.Label(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
