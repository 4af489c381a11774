package pipeline

import (
	"context"
	"errors"
	"sync/atomic"
)

// A stream passes all its items to emit, in order.
type stream[T any] func(ctx context.Context, seed uint64, emit func(batch []T) error) error

// errEnded tells a stream that its job needs no more items.
var errEnded = errors.New("the job has ended")

// Stream starts a pipeline whose items can be had only in order, such as those of stdin. Read is called once for
// each run, passes batches to emit from one goroutine at a time, and returns nil at the end or else emit's error.
// A batch is in the next snapshot as soon as emit returns, so read should emit what it has before it waits for more.
// Emit neither changes nor keeps a batch. Read should watch ctx, though a run that has ended does not wait for it.
//
// A job on a stream runs on one core, and can neither run on a cluster nor save its state. Its samples are the items
// that reach its operation. With no target it reads to the end.
func Stream[T any](read func(ctx context.Context, emit func(batch []T) error) error) Stage[T] {
	return Stage[T]{
		source: Source[T]{Finite: true},
		stream: func(ctx context.Context, _ uint64, emit func([]T) error) error { return read(ctx, emit) },
	}
}

// inOrder gives the stage's items as a stream.
func (s Stage[T]) inOrder() stream[T] {
	if s.stream != nil {
		return s.stream
	}
	return func(ctx context.Context, seed uint64, emit func([]T) error) error {
		if err := s.source.Layout.check(); err != nil {
			return err
		}
		read := s.source.Open()
		unread, _ := ctx.Value(unreadKey{}).(*atomic.Int64)
		return s.source.readBlocks(ctx, func(ctx context.Context, b Block, emit func([]T) error) error {
			err := read(ctx, b, emit)
			if err == nil && unread != nil && b.Start < s.stored && s.stored <= b.Start+b.Count {
				unread.Add(-1)
			}
			return err
		}, Block{seed, 0, endless}, emit)
	}
}

// unreadKey finds, in the context of a stream, its run's count of stored parts that are still to be read.
type unreadKey struct{}

// partsToRead is storedParts, once the stage is read in order.
func (s Stage[T]) partsToRead() int64 { return s.storedParts + int64(oneIf(s.stored > 0)) }

// readBlocks reads the source's own blocks within a larger one.
func (s Source[T]) readBlocks(ctx context.Context, read Reader[T], within Block, emit func([]T) error) error {
	end := within.Start + within.Count
	if s.Finite {
		end = min(end, s.Length)
	}
	for b := within; b.Start < end; b.Start += b.Count {
		b.Count = min(s.Layout.blockSize(b.Start), end-b.Start)
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := read(ctx, b, emit); err != nil {
			return err
		}
	}
	return nil
}

// Consume calls f with each item, in order and one at a time, until the items end, f fails or ctx is cancelled, and
// returns that error. A panic gives a [*PanicError]. Seed is that of a random source.
func (s Stage[T]) Consume(ctx context.Context, seed uint64, f func(T) error) error {
	// These items are no part of a run whose stream calls this.
	return s.eachBatch(context.WithValue(ctx, unreadKey{}, nil), seed, func(batch []T) error {
		for _, item := range batch {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := f(item); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s Stage[T]) eachBatch(ctx context.Context, seed uint64, f func([]T) error) error {
	return guard(func() error { return s.inOrder()(ctx, seed, f) })
}

// A pour hands a batch of that many items to a run, which adds it in parts through add.
type pour[A any] func(items int, add func(acc *A, from, to int)) error

// pourer hides the type of a stream's items.
func pourer[T, A any](read stream[T], add func(*A, []T)) func(context.Context, uint64, pour[A]) error {
	return func(ctx context.Context, seed uint64, into pour[A]) error {
		var batch []T
		addPart := func(acc *A, from, to int) { add(acc, batch[from:to]) }
		return read(ctx, seed, func(next []T) error {
			batch = next
			return into(len(batch), addPart)
		})
	}
}

// follow reads a job's stream to its end, or to that of the run.
func (r *run[A, R]) follow(ctx context.Context) error {
	err := r.program.stream(context.WithValue(ctx, unreadKey{}, &r.progress.unread), r.cfg.Seed, func(items int, add func(*A, int, int)) error {
		r.update(func() (*Result[R], error) { return r.progress.pour(items, add, r.program.streamPlan), nil })
		if ctx.Err() != nil {
			return errEnded
		}
		return nil
	})
	if err == nil {
		r.stop(Complete)
	}
	return err
}

// pour adds a batch, cut at the looks. The ledger holds one growing entry for each epoch.
func (g *progress[A, R]) pour(items int, add func(acc *A, from, to int), plan func(prefix *A) A) *Result[R] {
	l := &g.ledger
	for from := 0; from < items; {
		samples, _ := l.frontier()
		if samples == l.epochs.startOf(samples) {
			acc := new(A)
			if plan != nil {
				*acc = plan(l.prefix(samples))
			}
			l.entries = append(l.entries, entry[A]{start: samples, acc: acc})
		}
		look, open := g.nextLook(), &l.entries[len(l.entries)-1]
		count := min(uint64(items-from), min(look, g.end)-samples)
		add(open.acc, from, from+int(count))
		from, open.count = from+int(count), open.count+count
		if open.end() == look {
			if result := g.test(look); result != nil {
				return result
			}
			l.tested = look
		}
		if open.end() == g.end {
			return g.finish().orElse(Limit)
		}
	}
	return nil
}
