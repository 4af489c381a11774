package cluster

import (
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// A journal logs without blocking, since events arise under locks, memberlist's among them. When the writer stalls,
// lines are dropped.
type journal struct {
	level   zerolog.Level
	sampler zerolog.BurstSampler
	lines   chan line
	done    chan struct{}
}

type line struct {
	level  zerolog.Level
	text   string
	fields []any
}

func newJournal(logger zerolog.Logger) *journal {
	j := &journal{
		level: logger.GetLevel(), sampler: zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second},
		lines: make(chan line, 256), done: make(chan struct{}),
	}
	go func() {
		defer close(j.done)
		for l := <-j.lines; l.text != ""; l = <-j.lines {
			logger.WithLevel(l.level).Fields(l.fields).Msg(l.text)
		}
	}()
	return j
}

// note takes fields as keys and values in turn.
func (j *journal) note(level zerolog.Level, text string, fields ...any) {
	if level < j.level {
		return
	}
	select {
	case j.lines <- line{level, text, fields}:
	default:
	}
}

// noteSome is for lines that a stranger can provoke at any rate.
func (j *journal) noteSome(level zerolog.Level, text string, fields ...any) {
	if level >= j.level && j.sampler.Sample(level) {
		j.note(level, text, fields...)
	}
}

// Write takes memberlist's lines. Most are about failures that are routine here.
func (j *journal) Write(p []byte) (int, error) {
	switch text := strings.TrimSpace(string(p)); {
	case strings.HasPrefix(text, "[DEBUG]"):
	case strings.Contains(text, wrongKey) && strings.Contains(text, "from="):
		_, from, _ := strings.Cut(text, "from=")
		j.noteSome(zerolog.WarnLevel, "refused a node that has another key", "from", from)
	default:
		j.noteSome(zerolog.DebugLevel, text)
	}
	return len(p), nil
}

// close writes the lines that wait, unless the writer has stalled.
func (j *journal) close() {
	go func() { j.lines <- line{} }()
	select {
	case <-j.done:
	case <-time.After(100 * time.Millisecond):
	}
}
