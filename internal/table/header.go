package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// IsMissing reports whether a cell is a usual stand-in for no value, such as NA or #DIV/0!.
func IsMissing(cell string) bool {
	return len(cell) <= len("#DIV/0!") && slices.ContainsFunc(
		[]string{"NA", "N/A", "NaN", "-NaN", "null", "None", "-", "?", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"},
		func(missing string) bool { return strings.EqualFold(cell, missing) })
}

// mayBeValue reports whether a cell could be a number gone wrong, as 12ms, 1O, <5 and inf could, and p99 and
// 2024_sales could not.
func mayBeValue(cell string) bool {
	letter := strings.IndexFunc(cell, unicode.IsLetter)
	switch {
	case IsMissing(cell), IsNumber(cell):
		return true
	case letter < 0:
		return len(cell) > len("#")
	case strings.ContainsFunc(cell[:letter], unicode.IsDigit):
		return cell[letter-1] != '_'
	case strings.EqualFold(cell[letter:], "inf"), strings.EqualFold(cell[letter:], "infinity"):
		return true
	}
	return len(cell) > len("O2") && strings.ContainsAny(cell[:1], "Oo") && IsNumber("0"+cell[1:])
}

// isData reports whether a row holds nothing but numbers and stand-ins for them.
func (r row) isData() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !IsMissing(cell) && !IsNumber(cell) })
}

func (r row) hasName() bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !mayBeValue(cell) })
}

// isHeading reports whether every cell could be a name.
func (r row) isHeading() bool {
	return r.numbers == 0 && r.hasName() && !slices.ContainsFunc(r.cells, IsMissing)
}

// findHeader passes over the titles and notes above a table.
func findHeader(rows []row) int {
	usual, _ := commonest(rows, func(r row) int { return r.width })
	at := 0
	for i := 1; i < len(rows); i++ {
		above, r := rows[at], rows[i]
		overNumbers := i+1 < len(rows) && rows[i+1].numbers > 0
		switch {
		case above.isData() && above.width >= usual, !above.hasName() && !r.hasName():
			return at
		case above.width == 1 && usual > 1 && r.width > 1,
			r.isHeading() && r.width > above.width && above.width < usual,
			r.isHeading() && r.width >= above.width && overNumbers && (r.afterGap && r.width >= usual || r.width == 1 && mostlyNumbers(rows[i+1:])):
			at = i
		case above.width >= usual && above.isHeading() && (r.numbers > 0 || usual > 1), i > at+10:
			return at
		}
	}
	return at
}

func mostlyNumbers(rows []row) bool {
	numbers, _ := commonest(rows, func(r row) int { return r.numbers })
	return numbers > 0
}

// doubtHeader says why the row that is taken as the header may be data, if it may.
func doubtHeader(rows []row, at int) error {
	header := rows[at]
	if i := slices.IndexFunc(header.cells, mayBeValue); i >= 0 {
		return fmt.Errorf("the first row holds %s, and may be data", Quote(header.cells[i]))
	}
	if at == 0 || header.afterGap {
		return nil
	}
	above := rows[at-1]
	if above.width >= header.width || !slices.ContainsFunc(rows[at+1:], func(r row) bool { return r.numbers > 0 }) {
		return fmt.Errorf("%s could be a title or the header (put an empty line under a title, and quotes around a cell that holds the separator), "+
			"so the row under it may be data", Quote(above.cells[above.width-1]))
	}
	return nil
}
