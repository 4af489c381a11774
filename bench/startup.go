package main

import (
	"context"
	"slices"
	"time"
)

// These runs are not pinned: starting a worker on every core is part of what a user waits for.
func startup(ctx context.Context, l *lab) error {
	const runsPerRound = 10
	jobs := []struct{ name, within string }{{"buffon", "0.1"}, {"option", "1"}, {"ln2", "1e-3"}}
	times := make([][]float64, len(jobs))
	for range l.rounds * runsPerRound {
		for i, job := range jobs {
			start := time.Now()
			if _, err := output(ctx, l.settle, "run", job.name, "--within", job.within); err != nil {
				return err
			}
			times[i] = append(times[i], 1000*time.Since(start).Seconds())
		}
	}
	l.heading("built-in", "median", "least")
	var slowest float64
	for i, job := range jobs {
		l.row(job.name, median(times[i]), slices.Min(times[i]))
		slowest = max(slowest, median(times[i]))
	}
	l.atMost("slowest median", slowest, 10)
	return nil
}
