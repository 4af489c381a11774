package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/sinks"
)

func jobsCommand() *cobra.Command {
	var remote clusterFlags
	cmd := &cobra.Command{
		Use:     "jobs",
		Short:   "List a cluster's jobs, running or lately ended",
		Example: "  settle jobs --join 10.0.0.1:7946",
		Args:    cobra.NoArgs,
	}
	remote.bind(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return remote.visit(func(node *cluster.Node) error {
			jobs, err := node.Jobs(cmd.Context())
			if err != nil {
				return failure(err)
			}
			if !*asJSON {
				return writeJobs(jobs)
			}
			records := make([]jobRecord, len(jobs))
			for i, job := range jobs {
				records[i] = jobRecordOf(job)
			}
			return writeJSON(os.Stdout, records)
		})
	}
	return cmd
}

func writeJobs(jobs []cluster.JobInfo) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tMODEL\tSTATUS\tSEED\tSAMPLES\tTIME\tFIRST ESTIMATE")
	for _, job := range jobs {
		var estimates strings.Builder
		if job.Snapshot.Samples > 0 {
			_ = sinks.WriteEstimates(&estimates, job.Snapshot) // a Builder takes everything
		}
		first, _, _ := strings.Cut(cmp.Or(job.Error, estimates.String()), "\n")
		status := job.Status
		if job.Detached && job.Running() {
			status = "detached"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%v\t%s\n", sinks.Printable(job.ID), sinks.Printable(job.Name), sinks.Printable(status),
			job.Snapshot.Seed, job.Snapshot.Samples, job.Snapshot.Elapsed.Round(100*time.Millisecond), sinks.Printable(first))
	}
	return failure(table.Flush())
}

// A jobRecord is a job in the form that programs read.
type jobRecord struct {
	ID       string          `json:"id"`
	Model    string          `json:"model"`
	Status   string          `json:"status"`
	Seed     uint64          `json:"seed"`
	Detached bool            `json:"detached"`
	Error    string          `json:"error,omitempty"`
	Snapshot json.RawMessage `json:"snapshot"`
}

func jobRecordOf(job cluster.JobInfo) jobRecord {
	record := jobRecord{ID: job.ID, Model: job.Name, Status: job.Status, Seed: job.Snapshot.Seed, Detached: job.Detached, Error: job.Error}
	var snapshot bytes.Buffer
	if len(job.Snapshot.Estimates) > 0 && sinks.WriteJSON(&snapshot, job.Snapshot) == nil {
		record.Snapshot = snapshot.Bytes()
	}
	return record
}
