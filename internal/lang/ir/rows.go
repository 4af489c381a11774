package ir

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// A rowwise names an operation on whole tables and constants.
type rowwise struct {
	op        kernel.Op
	tables    [3]span
	constants [3]uint64
}

// foldRows works out once for each row what depends only on a random row of some tables, and looks up the result.
func foldRows(body *Region) {
	cells, made := 1<<22, map[rowwise][]float64{} // cells bounds the time and memory spent
	body.Walk(func(step *Node) {
		first := slices.IndexFunc(step.Args, func(arg *Node) bool { return arg.Kind == Lookup })
		if step.Kind != Apply || !step.Varying || first < 0 {
			return
		}
		index, rows, key := step.Args[first].Args[0], len(step.Args[first].Table), rowwise{op: step.Op}
		for i, arg := range step.Args {
			switch {
			case arg.Kind == Const:
				key.constants[i] = math.Float64bits(arg.Value)
			case arg.Kind == Lookup && arg.uses == 1 && arg.Args[0] == index && len(arg.Table) == rows:
				key.tables[i] = span{&arg.Table[0], rows}
			default:
				return
			}
		}
		if made[key] == nil {
			if rows > cells {
				return
			}
			made[key], cells = byRow(step, rows), cells-rows
		}
		step.Kind, step.Table, step.Args = Lookup, made[key], []*Node{index}
	})
}

func byRow(step *Node, rows int) []float64 {
	table, f := make([]float64, rows), step.Op.Func()
	for row := range table {
		var operands [3]float64
		for i, arg := range step.Args {
			if operands[i] = arg.Value; arg.Kind == Lookup {
				operands[i] = arg.Table[row]
			}
		}
		table[row] = f(operands[0], operands[1], operands[2])
	}
	return table
}
