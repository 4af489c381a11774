package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
)

// Merge gives the items of all the stages, each of which draws from a seed of its own, and ends when all have.
// Sample n of the result is sample n of each. If one is a [Stream], so is the result, in order of arrival.
//
// A stage of stored items, such as a slice or a file, is read to its end whatever the target. With one that never
// ends, its share of the items depends on when the run stops, so they are not [Stage.Independent].
func Merge[T any](stages ...Stage[T]) Stage[T] {
	stages = slices.Clone(stages)
	merged := Stage[T]{source: Source[T]{Layout: Layout{1, 1}, Finite: true, Fixed: true}}
	all := &merged.source
	for _, s := range stages {
		all.Layout = Layout{max(all.Layout.First, s.source.Layout.First), max(all.Layout.Largest, s.source.Layout.Largest)}
		all.Finite, all.Fixed, all.Length = all.Finite && s.source.Finite, all.Fixed && s.source.Fixed, max(all.Length, s.source.Length)
		all.Bulk, merged.flaw = all.Bulk || s.source.Bulk, cmp.Or(merged.flaw, s.flaw)
		merged.stored, merged.storedParts = max(merged.stored, s.stored), merged.storedParts+s.partsToRead()
		if s.stream != nil {
			merged.stream = interleave(stages)
		}
	}
	all.Bulk = all.Bulk && all.Finite && all.Fixed
	if merged.storedParts > 0 && !all.Finite {
		merged.flaw = cmp.Or(merged.flaw, "the items mix stored ones with an endless source, so they are no sample of one distribution and give no interval; "+
			"aggregate the two apart")
	}
	if merged.stream != nil {
		merged.stored = 0
	} else {
		merged.storedParts = 0
	}
	all.Open = func() Reader[T] {
		readers := make([]Reader[T], len(stages))
		for i, s := range stages {
			readers[i] = s.source.Open()
		}
		return func(ctx context.Context, b Block, emit func([]T) error) error {
			for i, s := range stages {
				if err := s.source.Layout.check(); err != nil {
					return err
				}
				if err := s.source.readBlocks(ctx, readers[i], Block{deriveSeed(b.Seed, uint64(i)), b.Start, b.Count}, emit); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return merged
}

func interleave[T any](stages []Stage[T]) stream[T] {
	return func(ctx context.Context, seed uint64, emit func([]T) error) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		var turn sync.Mutex
		inTurn := func(batch []T) error {
			turn.Lock()
			defer turn.Unlock()
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			// Cancelling within the turn keeps the other stages from emitting after a failure.
			err := guard(func() error { return emit(batch) })
			if err != nil {
				cancel(err)
			}
			return err
		}
		finished := make(chan struct{}, len(stages))
		for i, s := range stages {
			go func() {
				err := errors.New("a function of the job called runtime.Goexit")
				defer func() {
					if err != nil {
						cancel(err)
					}
					finished <- struct{}{}
				}()
				err = s.eachBatch(ctx, deriveSeed(seed, uint64(i)), inTurn)
			}()
		}
		// One stage's failure must not wait for another that is stuck in a read.
		for range stages {
			select {
			case <-finished:
			case <-ctx.Done():
			}
		}
		turn.Lock()
		defer turn.Unlock()
		return context.Cause(ctx)
	}
}

// deriveSeed gives a seed unrelated to the one that it comes from, by SplitMix64's finaliser.
func deriveSeed(seed, purpose uint64) uint64 {
	x := seed + (purpose+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
