package main

import (
	"errors"
	"math/rand/v2"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/pipeline"
)

func runCommand() *cobra.Command {
	var (
		model  modelFlags
		config pipeline.Config
		output outputFlags
		remote clusterRunFlags
	)
	cmd := &cobra.Command{
		Use:   "run MODEL",
		Short: "Run a model until its estimates reach their target",
		Long: `Run a model until its estimates reach their target.

MODEL is a built-in's name, a file, or - for stdin; -e gives the text instead.
With no target in the flags or the model, the run ends at 0.1% or after 10 s.
Ctrl-C prints the result so far.`,
		Example: `  settle run buffon --within 1e-4
  settle run option --set strike=110 --within 0.1% --confidence 99% --json
  settle run ln2 --within 1e-9 --sink log --sink ln2.csv
  settle run -e 'prob(normal(0, 1) > 2)' --digits 3`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := kernel.CheckEnv(); err != nil {
				return err
			}
			if config.Continuous && !config.Within.IsZero() {
				return errors.New("--continuous runs with no target, so it cannot go with --within or --digits")
			}
			if output.explain && model.spec.Command != "" {
				return errors.New("--explain ranks a model's own draws, and a command makes its draws out of sight")
			}
			compiled, inputs, err := model.compile(args)
			if err != nil {
				return err
			}
			state, err := prepareState(cmd.Flags(), compiled.Job(), model.spec.Encode(), &config)
			if err != nil {
				return err
			}
			output.introduce(model.spec, compiled, func(s pipeline.Snapshot) string { return repeatCommand(cmd.Flags(), args, model.spec, s) })
			job := cluster.Job{Name: model.spec.File, Runner: compiled.Job(), Spec: model.spec.Encode(), Local: model.spec.Command != ""}
			return remote.run(job, config, &output, append(inputs, state...))
		},
	}
	cmd.Flags().SortFlags = false
	bindConfig(cmd.Flags(), &config)
	model.bind(cmd)
	bindState(cmd.Flags(), &config)
	output.bind(cmd.Flags(), &config, everySink)
	output.bindViews(cmd.Flags())
	remote.bind(cmd.Flags())
	return cmd
}

func bindConfig(flags *pflag.FlagSet, config *pipeline.Config) {
	// Below 2^53, a seed survives every JSON reader.
	config.Seed = rand.Uint64N(1 << 53)
	flags.Func("within", "stop when both ends of the interval lie this `close` to the value: 1e-4, 0.1%, or one of each", within(&config.Within))
	flags.Func("digits", "stop at `N` significant digits", into(&config.Within.Digits, between(1, mostDigits)))
	flags.Func("confidence", "confidence `level` of each interval: 99% or 0.99 (default 95%)", into(&config.Confidence, parseConfidence))
	flags.BoolVar(&config.Continuous, "continuous", false, "ignore every target: run until a limit or Ctrl-C")
	flags.Func("max-time", "stop after this `time`: 30s, 5m, 1h", into(&config.MaxTime, parseDuration))
	flags.Func("max-samples", "stop after `N` samples or terms: 1e9, 20M", into(&config.MaxSamples, parseSamples))
	flags.Func("seed", "repeat the run that printed this `seed` (default random)", into(&config.Seed, parseWhole))
	flags.Func("workers", "run `N` workers (default one for each core); 0 leaves the work to a cluster", into(&config.Workers, between(0, pipeline.MaxWorkers)))
}
