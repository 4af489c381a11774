// Package simulations turns the text of a model into a pipeline job, and holds the built-in models.
package simulations

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/vm"
	"github.com/settle-engine/settle/pipeline"
)

// MaxSourceBytes is the size of the largest model.
const MaxSourceBytes = syntax.MaxSourceBytes

// A Spec is everything that fixes what a model computes.
type Spec struct {
	File   string // as shown in messages
	Text   string
	Set    map[string]string // values for parameters, as they would be written in the model
	Data   map[string][]byte // the contents of each data statement's file, by its name; see ReadData
	Method string            // "auto", which is the default, "plain" or "sobol"
	// Command, if set, is a program whose output gives the samples, as for sources.Command. It is split like a shell's
	// words. The variables that the model does not set are the output's columns.
	Command string

	commandDigest string // stands for Command once the Spec has been encoded
}

// A Param is a parameter of a model, and the value that it took.
type Param struct{ Name, Value string }

// A Model is compiled and ready to run, any number of times.
type Model struct {
	lowered   *lower.Model
	program   *vm.Program
	sampled   *vm.Program        // the same, but that it leaves the ramps to the estimator
	wide      func() *vm.Program // for the late samples of a plain run
	job       pipeline.Runner
	identity  string
	estimator func() *aggregate.Estimator
}

// Compile checks and compiles a model. Every error is a mistake in the Spec.
func Compile(spec Spec) (*Model, error) {
	if !slices.Contains([]string{"", "auto", "plain", "sobol"}, spec.Method) {
		return nil, fmt.Errorf("unknown method %q; the methods are auto, plain and sobol", spec.Method)
	}
	commanded := spec.digestOfCommand() != ""
	if commanded && spec.Method == "sobol" {
		return nil, errors.New("a command makes its own draws, so it cannot use Sobol points")
	}
	file, err := syntax.Parse(spec.File, spec.Text)
	if err != nil {
		return nil, err
	}
	options := lower.Options{Set: spec.Set, Data: spec.Data, Supplied: commanded}
	lowered, err := lower.File(file, options)
	if err != nil {
		return nil, err
	}
	m := &Model{lowered: lowered, program: vm.Compile(lowered.Program), identity: identity(spec, file, lowered.Params)}
	if m.sampled = m.program; len(lowered.Ramps) > 0 {
		m.sampled = vm.Compile(lowered.WithoutRamps())
	}
	m.wide = sync.OnceValue(func() *vm.Program { return m.widened(file, options) })
	m.estimator = sync.OnceValue(m.newEstimator)
	if commanded {
		if m.job, err = m.commandJob(spec.Command); err != nil {
			return nil, err
		}
	} else if m.job = m.exactJob(file, spec); m.job == nil {
		m.job = m.samplingJob(spec.Method, func() *lower.Model {
			traced, _ := lower.File(file, lower.Options{Set: spec.Set, Data: spec.Data, Traced: true}) // it was lowered once already
			return traced
		})
	}
	return m, nil
}

// Job returns the pipeline that runs the model.
func (m *Model) Job() pipeline.Runner { return m.job }

// Params lists the model's parameters in order.
func (m *Model) Params() []Param {
	params := make([]Param, len(m.lowered.Params))
	for i, param := range m.lowered.Params {
		params[i] = Param(param)
	}
	return params
}

// Estimates lists the labels of the model's estimates in order.
func (m *Model) Estimates() []string {
	names := make([]string, len(m.lowered.Estimates))
	for i, estimate := range m.lowered.Estimates {
		names[i] = estimate.Name
	}
	return names
}

func (m *Model) targets() []pipeline.Target {
	targets := make([]pipeline.Target, len(m.lowered.Estimates))
	for i, estimate := range m.lowered.Estimates {
		if estimate.Relative {
			targets[i].Relative = estimate.Within
		} else {
			targets[i].Absolute = estimate.Within
		}
	}
	return targets
}
