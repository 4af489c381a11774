package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

func mergeCommand() *cobra.Command {
	var (
		confidence float64
		asJSON     bool
	)
	cmd := &cobra.Command{
		Use:   "merge STATE...",
		Short: "Pool the saved states of runs with different seeds",
		Long: `Pool the saved states of one model's runs with different seeds, and print the result.

Of runs with the same seed only the largest counts, so no sample counts twice.
The files are only read, and their runs may still be going on.`,
		Example: `  settle run buffon --seed 1 --max-time 1m --state a.state
  settle run buffon --seed 2 --max-time 1m --state b.state
  settle merge a.state b.state`,
		RunE: func(_ *cobra.Command, paths []string) error {
			result, err := poolStates(paths, confidence)
			if err != nil {
				return err
			}
			write := sinks.WriteResult
			if asJSON {
				write = sinks.WriteJSON
			}
			return failure(errors.Join(write(os.Stdout, result), sinks.WriteSummary(os.Stderr, result)))
		},
	}
	cmd.Flags().Func("confidence", "confidence `level` of each interval: 99% or 0.99 (default 95%)", into(&confidence, parseConfidence))
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as one JSON object")
	return cmd
}

func poolStates(paths []string, confidence float64) (pipeline.Snapshot, error) {
	if len(paths) == 0 {
		return pipeline.Snapshot{}, errors.New("no state: give the files that 'settle run --state' saved")
	}
	states := make([]*pipeline.State, len(paths))
	for i, path := range paths {
		state, err := pipeline.ReadState(path)
		if errors.Is(err, os.ErrNotExist) {
			return pipeline.Snapshot{}, fmt.Errorf("no file is called %q", path)
		} else if err != nil {
			return pipeline.Snapshot{}, failure(err)
		}
		if states[i] = state; state.Identity() != states[0].Identity() {
			return pipeline.Snapshot{}, fmt.Errorf("cannot pool %s with %s: it %s", path, paths[0], difference(state.Definition(), states[0].Definition()))
		}
	}
	// Without a model that this release compiles, the saved estimates still pool.
	var job pipeline.Runner
	if _, model := compileEncoded(states[0].Definition()); model != nil && model.Job().Identity() == states[0].Identity() {
		job = model.Job()
	}
	result, err := pipeline.Pool(job, confidence, states...)
	return result, failure(err)
}
