package input

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

type joiner struct{ Batch[string] }

func (j *joiner) Add(cells []string) (int, error) {
	j.Batch = append(j.Batch, strings.Join(cells, "|"))
	return 0, nil
}

func joinedRows(name, head string, more bool) (*Reading[string], error) {
	l, err := Layout(name, head, more, table.Options{Separator: ','})
	if err != nil {
		return nil, err
	}
	return Rows(l, KeepTotals, func() Gatherer[string] { return new(joiner) }), nil
}

var plainLines = EachLine(func(lines []string, line string) ([]string, error) { return append(lines, line), nil })

// inBlocks reads a text from a file that is cut every stride bytes.
func inBlocks(t *testing.T, format Format[string], text string, stride int64) ([]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	collect := aggregate.Op[string, []string, []string]{
		Add:    func(all *[]string, batch []string) { *all = append(*all, batch...) },
		Merge:  func(all, later *[]string) { *all = append(*all, *later...) },
		Export: func(all *[]string, _ float64) []string { return *all },
	}
	stage := readFiles(format, []string{path}, []int64{int64(len(text))}, stride)
	result, err := stage.RollingAggregate(collect).Run(t.Context(), pipeline.Config{Workers: 3})
	return result.Value, err
}

func inOrder(t *testing.T, format Format[string], from io.Reader) (all []string, err error) {
	err = ReadAll(t.Context(), format, "t", from, func(batch []string) error {
		all = append(all, batch...)
		return nil
	})
	return all, err
}

func expectAtAnyCut(t *testing.T, format Format[string], text string, want []string, strides ...int64) {
	t.Helper()
	for _, stride := range strides {
		if got, err := inBlocks(t, format, text, stride); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%.200q cut every %d bytes: %v\n got %.200q\nwant %.200q", text, stride, err, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
	if got, err := inOrder(t, format, iotest.HalfReader(strings.NewReader(text))); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%.200q as a stream: %v, %d items, want %d", text, err, len(got), len(want))
	}
}

func randomText(r *rand.Rand, most int, parts ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(parts[r.IntN(len(parts))])
	}
	return text.String()
}

// sizes are rows or parts, with the strides to cut them at. The last passes the size of the head.
var sizes = map[int][]int64{12: {1, 2, 3, 7}, 60: {5, 16, 64}, 40_000: {70_001}}

func TestRowsWithQuotedLineBreaksAtAnyCut(t *testing.T) {
	for rows, strides := range sizes {
		for seed := range uint64(1 + 200/rows) {
			r := rand.New(rand.NewPCG(seed, 0))
			text := bytes.NewBufferString("\ufeffa,b,n\n")
			out, want := csv.NewWriter(text), []string(nil)
			for i := range rows {
				a, b := randomText(r, 4, "x", ",", "\n", `"`), randomText(r, 3, "y", "\n,", "\"\n")
				_ = out.Write([]string{a, b, fmt.Sprint(i)})
				want = append(want, fmt.Sprintf("%s|%s|%d", strings.TrimSpace(a), strings.TrimSpace(b), i))
			}
			out.Flush()
			expectAtAnyCut(t, joinedRows, text.String(), want, strides...)
		}
	}
}

func TestWordsAndLinesAtAnyCut(t *testing.T) {
	for parts, strides := range sizes {
		for seed := range uint64(1 + 200/parts) {
			r := rand.New(rand.NewPCG(seed, 0))
			text := "x\n" + randomText(r, 10*parts, "a", "bcd", "é", "\xa0", "\x08\x0e\x1f!", "\xe2", " ", "\n", "\r\n", "\t\v\f", "\u00a0", "\u2003", "\u3000")
			expectAtAnyCut(t, Words, text, strings.Fields(text), strides...)
			lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
			expectAtAnyCut(t, plainLines, text, lines, strides...)
		}
	}
}

func TestUTF16IsReadWhole(t *testing.T) {
	expectAtAnyCut(t, Words, "\xff\xfea\x00 \x00\xe9\x00\n\x00", []string{"a", "é"}, 3)
}

func TestTheFirstFaultIsNamedByItsLine(t *testing.T) {
	text := "Title\na,b\n" + strings.Repeat("\"x\ny\",1\n", 50_000) + "x,1,2\nx,1\n\"x,1\n"
	const want = `row 100003: "2" is in cell 3`
	if _, err := inBlocks(t, joinedRows, text, 30_000); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("in blocks: %v", err)
	}
	if _, err := inOrder(t, joinedRows, strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("in order: %v", err)
	}
}

func TestRowsArriveWhileAPipeStaysOpen(t *testing.T) {
	from, to := io.Pipe()
	defer to.Close()
	ctx, cancel := context.WithCancel(t.Context())
	rows, done := make(chan string), make(chan error)
	go func() {
		done <- ReadAll(ctx, joinedRows, "t", from, func(batch []string) error {
			for _, row := range batch {
				rows <- row
			}
			return nil
		})
	}()
	for _, step := range [][2]string{{"a,b\n1,2\n3,", "1|2"}, {"4\n", "3|4"}} {
		_, _ = io.WriteString(to, step[0])
		if got := <-rows; got != step[1] {
			t.Errorf("got %s, want %s", got, step[1])
		}
	}
	if cancel(); <-done == nil {
		t.Error("a cancelled read gave no error")
	}
}

// Wherever a file is cut, it gives the rows that it gives when read in order, or fails as well.
func FuzzCuts(f *testing.F) {
	f.Add("a,b\n\"1\n\",\"\n2\"\n\"Big\" Joe,5\"\n,\"\"\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, stride uint8) {
		if text == "" {
			return
		}
		want, wantErr := inOrder(t, joinedRows, strings.NewReader(text))
		got, err := inBlocks(t, joinedRows, text, int64(stride)+1)
		if (err == nil) != (wantErr == nil) || err == nil && !slices.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
	})
}
