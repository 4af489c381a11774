// Package series computes infinite sums and products, and constants, to a target or says why it cannot.
//
// Package interpret turns the model into formulas, shape finds out how their terms behave far out, accelerate sums
// the tails, and ball does the arithmetic. This package chooses the method, and runs it as a job.
package series

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/internal/series/interpret"
	"github.com/settle-engine/settle/pipeline"
)

// A Model is one without draws that has passed the lowering.
type Model struct {
	File     *syntax.File
	Set      map[string]string
	Names    []string // of the estimates
	Targets  []pipeline.Target
	Identity string
}

// Work budgets, in the units of formula.Meter.
const (
	cheapWork = 20e6
	baseWork  = 4e9
)

// Cheap reports whether a model of constants has exact values that take little work.
func (model *Model) Cheap() bool {
	m, known := formula.NewMeter(context.Background(), 1, cheapWork), true
	err := m.Try(func() {
		for _, e := range interpret.Estimates(m, model.File, model.Set) {
			known = known && m.Value(e, 128).Known()
		}
	})
	return err == nil && known
}

// Job sums term by term if plain is set or the run is continuous, and by the fastest method otherwise.
func (model *Model) Job(stream Stream, plain bool) pipeline.Runner { return &job{model, stream, plain} }

type job struct {
	model  *Model
	stream Stream
	plain  bool
}

func (j *job) Identity() string { return j.model.Identity }

func (j *job) Watch(ctx context.Context, cfg pipeline.Config, sinks ...pipeline.Sink) (pipeline.Snapshot, error) {
	runner := j.model.Accelerated()
	if j.plain || cfg.Continuous {
		runner = j.model.plain(ctx, cfg, j.stream)
	}
	return runner.Watch(ctx, cfg, sinks...)
}

// seriesIn lists the infinite series of a formula.
func seriesIn(e *formula.Expr) (all []*formula.Series) {
	for _, node := range formula.Nodes(e) {
		if node.Op == formula.Infinite && !slices.Contains(all, node.Series) {
			all = append(all, node.Series)
		}
	}
	return all
}

// withValues evaluates a formula, given its series.
func withValues(m *formula.Meter, e *formula.Expr, p ball.Prec, value func(*formula.Series) ball.Ball) ball.Ball {
	return m.Value(formula.Rewrite(e, func(node *formula.Expr) *formula.Expr {
		if node.Op == formula.Infinite {
			return formula.Of(value(node.Series))
		}
		return node
	}), p)
}

// A refusal says why a series has no value, or none that can be bounded.
type refusal string

func (r refusal) Error() string { return string(r) }

const overBudget = "the work budget was spent before the error was small enough; ask for less precision"

// fault makes a mistake in the model a job's error.
func fault(err error) error {
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		return &pipeline.Fault{Message: mistake.Error()}
	}
	return err
}

func faultAt(place, format string, args ...any) {
	formula.Abandon(&pipeline.Fault{Message: place + ": " + fmt.Sprintf(format, args...)})
}

func unknown(name, why string) aggregate.Estimate {
	e := aggregate.Unknown()
	e.Name, e.Certain, e.Unreachable = name, true, why
	return e
}
