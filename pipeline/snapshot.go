package pipeline

import (
	"time"

	"github.com/settle-engine/settle/aggregate"
)

// A Status says why a run ended, or that it has not.
type Status string

// The statuses of a run.
const (
	Running     Status = "running"     // a rolling snapshot
	Reached     Status = "reached"     // every estimate that has a target met it
	Limit       Status = "limit"       // the time or sample limit came first
	Complete    Status = "complete"    // there was nothing more to compute
	Unreachable Status = "unreachable" // more work would not help; the notes say why
	Interrupted Status = "interrupted" // the context was cancelled
)

// A Reading is an estimate held against its target. With a zero Target it rides along, and is never Reached.
type Reading struct {
	aggregate.Estimate
	Target  Target
	Reached bool
}

// A Snapshot is the state of a run after its first Samples samples.
type Snapshot struct {
	Status     Status
	Seed       uint64
	Confidence float64 // 0 if every bound is certain, as for a series
	Method     string
	Samples    uint64
	Elapsed    time.Duration
	Left       time.Duration // a forecast; negative if unknown, and 0 in a result
	Nodes      int
	Notes      []string // those of the job and of every estimate
	Estimates  []Reading
	Targeted   bool // the Config or the job set a target
	// Descriptions ride along: no target applies to them.
	Descriptions []aggregate.Description
	// History holds some of the looks that this process has tested, the earliest first.
	History []Look `msgpack:"-" json:"-"`
	// Explanations are for sinks to show. A run makes none: whoever has them adds them.
	Explanations []aggregate.Explanation `msgpack:"-" json:"-"`
	// Exported is the operation's result, for sinks that know its type.
	Exported any `msgpack:"-" json:"-"`
}

// A Result is what a job's operation exported at the end, with the snapshot of that moment.
type Result[R any] struct {
	Value R
	Snapshot

	items *uint64 // of a Bulk source, within a run
}
