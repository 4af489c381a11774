package aggregatetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
)

// A recorder keeps the failures that a check reports.
type recorder struct {
	testing.TB
	said string
}

func (r *recorder) Errorf(format string, args ...any) { r.said += fmt.Sprintf(format, args...) }

func wantComplaint(t *testing.T, words string, check func(testing.TB)) {
	t.Helper()
	r := &recorder{TB: t}
	if check(r); !strings.Contains(r.said, words) {
		t.Errorf("want a complaint about %q, got %q", words, r.said)
	}
}

func collect() aggregate.Op[float64, []float64, []float64] {
	return aggregate.Op[float64, []float64, []float64]{
		Add:    func(acc *[]float64, batch []float64) { *acc = append(*acc, batch...) },
		Merge:  func(acc, later *[]float64) { *acc = append(*acc, *later...) },
		Export: func(acc *[]float64, _ float64) []float64 { return slices.Clone(*acc) },
	}
}

func TestLawsCatchBrokenOperations(t *testing.T) {
	uniform := (*rand.Rand).Float64
	Laws(t, collect(), uniform)
	wantComplaint(t, "other order", func(t testing.TB) { Commutes(t, collect(), uniform) })

	backwards, sorting, keeping := collect(), collect(), collect()
	backwards.Merge = func(acc, later *[]float64) { *acc = slices.Concat(*later, *acc) }
	wantComplaint(t, "merging from the left", func(t testing.TB) { Laws(t, backwards, uniform) })
	sorting.Export = func(acc *[]float64, _ float64) []float64 { slices.Sort(*acc); return nil }
	wantComplaint(t, "exporting", func(t testing.TB) { Laws(t, sorting, uniform) })
	keeping.Add = func(acc *[]float64, batch []float64) {
		if len(*acc) == 0 {
			*acc = batch
		} else {
			*acc = append(*acc, batch...)
		}
	}
	wantComplaint(t, "cutting into batches", func(t testing.TB) { Laws(t, keeping, uniform) })

	wiping := collect()
	wiping.Add = func(_ *[]float64, batch []float64) { clear(batch) }
	wantComplaint(t, "being added", func(t testing.TB) { Laws(t, wiping, uniform) })

	type hidden struct{ n int }
	private := aggregate.Op[float64, hidden, int]{
		Add:    func(acc *hidden, batch []float64) { acc.n += len(batch) },
		Merge:  func(acc, later *hidden) { acc.n += later.n },
		Export: func(acc *hidden, _ float64) int { return acc.n },
	}
	wantComplaint(t, "msgpack", func(t testing.TB) { Laws(t, private, uniform) })
}

func TestCoversCatchesANarrowInterval(t *testing.T) {
	narrow := aggregate.Finish(aggregate.Mean(), func(e aggregate.Estimate) aggregate.Estimate {
		margin := 0.7 * e.Margin()
		e.Low, e.High = e.Value-margin, e.Value+margin
		return e
	})
	wantComplaint(t, "missed", func(t testing.TB) { Covers(t, narrow, (*rand.Rand).Float64, 0.5) })
}

func TestAllowedMisses(t *testing.T) {
	// The 0.999 quantile of the binomial distribution with n = 1000 and p = 0.05.
	if got := allowedMisses(1000, 0.95); got != 73 {
		t.Errorf("got %d, want 73", got)
	}
}
