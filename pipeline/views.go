package pipeline

import (
	"context"
	"errors"
	"sync"

	"github.com/settle-engine/settle/aggregate"
)

// Views runs one definition over stored data and over a live stream, and answers queries from both.
// It is safe for concurrent use. An item that is both stored and live counts twice.
type Views[T, R any] struct {
	batch func(ctx context.Context, stored Stage[T], cfg Config) error
	live  func(ctx context.Context, live Stage[T]) error
	query func(confidence float64) R
}

// NewViews defines a job as steps and an operation, which must have no Plan. Both views begin empty.
func NewViews[T, U, A, R any](steps func(Stage[T]) Stage[U], op aggregate.Op[U, A, R]) *Views[T, R] {
	var (
		mu          sync.Mutex
		batch, live = new(A), new(A)
		flaw        string
	)
	prepare := func(s Stage[T]) (Stage[U], error) {
		if op.Plan != nil {
			return Stage[U]{}, errors.New("views cannot be merged under an operation that has a Plan")
		}
		stage := steps(s)
		mu.Lock()
		defer mu.Unlock()
		if stage.flaw != "" {
			flaw = stage.flaw
		}
		return stage, nil
	}
	return &Views[T, R]{
		batch: func(ctx context.Context, stored Stage[T], cfg Config) error {
			stage, err := prepare(stored)
			if err != nil {
				return err
			}
			raw := aggregate.Op[U, A, *A]{Add: op.Add, Merge: op.Merge, Export: func(acc *A, _ float64) *A { return acc }}
			cfg.Continuous, cfg.Within = true, Target{}
			result, err := stage.Independent().RollingAggregate(raw).Run(ctx, cfg)
			if err != nil {
				return err
			}
			if result.Status == Interrupted {
				return ctx.Err()
			}
			mu.Lock()
			defer mu.Unlock()
			batch = result.Value
			return nil
		},
		live: func(ctx context.Context, stream Stage[T]) error {
			stage, err := prepare(stream)
			if err != nil {
				return err
			}
			return stage.eachBatch(ctx, 0, func(items []U) error {
				mu.Lock()
				defer mu.Unlock()
				op.Add(live, items)
				return ctx.Err()
			})
		},
		query: func(confidence float64) R {
			mu.Lock()
			defer mu.Unlock()
			both := new(A)
			op.Merge(both, batch)
			op.Merge(both, live)
			return withFlaw(op.Export, flaw)(both, confidence)
		},
	}
}

// Batch reads stored data to its end or a limit of cfg, on every core, and puts it in place of the batch view.
// If it fails or is cancelled, the view stays as it was.
func (v *Views[T, R]) Batch(ctx context.Context, stored Stage[T], cfg Config) error {
	return v.batch(ctx, stored, cfg)
}

// Live adds a stream's items to the live view as they come, until it ends or ctx is cancelled.
func (v *Views[T, R]) Live(ctx context.Context, live Stage[T]) error { return v.live(ctx, live) }

// Query merges the batch view and the live view, with intervals at a confidence such as 0.95.
func (v *Views[T, R]) Query(confidence float64) R { return v.query(confidence) }
