package pipeline

import (
	"context"

	"github.com/settle-engine/settle/aggregate"
)

// An itemized accumulator knows its items, where the ledger knows only the parts of a Bulk source.
type itemized[A any] struct {
	Acc   A
	Items uint64
}

func (c *itemized[A]) items() uint64 { return c.Items }

// Warnings are those of the accumulator within.
func (c *itemized[A]) Warnings() []string { return aggregate.WarningsIn(&c.Acc) }

// Validate is that of the accumulator within, if it has one.
func (c *itemized[A]) Validate() error {
	if acc, ok := any(&c.Acc).(interface{ Validate() error }); ok {
		return acc.Validate()
	}
	return nil
}

func bulkJob[T, A, R any](s Stage[T], op aggregate.Op[T, A, R]) *Job[R] {
	counting := aggregate.Op[T, itemized[A], R]{
		Add: func(c *itemized[A], batch []T) {
			c.Items += uint64(len(batch))
			op.Add(&c.Acc, batch)
		},
		Merge: func(c, later *itemized[A]) {
			c.Items += later.Items
			op.Merge(&c.Acc, &later.Acc)
		},
		Export: func(c *itemized[A], confidence float64) R { return op.Export(&c.Acc, confidence) },
	}
	if op.Plan != nil {
		counting.Plan = func(prefix *itemized[A]) itemized[A] { return itemized[A]{Acc: op.Plan(&prefix.Acc)} }
	}
	job := jobOn(s, counting)
	inParts, inOrder := job.execute, jobOn(streamAfter(s, s.inOrder()), counting).execute
	job.execute = func(ctx context.Context, s settings, cfg Config) (Result[R], error) {
		if cfg.MaxSamples > 0 { // no core knows how many items lie before its part
			return inOrder(ctx, s, cfg)
		}
		return inParts(ctx, s, cfg)
	}
	return job
}

// forUser is the result as it leaves a run. Within one, Samples is a place in the ledger.
func (r *Result[R]) forUser() Result[R] {
	shown := Result[R]{Value: r.Value, Snapshot: r.Snapshot}
	if r.items != nil {
		shown.Samples = *r.items
	}
	return shown
}
