package lower

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// The draws here take lists or have a syntax of their own, so the library cannot hold them.

// interval lowers a to b.
func (l *lowerer) interval(e *syntax.Binary) *ir.Node { return l.draw(l.intervalLaw(e)).number }

func (l *lowerer) intervalLaw(e *syntax.Binary) law {
	a, b := l.number(e.X), l.number(e.Y)
	ends := []shown{{"a", a}, {"b", b}}
	l.require(e, ir.IsFinite, l.apply(e, kernel.Sub, b, a), "a to b needs finite numbers", ends...)
	l.require(e, ir.IsTrue, l.apply(e, kernel.LessEqual, a, b), "a to b needs the smaller number first", ends...)
	u := l.special("interval", "a to b")
	return l.newLaw(e, u, u.functions["positional"], []value{number(a), number(b)})
}

func (l *lowerer) choice(call *syntax.Call) value {
	args := l.arguments(call, []string{"list", "weights"}[:min(max(len(call.Args), 1), 2)])
	length := args[0].length()
	if length < 1 {
		l.fail(call, "choice takes a list of one or more items, as in choice([1, 2, 5])")
	}
	index := l.Const(0)
	switch {
	case len(args) > 1:
		index = l.weightedIndex(call, l.asFlat(call, args[1]), length)
	case length > 1:
		scaled := l.Apply(kernel.Mul, l.Draw(kernel.Uniform), l.Const(math.Nextafter(float64(length), 0)))
		index = l.Apply(kernel.Floor, scaled)
	}
	return l.solid(call, l.element(call, args[0], index, ""))
}

func (l *lowerer) weightedIndex(call *syntax.Call, weights value, length int) *ir.Node {
	if weights.length() != length {
		l.fail(call, "choice has %s and %s", count(length, "item"), count(weights.length(), "weight"))
	}
	l.spend(call, length)
	totals, total := make([]*ir.Node, length), l.Const(0)
	for i := range totals {
		weight := weights.list.item(i).number
		l.require(call, ir.IsTrue, l.apply(call, kernel.LessEqual, l.Const(0), weight), "choice: a weight must not be negative", shown{"weight", weight})
		total = l.Apply(kernel.Add, total, weight)
		totals[i] = total
	}
	l.require(call, ir.IsFinite, l.Apply(kernel.Div, total, total), "choice: the weights must add up to a finite number above 0", shown{"sum", total})
	if weights.constant() && total.Value > 0 && ir.IsFinite.Holds(total.Value) {
		cdf := make([]float64, length-1)
		for i := range cdf {
			cdf[i] = totals[i].Value / total.Value
		}
		l.stateRarest(weights.floats(), total.Value)
		return l.Discrete(cdf, l.Draw(kernel.Uniform))
	}
	point, index := l.Apply(kernel.Mul, l.Draw(kernel.Uniform), total), l.Const(0)
	for _, bound := range totals[:length-1] {
		index = l.Apply(kernel.Add, index, l.Apply(kernel.Less, bound, point))
	}
	return index
}

func (l *lowerer) mvnormal(call *syntax.Call) value {
	args := l.arguments(call, []string{"means", "covariance"})
	means := l.sampled(call, l.asFlat(call, args[0]).numbers(nil))
	if shape, labels := args[1].shape(); labels || !slices.Equal(shape, []int{len(means), len(means)}) {
		l.fail(call, "mvnormal has %s, so its covariance must be %d lists of %[2]d numbers", count(len(means), "mean"), len(means))
	}
	normals := make([]*ir.Node, len(means))
	for i, row := range l.cholesky(call, l.sampled(call, args[1].numbers(nil)), len(means)) {
		l.require(call, ir.IsFinite, means[i], "mvnormal: the means must be finite numbers", shown{"mean", means[i]})
		normals[i] = l.Draw(kernel.Normal)
		means[i] = l.Apply(kernel.Add, means[i], l.dot(row, normals))
	}
	return listOfNodes(means)
}

func (l *lowerer) dot(a, b []*ir.Node) *ir.Node {
	sum := l.Const(0)
	for i := range a {
		if !a[i].Is(0) && !b[i].Is(0) {
			sum = l.Apply(kernel.Add, sum, l.Apply(kernel.Mul, a[i], b[i]))
		}
	}
	return sum
}

// cholesky returns the rows of a lower triangle whose square is the covariance.
// A variable that those before it fix, but for rounding, gets a column of zeros.
func (l *lowerer) cholesky(call *syntax.Call, covariance []*ir.Node, n int) [][]*ir.Node {
	const rounding, residue = 1e-13, 1e-6 // the second is about the root of the first
	const invalid = "mvnormal: the covariance must be positive semidefinite, and no variables have these correlations"
	near := func(x, size *ir.Node, share float64) *ir.Node {
		return l.Apply(kernel.LessEqual, l.Apply(kernel.Abs, x), l.Apply(kernel.Mul, size, l.Const(share)))
	}
	rows, sds := make([][]*ir.Node, n), make([]*ir.Node, n)
	for i := range n {
		l.spend(call, i*i/copiesPerStep)
		variance := covariance[i*n+i]
		sds[i] = l.Apply(kernel.Sqrt, variance)
		l.require(call, ir.IsFinite, sds[i], "mvnormal: a variance must be finite and not negative", shown{"variance", variance})
		for j := range i {
			entry, mirror, size := covariance[i*n+j], covariance[j*n+i], l.Apply(kernel.Mul, sds[i], sds[j])
			if entry != mirror {
				l.require(call, ir.IsTrue, near(l.Apply(kernel.Sub, entry, mirror), size, 1e-9),
					"mvnormal: the covariance must be symmetric", shown{"below the diagonal", entry}, shown{"above it", mirror})
			}
			rest, free := l.Apply(kernel.Sub, entry, l.dot(rows[i], rows[j])), l.Apply(kernel.Less, l.Const(0), rows[j][j])
			l.require(call, ir.IsTrue, l.Apply(kernel.Select, free, free, near(rest, size, residue)), invalid)
			rows[i] = append(rows[i], l.Apply(kernel.Select, free, l.Apply(kernel.Div, rest, rows[j][j]), l.Const(0)))
		}
		rest := l.Apply(kernel.Sub, variance, l.dot(rows[i], rows[i]))
		l.require(call, ir.IsTrue, l.Apply(kernel.LessEqual, l.Apply(kernel.Mul, variance, l.Const(-1e-9)), rest), invalid)
		pivot := l.Apply(kernel.Sqrt, l.Apply(kernel.Max, rest, l.Const(0)))
		rows[i] = append(rows[i], l.Apply(kernel.Select, near(rest, variance, rounding), l.Const(0), pivot))
	}
	return rows
}
