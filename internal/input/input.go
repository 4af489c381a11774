// Package input reads text as a pipeline's source. Files are cut into blocks,
// which every core reads at once; a pipe is read in order, as it comes.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unsafe"

	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

const (
	// MaxRow bounds a line, row or word, in bytes.
	MaxRow = 64 << 20
	// A piece and the items made from it stay in the second-level cache.
	pieceSize = 64 << 10
	headSize  = 256 << 10
)

// A Format looks at the start of an input, in UTF-8, and says how to read it.
// If it returns table.ErrEmpty it is asked again with more, or else the input
// has no items.
type Format[T any] func(name, head string, more bool) (*Reading[T], error)

// A Reading says how one input is cut and parsed.
type Reading[T any] struct {
	Offset  int            // where the items start
	Newline byte           // what ends a line
	Ends    string         // the bytes that end an item, if others than Newline do
	Quoting *table.Dialect // set if a line end in quotes ends no item
	// Lend lets the parser's text change once it returns, which spares a copy. Nothing may keep a part of it.
	Lend bool
	// NewParser makes a parser for one run of text, on one goroutine.
	NewParser func() Parser[T]
}

// An Ending says what follows a piece of text.
type Ending int

// The endings.
const (
	More Ending = iota // its last item may go on
	Cut                // other items, which another parser reads
	Last               // nothing
)

// A Parser emits the whole items of a text, and returns how many bytes they
// took. The rest comes again, at the start of the next text.
type Parser[T any] func(text string, ending Ending, emit func([]T) error) (used int, err error)

// A Misread is a parser's error at a place in its text.
type Misread struct {
	At int
	// Explain makes the message, once the place's line is known.
	Explain func(line int) error
}

func (m *Misread) Error() string { return m.Explain(0).Error() }

// Read is a source of the items in the files, one after the other. With no
// path it reads standard input. A file that cannot be read fails the job.
func Read[T any](format Format[T], paths ...string) pipeline.Stage[T] {
	if len(paths) == 0 {
		paths = []string{Stdin}
	}
	sizes, err := sizesOf(paths)
	if err == nil && !slices.Contains(sizes, unknownSize) {
		return readFiles(format, paths, sizes, blockSize(sizes))
	}
	return pipeline.Stream(func(ctx context.Context, emit func([]T) error) error {
		for i := 0; i < len(paths) && err == nil; i++ {
			if err := readPath(ctx, format, paths[i], emit); err != nil {
				return err
			}
		}
		return err
	})
}

// unknownSize is that of an input that must be read to learn it.
const unknownSize = -1

func sizesOf(paths []string) ([]int64, error) {
	sizes := slices.Repeat([]int64{unknownSize}, len(paths))
	for i, path := range paths {
		if path == Stdin {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder; name the files in it", path)
		case info.Mode().IsRegular() && (info.Size() > 0 || isEmpty(path)):
			sizes[i] = info.Size()
		}
	}
	return sizes, nil
}

// isEmpty tells an empty file from one that only claims to be, as those in /proc do.
func isEmpty(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = file.ReadAt(make([]byte, 1), 0)
	return errors.Is(err, io.EOF)
}

// begin reads the start of an input, and shows it to the format. The reading
// is nil if there are no items.
func begin[T any](format Format[T], name string, b *buffer) (*Reading[T], error) {
	for size := headSize; ; size = max(size, 2*len(b.held)) {
		if err := b.fill(size); err != nil {
			return nil, err
		}
		head := string(b.held)
		if err := table.CheckText(name, head); err != nil {
			return nil, fault(err)
		}
		reading, err := format(name, head, !b.ended)
		switch {
		case !errors.Is(err, table.ErrEmpty):
			return reading, fault(err)
		case b.ended:
			return nil, nil
		case len(head) > MaxRow:
			return nil, fault(fmt.Errorf("%s has no whole row in its first %d MiB", name, MaxRow>>20))
		}
	}
}

// fault marks an error as one of the input, so that the first in the file is
// reported whichever worker meets it.
func fault(err error) error {
	if err == nil {
		return nil
	}
	return &pipeline.Fault{Message: err.Error()}
}

// A buffer holds text that has been read and not yet parsed.
type buffer struct {
	from  io.Reader
	held  []byte
	ended bool
	fresh bool // no parser has seen held yet, so it need not wait for more
}

// fill reads once, up to a size. Its reader returns less only if it is at its
// end or idle.
func (b *buffer) fill(size int) error {
	if b.ended || b.fresh {
		b.fresh = false
		return nil
	}
	b.held = slices.Grow(b.held, size-len(b.held))
	n, err := b.from.Read(b.held[len(b.held):size])
	b.held = b.held[:len(b.held)+n]
	if b.ended = errors.Is(err, io.EOF); b.ended {
		return nil
	}
	return err
}

func (b *buffer) discard(n int) { b.held = b.held[:copy(b.held, b.held[n:])] }

// parse runs a parser over the rest of a buffer's input. Only for an error does
// it call linesBefore, which counts the lines before the buffer.
func parse[T any](name string, r *Reading[T], b *buffer, final Ending, emit func([]T) error, linesBefore func() int) error {
	parser, newline, lines := r.NewParser(), string(rune(r.Newline)), 0
	for {
		if err := b.fill(max(pieceSize, 2*len(b.held))); err != nil {
			return err
		}
		text, ending := unsafe.String(unsafe.SliceData(b.held), len(b.held)), More
		if !r.Lend {
			text = strings.Clone(text)
		}
		if b.ended {
			ending = final
		}
		used, err := parser(text, ending, emit)
		if m, ok := errors.AsType[*Misread](err); ok {
			return fault(m.Explain(linesBefore() + lines + strings.Count(text[:m.At], newline) + 1))
		}
		if err != nil || b.ended {
			return err
		}
		lines += strings.Count(text[:used], newline)
		if b.discard(used); len(b.held) >= MaxRow {
			return fault(fmt.Errorf("%s: line %d is longer than the limit of %d MiB", name, linesBefore()+lines+1, MaxRow>>20))
		}
	}
}
