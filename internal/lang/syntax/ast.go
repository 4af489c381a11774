// Package syntax turns the text of a model into a syntax tree.
//
// It enforces the rules that need only the text. Package check resolves names, and the
// lowering checks what needs values. Parentheses leave no node of their own.
package syntax

import "math/big"

// A Node is a File, a Stmt or an Expr, always as a pointer.
type Node interface {
	Pos() Pos
	Text() string
	extent() *span
}

// An Expr is a node that has a value.
type Expr interface {
	Node
	isExpr()
}

// A Stmt is a node that stands on a line of its own.
type Stmt interface {
	Node
	isStmt()
}

type expr struct{ span }

func (*expr) isExpr() {}

type stmt struct{ span }

func (*stmt) isStmt() {}

// A File is a whole model.
type File struct {
	span
	Stmts []Stmt
}

// An Op is an operator, as it is written.
type Op string

// The operators. Sub is also negation, and Add the plus sign.
const (
	Set          Op = "=" // in an Assign only
	Add          Op = "+"
	Sub          Op = "-"
	Mul          Op = "*"
	Div          Op = "/"
	Pow          Op = "^" // also written **
	Less         Op = "<"
	LessEqual    Op = "<="
	Greater      Op = ">"
	GreaterEqual Op = ">="
	Equal        Op = "=="
	NotEqual     Op = "!="
	And          Op = "and"
	Or           Op = "or"
	Not          Op = "not"
	To           Op = "to"
)

// A Number is a literal such as 2e-3, 5% or 20k. It has no sign, and lies within float64's range.
type Number struct {
	expr
	Value   float64 // correctly rounded, with the suffix or % applied
	Decimal string  // the exact value, in a form that package big reads: "15e5" for 1.5M
	Percent bool
	Suffix  string // "k", "M", "B" or ""
}

// Exact returns the number without rounding.
func (n *Number) Exact() *big.Rat {
	exact, _ := new(big.Rat).SetString(n.Decimal)
	return exact
}

// A String is text in quotes, such as a column's name.
type String struct {
	expr
	Value string
}

// A Name is a variable, a parameter or a built-in constant (pi, inf, true, false).
type Name struct {
	expr
	Name string
}

// A Unary is -x, +x or not x.
type Unary struct {
	expr
	Op Op
	X  Expr
}

// A Binary is x Op y, for Add, Sub, Mul, Div, Pow, And, Or and To.
type Binary struct {
	expr
	Op    Op
	OpPos Pos
	X, Y  Expr
}

// A Compare is a comparison or a chain of them: 0 < x <= 1. Ops[i] stands between
// Operands[i] and Operands[i+1].
type Compare struct {
	expr
	Operands []Expr
	Ops      []Op
}

// A Conditional is the expression if Cond then Then else Else.
type Conditional struct {
	expr
	Cond, Then, Else Expr
}

// A Call is Func(Args given Given). Named arguments come last, and no name comes twice.
type Call struct {
	expr
	Func  string
	Args  []Arg
	Given Expr // or nil
}

// An Arg is one argument of a Call.
type Arg struct {
	Pos   Pos
	Name  string // "" if it is given by position
	Value Expr
}

// A List is [a, b, c].
type List struct {
	expr
	Items []Expr
}

// A Generator is [Body for Var in Over] or, without the brackets, a call's only argument.
type Generator struct {
	expr
	Body Expr
	Clause
	Bracketed bool
}

// A Clause is "for Var in Over". Over is a *Range or a list.
type Clause struct {
	Var  *Name
	Over Expr
}

// A Range is From..To. It occurs only as the Over of a Clause.
type Range struct {
	expr
	From, To Expr
}

// An Index is X[Index].
type Index struct {
	expr
	X, Index Expr
}

// A Field is X.Name, a column of a table.
type Field struct {
	expr
	X    Expr
	Name string
}

// An Assign is Name = Value, Name[i][j] += Value and the like.
type Assign struct {
	stmt
	Name    *Name
	Indices []Expr // in the order written
	Op      Op     // Set, Add, Sub, Mul or Div
	Value   Expr
}

// A Param is param Name = Value.
type Param struct {
	stmt
	Name  *Name
	Value Expr
}

// A Data is data Name = "Path".
type Data struct {
	stmt
	Name *Name
	Path string
}

// An Assert is assert Cond, "Message".
type Assert struct {
	stmt
	Cond    Expr
	Message string // may be empty
}

// An If is the statement if Cond { Then } else { Else }. An "else if" is an Else of one If.
type If struct {
	stmt
	Cond       Expr
	Then, Else []Stmt
}

// A For is for Var in Over { Body }.
type For struct {
	stmt
	Clause
	Body []Stmt
}

// A While is while Cond { Body }.
type While struct {
	stmt
	Cond Expr
	Body []Stmt
}

// A Break leaves the innermost loop.
type Break struct{ stmt }

// A Continue starts the next round of the innermost loop.
type Continue struct{ stmt }

// A Return is return Value.
type Return struct {
	stmt
	Value Expr
}

// A Func is fn Name(Params) { Body }. The Body of fn f(x) = value is one Return.
type Func struct {
	stmt
	Name   *Name
	Params []*Name
	Body   []Stmt
}

// An Estimate is estimate Label[Index] = Value for Family within Within.
// In a model with no estimate and no describe, the last line becomes an Implicit one.
type Estimate struct {
	stmt
	Label    string  // the text of Value, unless Named
	Named    bool    // the model gives the Label
	Index    Expr    // set exactly when Family is; the family's variable if none is written
	Value    Expr    // never nil
	Family   *Clause // or nil
	Within   Expr    // or nil
	Relative bool    // Within is a *Number written with %
	Implicit bool    // the word "estimate" was left out
}

// A Describe is describe Value given Given.
type Describe struct {
	stmt
	Value Expr
	Given Expr // or nil
}

// An Unused is an expression on a line of its own. Package check refuses it.
type Unused struct {
	stmt
	Value Expr
}
