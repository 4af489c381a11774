package lower

import (
	"slices"

	"github.com/settle-engine/settle/internal/lang/ir"
)

// A value has one field set. The zero value is that of a variable not yet set.
type value struct {
	number *ir.Node
	label  *ir.Node // text, as its place in the lowerer's labels
	list   *list
	view   *view // only in a variable or a place; l.expr gives a list instead
	table  *dataset
	broken string // why the variable cannot be read
}

// A list is not changed once another variable may see it, so that copying one is free.
type list struct {
	items  []value   // nil in a column of data, until they are asked for
	floats []float64 // every number in order, once a constant list has been asked for them
	length int
	size   int // of the numbers and labels in it, at any depth
	random int // of the items that are not constant
	owner  *owner
}

func number(node *ir.Node) value { return value{number: node} }

func listOf(items []value) value {
	made := &list{items: items, length: len(items)}
	for _, item := range items {
		made.count(item, 1)
	}
	return value{list: made}
}

func listOfNodes(nodes []*ir.Node) value {
	items := make([]value, len(nodes))
	for i, node := range nodes {
		items[i] = number(node)
	}
	return listOf(items)
}

func listOfFloats(floats []float64) value {
	return value{list: &list{floats: floats, length: len(floats), size: len(floats)}}
}

func (l *list) count(item value, times int) {
	l.size += times * item.size()
	if !item.constant() {
		l.random += times
	}
}

func (l *list) item(i int) value {
	if l.items == nil {
		return number(ir.Number(l.floats[i]))
	}
	return l.items[i]
}

func (l *list) all() []value {
	if l.items == nil {
		items := make([]value, l.length)
		for i := range items {
			items[i] = l.item(i)
		}
		l.items = items
	}
	return l.items
}

func (v value) set() bool { return v != value{} }

func (v value) size() int {
	if v.list != nil {
		return v.list.size
	}
	return 1
}

func (v value) constant() bool {
	switch {
	case v.list != nil:
		return v.list.random == 0
	case v.number != nil:
		return v.number.Kind == ir.Const
	case v.label != nil:
		return v.label.Kind == ir.Const
	}
	return v.table != nil
}

// length is the number of items in a list, or -1 for anything else.
func (v value) length() int {
	switch {
	case v.list != nil:
		return v.list.length
	case v.view != nil:
		return v.view.shape[0]
	}
	return -1
}

func (v value) noun() string {
	switch {
	case v.number != nil:
		return "a number"
	case v.label != nil:
		return "text"
	case v.table != nil:
		return "a table"
	}
	return "a list"
}

// numbers appends every number in v to nodes.
func (v value) numbers(nodes []*ir.Node) []*ir.Node {
	if v.number != nil {
		return append(nodes, v.number)
	}
	if v.list != nil {
		for _, item := range v.list.all() {
			nodes = item.numbers(nodes)
		}
	}
	return nodes
}

// mapped returns a value of v's shape, with each number changed.
func (v value) mapped(change func(*ir.Node) *ir.Node) value {
	if v.number != nil {
		return number(change(v.number))
	}
	if v.list == nil {
		return v
	}
	items := make([]value, v.list.length)
	for i, item := range v.list.all() {
		items[i] = item.mapped(change)
	}
	return listOf(items)
}

// refilled returns a value of v's shape, taking its numbers from the front of nodes.
func (v value) refilled(nodes *[]*ir.Node) value {
	return v.mapped(func(*ir.Node) *ir.Node {
		next := (*nodes)[0]
		*nodes = (*nodes)[1:]
		return next
	})
}

func sameShape(a, b value) bool {
	if a == b || a.list == nil || b.list == nil {
		return a == b || a.number != nil && b.number != nil
	}
	return slices.EqualFunc(a.list.all(), b.list.all(), sameShape)
}

// shape gives the length at each depth of a list that holds only numbers or only
// labels, in rows of equal length. It is nil for anything else.
func (v value) shape() (shape []int, labels bool) {
	if v.list == nil || v.list.length == 0 {
		return nil, false
	}
	if v.list.items == nil {
		return []int{v.list.length}, false
	}
	for i, item := range v.list.items {
		inner, text := item.shape()
		if text = text || item.label != nil; inner == nil && item.number == nil && item.label == nil {
			return nil, false
		}
		if i > 0 && (!slices.Equal(inner, shape) || text != labels) {
			return nil, false
		}
		shape, labels = inner, text
	}
	return append([]int{v.list.length}, shape...), labels
}

// floats gives the numbers, or the labels' places, of a constant list.
func (v value) floats() []float64 {
	if v.list.floats == nil {
		for _, item := range v.list.items {
			switch {
			case item.list != nil:
				v.list.floats = append(v.list.floats, item.floats()...)
			case item.label != nil:
				v.list.floats = append(v.list.floats, item.label.Value)
			default:
				v.list.floats = append(v.list.floats, item.number.Value)
			}
		}
	}
	return v.list.floats
}
