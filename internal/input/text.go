package input

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/settle-engine/settle/internal/table"
)

// batchSize is about how many items a parser gathers before it emits them.
const batchSize = 1024

// A LineGatherer turns lines, which come without their ends, into batches of items.
type LineGatherer[T any] interface {
	AddLine(line string) error
	// Flush emits the lines so far.
	Flush(emit func([]T) error) error
}

// Lines reads an input line by line.
func Lines[T any](name, head string, newGatherer func() LineGatherer[T]) *Reading[T] {
	newline := table.Newline(head)
	return &Reading[T]{Newline: newline, NewParser: func() Parser[T] {
		g := newGatherer()
		return func(text string, ending Ending, emit func([]T) error) (used int, err error) {
			for used < len(text) {
				n := strings.IndexByte(text[used:], newline)
				if n < 0 && ending == More {
					break
				} else if n < 0 {
					n = len(text) - used
				}
				if err := g.AddLine(strings.TrimSuffix(text[used:used+n], "\r")); err != nil {
					return 0, &Misread{used, func(line int) error { return fmt.Errorf("%s: line %d: %w", name, line, err) }}
				}
				used = min(used+n+1, len(text))
			}
			return used, g.Flush(emit)
		}
	}}
}

// EachLine is the format whose items add appends, line by line.
func EachLine[T any](add func(items []T, line string) ([]T, error)) Format[T] {
	return func(name, head string, _ bool) (*Reading[T], error) {
		return Lines(name, head, func() LineGatherer[T] { return &lineItems[T]{add: add} }), nil
	}
}

type lineItems[T any] struct {
	Batch[T]
	add func([]T, string) ([]T, error)
}

func (l *lineItems[T]) AddLine(line string) (err error) {
	l.Batch, err = l.add(l.Batch, line)
	return err
}

// A Batch holds the items that a gatherer has made.
type Batch[T any] []T

// Flush emits the items, and forgets them.
func (b *Batch[T]) Flush(emit func([]T) error) error {
	items := *b
	*b = items[:0]
	return emit(items)
}

const blanks = " \t\n\v\f\r"

// Words is the format of the runs of text between white space, as for
// strings.Fields. They share the memory of the text around them.
func Words(_, _ string, _ bool) (*Reading[string], error) {
	return &Reading[string]{Newline: '\n', Ends: blanks, NewParser: func() Parser[string] {
		return new(wordParser).parse
	}}, nil
}

// A wordParser works on 64 bytes at a time, so that the length of a word costs no branch.
type wordParser struct {
	edges [2*batchSize + 64 + 2]int32 // where words start and end, by turns
	words [batchSize + 32 + 1]string
}

func (p *wordParser) parse(text string, ending Ending, emit func([]string) error) (int, error) {
	text = narrowBlanks(text)
	if ending == More {
		text = text[:strings.LastIndexAny(text, blanks)+1]
	}
	edges, blankBefore := p.edges[:0], uint64(1)
	for at := 0; at <= len(text); at += 64 {
		part := text[at:]
		if len(part) < 64 {
			part += strings.Repeat(" ", 64-len(part))
		}
		blank := table.BlankBits(part)
		for changes := blank ^ (blank<<1 | blankBefore); changes != 0; changes &= changes - 1 {
			edges = append(edges, int32(at+bits.TrailingZeros64(changes)))
		}
		blankBefore = blank >> 63
		if len(edges) < 2*batchSize && at+64 <= len(text) {
			continue
		}
		words := p.words[:len(edges)/2]
		for i := range words {
			words[i] = text[edges[2*i]:edges[2*i+1]]
		}
		if err := emit(words); err != nil {
			return 0, err
		}
		edges = append(edges[:0], edges[2*len(words):]...)
	}
	return len(text), nil
}

// narrowBlanks writes a space for each byte of the white space beyond ASCII.
func narrowBlanks(text string) string {
	var changed []byte
	for _, lead := range []byte{0xc2, 0xe1, 0xe2, 0xe3} {
		for at := 0; ; at++ {
			n := strings.IndexByte(text[at:], lead)
			if n < 0 {
				break
			}
			at += n
			if r, size := utf8.DecodeRuneInString(text[at:]); unicode.IsSpace(r) {
				if changed == nil {
					changed = []byte(text)
				}
				copy(changed[at:at+size], "   ")
			}
		}
	}
	if changed == nil {
		return text
	}
	return string(changed)
}
