package main

import (
	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func attachCommand() *cobra.Command {
	var (
		remote clusterFlags
		output outputFlags
		pace   pipeline.Config
	)
	cmd := &cobra.Command{
		Use:   "attach JOB",
		Short: "Watch a cluster's job, and print its result",
		Long: `Watch a cluster's job, and print its result as 'settle run' does.

JOB is an ID from 'settle jobs', or the start of one. Ctrl-C leaves a detached job running.`,
		Example: "  settle attach JOB --join 10.0.0.1:7946",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := kernel.CheckEnv(); err != nil {
				return err
			}
			return remote.visit(func(node *cluster.Node) error {
				job, config, err := node.Attach(cmd.Context(), args[0])
				if err != nil {
					return failureUnless[*cluster.LookupError](err)
				}
				spec, err := simulations.Decode(job.Spec)
				if err != nil {
					return failure(err)
				}
				model, err := simulations.Compile(spec)
				if err != nil {
					return failure(err)
				}
				config.Every = pace.Every
				output.introduce(spec, model, func(s pipeline.Snapshot) string { return repeatJob(spec, config, s) })
				return output.watch(job.Runner, config, reserveKey(node))
			})
		},
	}
	cmd.Flags().SortFlags = false
	remote.bind(cmd.Flags())
	output.bind(cmd.Flags(), &pace, everySink)
	return cmd
}
