// Example runs a pipeline written in Go on a cluster of copies of itself: the chance that two people in a room share a
// birthday. Start it any number of times, in any order. The copies share the work, and each prints the result.
//
//	go run ./cluster/example -listen localhost:7001 -join localhost:7001 &
//	go run ./cluster/example -listen localhost:7002 -join localhost:7001
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sources"
)

type room struct{ People int }

func birthdays(room room) *pipeline.Job[aggregate.Estimate] {
	shared := sources.Random(func(r *sources.Rand) bool {
		var taken [365]bool
		for range room.People {
			day := int(r.Float64() * 365)
			if taken[day] {
				return true
			}
			taken[day] = true
		}
		return false
	})
	return shared.RollingAggregate(aggregate.Proportion())
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	listen := flag.String("listen", "localhost:7001", "this copy's address")
	join := flag.String("join", "localhost:7001", "the first copy's address")
	people := flag.Int("people", 23, "people in the room")
	within := flag.Float64("within", 5e-5, "the target")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var pipelines cluster.Registry
	chance := cluster.Register(&pipelines, "birthdays", birthdays)
	node, err := pipelines.Start(ctx, cluster.Options{Listen: *listen, Join: []string{*join}, Patient: true, Workers: runtime.GOMAXPROCS(0)})
	if err != nil {
		return err
	}
	defer node.Close()

	// The same seed makes it the same job.
	config := pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: *within}}
	result, err := chance.Run(ctx, node, room{*people}, config, sinks.Progress(os.Stderr))
	if err != nil {
		return err
	}
	fmt.Printf("%.6f ± %.6f (%s; nodes: %d)\n", result.Value.Value, result.Value.Margin(), result.Status, result.Nodes)
	return nil
}
