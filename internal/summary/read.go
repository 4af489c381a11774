package summary

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/internal/table"
)

// keySeparator joins the labels of a group. It sorts before all text.
const keySeparator = "\x00"

// rows are a batch, by column. A missing number is NaN, and a missing text is empty.
type rows struct {
	keys    []string
	numbers [][]float64
	texts   [][]string
	places  []int32 // room for the place of each row's group
}

// A binding says where one input has the columns of a plan.
type binding struct {
	by, numbers, texts []int
	marks              []table.Mark
	skipMissing        bool
	byName             bool // the query calls a column by its name, which shows that there is a header
}

func (p *plan) format(name, head string, more bool) (*input.Reading[*rows], error) {
	reading, err := p.reading(name, head, more)
	if err == nil {
		reading.Lend = true // every measure copies or hashes the text that it keeps
	}
	return reading, err
}

func (p *plan) reading(name, head string, more bool) (*input.Reading[*rows], error) {
	start := strings.TrimSpace(head)
	switch {
	case p.Words:
		return p.words(name)
	case start == "":
		return nil, table.ErrEmpty
	case start[0] == '{' && p.Table.Separator == 0:
		return p.jsonLines(name, head, more)
	case start[0] == '[' && strings.HasPrefix(strings.TrimSpace(start[1:]), "{"):
		return nil, fmt.Errorf("%s is one JSON array; write an object on each line, as `jq -c '.[]'` does", name)
	}
	layout, err := input.Layout(name, head, more, p.Table)
	if err != nil {
		return nil, err
	}
	b, err := p.bind(layout)
	if err != nil {
		return nil, err
	}
	first := table.Scanner{Dialect: layout.Dialect, Text: head, End: layout.Offset}
	if layout.Header && !b.byName && first.Scan() && !slices.ContainsFunc(first.Cells, table.IsNumber) {
		p.headerAssumed.Store(true)
	}
	return input.Rows(layout, p.Totals, b.newGatherer), nil
}

func (p *plan) bind(l *table.Layout) (*binding, error) {
	b := &binding{marks: l.Marks, skipMissing: p.SkipMissing}
	var err error
	find := func(names []string) (columns []int) {
		for _, name := range names {
			column, byName, failure := findColumn(l, name, b.by)
			if err == nil {
				err = failure
			}
			columns, b.byName = append(columns, column), b.byName || byName
		}
		return columns
	}
	b.by = find(p.By)
	b.numbers, b.texts = find(p.numbers), find(p.texts)
	if err == nil && l.Doubt != nil && !b.byName {
		return nil, fmt.Errorf("%s: %w; say --no-header if it is, and else call a column by its name", l.File, l.Doubt)
	}
	return b, err
}

// findColumn takes a name, or a number from 1. No name stands for the only column that is not grouped by.
func findColumn(l *table.Layout, name string, by []int) (column int, byName bool, err error) {
	if name != "" {
		column, err = l.Find(name)
		if n, notWhole := strconv.Atoi(name); notWhole == nil && n >= 1 && n <= len(l.Names) {
			if err != nil {
				column = n - 1
			}
			return column, false, nil
		}
		return column, true, err
	}
	var free []int
	for i := range l.Names {
		if !slices.Contains(by, i) {
			free = append(free, i)
		}
	}
	switch len(free) {
	case 0:
		if len(l.Names) == 1 {
			return 0, false, nil
		}
		free = by
	case 1:
		return free[0], false, nil
	}
	return 0, false, fmt.Errorf("%s has several columns; name one in each statistic, as in mean(%s)", l.File, table.Quote(l.Names[free[len(free)-1]]))
}

// A gatherer collects the columns of a binding.
type gatherer struct {
	*binding
	rows
	joined []byte
	ends   []int // of the keys in joined
}

func (b *binding) newGatherer() input.Gatherer[*rows] {
	return &gatherer{binding: b, rows: rows{numbers: make([][]float64, len(b.numbers)), texts: make([][]string, len(b.texts))}}
}

var errEmptyCell = errors.New("the cell is empty")

func (g *gatherer) Add(cells []string) (column int, err error) {
	for i, column := range g.binding.numbers {
		cell := cells[column]
		x := math.NaN()
		if !g.skipMissing || cell != "" && !table.IsMissing(cell) {
			if x, err = g.marks[column].Number(cell); err != nil {
				return column, advise(cell, err)
			}
		}
		g.rows.numbers[i] = append(g.rows.numbers[i], x)
	}
	for i, column := range g.binding.texts {
		cell := cells[column]
		if g.skipMissing && table.IsMissing(cell) {
			cell = ""
		}
		g.rows.texts[i] = append(g.rows.texts[i], cell)
	}
	switch len(g.by) {
	case 0:
		g.keys = append(g.keys, "")
	case 1:
		g.keys = append(g.keys, cells[g.by[0]])
	default:
		for _, column := range g.by {
			if strings.Contains(cells[column], keySeparator) {
				return column, errors.New("the label holds a zero byte")
			}
			g.joined = append(append(g.joined, cells[column]...), keySeparator...)
		}
		g.joined = g.joined[:len(g.joined)-1]
		g.ends = append(g.ends, len(g.joined))
	}
	return 0, nil
}

// advise adds the flag that gets past a cell.
func advise(cell string, err error) error {
	switch {
	case cell == "":
		return fmt.Errorf("%w; --skip-missing passes over such cells", errEmptyCell)
	case table.IsMissing(cell):
		return fmt.Errorf("%w; --skip-missing passes over such cells", err)
	case table.IsNumber(cell):
		return fmt.Errorf("%w, or say --decimal point or --decimal comma", err)
	}
	return err
}

func (g *gatherer) Flush(emit func([]*rows) error) error {
	joined, from := string(g.joined), 0
	for _, end := range g.ends {
		g.keys, from = append(g.keys, joined[from:end]), end
	}
	err := emit([]*rows{&g.rows})
	g.keys, g.joined, g.ends = g.keys[:0], g.joined[:0], g.ends[:0]
	for i := range g.rows.numbers {
		g.rows.numbers[i] = g.rows.numbers[i][:0]
	}
	for i := range g.rows.texts {
		g.rows.texts[i] = g.rows.texts[i][:0]
	}
	return err
}

// words hands on the parser's own batches, as every column is the word.
func (p *plan) words(name string) (*input.Reading[*rows], error) {
	if _, err := p.bind(&table.Layout{File: "--words", Names: []string{"word"}}); err != nil {
		return nil, err
	}
	if len(p.numbers) > 0 || len(p.By) > 1 {
		return nil, errors.New("--words gives one column, of text: its statistics are count, distinct and top")
	}
	words, err := input.Words(name, "", false)
	return &input.Reading[*rows]{Newline: words.Newline, Ends: words.Ends, NewParser: func() input.Parser[*rows] {
		parse, batch, noKeys := words.NewParser(), []*rows{{texts: make([][]string, len(p.texts))}}, []string(nil)
		return func(text string, ending input.Ending, emit func([]*rows) error) (int, error) {
			return parse(text, ending, func(words []string) error {
				r := batch[0]
				if r.keys = words; len(p.By) == 0 {
					noKeys = slices.Grow(noKeys[:0], len(words))
					r.keys = noKeys[:len(words)]
				}
				for i := range r.texts {
					r.texts[i] = words
				}
				return emit(batch)
			})
		}
	}}, err
}
