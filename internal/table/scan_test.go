package table

import (
	"encoding/csv"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Quotes fall at every place in the 64 bytes that are scanned at once, and cells outlive their rows.
func TestScannerReadsWhatCSVWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var want [][]string
	for range 3000 {
		row := make([]string, 1+r.IntN(8))
		for i := range row {
			row[i] = "a"
			for range r.IntN(1 << r.IntN(8)) {
				row[i] += []string{",", `"`, "\n", " ", "é", "bc"}[r.IntN(6)]
			}
			row[i] = strings.TrimSpace(row[i])
		}
		want = append(want, row)
	}
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(want); err != nil {
		t.Fatal(err)
	}
	var got [][]string
	for s := (Scanner{Dialect: Dialect{',', '\n'}, Text: text.String()}); s.Scan(); {
		got = append(got, slices.Clone(s.Cells))
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("read %d rows, which are not the %d written", len(got), len(want))
	}
}

func TestPrintedFloatsComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		want := r.NormFloat64() * r.ExpFloat64() * 1e6
		cell := strconv.FormatFloat(want, "efE"[r.IntN(3)], -1, 64)
		if got, err := LikelyPoint.Number(cell); err != nil || got != want {
			t.Fatalf("%s gives %v, %v", cell, got, err)
		}
	}
	for _, cell := range []string{"1e999", "1/2", "2024-01-05", "e", "1e", "--1"} {
		if got, err := Point.Number(cell); err == nil {
			t.Errorf("%s gives %v", cell, got)
		}
	}
}
