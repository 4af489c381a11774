package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

// outputFlags say where a job's snapshots and result go.
type outputFlags struct {
	json    bool
	sinks   []string
	web     webFlag
	explain bool

	// The command fills in what it has of these.
	about sinks.About
	model *simulations.Model
	node  *cluster.Node
}

const everySink = "log, FILE.jsonl, FILE.csv, or FILE.html for a report"

func (o *outputFlags) bind(flags *pflag.FlagSet, config *pipeline.Config, sinkNames string) {
	flags.BoolVar(&o.json, "json", false, "print the result as one JSON object")
	flags.StringArrayVar(&o.sinks, "sink", nil, "write snapshots, then the result, to this `sink`: "+sinkNames+"; repeatable")
	flags.Func("every", "`time` between snapshots (default 1s)", into(&config.Every, parseDuration))
}

// watch runs a job to its end or to a signal, and prints the result. No sink may overwrite inputs.
func (o *outputFlags) watch(job pipeline.Runner, config pipeline.Config, inputs []sinks.Reserved) error {
	reserved := slices.Concat(inputs, reserve("standard output", os.Stdout), reserve("standard error", os.Stderr))
	server, stop, err := o.web.serve()
	if err != nil {
		return err
	}
	defer stop()
	opened, err := sinks.Open(o.sinks, os.Stderr, &o.about, reserved...)
	if err != nil {
		return failureUnless[*sinks.NameError](err)
	}
	if server != nil {
		opened = append(opened, server.Sink(o.about))
		server.ShowCluster(o.node)
		fmt.Fprintln(os.Stderr, "Live page at", server.URL())
	}
	ctx := untilSignal()
	explainer := o.explainer(ctx, config)
	for i, sink := range opened {
		opened[i] = explained{sink, explainer}
	}
	if !slices.Contains(o.sinks, sinks.LogName) { // both would write to stderr
		opened = append(opened, sinks.Progress(os.Stderr))
	}
	result, err := watchPromptly(ctx, job, config, opened)
	if _, hasResult := errors.AsType[*pipeline.SinkError](err); err != nil && !hasResult {
		return failureUnless[*pipeline.Fault](err)
	}
	result = explainer.attach(result)
	write := sinks.WriteResult
	if o.json {
		write = sinks.WriteJSON
	}
	return exitFor(result, errors.Join(err, explainer.err, write(os.Stdout, result), sinks.WriteSummary(os.Stderr, result)))
}

// reserve keeps sinks away from an open file.
func reserve(role string, f *os.File) []sinks.Reserved {
	info, err := f.Stat()
	if err != nil {
		return nil
	}
	return []sinks.Reserved{{Role: role, Info: info}}
}
