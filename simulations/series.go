package simulations

import (
	"context"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/series"
	"github.com/settle-engine/settle/pipeline"
)

// exactJob returns the job of a model of infinite series, or of constants that are cheap to compute exactly.
// For any other it returns nil.
func (m *Model) exactJob(file *syntax.File, spec Spec) pipeline.Runner {
	model := &series.Model{File: file, Set: spec.Set, Names: m.Estimates(), Targets: m.targets(), Identity: m.identity}
	statistics := m.lowered.Statistics
	if len(statistics) == 0 && len(m.lowered.Described) == 0 && model.Cheap() {
		return model.Accelerated()
	}
	if len(statistics) == 0 || statistics[0].Kind != lower.Series {
		return nil
	}
	stream := series.Stream{Layout: m.layout(), Batch: m.program.Batch(), Open: func() series.Terms {
		machine := m.program.NewMachine()
		return func(ctx context.Context, start uint64, count int) ([][]float64, error) {
			return machine.Run(ctx, start, count)
		}
	}}
	for _, s := range statistics {
		stream.Columns = append(stream.Columns, series.Column{Place: s.Pos.String(), Number: s.Columns[0]})
	}
	return model.Job(stream, spec.Method == "plain")
}
