package simulations

import (
	"context"
	"math/bits"
	"slices"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/method"
	"github.com/settle-engine/settle/internal/vm"
	"github.com/settle-engine/settle/pipeline"
)

func (m *Model) samplingJob(how string, traced func() *lower.Model) pipeline.Runner {
	op := m.operation(aggregate.Design{})
	job := m.samples(&method.Plan{Name: method.Plain}, 0).RollingAggregate(op)
	if how != string(method.Plain) {
		planner := method.NewPlanner(m.lowered, m.program, traced, how == string(method.Sobol))
		job = pipeline.Adaptive(m.layout(), func(ctx context.Context, seed, start uint64, prefix *tally) (pipeline.Stage[batch], tally, error) {
			plan, err := planner.Plan(ctx, seed, start)
			if err != nil {
				return pipeline.Stage[batch]{}, tally{}, err
			}
			return m.samples(plan, seed), tally{Table: m.estimator().Plan(&prefix.Table, m.design(plan)), Drawn: plan.Name, Note: plan.Note, Waits: plan.Waits}, nil
		}, op)
		if op.Plan == nil {
			job = job.Epochs(method.Epochs()...)
		}
	}
	return job.Targets(m.targets()...).Patience(m.patience()).Identified(m.identity)
}

// width is the number of the program's columns.
func (m *Model) width() int { return len(m.lowered.Columns) }

// design says how to read the samples of a plan.
func (m *Model) design(plan *method.Plan) aggregate.Design {
	design := aggregate.Design{Generation: uint32(bits.Len64(plan.Since))}
	switch plan.Name {
	case method.Sobol, method.Rotated:
		design.Groups, design.GroupColumn = kernel.SobolReplicates, m.width()+1
	case method.Weighted:
		design.Weighted, design.WeightColumn = true, m.width()+1
		// Pilots push all the draws that every sample makes, but only the first passes of a random loop.
		design.WaivesLeastCount = leastEvents/m.lowered.RarestInBranch < method.LeastCount
	}
	return design
}

// await holds back the estimates that rest on a statistic whose plan waits for a rare event.
func (m *Model) await(report *aggregate.Report, t *tally) {
	for _, wait := range t.Waits {
		for i := 0; i < len(report.Values) && wait.From <= t.Table.Count && t.Table.Count < wait.Until; i++ {
			if e := &report.Values[i]; slices.Contains(m.lowered.Estimates[i].Value.Inputs, wait.Statistic) {
				e.Tentative, e.Needs = true, max(e.Needs, wait.Until)
			}
		}
	}
}

// Wide batches start late: a tail is judged from the ranges of many batches, and an endless loop is found sooner in a narrow one.
const wideFrom = 1 << 19

// widened also starts the model's chains from tables, if their columns and branches then mean the same.
func (m *Model) widened(file *syntax.File, options lower.Options) *vm.Program {
	for options.Tabulated = m.lowered.Program.Chains; options.Tabulated != nil; {
		t, err := lower.File(file, options)
		if err != nil || !t.ReadsLike(m.lowered) {
			break
		}
		if len(t.Program.Chains) >= len(options.Tabulated) {
			return vm.Compile(t.WithoutRamps()).Wide()
		}
		options.Tabulated = t.Program.Chains // the others are better unrolled and peeled
	}
	return m.sampled.Wide()
}

func (m *Model) samples(plan *method.Plan, seed uint64) pipeline.Stage[batch] {
	open := func() pipeline.Reader[batch] {
		// The spare room keeps what a worker writes off the cache lines of the next.
		item, replicate := make([]batch, 1, 8), make([]float64, 1, 16)
		var sampler method.Sampler
		var sampling *vm.Program
		return func(ctx context.Context, b pipeline.Block, emit func([]batch) error) error {
			program := m.sampled
			switch {
			case plan.Name == method.Weighted:
				program = m.program // ramps are not worked out under weights
			case plan.Name == method.Plain && b.Start >= wideFrom:
				program = m.wide()
			}
			if program != sampling {
				sampler, sampling = plan.NewSampler(program, seed), program
			}
			sampler.Seed(b.Seed, b.Start)
			return inBatches(b, program.Batch(), func(start uint64, n int) error {
				drawn, err := sampler.Sample(ctx, start, n)
				if err != nil {
					return err
				}
				extra := drawn.Weights
				if replicate[0] = float64(drawn.Replicate); extra == nil {
					extra = replicate
				}
				// The machine leaves room for one more column.
				item[0].columns[0], item[0].broken = append(drawn.Columns, extra), drawn.Broken
				return emit(item)
			})
		}
	}
	return pipeline.ReadFrom(pipeline.Source[batch]{Layout: m.layout(), Open: open})
}

func (m *Model) newEstimator() *aggregate.Estimator {
	described := make([]aggregate.Described, len(m.lowered.Described))
	for i, d := range m.lowered.Described {
		described[i] = aggregate.Described(d)
	}
	ramps := make([]aggregate.Ramp, len(m.lowered.Ramps))
	for i, r := range m.lowered.Ramps {
		ramps[i] = aggregate.Ramp(r)
	}
	return aggregate.NewEstimator(m.formulas(), described...).WithRamps(ramps)
}

// A run meets a stated event this many times on average before it may stop, so one in 20,000 meets none.
const leastEvents = 10

func (m *Model) formulas() []aggregate.Formula {
	formulas := make([]aggregate.Formula, len(m.lowered.Estimates))
	for i, estimate := range m.lowered.Estimates {
		formulas[i] = aggregate.Formula{Name: estimate.Name, Value: estimate.Value.Eval}
		for _, input := range estimate.Value.Inputs {
			s := m.lowered.Statistics[input]
			formulas[i].Statistics = append(formulas[i].Statistics, statistic(s))
			// An unseen event can move a probability or a quantile no further than its interval allows.
			if s.Kind != lower.Prob && s.Kind != lower.Quantile {
				formulas[i].LeastCount = uint64(min(leastEvents/m.lowered.Rarest, 1<<62))
			}
		}
	}
	return formulas
}

func statistic(s lower.Statistic) aggregate.Statistic {
	kinds := [...]aggregate.Kind{
		lower.Mean: aggregate.MeanOf, lower.Prob: aggregate.ProbOf,
		lower.SD: aggregate.SDOf, lower.Variance: aggregate.VarianceOf,
		lower.Covariance: aggregate.CovarianceOf, lower.Correlation: aggregate.CorrelationOf,
		lower.Quantile: aggregate.QuantileOf, lower.TailMean: aggregate.TailMeanOf,
	}
	return aggregate.Statistic{Kind: kinds[s.Kind], Columns: s.Columns, Level: s.Level, Conditional: s.Conditional, Given: s.Given}
}
