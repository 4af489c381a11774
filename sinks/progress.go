package sinks

import (
	"io"
	"os"
	"time"

	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/pipeline"
)

// rateSpan is roughly the time over which the rate is taken.
const rateSpan = 3 * time.Second

// Progress keeps a view of the run up to date: the estimates, how near they are to their targets, histograms, the time
// left, the rate and the nodes. It fits the window, heeds NO_COLOR, and is erased at the end. It writes nothing unless w
// is a terminal.
func Progress(w io.Writer) pipeline.Sink {
	if !screen.IsTerminal(w) {
		return writeFunc(func(pipeline.Snapshot) error { return nil })
	}
	return &progress{View: screen.On(w), coloured: os.Getenv("NO_COLOR") == ""}
}

type progress struct {
	*screen.View
	coloured bool
	marks    [2]mark // the older first
}

type mark struct {
	samples uint64
	elapsed time.Duration
}

func (*progress) Every() time.Duration { return 125 * time.Millisecond }

func (p *progress) Write(s pipeline.Snapshot) error {
	if s.Status != pipeline.Running {
		return p.Close()
	}
	return p.Show(func(width, rows int) []string { return frame{s, p.rate(s), width, p.coloured}.draw(rows) })
}

// rate is the samples a second of late, or 0. The count itself may include saved samples.
func (p *progress) rate(s pipeline.Snapshot) float64 {
	now := mark{s.Samples, s.Elapsed}
	if p.marks[0].samples == 0 {
		p.marks = [2]mark{now, now}
	} else if now.elapsed-p.marks[1].elapsed > rateSpan && now.samples > p.marks[1].samples {
		p.marks = [2]mark{p.marks[1], now}
	}
	if since := p.marks[0]; now.samples > since.samples && now.elapsed > since.elapsed {
		return float64(now.samples-since.samples) / (now.elapsed - since.elapsed).Seconds()
	}
	return 0
}
