package simulations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/method"
)

// A batch is samples that were computed together.
type batch struct {
	columns [1]aggregate.Columns // the program's, the branches taken, and then what the design needs
	broken  *ir.Rule             // by a pushed sample
}

// A tally is a model's accumulator.
type tally struct {
	Table aggregate.Table
	Taken []bool // for each of the model's branches
	Drawn method.Name
	Note  string // on the first rule that pushed samples broke
	Waits []method.Wait
}

// Method names the way that the latest samples were drawn.
func (t *tally) Method() string { return string(t.Drawn) }

// Validate checks a decoded tally.
func (t *tally) Validate() error { return t.Table.Validate() }

func (t *tally) take(branch int) {
	if branch >= len(t.Taken) {
		t.Taken = append(t.Taken, make([]bool, branch+1-len(t.Taken))...)
	}
	t.Taken[branch] = true
}

// operation makes the model's estimates from samples of the given design, or of those that plans give.
func (m *Model) operation(design aggregate.Design) aggregate.Op[batch, tally, aggregate.Report] {
	table, takenColumn := m.estimator().Op(design), m.width()
	op := aggregate.Op[batch, tally, aggregate.Report]{
		Add: func(t *tally, batches []batch) {
			for i := range batches {
				b := &batches[i]
				table.Add(&t.Table, b.columns[:])
				for branch, flag := range b.columns[0][takenColumn] {
					if flag != 0 {
						t.take(branch)
					}
				}
				if b.broken != nil && t.Note == "" {
					t.Note = method.PushedNote(b.broken)
				}
			}
		},
		Merge: func(t, later *tally) {
			table.Merge(&t.Table, &later.Table)
			for branch, taken := range slices.Backward(later.Taken) {
				if taken {
					t.take(branch)
				}
			}
			if later.Drawn != "" {
				t.Waits = later.Waits
			}
			t.Drawn, t.Note = cmp.Or(later.Drawn, t.Drawn), cmp.Or(t.Note, later.Note)
		},
		Export: func(t *tally, confidence float64) aggregate.Report {
			report := table.Export(&t.Table, confidence)
			m.await(&report, t)
			if t.Table.Count > 0 {
				m.refuseInfinite(&report)
				report.Notes = append(report.Notes, m.branchNotes(t.Taken)...)
			}
			if t.Note != "" {
				report.Notes = append(report.Notes, t.Note)
			}
			return report
		},
	}
	if table.Plan != nil {
		op.Plan = func(prefix *tally) tally { return tally{Table: table.Plan(&prefix.Table)} }
	}
	return op
}

func (m *Model) branchNotes(taken []bool) (notes []string) {
	const named = 5
	missed := 0
	for i, branch := range m.lowered.Branches {
		if branch.Surely || i < len(taken) && taken[i] {
			continue
		}
		if missed++; missed <= named {
			notes = append(notes, fmt.Sprintf("%v: no sample took the branch where %s is %t; if one can, the interval leaves out its effect",
				branch.Pos, branch.Text, branch.Side))
		}
	}
	if missed > named {
		notes = append(notes, fmt.Sprintf("no sample took %d more branches", missed-named))
	}
	return notes
}
