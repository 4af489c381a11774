// Package sinks shows and records a job's snapshots: a logger, JSON Lines, CSV, a terminal's
// live view, an HTML report, and the text form of a result.
//
// A sink gets rolling snapshots, then the result. One made from an io.Writer leaves it open;
// those from [Open] own their files.
package sinks

import "github.com/settle-engine/settle/pipeline"

// A writeFunc is a sink with nothing to release.
type writeFunc func(pipeline.Snapshot) error

func (write writeFunc) Write(s pipeline.Snapshot) error { return write(s) }

func (writeFunc) Close() error { return nil }
