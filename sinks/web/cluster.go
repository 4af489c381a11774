package web

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sinks/internal/page"
)

// jobsOf lists the newest first. A guest has to ask another node, and a page must not wait long for that.
func jobsOf(ctx context.Context, node *cluster.Node) ([]cluster.JobInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	jobs, err := node.Jobs(ctx)
	slices.Reverse(jobs)
	return jobs, err
}

// chooseJob finds a job by its ID. Failing that it may take the first that is running, or else the first.
func chooseJob(jobs []cluster.JobInfo, id string, orAny bool) (cluster.JobInfo, bool) {
	at := slices.IndexFunc(jobs, func(job cluster.JobInfo) bool { return job.ID == id })
	if at < 0 && orAny && len(jobs) > 0 {
		at = max(0, slices.IndexFunc(jobs, cluster.JobInfo.Running))
	}
	if at < 0 {
		return cluster.JobInfo{}, false
	}
	return jobs[at], true
}

func runOf(job cluster.JobInfo) *run {
	return &run{sinks.About{Title: job.Name, Failure: job.Error}, job.Snapshot}
}

func clusterTables(members []cluster.Member, jobs []cluster.JobInfo, unlisted error) *page.Cluster {
	tables := new(page.Cluster)
	if unlisted != nil {
		tables.Error = sinks.Printable("The jobs could not be listed: " + unlisted.Error())
	}
	for _, m := range members {
		scope := "every job"
		if m.Guest {
			scope = "its own job"
		}
		tables.Members = append(tables.Members, row(m.Name, m.Address, strconv.Itoa(m.Workers), scope))
	}
	for _, job := range jobs {
		s := job.Snapshot
		tables.Jobs = append(tables.Jobs, row(job.ID, job.Name, job.Status, strconv.FormatUint(s.Samples, 10),
			s.Elapsed.Round(100*time.Millisecond).String(), cmp.Or(job.Error, firstEstimate(s))))
	}
	return tables
}

func firstEstimate(s pipeline.Snapshot) string {
	if s.Samples == 0 || len(s.Estimates) == 0 {
		return ""
	}
	var text strings.Builder
	s.Estimates, s.Descriptions = s.Estimates[:1], nil
	_ = sinks.WriteEstimates(&text, s) // a Builder takes everything
	return strings.TrimSpace(text.String())
}

func row(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = sinks.Printable(cell)
	}
	return cells
}
