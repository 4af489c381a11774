package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

// bindViews adds the flags that only a model's run has.
func (o *outputFlags) bindViews(flags *pflag.FlagSet) {
	o.web.bind(flags)
	flags.BoolVar(&o.explain, "explain", false, "rank the random inputs by their share of each output's variance")
}

// introduce gives the views what they show of a model.
func (o *outputFlags) introduce(spec simulations.Spec, model *simulations.Model, command func(pipeline.Snapshot) string) {
	o.model = model
	o.about = sinks.About{Title: spec.File, Model: spec.Text, Command: command}
	if !hasFile(spec) {
		o.about.Title = "Model"
	}
	for _, p := range model.Params() {
		o.about.Params = append(o.about.Params, [2]string{p.Name, p.Value})
	}
}

// An explainer ranks a model's inputs once its run has a result, so that the run itself loses nothing by it.
type explainer struct {
	explain func(result pipeline.Snapshot) ([]aggregate.Explanation, error)

	once         sync.Once
	explanations []aggregate.Explanation
	err          error
}

func (o *outputFlags) explainer(ctx context.Context, config pipeline.Config) *explainer {
	return &explainer{explain: func(result pipeline.Snapshot) ([]aggregate.Explanation, error) {
		if !o.explain || result.Status == pipeline.Interrupted {
			return nil, nil
		}
		config.MaxTime = max(config.MaxTime-result.Elapsed, config.MaxTime/4)
		explanations, err := o.model.Explain(ctx, config)
		if err != nil {
			return nil, fmt.Errorf("%w (met by --explain)", err)
		}
		if len(explanations) == 0 {
			fmt.Fprintln(os.Stderr, "Note: no estimate depends on a random input, so --explain has nothing to rank")
		}
		return explanations, nil
	}}
}

func (e *explainer) attach(s pipeline.Snapshot) pipeline.Snapshot {
	if s.Status != pipeline.Running {
		e.once.Do(func() { e.explanations, e.err = e.explain(s) })
		s.Explanations = e.explanations
	}
	return s
}

// An explained sink gets explanations with the result.
type explained struct {
	pipeline.Sink
	*explainer
}

func (e explained) Write(s pipeline.Snapshot) error { return e.Sink.Write(e.attach(s)) }

func (e explained) Every() time.Duration { return pipeline.PaceOf(e.Sink) }
