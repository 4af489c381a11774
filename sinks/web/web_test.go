package web

import (
	"bufio"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

const hostile = `</script></title><img src=x onerror="console.error(1)">&amp;\",{}%s`

func hostileAbout() sinks.About {
	return sinks.About{
		Title: hostile, Model: hostile, Params: [][2]string{{hostile, hostile}}, Command: func(pipeline.Snapshot) string { return hostile },
	}
}

// snapshot has something in every field that the page shows.
func snapshot(status pipeline.Status, value float64) pipeline.Snapshot {
	e := aggregate.Estimate{Name: hostile, Value: value, Low: value - 0.25, High: value + 0.25}
	share := aggregate.Estimate{Value: 0.5, Low: 0.25, High: 0.75}
	s := pipeline.Snapshot{
		Status: status, Seed: 1, Confidence: 0.95, Samples: 4096, Elapsed: time.Second, Left: time.Second, Notes: []string{hostile},
		Estimates: []pipeline.Reading{{Estimate: e, Target: pipeline.Target{Absolute: 0.1}}},
		Descriptions: []aggregate.Description{{Name: hostile, Mean: e, SD: aggregate.Unknown(), Histogram: []aggregate.Bar{
			{Low: 0, High: 0, Share: 0.5}, {Low: 0, High: 1, Share: 0.3}, {Low: 1, High: 3, Share: 0.2},
		}}},
		Explanations: []aggregate.Explanation{{Name: hostile, Inputs: []aggregate.Influence{{Name: hostile, First: share, Total: share}}}},
		History:      []pipeline.Look{{Samples: 16, Intervals: []pipeline.Interval{{Value: math.NaN(), Low: math.Inf(-1), High: math.Inf(1)}}}},
	}
	for n := 32.0; n < 4096; n *= 2 {
		margin := 16 / math.Sqrt(n)
		s.History = append(s.History, pipeline.Look{Samples: uint64(n), Intervals: []pipeline.Interval{{Value: value, Low: value - margin, High: value + margin}}})
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func show(t *testing.T, sink pipeline.Sink, s pipeline.Snapshot) {
	t.Helper()
	if err := sink.Write(s); err != nil {
		t.Fatal(err)
	}
}

func ask(t *testing.T, server *Server, method, path, host string) (status int, body string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, server.URL()+path, nil))
	request.Host = host
	response := must(new(http.Transport).RoundTrip(request))
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestAddressesDefaultToLoopback(t *testing.T) {
	for text, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "0.0.0.0:80": "0.0.0.0:80", "[::1]:0": "[::1]:0",
		"": "", "localhost": "", "a:65536": "", "http://localhost:80": "",
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

// The hosts below are only headers: every request goes to the server's own socket.
func TestOnlyReadsUnderItsOwnNames(t *testing.T) {
	server := must(Listen("0"))
	defer server.Close()
	for _, c := range []struct {
		method, path, host string
		want               int
	}{
		{"GET", "", "localhost:1", 200}, {"GET", "", "LOCALHOST", 200}, {"GET", "", "[::1]:80", 200}, {"GET", "", "[::1]", 200},
		{"GET", "metrics", "192.0.2.7:8080", 200}, {"GET", "healthz", "other.example", 200}, {"HEAD", "events", "localhost", 200},
		{"GET", "", "other.example", 403}, {"GET", "events", "localhost.example:80", 403}, {"GET", "metrics", "127.0.0.1.example", 403},
		{"POST", "", "localhost", 405}, {"GET", "page.js", "localhost", 404},
	} {
		if got, _ := ask(t, server, c.method, c.path, c.host); got != c.want {
			t.Errorf("%s /%s as %s: got %d, want %d", c.method, c.path, c.host, got, c.want)
		}
	}
}

func TestMetrics(t *testing.T) {
	server := must(Listen("0"))
	defer server.Close()
	s := snapshot(pipeline.Running, 2)
	s.Estimates = append(s.Estimates, pipeline.Reading{Estimate: aggregate.Unknown()}, pipeline.Reading{Estimate: aggregate.Unknown()})
	show(t, server.Sink(sinks.About{Title: "a\nb\\"}), s)
	_, body := ask(t, server, "GET", "metrics", "")
	for _, want := range []string{
		"# TYPE settle_estimate_value gauge\n",
		`settle_run_samples{model="a b\\"} 4096` + "\n",
		`settle_estimate_low{model="a b\\",estimate="</script></title><img src=x onerror=\"console.error(1)\">&amp;\\\",{}%s"} 1.75` + "\n",
		`settle_estimate_high{model="a b\\",estimate=""} +Inf` + "\n",
	} {
		if strings.Count(body, want) != 1 {
			t.Errorf("want %q once in:\n%s", want, body)
		}
	}
}

func TestAnOpenPageGetsTheResult(t *testing.T) {
	server := must(Listen("0"))
	sink := server.Sink(sinks.About{})
	response := must(new(http.Transport).RoundTrip(must(http.NewRequestWithContext(t.Context(), "GET", server.URL()+"events", nil))))
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	if first := must(events.ReadString('\n')); !strings.Contains(first, `"status":"running"`) {
		t.Errorf("the first event is %s", first)
	}
	show(t, sink, snapshot(pipeline.Reached, 2))
	server.Close()
	if rest := string(must(io.ReadAll(events))); !strings.Contains(rest, `"status":"reached"`) || !strings.HasSuffix(rest, "\"live\":false}\n\n") {
		t.Errorf("the stream ends with %s", rest)
	}
}
