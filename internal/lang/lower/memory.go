package lower

import (
	"fmt"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

const (
	// Up to this size a random index selects among a list's numbers. Beyond it the list lives in memory.
	selectable = 8
	maxStored  = 250_000 // numbers in memory for each sample
)

// A view is a list, or a row of one, whose numbers lie side by side in an array or a constant table.
type view struct {
	array  *ir.Array
	table  []float64
	labels bool
	shape  []int
	offset *ir.Node
}

// A variable names one variable of one function, or of the top level.
type variable struct {
	function *syntax.Func
	name     string
}

// needsMemory is the panic that starts the lowering again, with a variable in memory from its first assignment.
type needsMemory variable

func stride(shape []int) int {
	size := 1
	for _, length := range shape[1:] {
		size *= length
	}
	return size
}

// row is the view's item at an index counted from 0, as a view even if it is one number.
func (l *lowerer) row(v *view, index *ir.Node) *view {
	inner := *v
	inner.shape = v.shape[1:]
	inner.offset = l.Apply(kernel.Add, v.offset, l.Apply(kernel.Mul, index, l.Const(float64(stride(v.shape)))))
	return &inner
}

// fetch reads a view of one number, and leaves any other as it is.
func (l *lowerer) fetch(v *view) value {
	switch {
	case len(v.shape) > 0:
		return value{view: v}
	case v.array != nil:
		return number(l.loadCell(v))
	case v.labels:
		return value{label: l.Lookup(v.table, v.offset)}
	}
	return number(l.Lookup(v.table, v.offset))
}

// solid copies a view into a list.
func (l *lowerer) solid(at syntax.Node, v value) value {
	if v.view == nil {
		return v
	}
	items := make([]value, v.length())
	l.spend(at, len(items))
	for i := range items {
		items[i] = l.solid(at, l.fetch(l.row(v.view, l.Const(float64(i)))))
	}
	return listOf(items)
}

func (l *lowerer) write(at syntax.Node, to *view, v value) {
	l.spend(at, v.size())
	for i, node := range l.sampled(at, v.numbers(nil)) {
		l.Store(to.array, l.Apply(kernel.Add, to.offset, l.Const(float64(i))), node)
	}
}

func (l *lowerer) allocate(shape []int) *view {
	return &view{array: &ir.Array{Len: shape[0] * stride(shape)}, shape: shape, offset: l.Const(0)}
}

func (l *lowerer) loadCell(v *view) *ir.Node {
	if !v.array.Loaded() {
		l.stored += v.array.Len
	}
	if l.stored > maxStored {
		l.fail(l.last, "the lists that change within a sample hold more than %d numbers", maxStored)
	}
	return l.Load(v.array, v.offset)
}

// indexable returns a list in the form that suits an index not known until the model runs.
// Name is the variable that holds it, if one does.
func (l *lowerer) indexable(at syntax.Node, v value, name string) value {
	if v.view != nil {
		return v
	}
	if known := l.views[v.list]; known != nil {
		return value{view: known}
	}
	shape, labels := v.shape()
	switch {
	case shape == nil || labels && !v.constant():
		l.fail(at, "a list needs items of one kind, in rows of one length, to take an index that is not a constant")
	case v.constant():
		l.views[v.list] = &view{table: v.floats(), labels: labels, shape: shape, offset: l.Const(0)}
		v.list.owner = nil // the table would not follow a change
		return value{view: l.views[v.list]}
	case v.size() <= selectable:
		return v
	case name != "":
		l.wantMemory(name)
	}
	copied := l.allocate(shape)
	l.write(at, copied, v)
	return value{view: copied}
}

// wantMemory starts the lowering again, unless the variable is known to need memory already.
func (l *lowerer) wantMemory(name string) {
	if wanted := (variable{l.frame.function, name}); !l.inMemory[wanted] {
		panic(needsMemory(wanted))
	}
}

// set assigns a whole variable. One in memory keeps its array for each shape, so both arms of a branch agree on it.
func (l *lowerer) set(at syntax.Node, name string, v value) {
	f := l.frame
	if v.size() > selectable && l.inMemory[variable{f.function, name}] {
		if shape, labels := v.shape(); shape != nil && !labels {
			key := fmt.Sprint(name, shape)
			if f.arrays[key] == nil {
				if f.arrays == nil {
					f.arrays = map[string]*view{}
				}
				f.arrays[key] = l.allocate(shape)
			}
			l.write(at, f.arrays[key], v)
			v = value{view: f.arrays[key]}
		}
	}
	f.assign(name, v)
}
