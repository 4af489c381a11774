package pipeline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/wire"
)

const saveEvery = time.Second

// savedLevels are the confidences of the intervals that a state keeps for later releases.
func savedLevels() []float64 {
	return []float64{0.5, 0.68, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 0.9999, 0.99999, 0.999999, 0.999999999}
}

// PeekState gives what a run would find in a state file, or nil if there is nothing yet. It fails as the run would
// if the file is damaged, is in use or cannot be saved to.
func PeekState(path string) (*State, error) {
	file, state, err := lockState(path)
	if err == nil {
		file.release()
	}
	return state, err
}

// A saver keeps a run's state file up to date.
type saver struct {
	file    *stateFile
	body    stateBody // with the earlier runs only
	current *savedRun // the one to go on with, if any

	samples, computed uint64 // what the file has of this run: its prefix, and all its ranges
	saving            sync.WaitGroup
}

// blank is a run of this job and engine, without samples.
func (p program[A, R]) blank(s settings) savedRun {
	shape, _ := wire.Shape[A]() // checkShared has reported an error
	run := savedRun{
		Engine: EngineVersion, Method: s.method, Planned: p.planned, Fixed: p.fixed || p.finite,
		Shape:  fmt.Sprintf("%.8x", sha256.Sum256([]byte(shape))),
		Blocks: fmt.Sprint(p.layout.First, p.layout.Largest),
	}
	if p.planned {
		run.Blocks += fmt.Sprintf(" %x", s.epochs(p.layout))
	}
	return run
}

// continues reports whether this engine can add to a saved run's ledger. Fixed samples are the same in any engine.
func (run savedRun) continues(saved savedRun) bool {
	return run.Shape == saved.Shape && run.Blocks == saved.Blocks && run.Method == saved.Method &&
		(run.Engine == saved.Engine || saved.Fixed && !saved.Planned)
}

// openState locks the state file, and sets the seed that goes on from it.
func (p program[A, R]) openState(s settings, cfg *Config) (*saver, error) {
	if s.identity == "" {
		return nil, errors.New("a job that saves its state needs an identity: call Identified")
	}
	file, state, err := lockState(cfg.State)
	if err != nil {
		return nil, err
	}
	v := &saver{file: file, body: stateBody{Identity: s.identity, Definition: cfg.Definition}}
	if state == nil {
		return v, nil
	}
	if err := state.fits(s.identity, cfg.Seed); err != nil {
		file.release()
		return nil, err
	}
	v.body.Runs = state.body.Runs
	last := len(v.body.Runs) - 1
	if latest := v.body.Runs[last]; p.blank(s).continues(latest) {
		v.current, v.body.Runs, cfg.Seed = &latest, v.body.Runs[:last], latest.Seed
		return v, nil
	}
	// The old seed could give the old draws again. Copies of a file get the same new one, so a merge can tell.
	for cfg.Seed = state.Seed(); state.HasSeed(cfg.Seed); {
		cfg.Seed = deriveSeed(^cfg.Seed, EngineVersion) >> 11 // below 2^53
	}
	return v, nil
}

// restore puts the saved samples into a run that has not begun. It gives the result if they are enough.
func (r *run[A, R]) restore() (*Result[R], error) {
	g, v := r.progress, r.saver
	if len(v.body.Runs) > 0 {
		if err := g.carry(v.body.Runs); err != nil {
			return nil, fmt.Errorf("%s: %w", v.file.name, err)
		}
		note := fmt.Sprintf("the result takes in %d samples that another release saved, and adds to them with a new seed", g.earlier.samples)
		if g.earlier.samples == 0 {
			note = "another release saved the state, whose samples this one computes again"
		}
		g.judge.header.Notes = append(slices.Clip(g.judge.header.Notes), note)
	}
	if v.current == nil {
		return g.begin(), nil
	}
	tested, entries, _, err := decodeLedger[A](v.current.Ledger)
	v.samples, v.computed = v.current.Samples, computed(entries)
	if v.samples > g.end && g.endStatus == Limit {
		g.end = v.samples
		g.judge.header.Notes = append(slices.Clip(g.judge.header.Notes), "the state already holds more samples than the limit")
	}
	// A range that another limit cut short, or that crosses this one, is computed again.
	entries = slices.DeleteFunc(entries, func(e entry[A]) bool {
		return e.end() > g.end || !g.isNode(Range{e.start, e.count}) && !g.isLast(Range{e.start, e.count})
	})
	var advanced bool
	if err == nil {
		advanced, err = g.unite(tested, entries)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", v.file.name, ErrDamaged, err)
	}
	r.restored, _ = g.ledger.frontier()
	// A fresh run would have ended before the saved point, so all the saved samples decide.
	if advanced && v.samples > tested && g.retest() != nil {
		_, saved, _, err := decodeLedger[A](v.current.Ledger) // the ledger has taken over the first copy
		if err != nil {
			return nil, err
		}
		whole := beforeGap(saved)
		if result := g.read(computed(whole), fold(whole, r.program.merge)); result.Status != Running {
			return result, nil
		}
	}
	return g.resume(advanced)
}

func computed[A any](entries []entry[A]) (samples uint64) {
	for _, e := range entries {
		samples += e.count
	}
	return samples
}

// keepSaving saves until the run ends. After a failure the run goes on, since the disk may get room again.
func (r *run[A, R]) keepSaving() {
	for wait := saveEvery; ; {
		select {
		case <-r.working.Done():
			return
		case <-time.After(wait):
		}
		began := time.Now()
		err := r.save()
		// A slow disk holds up no worker, but encoding takes a core.
		wait = max(saveEvery-time.Since(began), time.Since(began))
		r.mu.Lock()
		r.unsaved = err
		r.mu.Unlock()
	}
}

// save writes the state, if there is more than the file has. One goroutine calls it at a time.
func (r *run[A, R]) save() error {
	tested, entries := r.worthSaving()
	v, whole := r.saver, beforeGap(entries)
	samples := computed(whole)
	if samples <= v.samples && computed(entries) <= v.computed {
		return nil
	}
	return guard(func() (err error) {
		run := r.progress.blank
		run.Seed, run.Samples = r.cfg.Seed, samples
		if run.Ledger, err = encodeLedger(tested, entries, nil); err != nil {
			return v.file.cannotSave(err)
		}
		summarize(&run, fold(whole, r.program.merge), r.program.export)
		body := v.body
		body.Runs = append(slices.Clip(body.Runs), run)
		if err := v.file.write(body); err != nil {
			return err
		}
		v.samples, v.computed = samples, computed(entries)
		return nil
	})
}

// worthSaving gives the ledger without faults, or work past a verdict. It is empty if the job itself failed.
func (r *run[A, R]) worthSaving() (tested uint64, entries []entry[A]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	g, end := r.progress, uint64(endless)
	_, faulted := errors.AsType[*Fault](r.err)
	if _, panicked := errors.AsType[*PanicError](r.err); faulted || panicked {
		return 0, nil
	}
	if r.result != nil && r.result.Status != Interrupted && r.result.Status != Limit {
		end = r.result.Samples - g.earlier.samples
	}
	entries = slices.DeleteFunc(g.lend(), func(e entry[A]) bool { return e.fault != nil || e.end() > end })
	for i := range entries {
		entries[i].nodes = nil
	}
	return g.ledger.tested, entries
}

// summarize sets a run's estimates.
func summarize[A, R any](run *savedRun, acc *A, export func(*A, float64) R) {
	for i, level := range savedLevels() {
		estimates := aggregate.EstimatesIn(export(acc, level))
		if len(estimates) == 0 {
			return
		}
		if i == 0 {
			run.Estimates = make([]savedEstimate, len(estimates))
			run.Fixed = run.Fixed || !slices.ContainsFunc(estimates, func(e aggregate.Estimate) bool { return !e.Certain })
		}
		run.Levels = append(run.Levels, level)
		for j, e := range estimates {
			saved := &run.Estimates[j]
			saved.Low, saved.High = append(saved.Low, e.Low), append(saved.High, e.High)
			if level <= defaultConfidence {
				saved.Name, saved.Value, saved.Count, saved.Notes = e.Name, e.Value, e.Count, e.Notes
				saved.Certain, saved.Tentative, saved.Unreachable = e.Certain, e.Tentative, e.Unreachable
				saved.Flat = e.Signs.Flat
			}
		}
	}
}
