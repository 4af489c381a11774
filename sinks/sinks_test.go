package sinks

import (
	"encoding/csv"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/pipeline"
)

func result() pipeline.Snapshot {
	pi := reading("pi", 3.141631, 3.141512, 3.141749)
	pi.Reached = true
	return pipeline.Snapshot{
		Status: pipeline.Reached, Seed: 4417, Confidence: 0.95, Method: "plain", Samples: 2214592512,
		Elapsed: 2_554_562_210 * time.Nanosecond, Nodes: 1, Estimates: []pipeline.Reading{pi}, Targeted: true,
	}
}

func rollingSeries() pipeline.Snapshot {
	sum := reading("a < b", 0.5, math.Inf(-1), math.Inf(1))
	return pipeline.Snapshot{
		Status: pipeline.Running, Seed: 1, Method: "plain", Samples: 2048, Elapsed: 2 * time.Millisecond,
		Left: 3 * time.Second, Nodes: 1, Notes: []string{"too few terms"}, Estimates: []pipeline.Reading{sum},
	}
}

func written(t *testing.T, format func(io.Writer) pipeline.Sink, snapshots ...pipeline.Snapshot) string {
	t.Helper()
	var out strings.Builder
	sink := format(&out)
	for _, s := range snapshots {
		if err := sink.Write(s); err != nil {
			t.Fatal(err)
		}
	}
	if err := sink.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func sinkOf(write func(io.Writer, pipeline.Snapshot) error) func(io.Writer) pipeline.Sink {
	return func(w io.Writer) pipeline.Sink {
		return writeFunc(func(s pipeline.Snapshot) error { return write(w, s) })
	}
}

func bareLogger(w io.Writer) pipeline.Sink { return Logger(zerolog.New(w)) }

func onTerminal(w io.Writer) pipeline.Sink { return &progress{View: screen.On(w)} }

func TestForms(t *testing.T) {
	for _, c := range []struct {
		name   string
		format func(io.Writer) pipeline.Sink
		want   string
	}{
		{"estimates", sinkOf(WriteEstimates), `a < b = 0.500   (no error bound)
pi = 3.14163 ± 0.00012   (95% confidence)
`},
		{"summary", sinkOf(WriteSummary), `Note: too few terms
Running after 2,048 terms in 2.0 ms.
Target reached after 2.2 billion samples in 2.6 s, seed 4417.
`},
		{"JSON Lines", JSONLines, `{"status":"running","seed":1,"confidence":null,"method":"plain","samples":2048,"seconds":0.002,"seconds_left":3,"nodes":1,"notes":["too few terms"],"estimates":[{"name":"a < b","value":0.5,"low":null,"high":null,"reached":false}]}
{"status":"reached","seed":4417,"confidence":0.95,"method":"plain","samples":2214592512,"seconds":2.55456221,"nodes":1,"notes":[],"estimates":[{"name":"pi","value":3.141631,"low":3.141512,"high":3.141749,"reached":true}]}
`},
		{"CSV", CSV, `name,value,low,high,reached,status,samples,seconds,confidence,seed,method,notes
a < b,0.5,,,false,running,2048,0.002,,1,plain,too few terms
pi,3.141631,3.141512,3.141749,true,reached,2214592512,2.55456221,0.95,4417,plain,
`},
		{"logger", bareLogger, `{"level":"info","status":"running","name":"a < b","value":0.5,"seconds":0.002,"seconds_left":3,"notes":"too few terms","reached":false,"samples":2048,"seed":1,"message":"a < b = 0.500"}
{"level":"info","status":"reached","name":"pi","value":3.141631,"low":3.141512,"high":3.141749,"confidence":0.95,"seconds":2.55456221,"reached":true,"samples":2214592512,"seed":4417,"message":"pi = 3.14163 ± 0.00012"}
`},
		{"progress off a terminal", Progress, ""},
	} {
		if got := written(t, c.format, rollingSeries(), result()); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

func TestUntrustedIntervalClaimsNoConfidence(t *testing.T) {
	s := result()
	s.Estimates[0].Tentative = true
	if got, want := written(t, sinkOf(WriteEstimates), s), "pi = 3.14163 ± 0.00012   (provisional)\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLabelsNeverControlATerminal(t *testing.T) {
	s := rollingSeries()
	s.Estimates[0].Name = "\x1b[2J\u009b\u202e\r\a"
	s.Notes = []string{s.Estimates[0].Name}
	for _, format := range []func(io.Writer) pipeline.Sink{sinkOf(WriteEstimates), sinkOf(WriteSummary), CSV, bareLogger, onTerminal} {
		got := strings.NewReplacer("\r\x1b[?7l", "", "\x1b[K\r", "", "\x1b[J\x1b[?7h\r\x1b[2A\r \x1b[J\r", "").Replace(written(t, format, s))
		if strings.ContainsAny(got, "\x1b\u009b\u202e\r\a") || !strings.Contains(got, `\x1b[2J`) {
			t.Errorf("the label is not escaped in %q", got)
		}
	}
}

func TestLabelsNeverBecomeFormulas(t *testing.T) {
	for label, want := range map[string]string{
		"=1+1":        "'=1+1",
		"-mean(x)":    "'-mean(x)",
		"+x":          "'+x",
		"@SUM(A1)":    "'@SUM(A1)",
		"\t=1":        "' =1",
		"a;=1":        "a;'=1",
		"a,=1":        "a,=1",
		"mean(a - b)": "mean(a - b)",
	} {
		s := result()
		s.Estimates = []pipeline.Reading{reading(label, -2, -3, -1)}
		s.Notes = []string{label}
		rows, err := csv.NewReader(strings.NewReader(written(t, CSV, s))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		if row := rows[1]; row[0] != want || row[len(row)-1] != want || row[1] != "-2" {
			t.Errorf("%q: got %q, want the name and notes %q and the value -2", label, row, want)
		}
	}
}

func TestCountsAndDurations(t *testing.T) {
	for n, want := range map[uint64]string{
		0: "0", 16384: "16,384", 1e6: "1.0 million", 9_970_000: "10 million", 999_600_000: "1.0 billion", math.MaxUint64: "18 quintillion",
	} {
		if got := formatCount(n); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
	for d, want := range map[time.Duration]string{
		0: "under 0.1 ms", 400 * time.Microsecond: "0.4 ms", 75 * time.Second: "75 s", 150 * time.Second: "2.5 min", 5 * time.Hour: "5.0 h", 240 * time.Hour: "10 days",
	} {
		if got := formatDuration(d); got != want {
			t.Errorf("%v: got %s, want %s", d, got, want)
		}
	}
}
