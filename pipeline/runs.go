package pipeline

import (
	"context"
	"fmt"
)

// Slide gives each run of width items in a row: 1 2 3 4 at width 3 gives [1 2 3] [2 3 4]. Windows share memory, so
// they may be kept but not changed. The result is a [Stream], and its items are not [Stage.Independent].
func Slide[T any](s Stage[T], width int) Stage[[]T] {
	return stateful(s, "windows overlap", func(ctx context.Context, seed uint64, emit func([][]T) error) error {
		if width < 1 {
			return fmt.Errorf("a window must hold at least one item, not %d", width)
		}
		var recent []T
		var windows [][]T
		return s.inOrder()(ctx, seed, func(batch []T) error {
			windows = windows[:0]
			for recent = append(recent, batch...); len(recent) >= width; recent = recent[1:] {
				windows = append(windows, recent[:width:width])
			}
			return emit(windows)
		})
	})
}

// Partition cuts the items into runs with one key: 1 3 2 5 by parity gives [1 3] [2] [5]. A run goes on, and is held
// in memory, until an item has another key or the items end. Runs may be kept. The result is a [Stream], and its
// items are not [Stage.Independent].
func Partition[T any, K comparable](s Stage[T], key func(T) K) Stage[[]T] {
	return stateful(s, "a run's key depends on that of the run before", func(ctx context.Context, seed uint64, emit func([][]T) error) error {
		var current K
		var open []T
		var closed [][]T
		err := s.inOrder()(ctx, seed, func(batch []T) error {
			closed = closed[:0]
			for _, item := range batch {
				next := key(item)
				if next != current && len(open) > 0 {
					closed, open = append(closed, open[:len(open):len(open)]), open[len(open):]
				}
				current, open = next, append(open, item)
			}
			return emit(closed)
		})
		if err != nil || len(open) == 0 {
			return err
		}
		return emit([][]T{open})
	})
}

func stateful[T, U any](s Stage[T], dependence string, read stream[U]) Stage[U] {
	return streamAfter(s, read).dependent(dependence)
}

// streamAfter is the stage of a stream that reads s in order.
func streamAfter[T, U any](s Stage[T], read stream[U]) Stage[U] {
	source := Source[U]{Finite: s.source.Finite, Fixed: s.source.Fixed}
	return Stage[U]{source: source, stream: read, flaw: s.flaw, storedParts: s.partsToRead()}
}
