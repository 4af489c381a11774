package pipeline

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/settle-engine/settle/internal/wire"
)

// grace is how long a stopped run waits for its workers to finish their batches.
const grace = 25 * time.Millisecond

// restAfter is how long to wait after a snapshot or a save, so that a slow one, as of a map with millions of keys,
// takes a tenth of the time at most.
func restAfter(began time.Time) time.Duration {
	if took := time.Since(began); took > 10*time.Millisecond {
		return 9 * took
	}
	return 0
}

// A run is one execution of a job on this machine. There is no coordinating goroutine: a worker that brings in a
// block also tests the looks that it completes, and takes its next block, under one lock.
type run[A, R any] struct {
	program program[A, R]
	cfg     Config
	started time.Time
	saver   *saver // nil without a state file

	mu       sync.Mutex
	progress *progress[A, R]
	schedule[A]

	restored uint64 // the samples that came from the state file
	unsaved  error  // of the latest save

	shown   *Result[R] // the latest rolling one
	shownAt uint64     // the frontier then
	rested  time.Time  // until when it is used again, though there are more samples

	ended   bool
	result  *Result[R]
	err     error
	working context.Context    // of the workers
	cancel  context.CancelFunc // of working; called when the run has ended
}

func (p program[A, R]) execute(ctx context.Context, s settings, cfg Config) (Result[R], error) {
	var saved *saver
	err := errors.Join(cfg.Check(), s.check(), p.layout.check(), p.checkShared(cfg))
	if err == nil && cfg.State != "" {
		saved, err = p.openState(s, &cfg)
	}
	if err != nil {
		for _, sink := range s.sinks {
			_ = guard(sink.Close) // the mistake in the settings is the one to report
		}
		return Result[R]{}, err
	}
	cfg = cfg.withDefaults()
	r := &run[A, R]{program: p, cfg: cfg, started: time.Now(), saver: saved, progress: newProgress(p, s, cfg)}
	r.wake.L = &r.mu
	if !r.progress.judge.header.Targeted && !cfg.Continuous && !p.finite && cfg.MaxTime == 0 && cfg.MaxSamples == 0 {
		r.cfg.MaxTime = defaultTime
	}

	// Only the end of the run cancels the workers, so a reader's ctx.Err() is never taken for a failure.
	r.working, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	defer r.cancel()
	sinks := startBroadcast(s.sinks, cfg.Every, r.rolling)
	r.supervise(ctx)
	unsaved := r.closeState()

	if r.err != nil {
		_ = sinks.finish(nil) // a SinkError would promise a result
		return Result[R]{}, r.err
	}
	result := r.result.forUser()
	if err := errors.Join(unsaved, sinks.finish(&result.Snapshot)); err != nil {
		return result, &SinkError{err}
	}
	return result, nil
}

// closeState saves for the last time, if the run has a state file.
func (r *run[A, R]) closeState() error {
	if r.saver == nil {
		return nil
	}
	defer r.saver.file.release()
	r.saver.saving.Wait()
	return r.save()
}

// supervise runs the workers until the run ends by itself, by the clock or by ctx.
func (r *run[A, R]) supervise(ctx context.Context) {
	if r.saver == nil {
		r.update(func() (*Result[R], error) { return r.progress.begin(), nil })
	} else {
		r.update(r.restore)
		r.saver.saving.Go(r.keepSaving)
	}
	if ctx.Err() != nil {
		r.stop(Interrupted)
	}
	if r.working.Err() != nil {
		return
	}
	var timeUp <-chan time.Time
	if r.cfg.MaxTime > 0 && r.cfg.Driver == nil {
		timeUp = time.After(r.cfg.MaxTime - time.Since(r.started))
	}
	var idle <-chan struct{}
	switch {
	case r.program.stream != nil:
		idle = r.start(1, r.follow)
	case r.cfg.Driver == nil:
		idle = r.start(r.cfg.Workers, r.work)
	default:
		idle = r.start(1, r.drive)
		defer func() { <-idle }() // a driver may have a last ledger to send
	}
	select {
	case <-idle:
		return
	case <-ctx.Done():
		r.stop(Interrupted)
	case <-timeUp:
		r.stop(Limit)
	}
	select {
	case <-idle:
	case <-time.After(grace):
	}
}

func (r *run[A, R]) drive(ctx context.Context) error {
	err := r.cfg.Driver(ctx, r)
	if err == nil {
		r.stop(Interrupted)
	}
	return err
}

// checkShared reports why the job's ledger cannot leave this process, if it has to.
func (p program[A, R]) checkShared(cfg Config) error {
	if cfg.Driver == nil && cfg.State == "" {
		return nil
	}
	if p.stream != nil {
		return errors.New("this job reads a stream, whose items come only once and in order, so it can neither run on a cluster nor save its state")
	}
	if _, err := wire.Shape[A](); err != nil {
		return fmt.Errorf("the job's accumulator cannot be sent or saved: %w", err)
	}
	return nil
}

// stop ends the run with the prefix so far.
func (r *run[A, R]) stop(status Status) {
	r.update(func() (*Result[R], error) {
		result := r.progress.finish().orElse(status)
		if status == Interrupted {
			result.Status = Interrupted
		}
		return result, nil
	})
}

func (r *run[A, R]) fail(err error) {
	r.update(func() (*Result[R], error) { return nil, err })
}

// update calls change under the lock, unless the run has ended. A result, an error or a panic ends it.
func (r *run[A, R]) update(change func() (*Result[R], error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.err = guard(func() (err error) {
		r.result, err = change()
		return err
	})
	if r.result != nil {
		r.result.Elapsed = time.Since(r.started)
	}
	if r.ended = r.result != nil || r.err != nil; r.ended {
		r.cancel()
	}
	r.wake.Broadcast()
}

// rolling makes a snapshot for a sink, if the run is going on and has something to show.
func (r *run[A, R]) rolling() (s Snapshot, ok bool) {
	r.update(func() (*Result[R], error) {
		g := r.progress
		if frontier, _ := g.ledger.frontier(); r.rested.IsZero() || frontier != r.shownAt && !time.Now().Before(r.rested) {
			began := time.Now()
			r.shown, r.shownAt = g.soFar(), frontier
			r.rested = time.Now().Add(restAfter(began))
		}
		s = r.shown.Snapshot
		s.Status, s.Elapsed = Running, time.Since(r.started)
		s.Left = r.forecast(s)
		s.Samples = r.shown.forUser().Samples
		if r.unsaved != nil {
			s.Notes = append(slices.Clip(s.Notes), r.unsaved.Error())
		}
		ok = s.Samples > 0
		return nil, nil
	})
	return s, ok
}

// forecast is timeLeft, as if saved samples had come at this run's rate.
func (r *run[A, R]) forecast(s Snapshot) time.Duration {
	g, maxTime := r.progress, r.cfg.MaxTime
	saved := r.restored + g.earlier.samples
	if saved > 0 {
		credit := float64(s.Elapsed) * float64(saved) / float64(s.Samples-saved)
		if s.Samples <= saved || credit > endless {
			return -1
		}
		if s.Elapsed += time.Duration(credit); maxTime > 0 {
			maxTime += min(time.Duration(credit), math.MaxInt64-maxTime)
		}
	}
	return timeLeft(s, g.milestones[0], g.judge.leastCount, g.end+g.earlier.samples, maxTime)
}
