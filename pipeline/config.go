package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// MaxWorkers is the most workers that one run takes.
const MaxWorkers = 4096

const (
	defaultConfidence = 0.95
	defaultRelative   = 0.001
	defaultTime       = 10 * time.Second
	// Below this count, rare values are too often missing from a sample for its interval to hold.
	defaultLeastCount = 1 << 14
)

// A Config says how to run a job. With no target here or in the job, a finite source is read to its end, and an
// infinite one runs to 0.1%, or until a limit: 10 s if none is set.
type Config struct {
	Seed       uint64
	Within     Target  // applies to every estimate, in place of the job's own targets
	Confidence float64 // of each interval; 0 means 0.95
	Continuous bool    // no target, not even the job's: run until a limit or cancellation

	MaxTime    time.Duration // 0 means no limit
	MaxSamples uint64        // met exactly; 0 means no limit

	Workers int           // 0 means every core
	Every   time.Duration // between rolling snapshots; 0 means 1 s

	// State names a file that the run goes on from, if it exists, and saves to. The job must be Identified,
	// and Seed that of the file. A save that fails at the end gives the result and a [*SinkError].
	State string
	// Definition is saved with the state, for a program that will rebuild the job from it to [Pool] states.
	Definition []byte

	// Driver runs in place of the local workers, as on a node of a cluster. Its ctx ends when the job has, and the
	// run waits for it to return. If it returns before that, its error ends the job, and nil interrupts it.
	Driver func(ctx context.Context, w Work) error
	// Node names this node among those that Snapshot.Nodes counts.
	Node string
}

// Check reports a setting that no job could run with.
func (c Config) Check() error {
	switch {
	case !(c.Confidence >= 0 && c.Confidence < 1):
		return fmt.Errorf("the confidence must lie between 0 and 1, not %v", c.Confidence)
	case c.Continuous && !c.Within.IsZero():
		return errors.New("a continuous run cannot have a target")
	case c.MaxTime < 0:
		return fmt.Errorf("the time limit must be positive, not %v", c.MaxTime)
	case c.Every < 0:
		return fmt.Errorf("the time between snapshots must be positive, not %v", c.Every)
	case c.Workers < 0 || c.Workers > MaxWorkers:
		return fmt.Errorf("the number of workers must lie between 1 and %d, not %d", MaxWorkers, c.Workers)
	}
	return c.Within.check()
}

func (c Config) withDefaults() Config {
	c.Confidence = cmp.Or(c.Confidence, defaultConfidence)
	c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	c.Every = cmp.Or(c.Every, time.Second)
	return c
}
