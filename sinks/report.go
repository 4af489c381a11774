package sinks

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks/internal/page"
)

// Report writes the result, and no rolling snapshot, as one HTML page that needs no other file and no network.
func Report(w io.Writer, about About) pipeline.Sink { return report{w, about} }

type report struct {
	w     io.Writer
	about About
}

func (report) Every() time.Duration { return time.Hour }

func (report) Close() error { return nil }

func (r report) Write(s pipeline.Snapshot) error {
	if s.Status == pipeline.Running {
		return nil
	}
	var plain strings.Builder
	run, err := r.about.View(s)
	if err := errors.Join(err, WriteResult(&plain, s), WriteSummary(&plain, s)); err != nil {
		return err
	}
	text, err := page.Render(r.about.title(), plain.String(), page.Data{Run: run})
	if err == nil {
		_, err = r.w.Write(text)
	}
	return err
}
