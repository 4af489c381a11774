// Library is a user's program on the Go API: it throws as many darts as its argument says.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func main() {
	darts, err := strconv.ParseUint(os.Args[len(os.Args)-1], 10, 64)
	if err != nil {
		log.Fatal("usage: library DARTS")
	}
	inside := sources.Random(func(r *sources.Rand) bool {
		x, y := r.Float64(), r.Float64()
		return x*x+y*y < 1
	})
	config := pipeline.Config{Seed: 1, Continuous: true, MaxSamples: darts}
	result, err := inside.RollingAggregate(aggregate.Proportion()).Run(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value.Value)
}
