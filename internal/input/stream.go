package input

import (
	"bytes"
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/text/transform"

	"github.com/settle-engine/settle/internal/table"
)

// patience is how long text waits for more before it is parsed.
const patience = 100 * time.Millisecond

func readPath[T any](ctx context.Context, format Format[T], path string, emit func([]T) error) error {
	if path == Stdin {
		return ReadAll(ctx, format, "stdin", os.Stdin, emit)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return ReadAll(ctx, format, path, file, emit)
}

// ReadAll emits the items of one input, in order and as they come. If ctx ends
// first, a Read that is under way is left to return by itself.
func ReadAll[T any](ctx context.Context, format Format[T], name string, from io.Reader, emit func([]T) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b := &buffer{from: readAhead(ctx, from)}
	reading, err := begin(format, name, b)
	if reading == nil || err != nil {
		return err
	}
	lines := bytes.Count(b.held[:reading.Offset], []byte{reading.Newline})
	b.discard(reading.Offset)
	b.fresh = true
	return parse(name, reading, b, Last, emit, func() int { return lines })
}

// A patientReader fills what it is given, unless its input pauses.
type patientReader struct {
	ctx    context.Context //nolint:containedctx // Read has no place for it
	chunks chan chunk
	spent  chan []byte
	chunk
	taken int
}

type chunk struct {
	text []byte
	err  error
}

func readAhead(ctx context.Context, from io.Reader) *patientReader {
	const buffers = 4
	r := &patientReader{ctx: ctx, chunks: make(chan chunk, buffers), spent: make(chan []byte, buffers)}
	go func() {
		text := decoded(from)
		for made := 0; ctx.Err() == nil; made++ {
			var room []byte
			if made < buffers {
				room = make([]byte, pieceSize)
			} else {
				select {
				case room = <-r.spent:
				case <-ctx.Done():
					return
				}
			}
			n, err := text.Read(room[:pieceSize])
			if r.chunks <- (chunk{room[:n], err}); err != nil {
				return
			}
		}
	}()
	return r
}

// decoded reads as UTF-8. Text with no byte-order mark goes around the
// decoder, whose reads are small.
func decoded(from io.Reader) io.Reader {
	first := make([]byte, 1)
	n, err := io.ReadFull(from, first)
	if err != nil {
		return failedReader{err}
	}
	whole := io.MultiReader(bytes.NewReader(first[:n]), from)
	if first[0] < 0xef {
		return whole
	}
	return transform.NewReader(whole, table.Decoder())
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

func (r *patientReader) Read(into []byte) (n int, err error) {
	var timeUp <-chan time.Time
	for {
		copied := copy(into[n:], r.text[r.taken:])
		if n, r.taken = n+copied, r.taken+copied; r.taken < len(r.text) {
			return n, nil
		}
		if r.err != nil || n == len(into) {
			return n, r.err
		}
		if r.text != nil {
			r.spent <- r.text
			r.text, r.taken = nil, 0
		}
		if n > 0 && timeUp == nil {
			timeUp = time.After(patience)
		}
		select {
		case r.chunk = <-r.chunks:
		case <-timeUp:
			return n, nil
		case <-r.ctx.Done():
			return n, r.ctx.Err()
		}
	}
}
