package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// z95 is the half-width of a 95% normal interval, in standard errors.
const z95 = 1.959963984540054

// A lab builds and runs the programs that suites compare.
type lab struct {
	settings
	out     io.Writer
	sources string // the bench folder
	dir     string // for what is built
	settle  string
}

func newLab(ctx context.Context, s settings, dir string, out io.Writer) (*lab, error) {
	root, err := output(ctx, "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return nil, err
	}
	l := &lab{settings: s, out: out, sources: filepath.Join(root, "bench"), dir: dir, settle: filepath.Join(dir, "settle")}
	_, err = output(ctx, "go", "build", "-o", l.settle, filepath.Join(root, "cmd", "settle"))
	return l, errors.Join(err, writeClaims(l.claims()))
}

// A measurement is what one run of a model reports.
type measurement struct {
	rate, mean, standardError, samples float64
}

// A contender runs a model for the lab's length of time.
type contender struct {
	name string
	run  func(ctx context.Context, model string) (measurement, error)
}

// timedSettle is settle with one worker on each of the cores, and env added to its environment.
func (l *lab) timedSettle(cores []string, env ...string) contender {
	return contender{"settle", func(ctx context.Context, model string) (measurement, error) {
		command := l.settleCommand(model, "--continuous", "--max-time", l.length.String(), "--workers", strconv.Itoa(len(cores)))
		return measureSettle(ctx, pinned(cores, slices.Concat([]string{"env"}, env, command)))
	}}
}

// settleCommand runs a model of bench/models by plain sampling, as the peers do.
func (l *lab) settleCommand(model string, flags ...string) []string {
	file := filepath.Join(l.sources, "models", model+".settle")
	if model == tableModel {
		flags = append(flags, "--set", "claims="+l.claims())
	}
	return append([]string{l.settle, "run", file, "--json", "--method", "plain"}, flags...)
}

func measureSettle(ctx context.Context, command []string) (measurement, error) {
	text, err := output(ctx, command...)
	if err != nil {
		return measurement{}, err
	}
	var result struct {
		Samples, Seconds float64
		Estimates        []struct{ Value, Low, High float64 }
	}
	if err := json.Unmarshal([]byte(text), &result); err != nil || len(result.Estimates) == 0 {
		return measurement{}, fmt.Errorf("settle printed %q, which is no result", text)
	}
	e := result.Estimates[0]
	return measurement{result.Samples / result.Seconds, e.Value, (e.High - e.Low) / 2 / z95, result.Samples}, nil
}

// peer is a program that takes MODEL SECONDS [TABLE], and prints the four fields of a measurement.
func (l *lab) peer(name, core string, program ...string) contender {
	return contender{name, func(ctx context.Context, model string) (m measurement, err error) {
		command := slices.Concat(program, []string{model, fmt.Sprint(l.length.Seconds())})
		if model == tableModel {
			command = append(command, l.claims())
		}
		text, err := output(ctx, pinned([]string{core}, command)...)
		if err != nil {
			return m, err
		}
		if _, err := fmt.Sscan(text, &m.rate, &m.mean, &m.standardError, &m.samples); err != nil {
			return m, fmt.Errorf("%s printed %q: %w", name, text, err)
		}
		return m, nil
	}}
}

// buildC compiles peers/vector.c for a processor, and returns the program's path.
func (l *lab) buildC(ctx context.Context, march string) (string, error) {
	return l.compileC(ctx, "vector", march)
}

func (l *lab) compileC(ctx context.Context, name, march string) (string, error) {
	program := filepath.Join(l.dir, name+"-"+march)
	_, err := output(ctx, "gcc", "-O3", "-march="+march, "-mprefer-vector-width=512", "-ffast-math",
		"-o", program, filepath.Join(l.sources, "peers", name+".c"), "-lm")
	return program, err
}

// buildGo compiles a folder of peers, and returns the program's path.
func (l *lab) buildGo(ctx context.Context, name string) (string, error) {
	program := filepath.Join(l.dir, "go-"+name)
	_, err := output(ctx, "go", "build", "-o", program, filepath.Join(l.sources, "peers", name))
	return program, err
}

// alternate runs the contenders in turn, so that a drift in the machine's speed touches all alike,
// and returns each one's median rate. They must agree on the model's mean.
func (l *lab) alternate(ctx context.Context, model string, contenders ...contender) ([]float64, error) {
	rates := make([][]float64, len(contenders))
	for range l.rounds {
		var first measurement
		for i, c := range contenders {
			m, err := c.run(ctx, model)
			if err != nil {
				return nil, err
			}
			if i == 0 {
				first = m
			} else if err := agree(first, m); err != nil {
				return nil, fmt.Errorf("%s and %s on %s: %w", contenders[0].name, c.name, model, err)
			}
			rates[i] = append(rates[i], m.rate)
		}
	}
	medians := make([]float64, len(rates))
	for i := range rates {
		medians[i] = median(rates[i])
	}
	return medians, nil
}

// agree fails when two means lie further apart than chance puts them once in a million times.
func agree(a, b measurement) error {
	if math.Abs(a.mean-b.mean) <= 5*math.Hypot(a.standardError, b.standardError) {
		return nil
	}
	return fmt.Errorf("the means differ: %g ± %.2g and %g ± %.2g", a.mean, a.standardError, b.mean, b.standardError)
}

func pinned(cores, command []string) []string {
	return append([]string{"taskset", "-c", strings.Join(cores, ",")}, command...)
}

// output runs a command and returns its stdout, or an error that holds its stderr.
func output(ctx context.Context, command ...string) (string, error) {
	stdout, err := exec.CommandContext(ctx, command[0], command[1:]...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, exit.Stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}
