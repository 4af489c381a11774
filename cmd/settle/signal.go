package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// sinkGrace is how long after a signal a stalled sink may hold up the result.
const sinkGrace = 100 * time.Millisecond

// untilSignal returns a context that Ctrl-C, SIGTERM or the loss of the terminal cancels.
func untilSignal() context.Context {
	// Uncaught, SIGPIPE would end the process, result and all, when the log's reader went away.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// A later signal kills, but not one that follows at once: timeout(1) sends two.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx
}

// watchPromptly is job.Watch, but once ctx is cancelled it gives up on a sink that has stalled.
func watchPromptly(ctx context.Context, job pipeline.Runner, config pipeline.Config, sinks []pipeline.Sink) (pipeline.Snapshot, error) {
	type outcome struct {
		result pipeline.Snapshot
		err    error
	}
	outcomes, caught := make(chan outcome, 2), make(resultSink, 1)
	go func() {
		result, err := job.Watch(ctx, config, append(sinks, caught)...)
		outcomes <- outcome{result, err}
	}()
	context.AfterFunc(ctx, func() {
		result := <-caught
		time.Sleep(sinkGrace)
		outcomes <- outcome{result, &pipeline.SinkError{Err: errors.New("a sink has stalled, and did not get the result")}}
	})
	first := <-outcomes
	return first.result, first.err
}

// A resultSink gets the result without waiting for the other sinks.
type resultSink chan pipeline.Snapshot

func (r resultSink) Write(s pipeline.Snapshot) error {
	if s.Status != pipeline.Running {
		r <- s
	}
	return nil
}

func (resultSink) Close() error { return nil }
