package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/settle-engine/settle/aggregate"
)

// earlier is the saved runs that a result takes in besides its own samples.
type earlier[A any] struct {
	runs    []savedRun
	samples uint64

	merged    *A // of those runs whose accumulators merge with this job's, or nil
	estimated []savedRun
}

// distinct lists the runs that share no sample, the largest first. Runs with one seed may, whatever their engines.
func distinct(runs []savedRun) []savedRun {
	runs = slices.Clone(runs)
	slices.SortFunc(runs, func(a, b savedRun) int {
		return cmp.Or(cmp.Compare(b.Samples, a.Samples), cmp.Compare(a.Seed, b.Seed), cmp.Compare(b.Engine, a.Engine))
	})
	if slices.ContainsFunc(runs, func(run savedRun) bool { return run.Fixed }) {
		return runs[:1]
	}
	seen := map[uint64]bool{}
	return slices.DeleteFunc(runs, func(run savedRun) bool {
		repeated := seen[run.Seed]
		seen[run.Seed] = true
		return repeated
	})
}

func samplesOf(runs []savedRun) (samples uint64) {
	for _, run := range runs {
		samples += run.Samples
	}
	return samples
}

// carry has every later reading take in other runs of the job.
func (g *progress[A, R]) carry(runs []savedRun) error {
	all := earlier[A]{runs: runs}
	for _, run := range distinct(runs) {
		if run.Fixed {
			break // this run computes the same samples again
		}
		all.samples += run.Samples
		acc := g.accumulatorOf(run)
		switch {
		// Only independent samples are alike from run to run.
		case acc != nil && !run.Planned && !g.blank.Planned && (run.Method == "plain" || len(run.Estimates) == 0):
			if all.merged == nil {
				all.merged = new(A)
			}
			g.ledger.merge(all.merged, acc)
		case len(run.Estimates) > 0:
			all.estimated = append(all.estimated, run)
		case run.Samples > 0:
			return errors.New("the saved runs have no estimates to pool, and their accumulators cannot be merged")
		}
	}
	g.earlier = all
	return nil
}

// accumulatorOf gives that of a run's samples, or nil unless it means to this job what it meant to the run.
func (g *progress[A, R]) accumulatorOf(run savedRun) (acc *A) {
	if run.Shape != g.blank.Shape || run.Method != g.blank.Method {
		return nil
	}
	_ = guard(func() error { // any failure leaves acc nil
		_, entries, _, err := decodeLedger[A](run.Ledger)
		if entries = beforeGap(entries); err != nil || computed(entries) != run.Samples {
			return err
		}
		for _, e := range entries {
			if err := g.try(e); err != nil || e.fault != nil {
				return err
			}
		}
		whole := fold(entries, g.ledger.merge)
		// Another release may keep the same fields in another order.
		if slices.EqualFunc(aggregate.EstimatesIn(g.export(whole, defaultConfidence)), run.Estimates, func(e aggregate.Estimate, saved savedEstimate) bool {
			return sameValue(e.Value, saved.Value) || math.Abs(e.Value-saved.Value) <= 1e-12*math.Abs(e.Value)
		}) {
			acc = whole
		}
		return nil
	})
	return acc
}

func sameValue(a, b float64) bool { return cmp.Compare(a, b) == 0 }

// exportAll exports the samples of acc together with the earlier ones.
func (g *progress[A, R]) exportAll(samples uint64, acc *A) (R, []aggregate.Estimate) {
	if g.earlier.merged != nil {
		both := new(A)
		g.ledger.merge(both, g.earlier.merged)
		g.ledger.merge(both, acc)
		acc = both
	}
	confidence := g.judge.header.Confidence
	value := g.export(acc, confidence)
	own := aggregate.EstimatesIn(value)
	if len(g.earlier.estimated) == 0 {
		return value, own
	}
	own = slices.Clone(own)
	pooled := poolRuns(own, samples+g.earlier.samples-samplesOf(g.earlier.estimated), g.earlier.estimated, confidence)
	changeEstimates(&value, func(e *aggregate.Estimate) {
		if i := slices.IndexFunc(own, func(o aggregate.Estimate) bool { return o.Name == e.Name && sameValue(o.Value, e.Value) }); i >= 0 {
			*e = pooled[i]
		}
	})
	return value, pooled
}

// Pool gives the result of several saved runs of one job, at a confidence that is 0.95 if 0. Of runs with one seed,
// only the largest counts. Accumulators are merged where that is exact, which takes the job. Otherwise, or if job is
// nil, the runs' estimates are averaged, with intervals that are somewhat wider.
func Pool(job Runner, confidence float64, states ...*State) (Snapshot, error) {
	began, cfg := time.Now(), Config{Confidence: confidence, Continuous: true}
	if err := cfg.Check(); err != nil {
		return Snapshot{}, err
	}
	if len(states) == 0 {
		return Snapshot{}, errors.New("there is no state to pool")
	}
	var runs []savedRun
	for _, state := range states {
		if state.Identity() != states[0].Identity() {
			return Snapshot{}, fmt.Errorf("%s %w than %s", state.path, ErrOtherJob, states[0].path)
		}
		runs = append(runs, state.body.Runs...)
	}
	kept := distinct(runs)
	if job == nil {
		job = newJob(program[struct{}, struct{}]{
			layout: Layout{1, 1}, merge: func(_, _ *struct{}) {}, export: func(*struct{}, float64) (none struct{}) { return none },
		}).Method(kept[0].Method).Identified(states[0].Identity())
	}
	pooler, ok := job.(interface {
		poolRuns([]savedRun, Config) (Snapshot, error)
	})
	if !ok {
		return Pool(nil, confidence, states...)
	}
	if job.Identity() != states[0].Identity() {
		return Snapshot{}, fmt.Errorf("%s %w", states[0].path, ErrOtherJob)
	}
	cfg.Seed = kept[0].Seed
	var pooled Snapshot
	err := guard(func() (err error) {
		pooled, err = pooler.poolRuns(slices.Clone(kept), cfg.withDefaults())
		return err
	})
	pooled.Status, pooled.Elapsed = Complete, time.Since(began)
	if len(kept) > 1 {
		pooled.Notes = append(pooled.Notes, fmt.Sprintf("pooled from %d runs; the seed is that of the largest", len(kept)))
	}
	if len(kept) < len(runs) {
		cause := "they have the seed of another, and so its samples"
		if kept[0].Fixed {
			cause = "this job's samples are the same for every seed"
		}
		pooled.Notes = append(pooled.Notes, fmt.Sprintf("left out %d of %d runs: %s", len(runs)-len(kept), len(runs), cause))
	}
	return pooled, err
}

func (j *Job[R]) poolRuns(runs []savedRun, cfg Config) (Snapshot, error) {
	return j.pool(j.settings, runs, cfg)
}

// pool reads the largest run as the job's own, so that what only an accumulator holds is in the result too.
func (p program[A, R]) pool(s settings, runs []savedRun, cfg Config) (Snapshot, error) {
	g := newProgress(p, s, cfg)
	g.blank = p.blank(s)
	samples, acc := runs[0].Samples, g.accumulatorOf(runs[0])
	if acc != nil {
		runs = runs[1:]
	} else {
		samples, acc, runs[0].Fixed = 0, new(A), false
	}
	if err := g.carry(runs); err != nil {
		return Snapshot{}, err
	}
	return g.read(samples, acc).Snapshot, nil
}
