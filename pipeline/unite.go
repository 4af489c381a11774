package pipeline

import (
	"errors"
	"fmt"
	"slices"

	"github.com/settle-engine/settle/internal/wire"
)

// maxEntries is far above the gaps that thousands of nodes leave in a ledger.
const maxEntries = 1 << 16

// A wireLedger is a ledger as it is sent and saved.
type wireLedger[A any] struct {
	Tested  uint64
	Entries []wireEntry[A]
	Earlier []savedRun `msgpack:",omitempty"` // of the state that the job goes on from
}

type wireEntry[A any] struct {
	Start, Count uint64
	Value        A
	Fault        *Fault   `msgpack:",omitempty"`
	Nodes        []uint64 `msgpack:",omitempty"`
}

func encodeLedger[A any](tested uint64, entries []entry[A], earlier []savedRun) ([]byte, error) {
	w := wireLedger[A]{Tested: tested, Earlier: earlier, Entries: make([]wireEntry[A], len(entries))}
	for i, e := range entries {
		w.Entries[i] = wireEntry[A]{Start: e.start, Count: e.count, Fault: e.fault, Nodes: e.nodes}
		if e.fault == nil {
			w.Entries[i].Value = *e.acc
		}
	}
	return wire.Marshal(&w)
}

func decodeLedger[A any](encoded []byte) (tested uint64, entries []entry[A], earlier []savedRun, err error) {
	var w wireLedger[A]
	if err := wire.Unmarshal(encoded, &w); err != nil {
		return 0, nil, nil, err
	}
	if len(w.Entries) > maxEntries {
		return 0, nil, nil, fmt.Errorf("it has more than %d ranges", maxEntries)
	}
	entries = make([]entry[A], len(w.Entries))
	for i, e := range w.Entries {
		entries[i] = entry[A]{start: e.Start, count: e.Count, fault: e.Fault, nodes: unionOf(nil, e.Nodes)}
		if e.Fault == nil {
			entries[i].acc = &e.Value
		}
	}
	if len(w.Earlier) > 0 {
		err = checkRuns(w.Earlier)
	}
	return w.Tested, entries, w.Earlier, err
}

// unite takes in the entries of another ledger, all or none. It reports whether that one had tested more looks.
func (g *progress[A, R]) unite(tested uint64, entries []entry[A]) (advanced bool, err error) {
	if err := g.checkRanges(tested, entries); err != nil {
		return false, err
	}
	draft, last := g.ledger, g.last
	draft.entries, draft.tested = g.ledger.lend(), max(tested, draft.tested)
	err = guard(func() error {
		for _, e := range entries {
			if draft.holds(e) {
				continue
			}
			if err := g.try(e); err != nil {
				return err
			}
			if g.isLast(Range{e.start, e.count}) {
				last = &e
			} else {
				draft.insert(e)
			}
		}
		draft.coalesce()
		frontier, _ := draft.frontier()
		draft.prefix(frontier) // the next look must be able to merge them
		return nil
	})
	if err != nil {
		return false, err
	}
	advanced = tested > g.ledger.tested
	g.ledger.entries, g.ledger.tested, g.last = draft.entries, draft.tested, last
	return advanced, nil
}

// try uses a decoded accumulator, so that one of the wrong shape fails before it is in the ledger.
func (g *progress[A, R]) try(e entry[A]) error {
	if e.acc == nil {
		return nil
	}
	if acc, ok := any(e.acc).(interface{ Validate() error }); ok {
		if err := acc.Validate(); err != nil {
			return err
		}
	}
	twice := new(A)
	g.ledger.merge(twice, e.acc)
	g.ledger.merge(twice, e.acc)
	g.export(e.acc, defaultConfidence)
	return nil
}

// checkRanges accepts only ranges that a ledger of this job can hold after testing those looks.
func (g *progress[A, R]) checkRanges(tested uint64, entries []entry[A]) error {
	layout := g.ledger.layout
	if tested > g.end || tested > 0 && layout.lookAfter(tested-1) != tested {
		return fmt.Errorf("this job has no look at %d samples", tested)
	}
	planned := g.ledger.epochs.startOf(tested)
	var covered, previous uint64
	for _, e := range entries {
		span := Range{e.start, e.count}
		fits := g.isNode(span) && e.end() <= min(g.end, layout.lookAfter(max(e.start, tested))) &&
			(e.start >= planned || e.end() <= planned)
		if e.start < previous || !fits && !g.isLast(span) {
			return fmt.Errorf("the %d samples from %d are not a range of this job", e.count, e.start)
		}
		if previous = e.end(); e.start == covered {
			covered = previous
		}
	}
	if covered < tested {
		return errors.New("it lacks samples that it claims to have tested")
	}
	return nil
}

// unionOf makes a sorted set. Sets are shared, and never changed.
func unionOf(a, b []uint64) []uint64 {
	if len(b) == 0 {
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}
