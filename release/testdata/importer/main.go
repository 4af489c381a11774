// Importer uses the library from a module of its own, to estimate a quarter of pi.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sources"
)

func main() {
	inside := sources.Random(func(r *sources.Rand) bool {
		x, y := r.Float64(), r.Float64()
		return x*x+y*y < 1
	})
	job := inside.RollingAggregate(aggregate.Proportion()).WriteTo(sinks.Progress(os.Stderr))
	result, err := job.Run(context.Background(), pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 1e-4}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.5f\n", result.Status, result.Value.Value)
}
