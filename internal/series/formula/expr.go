// Package formula holds exact expressions in at most one index, and evaluates them at any precision.
package formula

import (
	"math/big"
	"sync/atomic"

	"github.com/settle-engine/settle/internal/series/ball"
)

// An Op says what an expression does with its arguments.
type Op uint8

// The operations. Every other function of the language is written in terms of these.
const (
	Rational Op = iota
	Pi
	Index
	Given    // a ball
	Infinite // a Series, which must be replaced by its value before an evaluation
	Add
	Mul
	Div
	Pow
	Exp
	Log
	Sin
	Cos
	Atan
	LogGamma
	Factorial
	Comb
	Erfc
	NormalQuantile
	Floor
	Mod
	Positive // 1 if its argument is above 0, else 0
	Select   // the second argument if the first is 1, else the third
	Fold     // the Series up to the index that is its argument
	Opaque   // Code, run at the index that is its argument
)

// An Expr is a node of a formula. It never changes, and may be shared.
type Expr struct {
	Op     Op
	Args   []*Expr
	Rat    *big.Rat
	Ball   ball.Ball
	Series *Series
	Code   *Code

	indices uint64 // a bit for each index that it depends on
	slow    bool
	values  atomic.Pointer[remembered]
}

// A Series is the sum or the product of a term over the indices from First on.
type Series struct {
	Term    *Expr
	First   int64
	Product bool
	Place   string // file:line:col

	prefixes prefixes
}

// Code is a part of a term that has no formula, such as a loop as long as the index.
type Code struct {
	// At runs it, and returns a constant.
	At func(m *Meter, index *Expr) *Expr
	// Jumps is set if it compares or rounds, and so may change its ways at any index.
	Jumps bool
	// Largest is the size of the largest number that it mentions.
	Largest float64
}

// Int returns the constant n.
func Int(n int64) *Expr { return Rat(new(big.Rat).SetInt64(n)) }

// Rat returns the constant x, and takes it over.
func Rat(x *big.Rat) *Expr { return &Expr{Rat: x} }

// Of returns a constant that lies in x.
func Of(x ball.Ball) *Expr { return &Expr{Op: Given, Ball: x} }

// MostIndices is how deep sums may nest.
const MostIndices = 64

// NewIndex returns the index of a sum that stands inside depth others.
func NewIndex(depth int) *Expr { return &Expr{Op: Index, indices: 1 << depth} }

// Indices has the bit 1<<depth for each index that e depends on.
func (e *Expr) Indices() uint64 { return e.indices }

// Constant reports whether e depends on no index.
func (e *Expr) Constant() bool { return e.indices == 0 }

// Slow reports whether the work of evaluating e grows with the index, so that it cannot be probed far out.
func (e *Expr) Slow() bool { return e.slow }

// Is reports whether e is the constant n.
func (e *Expr) Is(n int64) bool {
	k, ok := e.Int64()
	return ok && k == n
}

// Int64 returns e if it is a whole number that fits.
func (e *Expr) Int64() (int64, bool) {
	if e.Op != Rational || !e.Rat.IsInt() || e.Rat.Num().BitLen() > 62 {
		return 0, false
	}
	return e.Rat.Num().Int64(), true
}

// New applies an operation, and works out what is exact and cheap.
func New(op Op, args ...*Expr) *Expr {
	if simpler := simplify(op, args); simpler != nil {
		return simpler
	}
	return (&Expr{Op: op}).over(args)
}

// Upto returns s up to and including the index last.
func Upto(s *Series, last *Expr) *Expr { return (&Expr{Op: Fold, Series: s}).over([]*Expr{last}) }

// Run returns the result of code at an index.
func Run(code *Code, index *Expr) *Expr { return (&Expr{Op: Opaque, Code: code}).over([]*Expr{index}) }

func (e *Expr) over(args []*Expr) *Expr {
	e.Args = args
	for _, arg := range args {
		e.indices |= arg.indices
		e.slow = e.slow || arg.slow
	}
	e.slow = e.slow || (e.Op == Fold || e.Op == Opaque) && !e.Constant()
	return e
}

// Neg returns -x.
func Neg(x *Expr) *Expr { return New(Mul, Int(-1), x) }

// Sub returns x - y.
func Sub(x, y *Expr) *Expr { return New(Add, x, Neg(y)) }

// Rewrite rebuilds e from the leaves up. Change gets each node with its new arguments, and returns what replaces it.
func Rewrite(e *Expr, change func(*Expr) *Expr) *Expr {
	done := map[*Expr]*Expr{}
	var visit func(e *Expr) *Expr
	visit = func(e *Expr) *Expr {
		if done[e] != nil {
			return done[e]
		}
		args, same := make([]*Expr, len(e.Args)), true
		for i, arg := range e.Args {
			args[i] = visit(arg)
			same = same && args[i] == arg
		}
		rebuilt := e
		switch {
		case same:
		case e.Op == Fold || e.Op == Opaque:
			rebuilt = (&Expr{Op: e.Op, Series: e.Series, Code: e.Code}).over(args)
		default:
			rebuilt = New(e.Op, args...)
		}
		done[e] = change(rebuilt)
		return done[e]
	}
	return visit(e)
}

// Replace puts with in the place of every node of one operation.
func Replace(e *Expr, op Op, with *Expr) *Expr {
	return Rewrite(e, func(node *Expr) *Expr {
		if node.Op == op {
			return with
		}
		return node
	})
}

// Nodes lists the nodes of e once each, arguments first.
func Nodes(e *Expr) (nodes []*Expr) {
	Rewrite(e, func(node *Expr) *Expr {
		nodes = append(nodes, node)
		return node
	})
	return nodes
}
