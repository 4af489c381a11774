package syntax

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A kind is a class of tokens or, for a keyword or a symbol, its spelling.
type kind string

const (
	endToken    kind = "the end"
	nameToken   kind = "a name"
	numberToken kind = "a number"
	stringToken kind = "a string"
)

type token struct {
	span
	kind       kind
	text       string  // as written
	startsLine bool    // follows a line break outside ( ) and [ ]
	number     *Number // for a numberToken
}

// A scanner cuts text into tokens. A copy of one reads ahead without moving the original.
type scanner struct {
	pos      Pos
	brackets int
}

// fail unwinds to Parse or ParseExpr.
func fail(pos Pos, format string, args ...any) { panic(Errorf(pos, format, args...)) }

func newScanner(file, text string) scanner {
	return scanner{pos: Pos{source: &source{file, decode(text)}, Line: 1, Col: 1}}
}

// decode drops a byte-order mark, and converts the UTF-16 that some Windows tools save.
func decode(text string) string {
	var order binary.ByteOrder
	switch {
	case strings.HasPrefix(text, "\xff\xfe"):
		order = binary.LittleEndian
	case strings.HasPrefix(text, "\xfe\xff"):
		order = binary.BigEndian
	}
	if order != nil && len(text)%2 == 0 {
		bytes, units := []byte(text), make([]uint16, len(text)/2)
		for i := range units {
			units[i] = order.Uint16(bytes[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	return strings.TrimPrefix(text, "\ufeff")
}

func (s *scanner) rest() string { return s.pos.source.text[s.pos.offset:] }

// take moves past the next n bytes, which hold no line break, and returns them.
func (s *scanner) take(n int) string {
	taken := s.rest()[:n]
	s.pos.offset += n
	s.pos.Col += utf8.RuneCountInString(taken)
	return taken
}

func (s *scanner) takeWhile(wanted func(rune) bool) string {
	rest := s.rest()
	return s.take(len(rest) - len(strings.TrimLeftFunc(rest, wanted)))
}

func (s *scanner) next() token {
	line := s.pos.Line
	s.skipSpace()
	t := token{start: s.pos, startsLine: s.pos.Line > line && s.brackets == 0}
	rest := s.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		t.kind = endToken
	case startsWithDigit(strings.TrimPrefix(rest, ".")):
		t.kind, t.number = numberToken, s.number()
	case startsName(first):
		t.kind = nameToken
		if word := s.takeWhile(continuesName); isKeyword(word) {
			t.kind = kind(word)
		}
	case first == '"' || first == '\'':
		t.kind = stringToken
		s.quoted(first)
	default:
		t.kind = s.symbol()
	}
	t.end = s.pos.offset
	t.text = rest[:t.end-t.start.offset]
	return t
}

func (s *scanner) skipSpace() {
	for {
		s.takeWhile(isSpace)
		if strings.HasPrefix(s.rest(), "#") {
			s.takeWhile(func(r rune) bool { return !isLineBreak(r) })
		}
		switch rest := s.rest(); {
		case strings.HasPrefix(rest, "\r\n"):
			s.pos.offset += 2
		case rest != "" && isLineBreak(rune(rest[0])):
			s.pos.offset++
		default:
			return
		}
		s.pos.Line++
		s.pos.Col = 1
	}
}

// quoted reads a string. It has no escapes, so a Windows path is written as it is.
func (s *scanner) quoted(quote rune) {
	start := s.pos
	s.take(1)
	s.takeWhile(func(r rune) bool { return r != quote && r != utf8.RuneError && !unicode.IsControl(r) })
	switch rest := s.rest(); {
	case rest == "" || isLineBreak(rune(rest[0])):
		fail(start, "this text has no closing %c on its line", quote)
	case rune(rest[0]) != quote:
		s.failCharacter()
	}
	s.take(1)
}

func (s *scanner) symbol() kind {
	rest := s.rest()
	if message := foreignSymbol(rest); message != "" {
		fail(s.pos, "%s", message)
	}
	switch pair := rest[:min(2, len(rest))]; pair {
	case "**":
		s.take(2)
		return "^"
	case "<=", ">=", "==", "!=", "+=", "-=", "*=", "/=", "..":
		return kind(s.take(2))
	}
	switch rest[0] {
	case '(', '[':
		s.brackets++
	case ')', ']':
		s.brackets = max(s.brackets-1, 0)
	case '+', '-', '*', '/', '^', '<', '>', '=', '{', '}', ',', ';', '.':
	default:
		s.failCharacter()
	}
	return kind(s.take(1))
}

func (s *scanner) failCharacter() {
	r, size := utf8.DecodeRuneInString(s.rest())
	switch {
	case r == 0 || r == utf8.RuneError && size == 1:
		fail(s.pos, "this is not UTF-8 text; save the model as UTF-8")
	case !unicode.IsGraphic(r):
		fail(s.pos, "unexpected invisible character %U; delete it", r)
	}
	fail(s.pos, "unexpected character %c", r)
}

// isKeyword leaves out "data", which is special only before a name and so may be a variable.
func isKeyword(word string) bool {
	switch word {
	case "and", "assert", "break", "continue", "describe", "else", "estimate", "fn", "for", "given",
		"if", "in", "not", "or", "param", "return", "then", "to", "while", "within":
		return true
	}
	return false
}

func isSpace(r rune) bool              { return r == ' ' || r == '\t' || unicode.Is(unicode.Zs, r) }
func isDigit(r rune) bool              { return '0' <= r && r <= '9' }
func startsWithDigit(text string) bool { return text != "" && isDigit(rune(text[0])) }
func startsName(r rune) bool           { return r == '_' || unicode.IsLetter(r) }
func continuesName(r rune) bool        { return startsName(r) || isDigit(r) || unicode.IsMark(r) }
