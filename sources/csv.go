package sources

import (
	"fmt"
	"strings"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// CSV reads tables as people and spreadsheets save them, with commas, semicolons or tabs, and makes an item of each
// row. Item runs on many goroutines at once, and must not keep r. See [Lines] for the paths.
func CSV[T any](item func(r *Row) T, paths ...string) pipeline.Stage[T] {
	return input.Read(func(name, head string, more bool) (*input.Reading[T], error) {
		layout, err := input.Layout(name, head, more, table.Options{})
		if err != nil {
			return nil, err
		}
		return input.Rows(layout, input.KeepTotals, func() input.Gatherer[T] {
			return &rowItems[T]{row: Row{layout: layout, columns: map[string]int{}}, item: item}
		}), nil
	}, paths...)
}

// A Row is one row of a table. Its columns go by name, ignoring case, spaces and underscores if need be. A name that
// the table lacks, or a cell that cannot be read, fails the job with the file, row and column.
type Row struct {
	layout      *table.Layout
	columns     map[string]int
	cells       []string
	heedsTotals bool

	err    error
	faulty int
}

// Text returns a cell as it is written, without quotes or blanks around it.
func (r *Row) Text(column string) string {
	if i, ok := r.find(column); ok {
		return strings.Clone(r.cells[i])
	}
	return ""
}

// Number reads a cell such as 1234.5, 1.234,5 or 20%.
func (r *Row) Number(column string) float64 {
	i, ok := r.find(column)
	if !ok {
		return 0
	}
	x, err := r.layout.Marks[i].Number(r.cells[i])
	r.fail(i, err)
	return x
}

// IsTotal reports whether the row is labelled Total, Sum or the like. Such a row would count others twice, so it
// fails the job unless this is called for it.
func (r *Row) IsTotal() bool {
	r.heedsTotals = true
	return table.IsTotal(r.cells)
}

func (r *Row) find(name string) (int, bool) {
	if i, ok := r.columns[name]; ok {
		return i, true
	}
	i, err := r.layout.Find(name)
	if err != nil {
		r.fail(-1, &pipeline.Fault{Message: err.Error()})
		return 0, false
	}
	r.columns[name] = i
	return i, true
}

func (r *Row) fail(column int, err error) {
	if r.err == nil {
		r.faulty, r.err = column, err
	}
}

type rowItems[T any] struct {
	row  Row
	item func(*Row) T
	input.Batch[T]
}

func (g *rowItems[T]) Add(cells []string) (column int, err error) {
	r := &g.row
	r.cells, r.heedsTotals = cells, false
	g.Batch = append(g.Batch, g.item(r))
	if r.layout.Doubt != nil && len(r.columns) == 0 {
		r.fail(-1, &pipeline.Fault{Message: fmt.Sprintf("%s: %v; if it is not, call a column by its name", r.layout.File, r.layout.Doubt)})
	}
	if !r.heedsTotals && table.IsTotal(cells) {
		r.fail(-1, fmt.Errorf("%w; remove it, or ask Row.IsTotal and decide", table.ErrTotal))
	}
	return r.faulty, r.err
}
