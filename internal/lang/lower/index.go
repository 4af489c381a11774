package lower

import (
	"fmt"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

// place is expr, but leaves a list where it is. It also names the variable that the value is part of, if any.
func (l *lowerer) place(expression syntax.Expr) (v value, name string) {
	switch e := expression.(type) {
	case *syntax.Name:
		return l.read(e), e.Name
	case *syntax.Field:
		v, _ = l.place(e.X)
		return l.dataColumn(e, e.X, v, e.Name), ""
	case *syntax.Index:
		if v, name = l.place(e.X); v.table != nil {
			return l.dataColumn(e, e.X, v, l.text(e.Index, l.expr(e.Index))), ""
		}
		return l.element(e, v, l.index(e.Index, syntax.Excerpt(e.X), v), name), name
	}
	return l.expr(expression), ""
}

// take reads a variable or a part of one.
func (l *lowerer) take(e syntax.Expr) value {
	v, name := l.place(e)
	if v.list != nil {
		l.share(name)
	}
	return l.solid(e, v)
}

// index lowers and checks an index into v, and returns it counted from 0.
func (l *lowerer) index(e syntax.Expr, owner string, v value) *ir.Node {
	switch v.length() {
	case -1:
		l.fail(e, "only a list takes an index, and %s is %s", owner, v.noun())
	case 0:
		l.fail(e, "%s is empty, so it takes no index", owner)
	}
	index := l.whole(e, "an index")
	inside := l.Apply(kernel.Mul, l.Apply(kernel.LessEqual, l.Const(1), index), l.Apply(kernel.LessEqual, index, l.Const(float64(v.length()))))
	if !inside.Is(1) {
		message := fmt.Sprintf("the index is out of bounds: %s runs from 1 to %d", owner, v.length())
		l.require(e, ir.IsTrue, inside, message, shown{"index", index})
	}
	if inside.Is(0) { // in a branch, which no sample may take
		return l.Const(0)
	}
	return l.Apply(kernel.Sub, index, l.Const(1))
}

// element is the item of a list at an index counted from 0, which is in range.
func (l *lowerer) element(at syntax.Node, v value, index *ir.Node, name string) value {
	if v.list != nil && index.Kind == ir.Const {
		return v.list.item(int(index.Value))
	}
	if best, ok := l.extremes[index]; ok && v.list != nil && v.length() == len(best.of) && v.list.item(0).number != nil && slices.Equal(v.numbers(nil), best.of) {
		return number(best.item(l))
	}
	if v = l.indexable(at, v, name); v.view != nil {
		return l.fetch(l.row(v.view, index))
	}
	chosen := v.list.item(0)
	for i := 1; i < v.length(); i++ {
		chosen = l.selected(at, l.isAt(index, i), v.list.item(i), chosen)
	}
	return chosen
}

func (l *lowerer) isAt(index *ir.Node, i int) *ir.Node {
	return l.Apply(kernel.Equal, index, l.Const(float64(i)))
}

func (l *lowerer) selected(at syntax.Node, condition *ir.Node, then, otherwise value) value {
	if !sameShape(then, otherwise) {
		l.fail(at, "with an index that is not a constant, the items must be numbers, or rows of one length")
	}
	others := otherwise.numbers(nil)
	return then.mapped(func(node *ir.Node) *ir.Node {
		other := others[0]
		others = others[1:]
		return l.apply(at, kernel.Select, condition, node, other)
	})
}

// An owner marks the lists that only one variable can see, which may change in place.
type owner struct{ name string }

// share ends a variable's sole hold on its lists.
func (l *lowerer) share(name string) {
	delete(l.frame.owners, name)
	delete(l.top.owners, name)
}

func (l *lowerer) assignItem(s *syntax.Assign) {
	f, name := l.frame, s.Name.Name
	item := l.expr(s.Value) // first, since it may read the list
	whole := l.read(s.Name)
	indices, part := make([]*ir.Node, len(s.Indices)), whole
	for i, e := range s.Indices {
		indices[i] = l.index(e, name, part)
		if indices[i].Kind != ir.Const && whole.size() > selectable {
			l.wantMemory(name)
		}
		part = l.element(e, part, indices[i], name)
	}
	if s.Op != syntax.Set {
		item = number(l.arithmetic(s, s.Op, l.asNumber(s, part), l.asNumber(s.Value, item)))
	}
	if whole.view != nil {
		target := whole.view
		for _, index := range indices {
			target = l.row(target, index)
		}
		if shape, _ := item.shape(); !slices.Equal(shape, target.shape) || shape == nil && item.number == nil {
			l.fail(s, "%s takes an index that is not a constant, so its items must keep their shape", name)
		}
		l.write(s, target, item)
		return
	}
	if f.depth > 0 || f.owners[name] == nil { // a branch or loop needs the old list too
		if f.owners == nil {
			f.owners = map[string]*owner{}
		}
		f.owners[name] = &owner{name}
	}
	f.assign(name, l.replaced(s, whole, indices, item, f.owners[name]))
}

// replaced is v with the item at the indices changed. Lists that belong to by change in place.
func (l *lowerer) replaced(at syntax.Node, v value, indices []*ir.Node, item value, by *owner) value {
	if len(indices) == 0 {
		return item
	}
	if indices[0].Kind != ir.Const {
		items := slices.Clone(v.list.all())
		for i, old := range items {
			items[i] = l.selected(at, l.isAt(indices[0], i), l.replaced(at, old, indices[1:], item, &owner{}), old)
		}
		return listOf(items)
	}
	if v.list.owner != by {
		l.spend(at, v.length()/copiesPerStep)
		l.copied += v.length()
		v = listOf(slices.Clone(v.list.all()))
		v.list.owner = by
	}
	slot := &v.list.items[int(indices[0].Value)]
	v.list.count(*slot, -1)
	*slot, v.list.floats = l.replaced(at, *slot, indices[1:], item, by), nil
	v.list.count(*slot, 1)
	return v
}
