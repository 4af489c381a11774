package table

import (
	"math/bits"
	"strings"
	"unsafe"
)

// A Dialect says how text is cut into rows and cells.
type Dialect struct {
	Separator byte // a space stands for any run of blanks; Newline, for a single column
	Newline   byte
}

// A Scanner cuts text into rows. It passes over rows that hold nothing.
type Scanner struct {
	Dialect
	Text string
	More bool // the input goes on after Text, so a row that touches its end is not whole

	Cells      []string // the row's cells, trimmed and unquoted; the next Scan reuses the slice
	Start, End int      // where the row lies in Text; the next Scan starts at End, which may be set before the first
	Unclosed   bool     // Scan stopped at a quote that is not closed, in the row at Start

	ends uint64 // a bit for each byte from base that ends a cell, from End on
	base int
	room []byte // unused, for cells that are not a part of Text
}

// Scan reads the next whole row, and reports whether there was one.
func (s *Scanner) Scan() bool {
	for s.End < len(s.Text) {
		s.Start = s.End
		if !s.row() {
			s.ends = 0
			return false
		}
		for _, cell := range s.Cells {
			if cell != "" {
				return true
			}
		}
	}
	return false
}

func (s *Scanner) row() bool {
	text, cells, ends := s.Text, s.Cells[:0], s.ends
	for at := s.Start; ; at++ {
		var end int
		if ends != 0 {
			end = s.base + bits.TrailingZeros64(ends)
		} else {
			end, ends = s.cellEnd(at)
		}
		ends &= ends - 1
		cell := text[at:end]
		if cell != "" && (cell[0]-'#' > '~'-'#' || cell[len(cell)-1]-'!' > '~'-'!') {
			bare := end
			if cell, end = s.dressedCell(at, bare); end < 0 {
				return false
			} else if end != bare {
				ends &= ^uint64(1) << uint(end-s.base) // those within the quotes end nothing
			}
		}
		if end == len(text) && s.More {
			return false
		}
		// A row of millions of cells is refused by its first ones.
		if len(cells) <= MaxColumns && s.Separator != ' ' || cell != "" && len(cells) <= MaxColumns+1 {
			cells = append(cells, cell)
		}
		if at = end; at == len(text) || text[at] == s.Newline {
			s.Cells, s.End, s.ends = cells, min(at+1, len(text)), ends
			return true
		}
	}
}

// cellEnd finds the next separator or line end, and those of the 64 bytes
// around it, so that the length of a cell costs no branch.
func (s *Scanner) cellEnd(at int) (end int, ends uint64) {
	text := s.Text
	for ; at+64 <= len(text); at += 64 {
		if s.base, ends = at, s.endBits(text[at:]); ends != 0 {
			return at + bits.TrailingZeros64(ends), ends
		}
	}
	for at < len(text) && text[at] != s.Separator && text[at] != s.Newline {
		at++
	}
	return at, 0
}

// dressedCell reads a cell that may have blanks or quotes around it, and would
// end at bare if it had no quotes. The end is -1 if it cannot be read.
func (s *Scanner) dressedCell(at, bare int) (cell string, end int) {
	cell = s.Text[at:bare]
	open := at + 1
	if cell[0] != '"' {
		if cell = strings.TrimSpace(cell); cell == "" || cell[0] != '"' {
			return cell, bare
		}
		open += strings.IndexByte(s.Text[at:], '"')
	}
	inside, end, closes, doubled := s.closingQuote(s.Text[open:])
	switch {
	case closes && inside <= MaxQuoted:
		if cell = s.Text[open : open+inside]; doubled {
			cell = s.undouble(cell)
		}
		if cell != "" && (cell[0]-'!' > '~'-'!' || cell[len(cell)-1]-'!' > '~'-'!') {
			cell = strings.TrimSpace(cell)
		}
		return cell, open + end
	case open+inside < bare && !closes: // as in `"Big" Joe`
		return strings.TrimSpace(cell), bare
	case open+inside == len(s.Text) && inside <= MaxQuoted && s.More:
	default:
		s.Unclosed = true
	}
	return "", -1
}

// undouble writes one quote for each two. Cells share their allocations.
func (s *Scanner) undouble(cell string) string {
	if cap(s.room) < len(cell) {
		s.room = make([]byte, len(cell)+4<<10)
	}
	room, n := s.room[:len(cell)], 0
	for i := 0; i < len(cell); i, n = i+1, n+1 {
		if room[n] = cell[i]; cell[i] == '"' {
			i++
		}
	}
	s.room = room[n:]
	return unsafe.String(&room[0], n)
}

// closingQuote finds the first quote that is not doubled, or else the end of
// the text. It closes a cell if only blanks lie between it and the cell's end.
func (d Dialect) closingQuote(text string) (at, end int, closes, doubled bool) {
	for ; ; at, doubled = at+2, true {
		n := strings.IndexByte(text[at:], '"')
		if n < 0 {
			return len(text), len(text), false, doubled
		}
		if at += n; at+1 == len(text) || text[at+1] != '"' {
			break
		}
	}
	for end = at + 1; end < len(text) && text[end] != d.Separator && text[end] != d.Newline; end++ {
		if c := text[end]; c != ' ' && c != '\r' && c != '\t' {
			return at, end, false, doubled
		}
	}
	return at, end, true, doubled
}

// MayEndQuotes looks at the text after a line end, and reports whether it could
// be the rest of a cell in quotes, up to at. Unless settled, more text may tell
// otherwise.
func (d Dialect) MayEndQuotes(text string) (may, settled bool, at int) {
	at, end, closes, _ := d.closingQuote(text)
	return closes && at <= MaxQuoted, end < len(text), at
}

// Line returns the line of Text, from 1, on which the row starts.
func (s *Scanner) Line() int { return 1 + s.Lines(0, s.Start) }

// Lines counts the line ends in a part of Text.
func (s *Scanner) Lines(from, to int) int {
	return strings.Count(s.Text[from:to], string(rune(s.Newline)))
}
