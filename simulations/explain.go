package simulations

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/method"
	"github.com/settle-engine/settle/pipeline"
)

const (
	mostExplained = 8
	explainWithin = 0.005
	explainWork   = 1 << 35 // in the units of Cost: a second or two of one core
)

// Explain ranks the model's random inputs by their share of each output's variance: their Sobol indices.
// An output is the value of one sample behind an estimate or a description, and the first few are explained.
// It takes the seed, the confidence, the workers and any time limit from cfg, and does a bounded amount of work.
func (m *Model) Explain(ctx context.Context, cfg pipeline.Config) ([]aggregate.Explanation, error) {
	if len(m.lowered.Supplied) > 0 {
		return nil, errors.New("only a model's own draws can be explained, and a command makes its draws out of sight")
	}
	inputs, outputs := method.InputsOf(m.lowered.Program), m.outputs()
	if len(inputs.Names) == 0 || len(outputs) == 0 {
		return nil, nil
	}
	// Each output has a column for its variance, and then two for each input.
	width := 1 + 2*len(inputs.Names)
	var formulas []aggregate.Formula
	for column := range width * len(outputs) {
		if column%width != 0 {
			formulas = append(formulas, aggregate.Formula{
				Statistics: []aggregate.Statistic{{Columns: []int{column}}, {Columns: []int{column - column%width}}},
				Value:      func(means []float64) float64 { return means[0] / means[1] },
			})
		}
	}
	cost := uint64((m.lowered.Program.Body.Cost() + 64*len(outputs)) * (len(inputs.Names) + 2))
	result, err := pipeline.ReadFrom(m.explainSource(inputs, outputs)).RollingAggregate(aggregate.Formulas(formulas)).Run(ctx, pipeline.Config{
		Seed: cfg.Seed, Confidence: cfg.Confidence, Workers: cfg.Workers, MaxTime: cfg.MaxTime,
		Within: pipeline.Target{Absolute: explainWithin}, MaxSamples: max(explainWork/cost, 1<<11),
	})
	if err != nil {
		return nil, err
	}
	explanations, shares := make([]aggregate.Explanation, len(outputs)), result.Value.Values
	for i, output := range outputs {
		explanations[i].Name = output.Name
		for _, name := range inputs.Names {
			explanations[i].Inputs = append(explanations[i].Inputs, aggregate.Influence{Name: name, First: share(shares[0]), Total: share(shares[1])})
			shares = shares[2:]
		}
		slices.SortStableFunc(explanations[i].Inputs, func(a, b aggregate.Influence) int { return cmp.Compare(b.Total.Value, a.Total.Value) })
	}
	return explanations, nil
}

// share keeps an estimate to what a share can be. One that cannot be trusted says nothing.
func share(e aggregate.Estimate) aggregate.Estimate {
	if e.Unreachable != "" || math.IsNaN(e.Value) {
		e.Low, e.High = 0, 1
	}
	within := func(x float64) float64 { return min(max(x, 0), 1) }
	return aggregate.Estimate{Value: within(e.Value), Low: within(e.Low), High: within(e.High)}
}

func (m *Model) outputs() (outputs []aggregate.Described) {
	add := func(name string, column int) {
		known := slices.ContainsFunc(outputs, func(o aggregate.Described) bool { return o.Column == column })
		if !known && len(outputs) < mostExplained && m.lowered.Program.Body.Yields[column].Varying {
			outputs = append(outputs, aggregate.Described{Name: name, Column: column})
		}
	}
	for _, estimate := range m.lowered.Estimates {
		for _, input := range estimate.Value.Inputs {
			s := m.lowered.Statistics[input]
			for _, column := range s.Columns {
				if len(estimate.Value.Inputs)*len(s.Columns) > 1 {
					add(estimate.Name+": "+m.lowered.Columns[column], column)
				} else {
					add(estimate.Name, column)
				}
			}
		}
	}
	for _, described := range m.lowered.Described {
		add(described.Name, described.Column)
	}
	return outputs
}

// explainSource runs each sample on two sets of draws, a and b, and then on a with one input's draws from b.
// The columns are Jansen's estimators of the variance and a total index, and Saltelli's of a first-order one.
func (m *Model) explainSource(inputs method.Inputs, outputs []aggregate.Described) pipeline.Source[aggregate.Columns] {
	batch, width := m.program.Batch(), 1+2*len(inputs.Names)
	open := func() pipeline.Reader[aggregate.Columns] {
		mixer := method.NewMixer(m.program, inputs)
		a, b := kernel.Vectors(len(outputs), batch), kernel.Vectors(len(outputs), batch)
		columns := kernel.Vectors(width*len(outputs), batch)
		return func(ctx context.Context, block pipeline.Block, emit func([]aggregate.Columns) error) error {
			return inBatches(block, m.program.Batch(), func(start uint64, n int) error {
				for fresh := method.All; fresh < len(inputs.Names); fresh++ {
					values, err := mixer.Run(ctx, block.Seed, start, n, fresh)
					if err != nil {
						return err
					}
					for o, output := range outputs {
						pickAndFreeze(columns[o*width:], a[o], b[o], values[output.Column], fresh)
					}
				}
				item := make(aggregate.Columns, len(columns))
				for c := range item {
					item[c] = columns[c][:n]
				}
				return emit([]aggregate.Columns{item})
			})
		}
	}
	return pipeline.Source[aggregate.Columns]{Layout: pipeline.Layout{First: 1 << 10, Largest: 1 << 14}, Open: open}
}

func pickAndFreeze(columns [][]float64, a, b, values []float64, fresh int) {
	switch fresh {
	case method.All:
		copy(b, values)
	case method.None:
		copy(a, values)
		for i := range values {
			columns[0][i] = (a[i] - b[i]) * (a[i] - b[i]) / 2
		}
	default:
		// The mean of the other samples centres b. That of all of them would add a bias.
		sum, _, _, _ := kernel.Moments(b[:len(values)], b[0])
		others := float64(max(len(values)-1, 1))
		for i, value := range values {
			offset := b[i] - b[0]
			columns[1+2*fresh][i] = (offset - (sum-offset)/others) * (value - a[i])
			columns[2+2*fresh][i] = (value - a[i]) * (value - a[i]) / 2
		}
	}
}
