package lower

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/table"
)

// A dataset is a table whose columns are read when the model first uses them, so that an unused one may hold anything.
type dataset struct {
	*table.Table
	columns map[int]value
}

func (l *lowerer) data(s *syntax.Data) {
	name := s.Name.Name
	path := cmp.Or(l.options.Set[name], s.Path)
	text, ok := l.options.Data[name]
	if !ok {
		l.fail(s, "the contents of %q did not come with the model", path)
	}
	parsed, err := table.Parse(path, text)
	if err != nil {
		l.fail(s, "%v", err)
	}
	l.frame.assign(name, value{table: &dataset{parsed, map[int]value{}}})
}

func (l *lowerer) dataColumn(at, source syntax.Expr, v value, name string) value {
	if v.table == nil {
		l.fail(at, "only a table has columns, and %s is %s", syntax.Excerpt(source), v.noun())
	}
	column, err := v.table.Find(name)
	if err == nil && !v.table.columns[column].set() {
		v.table.columns[column], err = l.readColumn(v.table.Table, column)
	}
	if err != nil {
		l.fail(at, "%v", err)
	}
	return v.table.columns[column]
}

func (l *lowerer) readColumn(t *table.Table, column int) (value, error) {
	if !t.IsText(column) {
		floats, err := t.Numbers(column)
		return listOfFloats(floats), err
	}
	items := make([]value, t.Rows())
	for i, text := range t.Texts(column) {
		items[i], l.inData[text], l.inData[loosely(text)] = l.label(text), text, cmp.Or(l.inData[loosely(text)], text)
	}
	return listOf(items), nil
}

// loosely is text without its case and spaces, marked so as to equal no cell.
func loosely(text string) string {
	return "\x00" + strings.ToLower(strings.Join(strings.Fields(text), ""))
}

// refuseNearMiss catches text that would silently equal no cell, though one differs only in case or spaces.
func (l *lowerer) refuseNearMiss(e syntax.Expr) {
	if text, ok := e.(*syntax.String); ok && l.inData[text.Value] == "" && l.inData[loosely(text.Value)] != "" {
		l.fail(e, "no cell of the data reads %q; did you mean %s?", text.Value, table.Quote(l.inData[loosely(text.Value)]))
	}
}

func (l *lowerer) label(text string) value {
	if l.labelOf[text] == nil {
		l.labelOf[text], l.labels = ir.Number(float64(len(l.labels))), append(l.labels, text)
	}
	return value{label: l.labelOf[text]}
}

func (l *lowerer) text(at syntax.Expr, v value) string {
	if v.label == nil || !v.constant() {
		l.fail(at, `a column's name is text in quotes, as in claims["Paid out"]`)
	}
	return l.labels[int(v.label.Value)]
}

// show writes a constant as a model would.
func (l *lowerer) show(v value) string {
	switch {
	case v.number != nil:
		return ir.FormatNumber(v.number.Value)
	case v.label != nil:
		return strconv.Quote(l.labels[int(v.label.Value)])
	case v.table != nil:
		return "a table"
	}
	items := make([]string, v.length())
	for i := range items {
		items[i] = l.show(v.list.item(i))
	}
	return "[" + strings.Join(items, ", ") + "]"
}
