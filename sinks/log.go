package sinks

import (
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/pipeline"
)

// Logger logs an event at level info for each estimate of each snapshot. Its message is the
// estimate as text; a number that is unknown or infinite is left out. A snapshot's notes go with
// its first event.
func Logger(log zerolog.Logger) pipeline.Sink {
	return writeFunc(func(s pipeline.Snapshot) error {
		rec := recordOf(s)
		for i, e := range rec.Estimates {
			name := Printable(e.Name)
			log.Info().Str("status", string(rec.Status)).Str("name", name).
				Func(number("value", e.Value)).Func(number("low", e.Low)).Func(number("high", e.High)).
				Func(number("confidence", rec.Confidence)).
				Float64("seconds", rec.Seconds).Func(number("seconds_left", rec.SecondsLeft)).
				Func(func(event *zerolog.Event) {
					if i == 0 && len(rec.Notes) > 0 {
						event.Str("notes", rec.notesLine())
					}
				}).
				Bool("reached", e.Reached).Uint64("samples", rec.Samples).Uint64("seed", rec.Seed).
				Msg(name + " = " + formatInterval(s.Estimates[i]))
		}
		return nil
	})
}

func number(key string, x *float64) func(*zerolog.Event) {
	return func(event *zerolog.Event) {
		if x != nil {
			event.Float64(key, *x)
		}
	}
}

// Log is a [Logger] on w: short lines on a terminal, and JSON anywhere else.
func Log(w io.Writer) pipeline.Sink {
	if screen.IsTerminal(w) {
		w = zerolog.ConsoleWriter{
			Out: w, TimeFormat: time.TimeOnly,
			FieldsExclude: []string{"name", "value", "low", "high", "confidence", "reached", "seed", "seconds", "seconds_left"},
		}
	}
	return Logger(zerolog.New(w).With().Timestamp().Logger())
}
