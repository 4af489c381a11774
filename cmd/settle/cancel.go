package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/sinks"
)

func cancelCommand() *cobra.Command {
	var remote clusterFlags
	cmd := &cobra.Command{
		Use:   "cancel JOB",
		Short: "End a cluster's job",
		Long: `End a cluster's job. Whoever watches it gets the result so far.

JOB is an ID from 'settle jobs', or the start of one.`,
		Example: "  settle cancel JOB --join 10.0.0.1:7946",
		Args:    cobra.ExactArgs(1),
	}
	remote.bind(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print the job as one JSON object")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return remote.visit(func(node *cluster.Node) error {
			job, err := node.Cancel(cmd.Context(), args[0])
			switch {
			case err != nil:
				return failureUnless[*cluster.LookupError](err)
			case *asJSON:
				return writeJSON(os.Stdout, jobRecordOf(job))
			case job.Status == "cancelled" && !job.HadEnded:
				_, err = fmt.Printf("Cancelled %s after %d samples.\n", job.ID, job.Snapshot.Samples)
			default:
				_, err = fmt.Printf("Job %s had already ended: %s.\n", job.ID, sinks.Printable(job.Status))
			}
			return failure(err)
		})
	}
	return cmd
}
