package lane

import (
	"cmp"
	"fmt"
	"slices"
)

// A Role says how package kernel reaches a kernel.
type Role uint8

// The roles.
const (
	AsOp       Role = iota // through the Op constant of the same name
	AsLoop                 // by a direct call
	AsFunction             // as a function of one lane, from hand-written Go
)

// A Mix says which arguments are scalars: bit i stands for argument i.
type Mix uint8

// Scalar reports whether argument i is a scalar.
func (m Mix) Scalar(i uint64) bool { return m>>i&1 != 0 }

// A Kernel is a loop over lanes.
type Kernel struct {
	Name   string
	Role   Role
	Params []string
	Mixes  []Mix // the forms to emit

	Result *Node // stored in each lane of the destination, if set
	Stop   *Node // a mask: the loop returns at or shortly before the first lane where it holds
	Keep   *Node // a mask: the loop appends the positions where it holds
	Flag   *Node // a mask that seldom holds: the loop appends a kernel.laneSet for each pass in which it does

	// A kernel with state works on rows of Width lanes. Each lane of a row hands
	// its state to the same lane of the next row, whatever the hardware's width.
	Width int
	State []*Node
	Next  []*Node

	Interleave int // how many vectors to work on at once; 0 means 4

	Linear  bool // it is the loop of kernel.Linear, which has no description
	Window  bool // likewise, of kernel.Window
	Deal    bool // likewise, of kernel.Ladder
	Moments bool // it is the loop of kernel.Moments, whose description serves Go alone
}

// Arg adds an argument.
func (k *Kernel) Arg(name string) Float {
	k.Params = append(k.Params, name)
	return Float{node(OpArg, TypeFloat, uint64(len(k.Params)-1))}
}

// RowArg adds an argument with one value for each row of Width lanes.
func (k *Kernel) RowArg(name string) Float {
	arg := k.Arg(name)
	arg.Op = OpRowArg
	return arg
}

// PerRow reports whether argument i is a RowArg.
func (k *Kernel) PerRow(i int) bool {
	return slices.ContainsFunc(Reach(k.Roots(), AllArgs), func(n *Node) bool { return n.Op == OpRowArg && n.Imm == uint64(i) })
}

// Carry adds a word of state, and returns its value at the start of a row.
func (k *Kernel) Carry(t Type) *Node {
	k.State = append(k.State, node(OpState, t, uint64(len(k.State))))
	return k.State[len(k.State)-1]
}

// Roots lists the nodes that the kernel exists to compute.
func (k *Kernel) Roots() []*Node {
	roots := append([]*Node{k.Result, k.Stop, k.Keep, k.Flag}, k.Next...)
	return slices.DeleteFunc(roots, func(n *Node) bool { return n == nil })
}

// Simplify makes equal nodes one, so that a description may repeat itself freely.
func (k *Kernel) Simplify() {
	first := map[string]*Node{}
	merged := map[*Node]*Node{}
	for _, n := range Reach(append(k.Roots(), k.State...), AllArgs) {
		for i, arg := range n.Args {
			n.Args[i] = merged[arg]
		}
		key := fmt.Sprintf("%d %d %d %p %s %v", n.Op, n.Type, n.Imm, n.Table, n.Func, n.Args)
		if first[key] == nil {
			first[key] = n
		}
		merged[n] = first[key]
	}
	k.Result, k.Stop, k.Keep, k.Flag = merged[k.Result], merged[k.Stop], merged[k.Keep], merged[k.Flag]
	for i, n := range k.Next {
		k.Next[i] = merged[n]
	}
}

// AllArgs follows every edge of a graph.
func AllArgs(n *Node) []*Node { return n.Args }

// UsualArgs follows the edges that are needed when nothing rare happens.
func UsualArgs(n *Node) []*Node {
	switch n.Op {
	case OpRare:
		return []*Node{n.Args[0], n.Args[2]}
	case OpEscape:
		return n.Args[:2]
	default:
		return n.Args
	}
}

// Reach lists roots and all that they depend on by way of edges, in the order of their making.
func Reach(roots []*Node, edges func(*Node) []*Node) []*Node {
	var nodes []*Node
	seen := map[*Node]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; !seen[n] {
			seen[n] = true
			nodes = append(nodes, n)
			pending = append(pending, edges(n)...)
		}
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.order, b.order) })
	return nodes
}

// Cost estimates the cycles that 8 lanes take on a processor with four 256-bit
// pipes, two of which multiply.
func (k *Kernel) Cost() int {
	var all, multiplies, divides int
	for _, n := range Reach(k.Roots(), UsualArgs) {
		switch n.Op {
		case OpConst, OpArg, OpRowArg, OpState, OpCast, OpAhead:
			continue
		case OpMul, OpMulAdd, OpMulSub, OpNegMulAdd, OpSelect:
			multiplies++
		case OpDiv:
			divides += 9
		case OpSqrt:
			divides += 17
		case OpEntry, OpFetch:
			all += 4
		case OpPick, OpRow:
			all += 8
		default:
		}
		all++
	}
	return max(2, (2*all+2)/3, multiplies, divides)
}
