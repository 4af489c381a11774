package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

func bindState(flags *pflag.FlagSet, config *pipeline.Config) {
	flags.Func("state", "save to this `file` as the run goes, and go on from it if it exists", func(path string) error {
		if path == "" {
			return errors.New("the file's name is empty")
		}
		config.State = path
		return nil
	})
}

// prepareState refuses a state file before a sink is opened, and otherwise takes the seed from it.
// Definition is the encoded spec of the job.
func prepareState(flags *pflag.FlagSet, job pipeline.Runner, definition []byte, config *pipeline.Config) ([]sinks.Reserved, error) {
	if config.State == "" {
		return nil, nil
	}
	if err := checkStateIsNoOutput(flags, config.State); err != nil {
		return nil, err
	}
	config.Definition = definition
	state, err := pipeline.PeekState(config.State)
	if state == nil {
		return nil, failure(err)
	}
	if state.Identity() != job.Identity() {
		return nil, fmt.Errorf("%s %s; give --state another file", config.State, difference(state.Definition(), definition))
	}
	if flags.Changed("seed") && !state.HasSeed(config.Seed) {
		return nil, fmt.Errorf("%s has seed %d, not %d; leave out --seed to go on from it, or give --state another file", config.State, state.Seed(), config.Seed)
	}
	config.Seed = state.Seed()
	if isatty.IsTerminal(os.Stderr.Fd()) {
		fmt.Fprintf(os.Stderr, "Going on from %d samples in %s.\n", state.Samples(), sinks.Printable(config.State))
	}
	info, err := os.Stat(config.State)
	return []sinks.Reserved{{Role: "the state", Info: info}}, failure(err)
}

// hasState reports whether a file that prepareState has accepted holds a run, and so a seed.
func hasState(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

// checkStateIsNoOutput also covers a state that does not exist yet, whose first save would replace the output.
func checkStateIsNoOutput(flags *pflag.FlagSet, path string) error {
	outputs, _ := flags.GetStringArray("sink")
	for _, sink := range outputs {
		if sink != sinks.LogName && filepath.Base(sink) == filepath.Base(path) && sameFile(filepath.Dir(sink), filepath.Dir(path)) {
			return fmt.Errorf("%s cannot be both the state and a sink", path)
		}
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		for _, output := range slices.Concat(reserve("standard output", os.Stdout), reserve("standard error", os.Stderr)) {
			if os.SameFile(info, output.Info) {
				return fmt.Errorf("%s cannot be both the state and %s", path, output.Role)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// difference says, after a state's name, how its model differs from the wanted one. Both are encoded specs.
func difference(saved, wanted []byte) string {
	const otherModel = "belongs to another model"
	was, wasModel := compileEncoded(saved)
	now, nowModel := compileEncoded(wanted)
	if wasModel == nil || nowModel == nil {
		return otherModel
	}
	for _, param := range nowModel.Params() {
		for _, old := range wasModel.Params() {
			if old.Name == param.Name && old.Value != param.Value {
				return fmt.Sprintf("was saved with %s = %.60s, not %.60s", param.Name, old.Value, param.Value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now.Data)) {
		if old, ok := was.Data[name]; ok && !bytes.Equal(old, now.Data[name]) {
			return "was saved with other data for " + name
		}
	}
	if old, method := cmp.Or(was.Method, "auto"), cmp.Or(now.Method, "auto"); old != method {
		return fmt.Sprintf("was saved with --method %s, not %s", old, method)
	}
	return otherModel
}

// compileEncoded gives a nil model if this release cannot compile the spec.
func compileEncoded(encoded []byte) (simulations.Spec, *simulations.Model) {
	spec, err := simulations.Decode(encoded)
	if err != nil {
		return spec, nil
	}
	model, _ := simulations.Compile(spec)
	return spec, model
}
