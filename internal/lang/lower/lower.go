// Package lower turns a checked syntax tree into a program for one sample, and
// the estimates to be made from its columns.
//
// It works like an interpreter whose values are steps of the program: constants
// fold, calls are inlined and short loops are unrolled as it goes. It reports the
// mistakes that need values or types, and unwinds from them by panic.
package lower

import (
	"reflect"
	"slices"

	"github.com/settle-engine/settle/internal/lang/check"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// Limits on a model once its calls are inlined and its loops unrolled.
const (
	maxSteps      = 1_000_000
	maxWork       = 12_000_000 // expressions evaluated
	copiesPerStep = 16         // items of a list that cost as much to copy
)

// A Model is a program and what to estimate from it.
type Model struct {
	Program    *ir.Program
	Columns    []string // the text of each of the program's columns
	Params     []Param
	Supplied   []*syntax.Name // the variables that take a column from the caller, in order
	Statistics []Statistic
	Ramps      []Ramp
	Estimates  []Estimate
	Described  []Described
	Branches   []Branch
	// Rarest is how often a sample meets the rarest event whose chance the model states. It is at most 1.
	Rarest float64
	// RarestInBranch is the same for the events that are drawn in a branch or a loop.
	RarestInBranch float64
}

// ReadsLike reports whether two lowerings of a model have the same columns, with the same uses, and the same branches.
func (m *Model) ReadsLike(other *Model) bool {
	return slices.Equal(m.Columns, other.Columns) && slices.Equal(m.Ramps, other.Ramps) &&
		reflect.DeepEqual(m.Statistics, other.Statistics) && reflect.DeepEqual(m.Described, other.Described) &&
		slices.EqualFunc(m.Branches, other.Branches, func(a, b Branch) bool { return a.Pos == b.Pos && a.Side == b.Side })
}

// A Param is a parameter and the value that it took.
type Param struct{ Name, Value string }

// Options holds what a model takes from outside its text.
type Options struct {
	Set  map[string]string // values for parameters, in place of the model's
	Data map[string][]byte // the contents of each data statement's file, by its name
	// Supplied makes each variable that the model does not set a column of its caller's.
	Supplied bool
	// Traced adds the columns of ir.Program.Ways, for a pilot's search.
	Traced bool
	// Tabulated lists the loops to start from a table: ir.Program.Chains, from a lowering without it.
	Tabulated []syntax.Pos
}

type lowerer struct {
	*ir.Builder
	odds
	options Options
	model   Model

	top, frame *frame
	primitives map[string]builtin
	units      map[string]*unit
	assigned   map[syntax.Node][]string
	inMemory   map[variable]bool
	summaries  map[summary]*ir.Node
	extremes   map[*ir.Node]extreme // by what index makes of their place
	peeling    bool                 // so that nested loops do not multiply their copies
	views      map[*list]*view
	labels     []string
	inData     map[string]string // each text of a table, under itself and loosely
	labelOf    map[string]*ir.Node
	branchOf   map[branchKey]int
	columns    []*ir.Node
	columnOf   map[*ir.Node]int
	statistics map[statisticKey]*ir.Node
	assurances map[assurance]bool
	estimating bool
	last       syntax.Node // of the model, that work was spent on

	work, copied, stored, supplied int
}

// File checks and lowers a parsed model.
func File(file *syntax.File, options Options) (*Model, error) {
	var columns []*syntax.Name
	visible := builtins()
	if options.Supplied {
		file, columns = withColumns(file)
		visible.Functions = append(visible.Functions, supplied)
	}
	if err := check.File(file, visible); err != nil {
		return nil, err
	}
	if err := checkOverrides(file, options.Set); err != nil {
		return nil, err
	}
	inMemory := map[variable]bool{}
	for work := 0; work < 2*maxWork; {
		l := newLowerer(file, options, inMemory)
		switch problem := l.attempt(file).(type) {
		case nil:
			l.model.Supplied = columns
			return &l.model, nil
		case mistake:
			return nil, problem.error
		case needsMemory:
			inMemory[variable(problem)], work = true, work+l.work
		default:
			panic(problem)
		}
	}
	return nil, syntax.Errorf(file.Pos(), "the model is too large: too many long lists take an index that is not a constant")
}

func newLowerer(file *syntax.File, options Options, inMemory map[variable]bool) *lowerer {
	l := &lowerer{
		Builder: ir.NewBuilder(), options: options, inMemory: inMemory,
		odds:       odds{chances: map[*ir.Node]float64{}, reach: 1, events: map[event]float64{}, evenly: map[*ir.Node]*ir.Node{}, branching: map[event]bool{}},
		primitives: allPrimitives(),
		units:      map[string]*unit{},
		assigned:   map[syntax.Node][]string{},
		summaries:  map[summary]*ir.Node{},
		extremes:   map[*ir.Node]extreme{},
		views:      map[*list]*view{},
		inData:     map[string]string{},
		labelOf:    map[string]*ir.Node{},
		branchOf:   map[branchKey]int{},
		columnOf:   map[*ir.Node]int{},
		assurances: map[assurance]bool{},
		statistics: map[statisticKey]*ir.Node{},
	}
	l.top = l.newFrame(newUnit(file, ""), nil)
	l.frame, l.Traced, l.Tabulated = l.top, options.Traced, options.Tabulated != nil
	return l
}

// attempt fills in the model, or returns the panic that stopped it.
func (l *lowerer) attempt(file *syntax.File) (problem any) {
	defer func() { problem = recover() }()
	l.block(file.Stmts)
	l.estimates(file)
	l.findRamps()
	l.model.Program = l.Finish(l.columns)
	l.model.Rarest, l.model.RarestInBranch = l.rarest()
	l.noteConditions()
	return nil
}

type mistake struct{ error }

func must[T any](result T, err error) T {
	if err != nil {
		panic(mistake{err})
	}
	return result
}

// fail reports a mistake at a node or, from inside the library, at the model's call.
func (l *lowerer) fail(at syntax.Node, format string, args ...any) {
	panic(mistake{syntax.Errorf(l.site(at).Pos(), format, args...)})
}

func (l *lowerer) site(at syntax.Node) syntax.Node {
	if l.frame.site != nil {
		return l.frame.site
	}
	return at
}

func (l *lowerer) spend(at syntax.Node, work int) {
	l.last = l.site(at)
	if l.work += work; l.work > maxWork || l.Size() > maxSteps {
		l.fail(at, "the model is too large: with its calls and lists written out it passes %d million steps", maxSteps/1_000_000)
	}
}
