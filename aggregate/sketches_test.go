package aggregate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/aggregate/aggregatetest"
)

func anyWord(r *rand.Rand) string { return "w" + strconv.Itoa(r.IntN(1<<r.IntN(8))) }

// skewedWord is w1 half the time, w2 a sixth of it, and so on; or, as often, one of a million rare words.
func skewedWord(r *rand.Rand) string {
	if r.IntN(2) == 0 {
		return "rare" + strconv.Itoa(r.IntN(1e6))
	}
	return "w" + strconv.Itoa(int(1/(1-r.Float64())))
}

func orderFree[T, A, R any](t *testing.T, name string, op aggregate.Op[T, A, R], draw func(*rand.Rand) T) {
	t.Run(name, func(t *testing.T) {
		aggregatetest.Laws(t, op, draw)
		aggregatetest.Commutes(t, op, draw)
	})
}

func TestKeyedAndSketchLaws(t *testing.T) {
	length := func(s string) float64 { return float64(len(s)) }
	orderFree(t, "min", aggregate.Min[float64](), (*rand.Rand).ExpFloat64)
	orderFree(t, "max", aggregate.Max[string](), anyWord)
	orderFree(t, "count each", aggregate.Sorted(aggregate.CountEach[string]()), anyWord)
	orderFree(t, "group by", aggregate.Sorted(aggregate.GroupBy(func(s string) byte { return s[1] }, aggregate.Of(length, aggregate.Sum()))), anyWord)
	orderFree(t, "distinct", aggregate.Distinct(), anyWord)
	orderFree(t, "count-min", aggregate.CountMin(0.1), anyWord)
	orderFree(t, "bloom", aggregate.Bloom(100, 0.01), anyWord)
	orderFree(t, "top-k", aggregate.TopK[string](5), anyWord)
	orderFree(t, "quantiles", aggregate.QuantileSketch(0, 0.3, 1), (*rand.Rand).NormFloat64)

	// Joining strings does not commute, so it shows whether each key's values keep their order.
	join := func(a, b string) string { return a + b }
	aggregatetest.Laws(t, aggregate.MapReduce(func(s string, emit func(int, string)) { emit(len(s), s); emit(0, s) }, join), anyWord)
	aggregatetest.Laws(t, aggregate.SumByKey[string](aggregate.Max[int]()), func(r *rand.Rand) aggregate.Entry[string, int] {
		return aggregate.Entry[string, int]{Key: anyWord(r), Value: -r.IntN(100)}
	})
	aggregatetest.Laws(t, aggregate.Reducing(1, func(x float64) float64 { return 1 + x }, func(a, b float64) float64 { return a * b }), (*rand.Rand).Float64)
}

func TestGroupByPassesOnAPlan(t *testing.T) {
	// The plan notes how many items came before, plus one.
	type planned struct{ Mark, Items int }
	op := aggregate.GroupBy(func(s string) string { return s }, aggregate.Op[string, planned, planned]{
		Add:    func(p *planned, batch []string) { p.Items += len(batch) },
		Merge:  func(p, later *planned) { *p = planned{max(p.Mark, later.Mark), p.Items + later.Items} },
		Export: func(p *planned, _ float64) planned { return *p },
		Plan:   func(prefix *planned) planned { return planned{Mark: prefix.Items + 1} },
	})
	var prefix aggregate.Groups[string, planned]
	op.Add(&prefix, []string{"old", "old"})
	next := op.Plan(&prefix)
	op.Add(&next, []string{"new", "old"})
	if diff := cmp.Diff(map[string]planned{"old": {3, 1}, "new": {1, 1}}, op.Export(&next, 0.95).Map()); diff != "" {
		t.Error(diff)
	}
}

func drawn[T any](seed uint64, n int, draw func(*rand.Rand) T) []T {
	r, items := rand.New(rand.NewPCG(seed, 7)), make([]T, n)
	for i := range items {
		items[i] = draw(r)
	}
	return items
}

// inParts folds items in parts of a size, each of which goes through msgpack.
func inParts[T, A, R any](t *testing.T, op aggregate.Op[T, A, R], items []T, size int) R {
	t.Helper()
	var all A
	for batch := range slices.Chunk(items, size) {
		var part, back A
		op.Add(&part, batch)
		encoded, err := msgpack.Marshal(&part)
		if err == nil {
			err = msgpack.Unmarshal(encoded, &back)
		}
		if err != nil {
			t.Fatal(err)
		}
		op.Merge(&all, &back)
	}
	return op.Export(&all, 0.95)
}

func holds(a aggregate.Approximate, truth float64) bool { return a.Low <= truth && truth <= a.High }

func TestDistinctBounds(t *testing.T) {
	const trials = 60
	held := 0
	for seed := range uint64(trials) {
		n := 4200 << (seed % 6)
		items := drawn(seed, n, func(r *rand.Rand) string { return strconv.FormatUint(r.Uint64(), 36) })
		got := inParts(t, aggregate.Distinct(), items, n)
		if seed < 6 && got != inParts(t, aggregate.Distinct(), slices.Concat(items, items[:99]), 3000) || got.Exact() {
			t.Fatalf("%d items give %v, and another count in parts", n, got)
		}
		if holds(got, float64(n)) {
			held++
		}
	}
	if held < 52 { // 95% less three standard errors
		t.Errorf("the bounds held %d times in %d", held, trials)
	}
}

func TestCountMinAndTopKBounds(t *testing.T) {
	items := drawn(1, 200_000, skewedWord)
	truth := inParts(t, aggregate.CountEach[string](), items, len(items)).Map()

	sketch, missed := inParts(t, aggregate.CountMin(0.001), items, 50_000), 0
	for word, count := range truth {
		got := sketch.Count(word)
		if got.High < float64(count) || got.High-got.Low > 200 {
			t.Fatalf("%s: %v, want %d", word, got, count)
		}
		if !holds(got, float64(count)) {
			missed++
		}
	}
	if missed > len(truth)/1000 {
		t.Errorf("count-min missed %d of %d", missed, len(truth))
	}

	top := inParts(t, aggregate.TopK[string](8), items, 30_000)
	for i, e := range top {
		if e.Key != "w"+strconv.Itoa(i+1) || e.Value.Exact() || !holds(e.Value, float64(truth[e.Key])) || e.Value.High-e.Value.Low > 200_000/16384 {
			t.Errorf("place %d: %v, want %d", i+1, e, truth[e.Key])
		}
	}
	if len(top) != 8 {
		t.Errorf("got %d items", len(top))
	}
}

func TestBloomBounds(t *testing.T) {
	items := drawn(1, 60_000, func(r *rand.Rand) string { return strconv.FormatUint(r.Uint64(), 36) })
	filter, claimed := inParts(t, aggregate.Bloom(10_000, 0.01), items[:10_000], 3000), 0
	for i, item := range items {
		if may := filter.MayHold(item); i < 10_000 && !may {
			t.Fatalf("%s is forgotten", item)
		} else if i >= 10_000 && may {
			claimed++
		}
	}
	if claimed > 600 {
		t.Errorf("it claims %d of 50,000 others, want about 500", claimed)
	}
}

func TestQuantileSketchBounds(t *testing.T) {
	levels := []float64{0, 0.001, 0.25, 0.5, 0.99, 1}
	for name, c := range map[string]struct {
		draw  func(*rand.Rand) float64
		width float64 // relative
	}{
		"normal":     {(*rand.Rand).NormFloat64, 0.002},
		"timestamps": {func(r *rand.Rand) float64 { return 1.7e9 + r.Float64() }, 1e-12},
		"wide":       {func(r *rand.Rand) float64 { return math.Exp2(64 * r.Float64()) }, 64.0 / 4096},
		"whole":      {func(r *rand.Rand) float64 { return float64(r.IntN(5000)) }, 0},
	} {
		items := drawn(1, 100_001, c.draw)
		got := inParts(t, aggregate.QuantileSketch(levels...), items, 30_000)
		slices.Sort(items)
		if sorted := inParts(t, aggregate.QuantileSketch(levels...), items, 9000); !slices.Equal(got, sorted) {
			t.Errorf("%s: %v, but in another order %v", name, got, sorted)
		}
		for i, level := range levels {
			if truth := items[int(level*100_000)]; !holds(got[i], truth) || got[i].High-got[i].Low > c.width*math.Abs(truth) {
				t.Errorf("%s at %v: %v, want %v", name, level, got[i], truth)
			}
		}
	}
}
