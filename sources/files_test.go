package sources_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t")
	succeed(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func sumOf(t *testing.T, s pipeline.Stage[float64]) (float64, error) {
	result, err := s.RollingAggregate(aggregate.Sum()).Run(t.Context(), pipeline.Config{})
	return result.Value, err
}

func TestNoRowOfAFileIsMiscounted(t *testing.T) {
	totals, null := saved(t, "k,v\nTotal,3\na,1\nb,2\n"), saved(t, "1\nnull\n2\n")
	for want, stage := range map[string]pipeline.Stage[float64]{
		"row 2: this seems to be the total": sources.CSV(func(r *sources.Row) float64 { return r.Number("v") }, totals),
		"could be a title or the header":    sources.CSV(func(*sources.Row) float64 { return 1 }, saved(t, "name\nSmith, John\nDoe, Jane\n")),
		"line 2: null is no item":           sources.JSONLines[float64](null),
	} {
		if got, err := sumOf(t, stage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v, want %s", got, err, want)
		}
	}
	parts := sources.CSV(func(r *sources.Row) float64 {
		if r.IsTotal() {
			return 0
		}
		return r.Number("v")
	}, totals)
	present := sources.JSONLines[*float64](null).Filter(func(x *float64) bool { return x != nil })
	for _, stage := range []pipeline.Stage[float64]{parts, present.Map(func(x *float64) float64 { return *x })} {
		if got, err := sumOf(t, stage); err != nil || got != 3 {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestSamplesOfFilesAreItems(t *testing.T) {
	// An empty file must not make the source a stream, which could not be saved.
	path, empty := saved(t, strings.Repeat("a\nb\n", 500)), saved(t, "")
	kept := sources.Lines(empty, path, path, empty, path, empty).Filter(func(line string) bool { return line == "a" })
	job := kept.RollingAggregate(aggregate.Count[string]()).Identified("lines")
	state := filepath.Join(t.TempDir(), "state")
	for _, c := range []struct {
		cfg    pipeline.Config
		items  uint64
		status pipeline.Status
	}{
		{pipeline.Config{}, 1500, pipeline.Complete},
		{pipeline.Config{State: state}, 1500, pipeline.Complete},
		{pipeline.Config{State: state}, 1500, pipeline.Complete},
		{pipeline.Config{MaxSamples: 601}, 601, pipeline.Limit},
		{pipeline.Config{MaxSamples: 2000}, 1500, pipeline.Complete},
	} {
		got, err := job.Run(t.Context(), c.cfg)
		if err != nil || got.Samples != c.items || got.Value != c.items || got.Status != c.status {
			t.Errorf("%+v: %s with %d samples and %d items, %v", c.cfg, got.Status, got.Samples, got.Value, err)
		}
	}
}
