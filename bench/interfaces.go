package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An entrance is one way to give settle a job of n items: samples, terms or rows.
type entrance struct {
	name         string
	small, large int
	// prepare is not timed, and returns the command that is.
	prepare func(ctx context.Context, n int) ([]string, error)
}

func (l *lab) entrances(library string) []entrance {
	sampling := func(model string, flags ...string) func(context.Context, int) ([]string, error) {
		return func(_ context.Context, n int) ([]string, error) { return l.fixedRun(n, append(flags, model)...), nil }
	}
	return []entrance{
		{"plain", 1 << 12, 1 << 27, sampling("buffon", "--method", "plain")},
		{"auto", 1 << 12, 1 << 27, sampling("buffon", "--method", "auto")},
		{"series", 1 << 12, 1 << 28, sampling("ln2", "--method", "plain")},
		{"resume", 1 << 12, 1 << 27, l.prepareResume},
		{"aggregate", 100, 1 << 21, l.prepareAggregate},
		{"command", 1 << 12, 1 << 22, l.prepareCommand},
		{"Go API", 1 << 12, 1 << 25, func(_ context.Context, n int) ([]string, error) {
			return []string{library, strconv.Itoa(n)}, nil
		}},
	}
}

func (l *lab) fixedRun(n int, args ...string) []string {
	return append([]string{l.settle, "run", "--continuous", "--seed", "1", "--max-samples", strconv.Itoa(n)}, args...)
}

// prepareResume saves a run of n samples. The timed run adds as many.
func (l *lab) prepareResume(ctx context.Context, n int) ([]string, error) {
	state := filepath.Join(l.dir, "resume.state")
	if err := os.Remove(state); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	args := []string{"buffon", "--method", "plain", "--state", state}
	_, err := output(ctx, l.fixedRun(n, args...)...)
	return l.fixedRun(2*n, args...), err
}

func (l *lab) prepareAggregate(_ context.Context, n int) ([]string, error) {
	file := filepath.Join(l.dir, "sales.csv")
	text := []byte("shop,price\n")
	for i := range n {
		text = strconv.AppendInt(append(text, "shop"...), int64(i%97), 10)
		text = append(strconv.AppendInt(append(text, ','), int64(i%1009), 10), ".25\n"...)
	}
	return []string{l.settle, "aggregate", file, "--by", "shop", "--stat", "mean(price)"}, os.WriteFile(file, text, 0o644)
}

// prepareCommand spreads n rows over runs of cat, so that the program itself costs next to nothing.
func (l *lab) prepareCommand(_ context.Context, n int) ([]string, error) {
	const runs = 32
	file := filepath.Join(l.dir, "rows.txt")
	var text strings.Builder
	for i := range n / runs {
		fmt.Fprintf(&text, "0.%06d\n", i*7919%1_000_000)
	}
	return l.fixedRun(runs, "-e", "mean(value)", "--command", "env SEED={seed} cat "+file), os.WriteFile(file, []byte(text.String()), 0o644)
}

// As in startup, the runs are not pinned. The cluster has a suite of its own.
func interfaces(ctx context.Context, l *lab) error {
	const smallRunsPerRound = 5
	library, err := l.buildGo(ctx, "library")
	if err != nil {
		return err
	}
	l.heading("interface", "small, items", "ms", "large, items", "ms", "M a second")
	var oneProcess []float64
	for _, e := range l.entrances(library) {
		small, err := e.time(ctx, e.small, l.rounds*smallRunsPerRound)
		if err != nil {
			return err
		}
		large, err := e.time(ctx, e.large, l.rounds)
		if err != nil {
			return err
		}
		l.heading(e.name, strconv.Itoa(e.small), formatFigure(small), strconv.Itoa(e.large), formatFigure(large), formatFigure(float64(e.large)/large/1000))
		if e.name != "command" {
			oneProcess = append(oneProcess, small)
		}
	}
	l.atMost("slowest small job that starts no other program", slices.Max(oneProcess), 10)
	return nil
}

// time returns the median milliseconds of a job of n items.
func (e entrance) time(ctx context.Context, n, runs int) (float64, error) {
	times := make([]float64, runs)
	for i := range times {
		command, err := e.prepare(ctx, n)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		if _, err := output(ctx, command...); err != nil {
			return 0, err
		}
		times[i] = 1000 * time.Since(start).Seconds()
	}
	return median(times), nil
}
