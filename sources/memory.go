package sources

import (
	"context"
	"errors"
	"iter"

	"github.com/settle-engine/settle/pipeline"
)

// Slice gives the items of a slice, on every core. It must not change during a run.
func Slice[T any](items []T) pipeline.Stage[T] {
	read := func(_ context.Context, b pipeline.Block, emit func([]T) error) error {
		for start, end := b.Start, b.Start+b.Count; start < end; start += batchSize {
			if err := emit(items[start:min(start+batchSize, end)]); err != nil {
				return err
			}
		}
		return nil
	}
	return pipeline.ReadFrom(pipeline.Source[T]{
		// Blocks start at one item, since a later step may take long over each.
		Layout: pipeline.Layout{First: 1, Largest: 1 << 18},
		Open:   func() pipeline.Reader[T] { return read },
		Finite: true, Length: uint64(len(items)), Fixed: true,
	})
}

// Channel is the stream of what a channel delivers until it is closed. A batch is whatever is waiting.
func Channel[T any](items <-chan T) pipeline.Stage[T] {
	return pipeline.Stream(func(ctx context.Context, emit func([]T) error) error { return receive(ctx, items, emit) })
}

func receive[T any](ctx context.Context, items <-chan T, emit func([]T) error) error {
	batch := make([]T, 0, batchSize)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case item, open := <-items:
			if !open {
				return nil
			}
			if err := emit(waiting(items, append(batch, item))); err != nil {
				return err
			}
		}
	}
}

// waiting fills a batch with the items that can be had at once.
func waiting[T any](items <-chan T, batch []T) []T {
	for len(batch) < cap(batch) {
		select {
		case item, open := <-items:
			if !open {
				return batch
			}
			batch = append(batch, item)
		default:
			return batch
		}
	}
	return batch
}

// Seq is the stream of an iterator's items. The iterator runs a few batches ahead of the pipeline, so it must not
// reuse an item's memory. A batch is whatever is waiting, so an iterator may pause.
func Seq[T any](items iter.Seq[T]) pipeline.Stage[T] {
	return SeqErr(func(yield func(T, error) bool) { items(func(item T) bool { return yield(item, nil) }) })
}

// SeqErr is Seq for an iterator that can fail. Its first error ends the job.
func SeqErr[T any](items iter.Seq2[T, error]) pipeline.Stage[T] {
	return pipeline.Stream(func(ctx context.Context, emit func([]T) error) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		queue := make(chan T, 4*batchSize)
		failure := errors.New("the iterator called runtime.Goexit")
		go func() {
			defer close(queue)
			// Consume turns the iterator's panic into an error.
			failure = pipeline.Stream(func(context.Context, func([]T) error) error {
				for item, err := range items {
					if err != nil {
						return err
					}
					if !send(ctx, queue, item) {
						return ctx.Err()
					}
				}
				return nil
			}).Consume(ctx, 0, nil)
		}()
		if err := receive(ctx, queue, emit); err != nil {
			return err
		}
		return failure
	})
}

// send waits for room in a queue, and reports whether there was any before ctx ended.
func send[T any](ctx context.Context, queue chan<- T, item T) bool {
	select {
	case queue <- item: // far quicker than a select between two channels
		return true
	default:
	}
	select {
	case queue <- item:
		return true
	case <-ctx.Done():
		return false
	}
}
