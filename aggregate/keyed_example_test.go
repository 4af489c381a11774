package aggregate_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sources"
)

// resultOf runs an operation on a few items.
func resultOf[T, A, R any](op aggregate.Op[T, A, R], items ...T) R {
	result, err := sources.Slice(items).RollingAggregate(op).Run(context.Background(), pipeline.Config{})
	if err != nil {
		log.Fatal(err)
	}
	return result.Value
}

// Buffon's needle with a hand-written accumulator, until π is known to within 0.005.
func ExampleReducing() {
	type needle struct{ gap, dx, dy float64 } // one line spacing long
	type tally struct{ Dropped, Crossed float64 }
	drops := sources.Random(func(r *sources.Rand) needle { return needle{r.Float64(), r.NormFloat64(), r.NormFloat64()} })
	count := aggregate.Reducing(tally{},
		func(n needle) tally {
			if n.gap*math.Hypot(n.dx, n.dy) < math.Abs(n.dy) {
				return tally{1, 1}
			}
			return tally{1, 0}
		},
		func(a, b tally) tally { return tally{a.Dropped + b.Dropped, a.Crossed + b.Crossed} },
	)
	share := aggregate.Estimating(count, func(t tally, confidence float64) aggregate.Estimate {
		p := t.Crossed / t.Dropped
		margin := math.Sqrt2 * math.Erfinv(confidence) * math.Sqrt(p*(1-p)/t.Dropped)
		return aggregate.Estimate{Value: p, Low: p - margin, High: p + margin}
	})
	job := drops.RollingAggregate(aggregate.Monotone(share, func(p float64) float64 { return 2 / p }))
	pi, err := job.Run(context.Background(), pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 0.005}, Confidence: 0.99})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pi.Status, pi.Value.Low < math.Pi && math.Pi < pi.Value.High, pi.Value.Margin() <= 0.005)
	// Output: reached true true
}

func ExampleGroupBy() {
	firstByLength := aggregate.GroupBy(func(word string) int { return len(word) }, aggregate.Min[string]())
	for _, e := range resultOf(firstByLength, "pear", "fig", "lime", "kiwi") {
		fmt.Println(e.Key, e.Value.Value)
	}
	// Output:
	// 4 kiwi
	// 3 fig
}

// A word count.
func ExampleMapReduce() {
	count := aggregate.MapReduce(
		func(line string, emit func(string, int)) {
			for word := range strings.FieldsSeq(line) {
				emit(word, 1)
			}
		},
		func(a, b int) int { return a + b },
	)
	fmt.Println(resultOf(count, "to be or", "not to be").Map())
	// Output: map[be:2 not:1 or:1 to:2]
}

// Distinct visitors for each page, in a store that may be read while the job runs.
func ExampleSumByKey() {
	visits := sources.Slice([]aggregate.Entry[string, string]{{Key: "/", Value: "a"}, {Key: "/", Value: "b"}, {Key: "/", Value: "a"}})
	var store sinks.MemoryStore[string, aggregate.Approximate]
	job := visits.RollingAggregate(aggregate.SumByKey[string](aggregate.Distinct())).WriteTo(sinks.Into(&store))
	if _, err := job.Run(context.Background(), pipeline.Config{}); err != nil {
		log.Fatal(err)
	}
	visitors, _ := store.Get("/")
	fmt.Println(visitors.Value)
	// Output: 2
}

func ExampleMin() {
	span := resultOf(aggregate.Join(aggregate.Min[int](), aggregate.Max[int]()), 3, -1, 8)
	fmt.Println(span.First.Value, span.Second.Value)
	// Output: -1 8
}

func ExampleDistinct() {
	count := resultOf(aggregate.Distinct(), "a", "b", "a")
	fmt.Println(count.Value, count.Exact())
	// Output: 2 true
}

func ExampleCountMin() {
	fmt.Println(resultOf(aggregate.CountMin(0.001), "a", "b", "a").Count("a").Value)
	// Output: 2
}

func ExampleBloom() {
	seen := resultOf(aggregate.Bloom(1000, 0.01), "a", "b")
	fmt.Println(seen.MayHold("a"), seen.MayHold("z"))
	// Output: true false
}

func ExampleTopK() {
	for _, e := range resultOf(aggregate.TopK[rune](2), []rune("mississippi")...) {
		fmt.Printf("%c %v\n", e.Key, e.Value.Value)
	}
	// Output:
	// i 4
	// s 4
}

func ExampleQuantileSketch() {
	quantiles := resultOf(aggregate.QuantileSketch(0.5, 0.75), 4, 1, 3, 2)
	fmt.Println(quantiles[0].Value, quantiles[1].Value)
	// Output: 2.5 3.25
}
