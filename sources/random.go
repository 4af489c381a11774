// Package sources holds the sources that a pipeline reads from.
package sources

import (
	"context"

	"github.com/settle-engine/settle/pipeline"
)

// batchSize keeps a batch of small items, and those that later steps make of it, in the first-level cache.
const batchSize = 256

// Random is an infinite source of independent samples, each made by one call of draw. Draw runs on many goroutines
// at once, and takes all its randomness from r, which it must not keep.
func Random[T any](draw func(r *Rand) T) pipeline.Stage[T] {
	return pipeline.ReadFrom(pipeline.Source[T]{
		Layout: pipeline.Layout{First: 64, Largest: 1 << 18},
		Open: func() pipeline.Reader[T] {
			r, buffer := newRand(), make([]T, batchSize)
			return func(_ context.Context, b pipeline.Block, emit func([]T) error) error {
				r.seed(b.Seed, b.Start)
				return inBatches(b, buffer, emit, func(batch []T, _ uint64) {
					for i := range batch {
						batch[i] = draw(r)
					}
				})
			}
		},
	})
}

// inBatches emits a block through buffer. Fill is told the number of the batch's first sample.
func inBatches[T any](b pipeline.Block, buffer []T, emit func([]T) error, fill func(batch []T, start uint64)) error {
	for done := uint64(0); done < b.Count; done += uint64(len(buffer)) {
		batch := buffer[:min(uint64(len(buffer)), b.Count-done)]
		fill(batch, b.Start+done)
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
