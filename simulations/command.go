package simulations

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/mattn/go-shellwords"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/internal/vm"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

const (
	// Runs are dealt to this many groups, whose spread gives the intervals. It is also the least number of runs.
	runGroups = 32
	// Runs before a job gives up on an event that never happened, or a value that seems to be zero.
	runPatience = 1 << 13
	// Outputs with fewer digits than this, zeros aside, may be equal by chance.
	leastDigits = 6
)

// commandJob takes the model's samples from the rows that a program prints.
func (m *Model) commandJob(line string) (pipeline.Runner, error) {
	runs, err := commandSource(line)
	if err != nil {
		return nil, err
	}
	if len(m.lowered.Supplied) == 0 {
		return nil, errors.New("the model uses no column of the command's output; a variable that it does not set is one, as in mean(wait)")
	}
	model := m.operation(aggregate.Design{Groups: runGroups, GroupColumn: m.width() + 1, Clustered: true})
	source := pipeline.Source[output]{Layout: runs.Layout, Open: func() pipeline.Reader[output] {
		read, machine := runs.Open(), m.program.NewMachine()
		return func(ctx context.Context, b pipeline.Block, emit func([]output) error) error {
			return read(ctx, b, func(run []sources.Run) error {
				machine.Seed(b.Seed, b.Start)
				evidence, err := m.readRun(machine, run[0])
				if err != nil {
					return err
				}
				columns, err := m.sampleRows(ctx, machine, run[0])
				if err != nil {
					return err
				}
				return emit([]output{{batch{columns: [1]aggregate.Columns{columns}}, evidence}})
			})
		}
	}}
	job := pipeline.ReadFrom(source).RollingAggregate(watchingForRepeats(model))
	return job.Targets(m.targets()...).Method("command").LeastCount(runGroups).Patience(runPatience).Identified(m.identity), nil
}

// commandSource takes an empty line for a model that was decoded, whose saved samples can be read but not added to.
func commandSource(line string) (pipeline.Source[sources.Run], error) {
	if line == "" {
		refuse := func(context.Context, pipeline.Block, func([]sources.Run) error) error {
			return errors.New("the job takes its samples from a command, which only its own user can start")
		}
		return pipeline.Source[sources.Run]{Layout: pipeline.Layout{First: 1, Largest: 1}, Open: func() pipeline.Reader[sources.Run] { return refuse }}, nil
	}
	parser := shellwords.NewParser()
	argv, err := parser.Parse(line)
	if err != nil {
		return pipeline.Source[sources.Run]{}, fmt.Errorf("--command has an unclosed quote or a stray bracket: %w", err)
	}
	if parser.Position >= 0 {
		return pipeline.Source[sources.Run]{}, errors.New("--command runs no shell, so it takes no | ; & < or >; put those in a script, or quote them")
	}
	return sources.Command(argv...)
}

// readRun gives the machine the columns of a run's output. It returns the text by which to tell if runs repeat: that
// of the model's columns, since another may echo the seed or a clock, unless those hold too little to tell by.
func (m *Model) readRun(machine *vm.Machine, run sources.Run) (evidence []byte, err error) {
	printed, err := table.ParseMaybeEmpty(fmt.Sprintf("the output for seed %d", run.Seed), run.Output)
	if errors.Is(err, table.ErrEmpty) {
		return nil, fmt.Errorf("%w; have the program print to stdout, and a header even if a run has no rows", err)
	} else if err != nil {
		return nil, err
	}
	machine.Rows = machine.Rows[:0]
	varied := false
	for _, name := range m.lowered.Supplied {
		column, err := printed.Find(name.Name)
		if err != nil && (len(m.lowered.Supplied) > 1 || !slices.Equal(printed.Names(), []string{"value"})) { // bare numbers take any one name
			return nil, &pipeline.Fault{Message: syntax.Errorf(name.Pos(), "%v", err).Error()}
		}
		values, err := printed.Numbers(max(column, 0))
		if err != nil {
			return nil, err
		}
		machine.Rows = append(machine.Rows, values)
		varied = varied || slices.ContainsFunc(values, func(x float64) bool { return x != values[0] })
		for _, cell := range printed.Texts(max(column, 0)) {
			evidence = append(append(evidence, cell...), '\n')
		}
	}
	if !varied && !nonZeroDigits(evidence, leastDigits) {
		return run.Output, nil
	}
	return evidence, nil
}

// sampleRows runs the model on each of the machine's rows.
func (m *Model) sampleRows(ctx context.Context, machine *vm.Machine, run sources.Run) (aggregate.Columns, error) {
	columns := make(aggregate.Columns, m.width()+1, m.width()+2)
	err := inBatches(pipeline.Block{Count: uint64(len(machine.Rows[0]))}, m.program.Batch(), func(start uint64, n int) error {
		values, err := machine.Run(ctx, start, n)
		if err != nil {
			return err
		}
		for c := range m.width() {
			columns[c] = append(columns[c], values[c]...)
		}
		columns[m.width()] = values[m.width()]
		return nil
	})
	if fault, ok := errors.AsType[*pipeline.Fault](err); ok {
		fault.Message += fmt.Sprintf(" of the run with seed %d", run.Seed)
	}
	return append(columns, []float64{float64(run.Number % runGroups)}), err
}

// An output is a run's samples, and the text that tells it from other runs.
type output struct {
	batch
	text []byte
}

// A commandTally also holds digests of the first outputs that hold more than zeros.
type commandTally struct {
	Tally   tally
	Digests []uint64
	Zeros   uint64 // the outputs that hold nothing else
	Short   bool   // some are so short that they may be equal by chance
}

// Validate checks a decoded tally.
func (t *commandTally) Validate() error { return t.Tally.Validate() }

// watchingForRepeats distrusts a program whose runs repeat each other: their spread says nothing.
func watchingForRepeats(op aggregate.Op[batch, tally, aggregate.Report]) aggregate.Op[output, commandTally, aggregate.Report] {
	const kept = 8 * runGroups
	watching := aggregate.Op[output, commandTally, aggregate.Report]{
		Add: func(t *commandTally, outputs []output) {
			for _, o := range outputs {
				op.Add(&t.Tally, []batch{o.batch})
				if !nonZeroDigits(o.text, 1) {
					t.Zeros++
				} else if len(t.Digests) < kept {
					t.Digests, t.Short = append(t.Digests, xxhash.Sum64(o.text)), t.Short || !nonZeroDigits(o.text, leastDigits)
				}
			}
		},
		Merge: func(t, later *commandTally) {
			op.Merge(&t.Tally, &later.Tally)
			t.Short, t.Zeros = t.Short || later.Short, t.Zeros+later.Zeros
			t.Digests = append(t.Digests, later.Digests[:min(len(later.Digests), max(kept-len(t.Digests), 0))]...)
		},
		Export: func(t *commandTally, confidence float64) aggregate.Report {
			report := op.Export(&t.Tally, confidence)
			streaks, runs := len(slices.Compact(slices.Clone(t.Digests))), len(t.Digests)
			for i := 0; i < len(report.Values) && t.Zeros == 0; i++ {
				switch e := &report.Values[i]; {
				case !t.Short && runs >= runGroups && 8*streaks < runs, runs == kept && streaks == 1:
					e.Unreachable = "run after run printed the same values, so the command seems to ignore its " +
						sources.SeedMark + "; check that it seeds its generator from that argument"
				case streaks == 1:
					e.Tentative = true
				}
			}
			return report
		},
	}
	if op.Plan != nil {
		watching.Plan = func(prefix *commandTally) commandTally { return commandTally{Tally: op.Plan(&prefix.Tally)} }
	}
	return watching
}

func nonZeroDigits(text []byte, wanted int) bool {
	for range wanted {
		at := bytes.IndexAny(text, "123456789")
		if at < 0 {
			return false
		}
		text = text[at+1:]
	}
	return true
}
