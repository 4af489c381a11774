package web

import (
	"net/http"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

// mostMeasured bounds the time series that one job makes.
const mostMeasured = 256

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	set := metrics.NewSet()
	if own := s.run.Load(); own != nil {
		measureRun(set, label("model", own.about.Title), own.snapshot)
	}
	if node := s.node.Load(); node != nil {
		jobs, _ := jobsOf(r.Context(), node) // the node's own figures are worth having without them
		measureNode(set, node, jobs)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	metrics.ExposeMetadata(true)
	set.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}

func measureNode(set *metrics.Set, node *cluster.Node, jobs []cluster.JobInfo) {
	stats := node.Stats()
	set.NewCounter("settle_node_samples_total").Set(stats.Samples)
	set.NewCounter("settle_node_sent_bytes_total").Set(stats.BytesSent)
	set.NewCounter("settle_node_received_bytes_total").Set(stats.BytesReceived)
	set.NewGauge("settle_node_workers", nil).Set(float64(node.Self().Workers))
	set.NewGauge("settle_cluster_members", nil).Set(float64(len(node.Members())))
	running := set.NewGauge("settle_cluster_running_jobs", nil)
	for _, job := range jobs {
		if job.Running() {
			running.Inc()
			// Prometheus keeps the label "job" for itself.
			measureRun(set, label("model", job.Name)+","+label("id", job.ID), job.Snapshot)
		}
	}
}

func measureRun(set *metrics.Set, labels string, s pipeline.Snapshot) {
	gauge := func(name, labels string, value float64) { set.GetOrCreateGauge(name+"{"+labels+"}", nil).Set(value) }
	gauge("settle_run_samples", labels, float64(s.Samples))
	gauge("settle_run_elapsed_seconds", labels, s.Elapsed.Seconds())
	if s.Left >= 0 {
		gauge("settle_run_remaining_seconds", labels, s.Left.Seconds())
	}
	for _, r := range s.Estimates[:min(len(s.Estimates), mostMeasured)] {
		own := labels + "," + label("estimate", r.Name)
		gauge("settle_estimate_value", own, r.Value)
		gauge("settle_estimate_low", own, r.Low)
		gauge("settle_estimate_high", own, r.High)
	}
}

func label(name, value string) string {
	return name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(sinks.Printable(value)) + `"`
}
