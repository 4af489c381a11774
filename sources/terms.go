package sources

import (
	"context"

	"github.com/settle-engine/settle/pipeline"
)

// Terms is the infinite series term(first), term(first+1), and so on. Term runs on many goroutines at once, and in
// no set order.
func Terms[T any](first int64, term func(n int64) T) pipeline.Stage[T] {
	return pipeline.ReadFrom(pipeline.Source[T]{
		Layout: pipeline.Layout{First: 16, Largest: 1 << 18},
		Fixed:  true,
		Open: func() pipeline.Reader[T] {
			buffer := make([]T, batchSize)
			return func(_ context.Context, b pipeline.Block, emit func([]T) error) error {
				return inBatches(b, buffer, emit, func(batch []T, start uint64) {
					for i := range batch {
						batch[i] = term(first + int64(start) + int64(i))
					}
				})
			}
		},
	})
}
