package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 200

// Options state what Detect would otherwise work out.
type Options struct {
	Separator byte
	Mark      Mark
	NoHeader  bool
}

// Detect finds the layout of a table from its start, in UTF-8. If more is
// set, the input goes on after head.
func Detect(file, head string, more bool, o Options) (*Layout, error) {
	if err := CheckText(file, head); err != nil {
		return nil, err
	}
	s := Scanner{Dialect: Dialect{o.Separator, Newline(head)}, Text: head, More: more}
	if hint, ok := strings.CutPrefix(head, "sep="); ok && len(hint) > 1 && hint[0] < utf8.RuneSelf && (hint[1] == '\r' || hint[1] == '\n') {
		s.Separator, s.End = hint[0], len("sep=;")
	}
	if s.Separator == 0 {
		var err error
		if s.Separator, err = findSeparator(s); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	l := &Layout{Dialect: s.Dialect, File: file}
	rows := sample(s, s.Separator)
	if len(rows) == 0 {
		if s.Scan(); s.Unclosed {
			return nil, l.Fault(s.Line(), -1, ErrUnclosed)
		}
		return nil, fmt.Errorf("%s %w", file, ErrEmpty)
	}
	at := 0
	if !o.NoHeader {
		at = findHeader(rows)
	}
	header := rows[at]
	if header.width > MaxColumns {
		return nil, fmt.Errorf("%s has more than %d columns", file, MaxColumns)
	}
	if l.Header = !o.NoHeader && !header.isData(); l.Header {
		l.Doubt, l.nameless = doubtHeader(rows, at), !header.hasName()
		l.Names, l.Offset = header.cells, header.end
	} else {
		l.Names, l.Offset = numbered(len(header.cells)), header.start
	}
	for len(l.Names) > 1 && l.Names[len(l.Names)-1] == "" {
		l.Names = l.Names[:len(l.Names)-1]
	}
	s.End = l.Offset
	l.Marks = findMarks(s, len(l.Names), o.Mark)
	return l, nil
}

// CheckText refuses the start of a workbook, an archive or the like.
func CheckText(file, head string) error {
	if strings.IndexByte(head, 0) >= 0 {
		return fmt.Errorf("%s is not plain text; unpack it, or save it as text in UTF-8", file)
	}
	return nil
}

// Newline returns what ends the lines of a text. Some spreadsheets for the
// Macintosh end them with a carriage return alone.
func Newline(head string) byte {
	if first := strings.IndexAny(head, "\r\n"); first >= 0 && first < len(head)-1 && head[first] == '\r' &&
		strings.Count(head, "\r") > 2*strings.Count(head, "\n") && head[first+1] != '\n' {
		return '\r'
	}
	return '\n'
}

func numbered(columns int) []string {
	if columns == 1 {
		return []string{"value"}
	}
	names := make([]string, columns)
	for i := range names {
		names[i] = "column" + strconv.Itoa(i+1)
	}
	return names
}

// A row is one of the sample.
type row struct {
	cells           []string
	start, end      int
	afterGap        bool // an empty row lies above it
	width           int  // up to the last cell that holds something
	filled, numbers int
}

func (r row) allNumbers() bool { return r.numbers == r.filled }

func sample(s Scanner, separator byte) []row {
	s.Separator = separator
	var rows []row
	for end := s.End; len(rows) < sampleRows && s.Scan(); end = s.End {
		r := row{start: s.Start, end: s.End, afterGap: s.Start > end}
		for i, cell := range s.Cells {
			r.cells = append(r.cells, cell)
			if len(cell) > 0 {
				r.width, r.filled = i+1, r.filled+1
			}
			if IsNumber(cell) {
				r.numbers++
			}
		}
		rows = append(rows, r)
	}
	return rows
}

// commonest returns the size that most rows have, the later one in a tie.
func commonest(rows []row, size func(row) int) (best, count int) {
	counts := map[int]int{}
	for _, r := range rows {
		n := size(r)
		if counts[n]++; counts[n] >= count {
			best, count = n, counts[n]
		}
	}
	return best, count
}

func cellCount(r row) int { return len(r.cells) }

// findSeparator picks the separator that cuts most rows alike.
func findSeparator(s Scanner) (byte, error) {
	best, most := s.Newline, 0
	for _, separator := range []byte("\t;,|") {
		rows := sample(s, separator)
		cells, count := commonest(rows, cellCount)
		if cells == 1 && len(rows[0].cells) > 1 && len(rows) == 2 {
			cells = len(rows[0].cells) // a header over one short row
		}
		if cells > 1 && count > most {
			best, most = separator, count
		}
	}
	if best != ',' && best != s.Newline {
		return best, nil
	}
	// Commas and blanks also stand inside numbers.
	lines := sample(s, s.Newline)
	first := slices.IndexFunc(lines, row.allNumbers)
	onlyNumbers := first >= 0 && !slices.ContainsFunc(lines[first:], func(r row) bool { return !r.allNumbers() })
	if best == ',' {
		rows := sample(s, ',')
		_, alike := commonest(rows, cellCount)
		header := rows[findHeader(rows)]
		switch {
		case !onlyNumbers || !header.allNumbers() && len(header.cells) > 1:
			return ',', nil
		case first == 0 && alike == len(rows):
			return 0, oneOrSeveral(lines[0])
		}
		return s.Newline, nil
	}
	rows := sample(s, ' ')
	cells, alike := commonest(rows, cellCount)
	if cells > 1 && alike == len(rows) && (!onlyNumbers || first > 0) && rows[len(rows)-1].allNumbers() {
		return ' ', nil
	}
	if onlyNumbers && len(rows) == len(lines) && (first == 0 || len(rows[first-1].cells) == cells) &&
		!slices.ContainsFunc(rows[first:], func(r row) bool { return len(r.cells) == 1 || !r.allNumbers() }) {
		return 0, oneOrSeveral(lines[first])
	}
	return s.Newline, nil
}

func oneOrSeveral(line row) error {
	return errors.New(Quote(line.cells[0]) + " could be one number or several; put a header above it, with a word for each column")
}

// findMarks lets each column's own cells decide its mark, and else the other
// columns'. With no sign of either, 1.234 is what a program means by it,
// except between semicolons, where spreadsheets group thousands that way.
func findMarks(s Scanner, columns int, stated Mark) []Mark {
	if stated != Unknown {
		return slices.Repeat([]Mark{stated}, columns)
	}
	own := make([]votes, columns)
	for s.Scan() {
		for i, cell := range s.Cells[:min(columns, len(s.Cells))] {
			own[i].add(cell)
		}
	}
	var all votes
	for _, v := range own {
		all.point, all.comma = all.point+v.point, all.comma+v.comma
	}
	marks := make([]Mark, columns)
	for i, v := range own {
		switch {
		case v.comma > v.point:
			marks[i] = Comma
		case v.point > 0, all.point > 0 && all.comma == 0:
			marks[i] = Point
		case all.comma > 0 && all.point == 0:
			marks[i] = Comma
		case all.comma == 0 && s.Separator != ';':
			marks[i] = LikelyPoint
		}
	}
	return marks
}
