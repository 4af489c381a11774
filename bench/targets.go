package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/settle-engine/settle/simulations"
)

// timeToTarget counts settle's whole process, and leaves Python's imports out.
func timeToTarget(ctx context.Context, l *lab) error {
	if !l.canImport(ctx, "scipy") {
		return nil
	}
	l.heading("model", "settle", "SciPy", "ratio")
	var ratios []float64
	for _, job := range []struct {
		model  string
		within float64
	}{{"buffon", 2e-6}, {"european", 1e-5}, {"asian", 1e-4}, {"borehole", 1e-4}} {
		var ours, theirs []float64
		for round := range l.rounds {
			m, seconds, err := l.timeRun(ctx, filepath.Join(l.sources, "models", job.model+".settle"), round, "--within", fmt.Sprint(job.within))
			if err != nil {
				return err
			}
			text, err := output(ctx, pinned(l.cores[:1], []string{l.python, filepath.Join(l.sources, "peers", "sobol.py"), job.model, fmt.Sprint(job.within)})...)
			if err != nil {
				return err
			}
			peer, peerSeconds := measurement{standardError: job.within / z95}, 0.0
			if _, err := fmt.Sscan(text, &peerSeconds, &peer.mean); err != nil {
				return fmt.Errorf("sobol.py printed %q: %w", text, err)
			}
			if err := agree(m, peer); err != nil {
				return fmt.Errorf("settle and SciPy on %s: %w", job.model, err)
			}
			ours, theirs = append(ours, seconds), append(theirs, peerSeconds)
		}
		ratios = append(ratios, median(theirs)/median(ours))
		l.row(job.model, median(ours), median(theirs), ratios[len(ratios)-1])
	}
	l.atLeast("geometric mean", geometricMean(ratios), 10)
	l.atLeast("least", slices.Min(ratios), 2)
	return nil
}

// timeRun runs a model on one core, with the round's seed.
func (l *lab) timeRun(ctx context.Context, model string, round int, flags ...string) (measurement, float64, error) {
	command := append([]string{l.settle, "run", model, "--json", "--seed", strconv.Itoa(round + 1)}, flags...)
	started := time.Now()
	m, err := measureSettle(ctx, pinned(l.cores[:1], command))
	return m, time.Since(started).Seconds(), err
}

// autoAgainstPlain runs each model to its own target, or the default one.
func autoAgainstPlain(ctx context.Context, l *lab) error {
	models, err := filepath.Glob(filepath.Join(l.sources, "..", "simulations", "testdata", "models", "*.settle"))
	if err != nil {
		return err
	}
	for _, builtin := range simulations.Builtins() {
		models = append(models, builtin.Name)
	}
	l.heading("model", "auto", "plain", "ratio")
	worst := math.Inf(-1)
	for _, model := range models {
		var times [2][]float64
		for round := range 2 * l.rounds {
			_, seconds, err := l.timeRun(ctx, model, round/2, "--method", [...]string{"auto", "plain"}[round%2])
			if err != nil {
				return err
			}
			times[round%2] = append(times[round%2], 1000*seconds)
		}
		auto, plain := median(times[0]), median(times[1])
		l.row(filepath.Base(model), auto, plain, auto/plain)
		worst = max(worst, (auto-20)/plain)
	}
	l.atMost("greatest ratio, after an allowance of 20 ms", worst, 1.25)
	return nil
}
