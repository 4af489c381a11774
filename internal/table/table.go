// Package table reads tables as people and spreadsheets save them. Parse
// holds a whole table. Detect, Scanner and Mark are its parts, for input that
// is read piece by piece.
package table

import (
	"fmt"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits. MaxBytes and MaxCells bind only Parse.
const (
	MaxBytes   = 16 << 20
	MaxCells   = 1 << 23
	MaxQuoted  = 1 << 20 // bytes in a cell in quotes
	MaxColumns = 1 << 14
)

// Decoder turns text with a byte-order mark into UTF-8, and leaves other text alone.
func Decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// A Table is a whole table in memory.
type Table struct {
	layout *Layout
	lines  []int // of each row
	text   string
	ends   []uint32 // where each cell ends in text, row by row, after a 0
}

// Parse reads a table. The file's name is for messages.
func Parse(file string, text []byte) (*Table, error) {
	t, err := ParseMaybeEmpty(file, text)
	if err == nil && t.Rows() == 0 {
		return nil, fmt.Errorf("%s %w under its header", file, ErrEmpty)
	}
	return t, err
}

// ParseMaybeEmpty is Parse for a table that may have a header and no rows.
func ParseMaybeEmpty(file string, text []byte) (*Table, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a table", file, MaxBytes>>20)
	}
	text, _, err := transform.Bytes(Decoder(), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	l, err := Detect(file, string(text), false, Options{})
	if err != nil {
		return nil, err
	}
	if l.nameless {
		return nil, fmt.Errorf("%s: %w; correct it, or if it is a name, start it with a letter", file, l.Doubt)
	}
	t := &Table{layout: l, ends: []uint32{0}}
	var kept []byte
	s := Scanner{Dialect: l.Dialect, Text: string(text), End: l.Offset}
	for line, counted := 1, 0; s.Scan(); counted = s.Start {
		line += s.Lines(counted, s.Start)
		cells, err := l.Fit(s.Cells)
		if err != nil {
			return nil, l.Fault(line, -1, err)
		}
		if l.RepeatsHeader(cells) {
			continue
		}
		if IsTotal(cells) {
			return nil, l.Fault(line, -1, fmt.Errorf("%w; remove it, or if it is data, rename it", ErrTotal))
		}
		if len(t.ends)+len(cells) > MaxCells {
			return nil, fmt.Errorf("%s has more than %d cells, the limit for a table", file, MaxCells)
		}
		for _, cell := range cells {
			kept = append(kept, cell...)
			t.ends = append(t.ends, uint32(len(kept)))
		}
		t.lines = append(t.lines, line)
	}
	if s.Unclosed {
		return nil, l.Fault(s.Line(), -1, ErrUnclosed)
	}
	t.text = string(kept)
	return t, nil
}

// Names returns the columns' names.
func (t *Table) Names() []string { return slices.Clone(t.layout.Names) }

// Rows counts the rows under the header, without the empty ones.
func (t *Table) Rows() int { return len(t.lines) }

// Find returns the column of a name, as [Layout.Find] does.
func (t *Table) Find(name string) (column int, err error) { return t.layout.Find(name) }

func (t *Table) cell(row, column int) string {
	i := row*len(t.layout.Names) + column
	return t.text[t.ends[i]:t.ends[i+1]]
}

// Texts returns a column as it is written.
func (t *Table) Texts(column int) []string {
	texts := make([]string, t.Rows())
	for row := range texts {
		texts[row] = t.cell(row, column)
	}
	return texts
}

// Numbers returns a column as numbers. Its error names the file, row and
// column of a cell that is empty, in doubt or no number.
func (t *Table) Numbers(column int) ([]float64, error) {
	numbers := make([]float64, t.Rows())
	for row := range numbers {
		var err error
		if numbers[row], err = t.layout.Marks[column].Number(t.cell(row, column)); err != nil {
			return nil, t.layout.Fault(t.lines[row], column, err)
		}
	}
	return numbers, nil
}

// IsText reports whether a column holds labels, rather than numbers with a
// typo: whether most of the cells that are filled in are no numbers.
func (t *Table) IsText(column int) bool {
	lead := 0
	for row := range t.Rows() {
		if cell := t.cell(row, column); IsNumber(cell) {
			lead--
		} else if cell != "" && !IsMissing(cell) {
			lead++
		}
	}
	return lead > 0
}
