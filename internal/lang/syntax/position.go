package syntax

import (
	"fmt"
	"strings"
)

type source struct{ file, text string }

// A Pos is a place in a model. It remembers its file.
type Pos struct {
	source    *source
	offset    int
	Line, Col int // from 1; Col counts characters
}

// String returns "file:line:col".
func (p Pos) String() string {
	if p.source == nil {
		return "?"
	}
	return fmt.Sprintf("%s:%d:%d", p.source.file, p.Line, p.Col)
}

// An Error is a mistake in a model.
type Error struct {
	Pos     Pos
	Message string
}

// Error returns "file:line:col: message".
func (e *Error) Error() string { return e.Pos.String() + ": " + e.Message }

// Errorf returns an Error at pos.
func Errorf(pos Pos, format string, args ...any) *Error {
	return &Error{Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// span is the stretch of source that a node covers, less any parentheses around it.
type span struct {
	start   Pos
	end     int
	grouped bool // written in parentheses
}

func (s *span) extent() *span { return s }

// Pos returns where the node starts.
func (s *span) Pos() Pos { return s.start }

// Text returns the node as it was written, on one line and without comments.
func (s *span) Text() string {
	if s.start.source == nil {
		return ""
	}
	text := s.start.source.text[s.start.offset:s.end]
	if !strings.ContainsAny(text, "\r\n") {
		return text
	}
	return oneLine(text)
}

// oneLine joins the lines of well-formed source text.
func oneLine(text string) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, isLineBreak) {
		if line = strings.TrimSpace(withoutComment(line)); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, " ")
}

func withoutComment(line string) string {
	var quote rune
	for i, r := range line {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '#':
			return line[:i]
		}
	}
	return line
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\r' }

// Excerpt returns a node's text, cut short enough to quote in a message.
func Excerpt(n Node) string { return shorten(n.Text()) }

func shorten(text string) string {
	const most = 48
	count := 0
	for i := range text {
		if count++; count > most {
			return text[:i] + "..."
		}
	}
	return text
}
