package cluster_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

// Two nodes in one process stand in for two copies of a program. The folder example holds a whole program.
func Example() {
	var pipelines cluster.Registry
	below := cluster.Register(&pipelines, "below", func(limit float64) *pipeline.Job[aggregate.Estimate] {
		products := sources.Random(func(r *sources.Rand) bool { return r.Float64()*r.Float64() < limit })
		return products.RollingAggregate(aggregate.Proportion())
	})

	folder, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(folder)
	key := filepath.Join(folder, "key") // leave KeyFile out to use your own
	_ = os.WriteFile(key, []byte("only good for an example"), 0o600)

	ctx := context.Background()
	first, err := pipelines.Start(ctx, cluster.Options{KeyFile: key, Workers: 1})
	if err != nil {
		log.Fatal(err)
	}
	defer first.Close()
	second, err := pipelines.Start(ctx, cluster.Options{KeyFile: key, Workers: 1, Join: []string{first.Self().Address}})
	if err != nil {
		log.Fatal(err)
	}
	defer second.Close()

	result, err := below.Run(ctx, second, 0.5, pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 0.001}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f\n", result.Status, result.Value.Value)
	// Output: reached: 0.85
}
