package pipeline

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// blocksAhead bounds, for each worker, how far the work runs past a block that is late. It caps the ledger's size,
// and is large enough that a worker which loses its core for a time slice stalls nobody.
const blocksAhead = 64

// turn is how long a worker runs before it yields. Yielding at once would have workers open their readers on one
// core, where their small allocations come to share cache lines.
const turn = 2 * time.Millisecond

// A schedule hands out blocks in order. The run's lock guards it.
type schedule[A any] struct {
	next  uint64 // the first sample not handed out
	epoch *epoch[A]
	// planning is set while a worker derives the next epoch's plan.
	planning bool
	wake     sync.Cond
}

// An epoch is a stretch of samples under one plan.
type epoch[A any] struct {
	start uint64
	open  func() computer[A]
	idle  []computer[A] // opened for a driver's calls
}

// A task is a block to compute, or else an epoch to plan from the prefix before it.
type task[A any] struct {
	block  Block
	epoch  *epoch[A]
	prefix *A
}

// start runs work on that many goroutines, and returns a channel that is closed when all have returned.
func (r *run[A, R]) start(workers int, work func(context.Context) error) <-chan struct{} {
	idle := make(chan struct{})
	var busy atomic.Int64
	busy.Store(int64(workers))
	for range workers {
		go func() {
			// Stands only if the goroutine is ended under us, as by a test's Fatal.
			err := errors.New("a function of the job called runtime.Goexit")
			defer func() {
				r.fail(err)
				if busy.Add(-1) == 0 {
					close(idle)
				}
			}()
			err = guard(func() error { return work(r.working) })
		}()
	}
	return idle
}

func (r *run[A, R]) work(ctx context.Context) error {
	var opened *epoch[A]
	var compute computer[A]
	crowded, yielded := r.cfg.Workers >= runtime.GOMAXPROCS(0), time.Now()
	for {
		t, ok := r.claim()
		if !ok {
			return nil
		}
		if t.prefix != nil {
			if err := r.plan(t.block.Start, t.prefix); err != nil {
				return err
			}
			continue
		}
		if t.epoch != opened {
			opened, compute = t.epoch, t.epoch.open()
		}
		e, err := compute(ctx, t.block)
		if err != nil {
			return err
		}
		r.update(func() (*Result[R], error) { return r.progress.add(e) })
		if crowded && time.Since(yielded) > turn {
			// With no core to spare, timers, signals and sinks would wait out every worker's time slice.
			runtime.Gosched()
			yielded = time.Now()
		}
	}
}

// claim waits for a task. There is none once the run has ended.
func (r *run[A, R]) claim() (task[A], bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; !r.ended; r.wake.Wait() {
		frontier, _ := r.progress.ledger.frontier()
		block, ok := r.progress.missing(r.next, 0)
		if !ok || r.planning || (block.Start-frontier)/r.program.layout.blockSize(block.Start) >= blocksAhead*uint64(r.cfg.Workers) {
			continue
		}
		t := r.taskFor(block)
		if t.epoch != nil {
			r.next = block.Start + block.Count
		}
		return t, true
	}
	return task[A]{}, false
}

// taskFor gives the task of computing a missing range, or first that of planning its epoch.
func (r *run[A, R]) taskFor(span Range) task[A] {
	ledger := &r.progress.ledger
	start := ledger.epochs.startOf(span.Start)
	if r.epoch == nil || r.epoch.start != start {
		r.planning = true
		return task[A]{block: Block{Start: start}, prefix: ledger.prefix(start)}
	}
	return task[A]{block: Block{r.cfg.Seed, span.Start, span.Count}, epoch: r.epoch}
}

// plan begins an epoch. A plan may take long, so it is derived outside the lock. Its failure ends the run.
func (r *run[A, R]) plan(start uint64, prefix *A) error {
	var open func() computer[A]
	err := guard(func() (err error) {
		open, err = r.program.plan(r.working, r.cfg.Seed, start, prefix)
		return err
	})
	r.update(func() (*Result[R], error) {
		r.epoch, r.planning = &epoch[A]{start: start, open: open}, false
		return nil, err
	})
	return err
}
