// Package ir is the form that a model takes between its text and the vector
// kernels: single-assignment values in nested regions.
//
// A Builder makes a Program, folding constants, sharing equal work and hoisting
// what a loop does not change. Finish then runs the passes that need the whole
// program.
package ir

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A Kind says what a Node does, and which of its fields apply.
type Kind uint8

// The kinds of Node.
const (
	Const    Kind = iota // Value
	Input                // the Index-th argument of a Function
	Start                // the number of the batch's first sample
	Lane                 // the sample's place in its batch
	Column               // the Index-th of the columns that the caller supplies
	Apply                // Op of Args
	Draw                 // Scale times a standard draw of Family, plus Shift
	Discrete             // how many entries of the rising Table lie below Args[0]
	Lookup               // Table[Args[0]]
	Load                 // Array[Args[1]] of the sample at lane Args[0]
	Store                // Array[Args[1]] of the sample at lane Args[0] becomes Args[2]
	Check                // Rule holds of Args[0]
	Mark                 // notes that a sample came to the Index-th branch; its Args and Rule are a Check's guards, which Finish turns to Tests
	If                   // Regions[0] where Args[0] is 1, and Regions[1] where it is 0
	Loop                 // Regions[0] while its first parameter is 1; Args start the parameters
	Carried              // a loop's parameter
	Result               // a value that an If or a Loop leaves
)

// A Node is one value or one effect.
type Node struct {
	Kind    Kind
	Op      kernel.Op
	Family  kernel.Draw
	Varying bool // differs between the samples that reach it; set by Finish
	Depends Dependence

	Args         []*Node
	Value        float64
	Scale, Shift float64
	Origin       Origin // of a Draw
	Index        int
	Passes       int // that a Loop is expected to make
	Table        []float64
	Array        *Array
	Rule         *Rule
	Tests        []kernel.Op // of a Mark: guard i is Tests[i] of Args[2i] and Args[2i+1]
	Regions      []*Region
	Results      []*Node

	region *Region // where it is defined; nil for what is known everywhere
	owner  *Node   // the If or Loop of a Result or Carried
	same   *Node   // set when a pass has replaced it
	facts  facts
	uses   int
	live   bool

	internal bool // see Builder.Internal
}

// An Origin is the call in the model that makes a draw, and the variable being assigned, if any.
type Origin struct {
	Variable string
	Call     syntax.Node
}

// Dependence is the set of things that a value is computed from.
type Dependence uint8

// What a value can depend on. A constant depends on neither.
const (
	OnSample Dependence = 1 << iota
	OnInput
)

// A Region is a list of steps that run in order and then yield values: to the
// Results of an If, to the next pass's Params in a Loop, or to the caller.
type Region struct {
	Params []*Node
	Steps  []*Node
	Yields []*Node

	parent *Region
	depth  int
	loop   bool
}

// An Array is a list in memory, of which each sample has its own copy.
type Array struct {
	Len int

	loaded bool
}

// Loaded reports whether any step reads the array. One that none reads takes no memory.
func (a *Array) Loaded() bool { return a.loaded }

// A Program computes one sample. Its body yields the sample's columns.
type Program struct {
	Body  *Region
	Tails []Tails // of each column; nil if no draw follows a power law
	// Switches says whether any column may have leads.
	Switches bool
	// Chains lists the loops that Builder.Tabulated may start from a table or, if it was set, did.
	Chains []syntax.Pos
	// Ways, if the Builder traced them, holds for each of the model's columns its ways to be 0, and not to be.
	Ways [][2]Ways
}

// Constant returns the node's value, if that is known.
func (n *Node) Constant() (float64, bool) { return n.Value, n.Kind == Const }

// Is reports whether the node is the constant v.
func (n *Node) Is(v float64) bool { return n.Kind == Const && n.Value == v }

// IsCondition reports whether a finished program's value is always 0 or 1.
func (n *Node) IsCondition() bool { return n.facts.condition() }

// Number returns a constant that belongs to no Builder.
func Number(v float64) *Node { return &Node{Kind: Const, Value: v, facts: exactly(v)} }

// Walk visits every step in order, an If or Loop before the steps inside it.
func (r *Region) Walk(visit func(*Node)) {
	for _, step := range r.Steps {
		visit(step)
		for _, inner := range step.Regions {
			inner.Walk(visit)
		}
	}
}

// Cost is a rough count of the cycles that eight samples take.
func (r *Region) Cost() int {
	const scalarWork = 16
	total := 0
	for _, step := range r.Steps {
		switch step.Kind {
		case Apply:
			total += step.Op.Cost()
		case Draw:
			total += drawCost(step.Family)
		case Mark:
		case Check:
			total++
		case If:
			total += scalarWork + step.Regions[0].Cost() + step.Regions[1].Cost()
		case Loop:
			total += scalarWork + min(step.Passes*step.Regions[0].Cost(), 1<<30)
		default:
			total += scalarWork
		}
	}
	return total
}

func drawCost(family kernel.Draw) int {
	if family == kernel.Uniform {
		return 6
	}
	return 18
}
