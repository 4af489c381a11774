package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/settle-engine/settle/internal/wire"
	"github.com/settle-engine/settle/pipeline"
)

// A message has at most one field set. Each may be lost or overtaken without harm.
type message struct {
	Digest   *digest  `msgpack:",omitempty"`
	Record   *record  `msgpack:",omitempty"`
	Ask      *ask     `msgpack:",omitempty"`
	Grant    *grant   `msgpack:",omitempty"`
	Nudge    *head    `msgpack:",omitempty"` // there are ranges to ask for again
	Cancel   *head    `msgpack:",omitempty"`
	Withdraw *head    `msgpack:",omitempty"` // the sender's last watcher has gone
	Ping     bool     `msgpack:",omitempty"` // asks for any answer
	Bye      bool     `msgpack:",omitempty"`
	Query    bool     `msgpack:",omitempty"` // asks for a Listing
	Listing  *listing `msgpack:",omitempty"`
}

// terms are what a job's ID is the hash of.
type terms struct {
	Identity   string
	Spec       [sha256.Size]byte // also covers the job's own targets, which Identity does not
	Local      bool
	Seed       uint64
	Within     pipeline.Target
	Confidence float64
	Continuous bool
	MaxTime    time.Duration
	MaxSamples uint64
	Pooled     uint64 // samples of other seeds or releases, from a saved state
}

func termsOf(job Job, cfg pipeline.Config) terms {
	return terms{
		Identity: job.Runner.Identity(), Spec: sha256.Sum256(job.Spec), Local: job.Local,
		Seed: cfg.Seed, Within: cfg.Within, Confidence: cmp.Or(cfg.Confidence, 0.95),
		Continuous: cfg.Continuous, MaxTime: cfg.MaxTime, MaxSamples: cfg.MaxSamples,
	}
}

func (t terms) config() pipeline.Config {
	return pipeline.Config{
		Seed: t.Seed, Within: t.Within, Confidence: t.Confidence,
		Continuous: t.Continuous, MaxTime: t.MaxTime, MaxSamples: t.MaxSamples,
	}
}

func (t terms) id() string {
	sum := sha256.Sum256(encode(t))
	return hex.EncodeToString(sum[:8])
}

// An outcome is why a job ended. Where members ended it differently, the greatest stands.
type outcome uint8

const (
	running outcome = iota
	lapsed          // nobody was watching
	failed
	cancelled
	timedOut
	settled // the ledger itself gives the result, or the model's fault
)

// A head says how much a member knows of a job. Every field only grows within a round, so heads merge in any order.
type head struct {
	ID       string
	Round    uint64 // counts the times that the job was started; 0 if it is unknown
	Outcome  outcome
	Samples  uint64 // at the end
	Detached bool
	Kept     bool     // an earlier round was detached, so this one's result stays as long
	Holders  []string // of a local job: the members that have it, in order
}

func (h head) endsAfter(other head) bool {
	return cmp.Or(cmp.Compare(h.Outcome, other.Outcome), cmp.Compare(h.Samples, other.Samples)) > 0
}

// adds reports whether h knows something that the other does not.
func (h head) adds(other head) bool {
	if h.Round != other.Round {
		return h.Round > other.Round
	}
	return h.endsAfter(other) || h.Detached && !other.Detached || h.Kept && !other.Kept ||
		len(union(h.Holders, other.Holders)) > len(other.Holders)
}

// lasts reports whether the members keep the result for somebody who will come for it later.
func (h head) lasts() bool { return h.Detached || h.Kept }

// next is the head of the following round.
func (h head) next() head { return head{ID: h.ID, Round: h.Round + 1, Kept: h.lasts()} }

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// A digest lists the sender's heads. The recipient answers with the records that add to them.
type digest struct {
	Heads []head
	Whole bool // the sender also wants the jobs that it has not listed
}

// A record is a job as it travels. Times are spans, so members' clocks need not agree.
type record struct {
	Head   head
	Name   string
	Terms  terms
	Spec   []byte // left out where the recipient should have it
	Prefix []byte // the ledger that the round starts from
	Age    time.Duration
	Ending *ending
}

// An ending is the tombstone of a round.
type ending struct {
	Ledger   []byte
	Snapshot pipeline.Snapshot
	Error    string
	Age      time.Duration // the job's, when it ended
}

// An ask is a member's report to a job's leader. It states all that the member holds, so the leader needs no history.
type ask struct {
	Head     head
	Number   uint64
	Ledgers  [][]byte // not yet acknowledged
	Held     []pipeline.Range
	Workers  int
	Rate     float64 // samples a second of one worker; 0 if unknown
	Frontier uint64
	Watching bool
}

// A grant answers an ask.
type grant struct {
	ID       string
	Number   uint64
	Taken    bool // the ask's ledgers have been united
	Ranges   []pipeline.Range
	Hungry   bool // there were fewer ranges than the member could use
	Slice    time.Duration
	Frontier uint64
	Prefix   []byte
	Leader   *peer // set if the sender takes another for the leader
}

type listing struct{ Jobs []JobInfo }

func decodeMessage(body []byte) (message, error) {
	var m message
	if err := wire.Unmarshal(body, &m); err != nil {
		return message{}, err
	}
	if r := m.Record; r != nil {
		if r.Head.ID != r.Terms.id() || r.Head.Round == 0 || r.Head.Outcome > settled || r.Age < 0 ||
			(r.Head.Outcome == running) != (r.Ending == nil) || len(r.Spec) > MaxJobBytes ||
			r.Spec != nil && sha256.Sum256(r.Spec) != r.Terms.Spec {
			return message{}, errors.New("a job's record is malformed")
		}
	}
	if a := m.Ask; a != nil && (a.Workers < 0 || a.Workers > pipeline.MaxWorkers || !(a.Rate >= 0)) {
		return message{}, errors.New("a request for work is malformed")
	}
	if g := m.Grant; g != nil && g.Leader != nil {
		return m, g.Leader.check()
	}
	return m, nil
}
