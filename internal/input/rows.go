package input

import (
	"errors"
	"fmt"

	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// Totals says what to do with rows that are labelled Total.
type Totals int

// By default, such a row is refused.
const (
	AskTotals Totals = iota
	KeepTotals
	SkipTotals
)

// A Gatherer turns rows into batches of items.
type Gatherer[T any] interface {
	// Add takes a row with one cell for each column. With an error it says
	// which column is at fault, or -1. A *pipeline.Fault is not placed.
	Add(cells []string) (column int, err error)
	// Flush emits the rows so far.
	Flush(emit func([]T) error) error
}

// Layout is table.Detect, but while more may come it waits for a row under the
// header, without which a title could pass for one.
func Layout(name, head string, more bool, o table.Options) (*table.Layout, error) {
	l, err := table.Detect(name, head, more, o)
	if err != nil {
		return nil, err
	}
	if s := (table.Scanner{Dialect: l.Dialect, Text: head, More: more, End: l.Offset}); more && !s.Scan() && !s.Unclosed {
		return nil, table.ErrEmpty
	}
	return l, nil
}

// Rows reads a table.
func Rows[T any](l *table.Layout, totals Totals, newGatherer func() Gatherer[T]) *Reading[T] {
	return &Reading[T]{Offset: l.Offset, Newline: l.Newline, Quoting: &l.Dialect, NewParser: func() Parser[T] {
		p := &rowParser[T]{Layout: l, totals: totals, gatherer: newGatherer()}
		return p.parse
	}}
}

type rowParser[T any] struct {
	*table.Layout
	totals   Totals
	gatherer Gatherer[T]

	scanner table.Scanner
}

func (p *rowParser[T]) parse(text string, ending Ending, emit func([]T) error) (int, error) {
	s := &p.scanner
	*s = table.Scanner{Dialect: p.Dialect, Text: text, More: ending == More, Cells: s.Cells}
	for rows := 1; s.Scan(); rows++ {
		if column, err := p.add(s.Cells); err != nil {
			return 0, p.misread(column, err)
		}
		if rows%batchSize == 0 {
			if err := p.gatherer.Flush(emit); err != nil {
				return 0, err
			}
		}
	}
	if s.Unclosed {
		return 0, p.misread(-1, table.ErrUnclosed)
	}
	return s.End, p.gatherer.Flush(emit)
}

func (p *rowParser[T]) add(cells []string) (column int, err error) {
	if len(cells) != len(p.Names) {
		if cells, err = p.Fit(cells); err != nil {
			return -1, err
		}
	}
	if p.RepeatsHeader(cells) {
		return 0, nil
	}
	if p.totals != KeepTotals && table.IsTotal(cells) {
		if p.totals == SkipTotals {
			return 0, nil
		}
		return -1, fmt.Errorf("%w; say --totals skip or --totals keep", table.ErrTotal)
	}
	return p.gatherer.Add(cells)
}

func (p *rowParser[T]) misread(column int, err error) error {
	if _, whole := errors.AsType[*pipeline.Fault](err); whole {
		return err
	}
	return &Misread{p.scanner.Start, func(line int) error { return p.Fault(line, column, err) }}
}
