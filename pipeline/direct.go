package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"
)

// A Task is one run of work that is not cut into blocks.
type Task struct {
	Config   Config // with its defaults filled in
	Targeted bool   // the Config or the job set a target

	judge    judge
	progress atomic.Pointer[func() Snapshot]
}

// Target is that of an estimate.
func (t *Task) Target(estimate int) Target { return t.judge.target(estimate) }

// Follow sets where rolling snapshots, and the result of a run that is cut short, come from.
// Current is called on other goroutines.
func (t *Task) Follow(current func() Snapshot) { t.progress.Store(&current) }

// Direct is a job that computes its result in one go, on this machine, and judges it itself. Solve sets the status,
// method, samples and estimates of its snapshots. A run that is cancelled or out of time does not wait for it.
func Direct(identity string, targets []Target, solve func(context.Context, *Task) (Snapshot, error)) Runner {
	return &direct{settings{identity: identity, targets: targets}, solve}
}

type direct struct {
	settings settings
	solve    func(context.Context, *Task) (Snapshot, error)
}

func (d *direct) Identity() string { return d.settings.identity }

func (d *direct) Watch(ctx context.Context, cfg Config, sinks ...Sink) (Snapshot, error) {
	if err := errors.Join(cfg.Check(), d.settings.check()); err != nil {
		_ = startBroadcast(sinks, time.Hour, nil).finish(nil) // the mistake in the settings is the one to report
		return Snapshot{}, err
	}
	started, task := time.Now(), &Task{Config: cfg.withDefaults()}
	task.judge = newJudge(d.settings, task.Config, false)
	task.Targeted = task.judge.header.Targeted
	task.Follow(func() Snapshot { return Snapshot{Left: -1} })
	soFar := func(status Status) Snapshot {
		s := (*task.progress.Load())()
		s.Status = status
		return task.complete(s, started)
	}
	feed := startBroadcast(sinks, task.Config.Every, func() (Snapshot, bool) { return soFar(Running), true })

	var timeUp <-chan time.Time
	if cfg.MaxTime > 0 {
		timeUp = time.After(cfg.MaxTime)
	}
	working, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	var solved, result Snapshot
	done := make(chan error, 1)
	go func() {
		done <- guard(func() (err error) {
			solved, err = d.solve(working, task)
			return err
		})
	}()
	select {
	case err := <-done:
		if err != nil {
			_ = feed.finish(nil) // a SinkError would promise a result
			return Snapshot{}, err
		}
		result = task.complete(solved, started)
	case <-ctx.Done():
		result = soFar(Interrupted)
	case <-timeUp:
		result = soFar(Limit)
	}
	cancel()
	return result, feed.finish(&result)
}

func (t *Task) complete(s Snapshot, started time.Time) Snapshot {
	s.Seed, s.Nodes, s.Targeted, s.Elapsed = t.Config.Seed, 1, t.Targeted, time.Since(started)
	s.Notes = slices.Clone(s.Notes)
	if s.Status != Running {
		s.Left = 0
	}
	for _, r := range s.Estimates {
		s.Notes = appendNotes(s.Notes, r, len(s.Estimates) > 1)
	}
	if t.Config.State != "" {
		s.Notes = append(s.Notes, "no state is saved, since this result is computed in one go")
	}
	if t.Config.Driver != nil {
		s.Notes = append(s.Notes, "this result is computed in one go, on this machine alone")
	}
	return s
}
