package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/settle-engine/settle/pipeline"
)

// A Registry holds the pipelines that a Go program can run on a cluster of copies of itself. Code does not travel:
// a job is a name and its parameters. The zero Registry is empty. Register everything before starting a node.
type Registry struct{ builders map[string]Builder }

// A Pipeline is a registered one, with parameters of type P and a result of type R.
type Pipeline[P, R any] struct {
	name  string
	build func(P) *pipeline.Job[R]
}

// Register adds a pipeline, and panics if the name is taken. Build must depend on nothing but its parameters, which
// travel as JSON.
func Register[P, R any](r *Registry, name string, build func(P) *pipeline.Job[R]) Pipeline[P, R] {
	if r.builders[name] != nil {
		panic(fmt.Sprintf("cluster: the pipeline %q is registered twice", name))
	}
	if r.builders == nil {
		r.builders = map[string]Builder{}
	}
	p := Pipeline[P, R]{name, build}
	r.builders[name] = func(encoded []byte) (pipeline.Runner, error) {
		var params P
		if err := json.Unmarshal(encoded, &params); err != nil {
			return nil, err
		}
		return p.identified(params, encoded), nil
	}
	return p
}

// Start is [Start] for a node that builds the registered pipelines. Unless options.Program is set, it admits the
// programs with the same main package, version and names of pipelines.
func (r *Registry) Start(ctx context.Context, options Options) (*Node, error) {
	options.Build = r.build
	if options.Program == "" {
		options.Program = fmt.Sprint(slices.Sorted(maps.Keys(r.builders)))
		if info, ok := debug.ReadBuildInfo(); ok {
			options.Program = info.Path + " " + info.Main.Version + " " + options.Program
		}
	}
	return Start(ctx, options)
}

// A spec is the pipeline's name, a zero byte and the parameters.
func (r *Registry) build(spec []byte) (pipeline.Runner, error) {
	name, params, found := bytes.CutLast(spec, []byte{0})
	if !found || r.builders[string(name)] == nil {
		return nil, fmt.Errorf("no pipeline is registered as %.100q", name)
	}
	return r.builders[string(name)](params)
}

func (p Pipeline[P, R]) identified(params P, encoded []byte) *pipeline.Job[R] {
	return p.build(params).Identified(p.name + " " + string(encoded))
}

// Job gives the pipeline with its parameters, as [Node.Submit] takes it.
func (p Pipeline[P, R]) Job(params P) (Job, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return Job{}, fmt.Errorf("the parameters of %s cannot travel: %w", p.name, err)
	}
	var arrived P
	if err := json.Unmarshal(encoded, &arrived); err != nil || !reflect.DeepEqual(params, arrived) {
		return Job{}, fmt.Errorf("the parameters of %s cannot travel: JSON turns %+v into %+v; export every field", p.name, params, arrived)
	}
	return Job{Name: p.name, Runner: p.identified(params, encoded), Spec: slices.Concat([]byte(p.name), []byte{0}, encoded)}, nil
}

// Run is [pipeline.Job.Run] on a node's cluster.
func (p Pipeline[P, R]) Run(ctx context.Context, n *Node, params P, cfg pipeline.Config, sinks ...pipeline.Sink) (pipeline.Result[R], error) {
	job, err := p.Job(params)
	if err != nil {
		return pipeline.Result[R]{}, err
	}
	return job.Runner.(*pipeline.Job[R]).WriteTo(sinks...).Run(ctx, n.Distribute(job, cfg))
}
