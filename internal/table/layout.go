package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// Faults that callers tell apart.
var (
	ErrEmpty    = errors.New("holds no rows")
	ErrTotal    = errors.New("this seems to be the total of other rows")
	ErrUnclosed = errors.New("a quote opens here and is not closed, within 1 MiB, at the end of a cell")
)

// A Layout is all that is needed to read a table's rows from any point.
type Layout struct {
	Dialect
	File   string
	Names  []string // without a header: value, or column1, column2 and so on
	Header bool
	Marks  []Mark // by column
	Offset int    // where the rows start

	// Doubt, unless nil, says why the header may be data. A caller that finds a column by its name has settled that.
	Doubt    error
	nameless bool // no cell of the header is clearly a name
}

// Fit returns a row with one cell for each column. Spreadsheets leave out
// empty cells at the end of a row, or add some.
func (l *Layout) Fit(cells []string) ([]string, error) {
	for len(cells) < len(l.Names) {
		cells = append(cells, "")
	}
	for i := len(l.Names); i < len(cells); i++ {
		if len(cells[i]) > 0 {
			return nil, fmt.Errorf("%s is in cell %d, but the table has %d columns; name the column, or put quotes around a cell that holds %q",
				Quote(cells[i]), i+1, len(l.Names), l.Separator)
		}
	}
	return cells[:len(l.Names)], nil
}

// RepeatsHeader reports whether a row is the header again, as where files were joined.
func (l *Layout) RepeatsHeader(cells []string) bool {
	last := len(cells) - 1
	if cell := cells[last]; cell == "" || l.Names[last] == "" || cell[0] != l.Names[last][0] {
		return false
	}
	return l.Header && last > 0 && slices.Equal(cells[1:], l.Names[1:]) && strings.TrimPrefix(cells[0], "\ufeff") == l.Names[0]
}

// IsTotal reports whether the first cell that holds something labels a row as the sum of others.
func IsTotal(cells []string) bool {
	label := cells[0]
	for i := 1; label == "" && i < len(cells); i++ {
		label = cells[i]
	}
	if len(label) < len("sum") {
		return false
	}
	if strings.HasSuffix(label, " Total") { // as a spreadsheet labels a group's
		return slices.ContainsFunc(cells, IsNumber)
	}
	// Most rows are ruled out here.
	switch uint16(label[0]|0x20)<<8 | uint16(label[1]|0x20) {
	case 't'<<8 | 'o', 'g'<<8 | 'r', 's'<<8 | 'u', 'g'<<8 | 'e':
	default:
		return false
	}
	label = strings.TrimSuffix(label, ":")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "subtotal", "sub-total", "sub total", "sum", "summe", "gesamt"},
		func(total string) bool { return len(total) == len(label) && strings.EqualFold(label, total) }) && slices.ContainsFunc(cells, IsNumber)
}

// Fault places an error in the file. A column of -1 stands for the whole row.
func (l *Layout) Fault(line, column int, err error) error {
	if column < 0 {
		return fmt.Errorf("%s: row %d: %w", l.File, line, err)
	}
	return fmt.Errorf("%s: row %d, column %s: %w", l.File, line, Quote(l.Names[column]), err)
}

// Find returns the column of a name: exact, or else ignoring case, spaces and
// underscores.
func (l *Layout) Find(name string) (column int, err error) {
	for _, form := range []func(string) string{strings.TrimSpace, fold} {
		found, want := -1, form(name)
		for i, have := range l.Names {
			if form(have) != want {
				continue
			}
			if found >= 0 {
				return 0, fmt.Errorf("%s: columns %d and %d are both called %s; rename one", l.File, found+1, i+1, Quote(name))
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	if near := syntax.Suggest(name, l.Names); near != "" {
		return 0, fmt.Errorf("%s has no column %s; did you mean %s?", l.File, Quote(name), Quote(near))
	}
	const most = 12
	var shown []string
	for _, have := range l.Names[:min(most, len(l.Names))] {
		shown = append(shown, Quote(have))
	}
	if len(l.Names) > most {
		shown = append(shown, "...")
	}
	if l.Doubt != nil {
		return 0, fmt.Errorf("%s has no column %s; it has %s, but %w", l.File, Quote(name), strings.Join(shown, ", "), l.Doubt)
	}
	return 0, fmt.Errorf("%s has no column %s; it has %s", l.File, Quote(name), strings.Join(shown, ", "))
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
