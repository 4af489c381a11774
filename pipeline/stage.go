package pipeline

import (
	"cmp"
	"context"
	"slices"
)

// A Source is a numbered run of samples, of which any block can be made at any time.
type Source[T any] struct {
	Layout Layout
	// Open is called once by each worker, so a Reader may keep buffers.
	Open func() Reader[T]
	// A Finite source ends after Length samples.
	Finite bool
	Length uint64
	// A Fixed source's items do not depend on the seed, and so are no random sample. A finite one is read to its end
	// whatever the target, and an infinite one gives no statistical interval.
	Fixed bool
	// A Bulk source is finite and fixed, and cut into parts that hold any number of items, as a file is by its bytes.
	// Length and blocks count the parts. Snapshots and Config.MaxSamples count the items that reach the operation.
	Bulk bool
}

// A Reader passes the items of a block to emit, in batches, and stops with emit's error if there is one. The items,
// and where batches are cut, must depend on nothing but the block. Emit neither changes nor keeps a batch.
// A Reader that can take long over one batch should watch ctx.
//
// An error ends the job: a [*Fault] in its turn, any other at once.
type Reader[T any] func(ctx context.Context, b Block, emit func(batch []T) error) error

// A Stage is a source and the steps applied to it so far. The steps run batch by batch on the worker that read it.
type Stage[T any] struct {
	source Source[T] // of a stream, only Finite and Fixed
	stream stream[T] // nil unless the items can be had only in order
	flaw   string    // unless empty, why the items give no statistical interval

	// No look ends a run before every finite Fixed source has been read.
	stored      uint64 // the samples that this takes, unless the stage is a stream
	storedParts int64  // of a stream: how many of the stages that it reads in order have such a source
}

// ReadFrom starts a pipeline.
func ReadFrom[T any](s Source[T]) Stage[T] {
	if s.Fixed && !s.Finite {
		return Stage[T]{source: s, flaw: notRandom}
	}
	if s.Fixed {
		return Stage[T]{source: s, stored: s.Length}
	}
	return Stage[T]{source: s}
}

// Map replaces each item by f of it.
func (s Stage[T]) Map[U any](f func(T) U) Stage[U] {
	return step(s, func() func([]T) []U {
		var mapped buffer[U]
		return func(batch []T) []U {
			out := mapped.first(len(batch))
			mapInto(out, batch, f)
			return out
		}
	})
}

// Filter keeps the items for which keep is true. The others still count as samples.
func (s Stage[T]) Filter(keep func(T) bool) Stage[T] {
	return step(s, func() func([]T) []T {
		var kept buffer[T]
		var judged buffer[bool]
		return func(batch []T) []T {
			out, verdicts := kept.first(len(batch)), judged.first(len(batch))
			// In a pass of their own the calls overlap, since none waits for the verdict before it.
			mapInto(verdicts, batch, keep)
			return compact(out, batch, verdicts)
		}
	})
}

// Peek calls see with each item, and passes it on. Unless the stage is a [Stream], see runs on many goroutines at
// once, and may get items past the result.
func (s Stage[T]) Peek(see func(T)) Stage[T] {
	return step(s, func() func([]T) []T {
		return func(batch []T) []T {
			for _, item := range batch {
				see(item)
			}
			return batch
		}
	})
}

// TryMap is Map for a function that can fail. Its first error ends the job.
func (s Stage[T]) TryMap[U any](f func(T) (U, error)) Stage[U] {
	return fuse(s, func() func([]T, func([]U) error) error {
		var mapped buffer[U]
		return func(batch []T, emit func([]U) error) (err error) {
			out := mapped.first(len(batch))
			for i := range batch {
				if out[i], err = f(batch[i]); err != nil {
					return cmp.Or(emit(out[:i]), err)
				}
			}
			return emit(out)
		}
	})
}

// flatBatch is the count at which FlatMap passes its items on.
const flatBatch = 1024

// FlatMap replaces each item by all those that f gives for it. They are not [Stage.Independent].
func (s Stage[T]) FlatMap[U any](f func(T) []U) Stage[U] {
	return fuse(s, func() func([]T, func([]U) error) error {
		var flat buffer[U]
		return func(batch []T, emit func([]U) error) error {
			out := flat.first(2 * flatBatch)[:0]
			for _, item := range batch {
				if out = append(out, f(item)...); len(out) >= flatBatch {
					if err := emit(out); err != nil {
						return err
					}
					out = out[:0]
				}
			}
			return emit(out)
		}
	}).dependent("FlatMap makes several from one")
}

func mapInto[T, U any](out []U, batch []T, f func(T) U) {
	out = out[:len(batch)]
	for i := range batch {
		out[i] = f(batch[i])
	}
}

// compact stores every item and moves on only past those kept, which leaves no branch for random data to mispredict.
func compact[T any](out, batch []T, keep []bool) []T {
	kept := 0
	for i, verdict := range keep[:len(batch)] {
		out[kept] = batch[i]
		kept += oneIf(verdict)
	}
	return out[:kept]
}

// A buffer is itself written only when it grows, since it may share a cache line with another worker's.
type buffer[T any] []T

func (b *buffer[T]) first(length int) []T {
	if cap(*b) < length {
		*b = slices.Grow(*b, length)
	}
	return (*b)[:length]
}

// step adds a stateless step. Each worker opens its own, which may reuse the batch that it returns.
func step[T, U any](s Stage[T], openStep func() func(batch []T) []U) Stage[U] {
	return fuse(s, func() func([]T, func([]U) error) error {
		apply := openStep()
		return func(batch []T, emit func([]U) error) error { return emit(apply(batch)) }
	})
}

// fuse is step for one that may fail, or make any number of batches from one.
func fuse[T, U any](s Stage[T], openStep func() func(batch []T, emit func([]U) error) error) Stage[U] {
	from := s.source
	next := Stage[U]{source: Source[U]{Layout: from.Layout, Finite: from.Finite, Length: from.Length, Fixed: from.Fixed, Bulk: from.Bulk}, flaw: s.flaw}
	next.stored, next.storedParts = s.stored, s.storedParts
	if s.stream != nil {
		next.stream = func(ctx context.Context, seed uint64, emit func([]U) error) error {
			apply := openStep()
			return s.stream(ctx, seed, func(batch []T) error { return apply(batch, emit) })
		}
		return next
	}
	next.source.Open = func() Reader[U] {
		read, apply := from.Open(), openStep()
		return func(ctx context.Context, b Block, emit func([]U) error) error {
			return read(ctx, b, func(batch []T) error { return apply(batch, emit) })
		}
	}
	return next
}
