package sources_test

import (
	"context"
	"fmt"
	"log"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

// Buffon's needle: one as long as the gap between floorboards crosses a line with probability 2/π.
func Example_buffon() {
	type needle struct{ gap, dx, dy float64 }
	drops := sources.Random(func(r *sources.Rand) needle {
		return needle{gap: r.Float64(), dx: r.Float64(), dy: r.Float64()}
	})
	// Directions inside the unit circle have a uniform angle, so π is never an input.
	fair := drops.Filter(func(n needle) bool { return n.dx*n.dx+n.dy*n.dy < 1 })
	crossed := fair.Map(func(n needle) bool { return n.gap*n.gap*(n.dx*n.dx+n.dy*n.dy) < n.dy*n.dy })
	twoOver := aggregate.Monotone(aggregate.Proportion(), func(p float64) float64 { return 2 / p })

	cfg := pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 0.005}, Confidence: 0.99}
	result, err := crossed.RollingAggregate(twoOver).Run(context.Background(), cfg)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: pi = %.2f ± %.3f\n", result.Status, result.Value.Value, result.Value.Margin())
	// Output: reached: pi = 3.14 ± 0.005
}

func ExampleTerms() {
	squares := sources.Terms(1, func(n int64) float64 { return 1 / (float64(n) * float64(n)) })
	result, err := squares.RollingAggregate(aggregate.Sum()).Run(context.Background(), pipeline.Config{MaxSamples: 1000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.12f from %d terms\n", result.Value, result.Samples)
	// Output: 1.643934566682 from 1000 terms
}
