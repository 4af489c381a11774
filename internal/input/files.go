package input

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"sort"
	"strings"
	"sync"

	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// blockSize weighs the cost of merging a block's keys against having blocks
// enough for every core. It depends on the files alone, so results repeat.
func blockSize(sizes []int64) int64 {
	var total int64
	for _, size := range sizes {
		total += size
	}
	return max(int64(math.Sqrt(float64(total)))<<10, 4<<20) // 32 blocks in 1 GiB
}

// A file is one input of a known size, cut into blocks.
type file[T any] struct {
	path         string
	size, stride int64
	first        uint64 // the number of its first block
	format       Format[T]
	start        func() (*Reading[T], error)
}

// errEncoded says that a file's offsets are not those of its text.
var errEncoded = errors.New("the file is in UTF-16")

func readFiles[T any](format Format[T], paths []string, sizes []int64, stride int64) pipeline.Stage[T] {
	files := make([]*file[T], len(paths))
	var blocks uint64
	for i, path := range paths {
		f := &file[T]{path: path, size: sizes[i], stride: stride, first: blocks, format: format}
		files[i], f.start = f, sync.OnceValues(f.begin)
		blocks += uint64((f.size + stride - 1) / stride)
	}
	return pipeline.ReadFrom(pipeline.Source[T]{
		Layout: pipeline.Layout{First: 1, Largest: 1}, Finite: true, Fixed: true, Bulk: true, Length: blocks,
		Open: func() pipeline.Reader[T] {
			return func(ctx context.Context, b pipeline.Block, emit func([]T) error) error {
				f := files[sort.Search(len(files), func(i int) bool { return files[i].first > b.Start })-1]
				return f.read(ctx, int64(b.Start-f.first), emit)
			}
		},
	})
}

func (f *file[T]) begin() (*Reading[T], error) {
	in, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	first, err := readAt(in, 0, min(3, f.size))
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(first, "\xff\xfe") || strings.HasPrefix(first, "\xfe\xff") {
		return nil, errEncoded
	}
	mark := len(first) - len(strings.TrimPrefix(first, "\ufeff"))
	reading, err := begin(f.format, f.path, &buffer{from: &section{in, int64(mark), f.size}})
	if reading != nil {
		reading.Offset += mark
	}
	return reading, err
}

// read emits the items from the first cut in a block to the first past it.
func (f *file[T]) read(ctx context.Context, block int64, emit func([]T) error) error {
	r, err := f.start()
	switch {
	case errors.Is(err, errEncoded) && block == 0:
		return readPath(ctx, f.format, f.path, emit)
	case errors.Is(err, errEncoded):
		return nil
	case r == nil || err != nil:
		return err
	}
	in, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer in.Close()
	from, end := int64(r.Offset), min(int64(r.Offset)+(block+1)*f.stride, f.size)
	if block > 0 {
		if from, err = f.cut(in, r, from+block*f.stride, end); err != nil || from > end || from == f.size {
			return err
		}
	}
	to, err := f.cut(in, r, end, f.size)
	if err != nil {
		return err
	}
	final := Cut
	if to >= f.size {
		to, final = f.size, Last
	}
	return parse(f.path, r, &buffer{from: &section{in, from, to}}, final, emit, func() int { return countLines(in, from, r.Newline) })
}

// cut finds the first byte from at to before limit that ends an item for
// certain, and returns the place after it, or else limit+1. That needs none of
// the text before: a line end lies in quotes only if what follows closes them.
func (f *file[T]) cut(in *os.File, r *Reading[T], at, limit int64) (int64, error) {
	const glance = 4 << 10
	for at < limit {
		text, err := readAt(in, at, min(at+glance, limit))
		if err != nil {
			return 0, err
		}
		n := strings.IndexAny(text, r.Ends+string(rune(r.Newline)))
		if n < 0 {
			at += int64(len(text))
			continue
		}
		if at += int64(n) + 1; r.Quoting == nil {
			return at, nil
		}
		may, settled, quote := false, false, 0
		for _, reach := range []int64{glance, table.MaxQuoted + glance} {
			if text, err = readAt(in, at, min(at+reach, f.size)); err != nil {
				return 0, err
			}
			if may, settled, quote = r.Quoting.MayEndQuotes(text); settled {
				break
			}
		}
		if !may {
			return at, nil
		}
		if settled {
			at += int64(quote)
		}
	}
	return limit + 1, nil
}

// A section reads a part of a file. It reports its end with its last bytes.
type section struct {
	in       *os.File
	from, to int64
}

func (s *section) Read(into []byte) (int, error) {
	n, err := s.in.ReadAt(into[:min(int64(len(into)), s.to-s.from)], s.from)
	switch s.from += int64(n); {
	case errors.Is(err, io.EOF):
		return n, errors.New(s.in.Name() + " grew shorter while it was read")
	case err == nil && s.from == s.to:
		return n, io.EOF
	}
	return n, err
}

func readAt(in *os.File, from, to int64) (string, error) {
	b := buffer{from: &section{in, from, to}}
	err := b.fill(int(to - from))
	return string(b.held), err
}

// countLines counts the line ends before a place, as far as it can read.
func countLines(in *os.File, before int64, newline byte) (lines int) {
	b := buffer{from: &section{in, 0, before}}
	for !b.ended && b.fill(pieceSize) == nil {
		lines += bytes.Count(b.held, []byte{newline})
		b.held = b.held[:0]
	}
	return lines
}
