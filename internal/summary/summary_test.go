package summary

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/pipeline"
)

func queryOf(t testing.TB, by string, stats ...string) Query {
	t.Helper()
	q := Query{By: strings.Fields(by)}
	for _, text := range stats {
		s, err := ParseStat(text)
		if err != nil {
			t.Fatal(err)
		}
		q.Stats = append(q.Stats, s)
	}
	return q
}

func run(t *testing.T, q Query, text string, workers int) (pipeline.Result[*Report], error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return q.Job(path).Run(t.Context(), pipeline.Config{Workers: workers})
}

func tsv(t *testing.T, q Query, text string, workers int) string {
	t.Helper()
	result, err := run(t, q, text, workers)
	var out strings.Builder
	if err == nil {
		err = result.Value.WriteTSV(&out, false)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// The table takes two blocks, and many pieces of each, whose text is lent.
func TestAgreesWithDatamash(t *testing.T) {
	r, text := rand.New(rand.NewPCG(1, 1)), bytes.NewBufferString("k,tag,x,far\n")
	for text.Len() < 5<<20 {
		fmt.Fprintf(text, "a key of some length %02d,tag%d,%.2f,%.3f\n", r.IntN(30), r.IntN(1+r.IntN(500)), 100*r.NormFloat64(), 1e9+r.Float64())
	}
	q := queryOf(t, "k", "count", "sum(x)", "mean(x)", "sd(x)", "variance(x)", "min(x)", "max(x)", "median(x)", "p90(x)", "distinct(tag)", "mean(far)", "sd(far)")
	got := tsv(t, q, text.String(), 3)
	if alone := tsv(t, q, text.String(), 1); alone != got {
		t.Errorf("three workers give\n%s\nand one\n%s", got, alone)
	}
	if _, err := exec.LookPath("datamash"); err != nil && os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("needs GNU datamash")
	}
	peer := exec.CommandContext(t.Context(), "datamash",
		strings.Fields("-t, -H -s -g 1 count 1 sum 3 mean 3 sstdev 3 svar 3 min 3 max 3 median 3 perc:90 3 countunique 2 mean 4 sstdev 4")...)
	peer.Stdin, peer.Env = text, append(os.Environ(), "LC_ALL=C")
	want, err := peer.Output()
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := strings.Split(strings.TrimSpace(got), "\n")[1:], strings.Split(strings.TrimSpace(string(want)), "\n")[1:]
	if len(ours) != 30 || len(theirs) != 30 {
		t.Fatalf("%d rows against %d", len(ours), len(theirs))
	}
	for row := range ours {
		a, b := strings.Split(ours[row], "\t"), strings.Split(theirs[row], ",")
		for i := range b {
			tolerance := 1e-12
			if i == len(b)-1 { // near 1e9 a float64 has seven decimals, and datamash's long double ten
				tolerance = 1e-7
			}
			x, _ := strconv.ParseFloat(a[i], 64)
			y, notNumber := strconv.ParseFloat(b[i], 64)
			if a[i] != b[i] && (notNumber != nil || !(math.Abs(x-y) <= tolerance*math.Abs(y))) {
				t.Errorf("row %d, cell %d: %s against %s", row+1, i+1, a[i], b[i])
			}
		}
	}
}

func TestARowInDoubtIsNotDropped(t *testing.T) {
	const names = "name\nSmith, John\nDoe, Jane\n"
	for _, c := range []struct{ text, stat, want string }{
		{"12ms\n2\n3\n", "sum", `holds "12ms", and may be data`},
		{"a,1O\nb,2\n", "sum(2)", `holds "1O", and may be data`},
		{"NA\n2\n3\n", "sum", `row 1, column "value": "NA" is not a number`},
		{"wait\nerror\n2\n3\n", "sum", `"wait" could be a title or the header`},
		{names, "count", `"name" could be a title or the header`},
		{"k,v\nTotal,3\na,1\nb,2\n", "sum(v)", "row 2: this seems to be the total"},
	} {
		if _, err := run(t, queryOf(t, "", c.stat), c.text, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
	for _, c := range []struct{ text, stat, want string }{
		{"10km\n2\n3\n", "sum(10km)", "5"},
		{"2024_sales\n2\n3\n", "sum", "5"},
		{"NA\n2\n4\n", "mean", "3"},
		{"name\n\"Smith, John\"\n\"Doe, Jane\"\n", "count", "2"},
		{"k,v\nTotal,3\na,1\na Total,1\nb,2\n", "sum(v)", "3"},
	} {
		q := queryOf(t, "", c.stat)
		q.SkipMissing, q.Totals = true, input.SkipTotals
		if got := tsv(t, q, c.text, 1); got != c.stat+"\n"+c.want+"\n" {
			t.Errorf("%q: got %q, want %s", c.text, got, c.want)
		}
	}
}

func TestGroupsOnManyPages(t *testing.T) {
	text, want := bytes.NewBufferString("k,x\n"), bytes.NewBufferString("k\tsum(x)\n")
	for i := range 3 * pageSize {
		fmt.Fprintf(text, "%d,%d\n%d,1\n", i, i, 3*pageSize-1-i)
		fmt.Fprintf(want, "%d\t%d\n", i, i+1)
	}
	if got := tsv(t, queryOf(t, "k", "sum(x)"), text.String(), 1); got != want.String() {
		t.Errorf("got %.200q", got)
	}
}

func TestSpreadKeepsItsDigits(t *testing.T) {
	var far, outlier, later spread
	for i := range 100_000 {
		far.add(1e15 + float64(i%2))
		later.add(1e15 + float64(i%2))
	}
	far.merge(&later)
	if got, want := far.value(variance), 0.25*200_000/199_999; math.Abs(got-want) > 1e-12 {
		t.Errorf("variance far from zero = %v, want %v", got, want)
	}
	for _, x := range []float64{1e20, 0.1, -1e20} {
		outlier.add(x)
	}
	if got := outlier.value(sum); got != 0.1 {
		t.Errorf("sum = %v, want 0.1", got)
	}
}

func TestApproximateFiguresAreMarked(t *testing.T) {
	var text strings.Builder
	text.WriteString("k,x\nfew,1\n")
	for i := range 40_001 {
		fmt.Fprintf(&text, "many,%d\n", i)
	}
	q := queryOf(t, "k", "mean(x)", "median(x)", "distinct(x)", "top(x, 1)")
	lines := strings.Split(tsv(t, q, text.String(), 1), "\n")
	if !strings.HasSuffix(lines[0], "\tapproximate") || lines[1] != "few\t1\t1\t1\t1 (1)\t" || !strings.HasSuffix(lines[2], "(1)\tmedian(x), distinct(x), top(x, 1)") {
		t.Errorf("got %q", lines)
	}
	result, _ := run(t, q, text.String(), 1)
	if lines := result.Value.aligned(2); strings.Count(lines[1], "~") != 0 || strings.Count(lines[2], "~") != 3 || len(result.Value.Notes()) != 3 {
		t.Errorf("got %q with notes %q", lines, result.Value.Notes())
	}
	if median := Flatten(result.Snapshot).Estimates[5]; median.Name != "median(x)[k=many]" || median.Low > 20_000 || median.High < 20_000 || median.Low == median.High {
		t.Errorf("got %+v", median)
	}
}

func TestATerminalShowsLabelsAsText(t *testing.T) {
	result, err := run(t, queryOf(t, "k", "mean(x)"), "k,x\n東京,1234567.891\n\x1b[2J,0.123456789\n", 1)
	if err != nil {
		t.Fatal(err)
	}
	const want = `k           mean(x)
\x1b[2J   0.1234568
東京     1234567.89
so far: rows 2, groups 2`
	if got := strings.Join(result.Value.live(23), "\n"); got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
	for rows := 1; rows < 5; rows++ {
		if lines := result.Value.live(rows); len(lines) > rows {
			t.Errorf("%q does not fit in %d rows", lines, rows)
		}
	}
}

func FuzzStat(f *testing.F) {
	for _, text := range []string{"count", "quantile(a, b, 20%)", `top("x", 3)`, "p99.9(x (ms))"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := ParseStat(text); err == nil && !(s.kind >= count && s.kind <= top && s.level >= 0 && s.level <= 1 && s.k > 0) {
			t.Errorf("got %+v", s)
		}
	})
}

// Whatever the labels hold, each group is one row of three cells, and none starts a formula.
func FuzzLabels(f *testing.F) {
	f.Add("k,x\n=1+1,1\n\"a\tb\nc\",2\n")
	f.Add(`{"k":"@a\t","x":1,"o":{"p":[]}}` + "\n")
	f.Fuzz(func(t *testing.T, text string) {
		q := queryOf(t, "k", "sum(x)", "top(k)")
		result, err := run(t, q, text, 1)
		if err != nil {
			return
		}
		var out strings.Builder
		_ = result.Value.WriteTSV(&out, false)
		for line := range strings.Lines(out.String()) {
			if strings.Count(line, "\t") != 2 || strings.ContainsAny(line[:1], "=@") || strings.Contains(line, "\t=") {
				t.Errorf("got %q", line)
			}
		}
	})
}

func TestRowsSortAsTheirLabelsCompare(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	number := func() string { return []string{"", "-1", "1", "1.0", "9", "10"}[r.IntN(6)] }
	text := func() string { return strings.Repeat("a", r.IntN(4)*r.IntN(120)) + number() }
	for _, columns := range [][]func() string{{text}, {number}, {number, text}, {text, number, text}} {
		var labels []string
		for range 3000 {
			for _, draw := range columns {
				labels = append(labels, draw())
			}
		}
		s, rows := sorter{labels, make([][]uint64, len(columns))}, sortRows(labels, len(columns))
		for column := range columns {
			s.numbers[column] = s.asNumbers(column)
		}
		if len(rows) != 3000 || !slices.IsSortedFunc(rows, s.compare) {
			t.Errorf("%d rows of %d columns are out of order", len(rows), len(columns))
		}
	}
}

func TestAFieldThatComesLate(t *testing.T) {
	q, text := queryOf(t, "", "sum(late)"), strings.Repeat(`{"x": 1}`+"\n", 40_000)+`{"late": 2}`
	if _, err := run(t, q, text, 1); err == nil || !strings.Contains(err.Error(), "say --skip-missing") {
		t.Errorf("got %v", err)
	}
	q.SkipMissing = true
	if got := tsv(t, q, text, 1); got != "sum(late)\n2\n" {
		t.Errorf("got %q", got)
	}
}
