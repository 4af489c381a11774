package pipeline

import (
	"math/bits"
	"sync/atomic"

	"github.com/settle-engine/settle/aggregate"
)

// progress takes in computed ranges, from wherever they come, and tests the looks that they complete.
// It knows no clock and no goroutine.
type progress[A, R any] struct {
	ledger ledger[A]
	judge  judge
	export func(acc *A, confidence float64) R

	end       uint64    // no run goes past this count
	endStatus Status    // of a run that gets there
	last      *entry[A] // the block that end cuts short, which has no place in the ledger's tree

	skipsLooks bool // the job reads to its end, whatever a look would show
	private    bool // nothing reads the ledger after the result

	stored uint64       // no look below this count ends the run
	unread atomic.Int64 // nor one while a stream has stored parts left

	blank   savedRun // describes this job's runs, unless private
	earlier earlier[A]

	milestones [2]Snapshot // the looks at the latest two powers of two, for forecasts
	history    history
}

func newProgress[A, R any](p program[A, R], s settings, cfg Config) *progress[A, R] {
	g := &progress[A, R]{
		ledger: ledger[A]{layout: p.layout, merge: p.merge},
		judge:  newJudge(s, cfg, p.finite),
		export: p.export,
		end:    endless, endStatus: Limit,
	}
	g.skipsLooks = p.finite && (p.fixed || !g.judge.header.Targeted)
	g.stored = p.stored
	g.unread.Store(p.storedParts)
	g.private = cfg.Driver == nil && cfg.State == ""
	if !g.private {
		g.blank = p.blank(s)
	}
	if p.planned {
		g.ledger.epochs = s.epochs(p.layout)
	}
	if cfg.MaxSamples > 0 {
		g.end = min(g.end, cfg.MaxSamples)
	}
	if p.finite && p.length <= g.end && p.stream == nil {
		g.end, g.endStatus = p.length, Complete
	}
	return g
}

// begin gives the result of a job that needs no samples, or nil.
func (g *progress[A, R]) begin() *Result[R] {
	if result := g.read(0, new(A)); result.Status != Running && !g.skipsLooks || g.end == 0 {
		return result.orElse(g.endStatus)
	}
	return nil
}

// add takes in an entry. It returns the result or the fault if the job ends with that, and neither if it goes on.
func (g *progress[A, R]) add(e entry[A]) (*Result[R], error) {
	if e.count < g.ledger.layout.blockSize(e.start) {
		last := e
		g.last = &last
	} else {
		g.ledger.add(e)
	}
	return g.advance()
}

// resume is advance after uniting a ledger. The last look that the other one tested may have had another target.
func (g *progress[A, R]) resume(advanced bool) (*Result[R], error) {
	l := &g.ledger
	if frontier, _ := l.frontier(); advanced && frontier == l.tested {
		if result := g.retest(); result != nil {
			return result, nil
		}
	}
	return g.advance()
}

// retest tests the last look that was passed, if the ledger can still give its prefix.
func (g *progress[A, R]) retest() *Result[R] {
	l := &g.ledger
	if frontier, _ := l.frontier(); frontier < l.tested || l.entries[l.after(l.tested-1)].end() != l.tested {
		return nil
	}
	return g.test(l.tested)
}

// advance tests the looks that are complete.
func (g *progress[A, R]) advance() (*Result[R], error) {
	frontier, fault := g.ledger.frontier()
	for look := g.nextLook(); look <= frontier; look = g.nextLook() {
		if result := g.test(look); result != nil {
			return result, nil
		}
		g.ledger.pass(look)
	}

	switch {
	case fault != nil:
		return nil, fault
	case frontier == g.end:
		return g.finish().orElse(g.endStatus), nil
	case g.last == nil || g.last.start != frontier:
		return nil, nil
	case g.last.fault != nil:
		return nil, g.last.fault
	}
	acc := g.lastPrefix(frontier)
	g.ledger.merge(acc, g.last.acc)
	return g.read(g.end, acc).orElse(g.endStatus), nil
}

// test gives the result if the job ends at this look, and else nil.
func (g *progress[A, R]) test(look uint64) *Result[R] {
	if g.skipsLooks {
		return nil
	}
	acc := g.ledger.entries[0].acc
	if !g.private || g.ledger.entries[0].count != look {
		acc = g.ledger.prefix(look)
	}
	result := g.read(look, acc)
	if result.Status != Running {
		return result
	}
	g.history.record(result.Snapshot)
	if bits.OnesCount64(look) == 1 {
		g.milestones = [2]Snapshot{g.milestones[1], result.Snapshot}
	}
	return nil
}

// finish is soFar for a job that ends here.
func (g *progress[A, R]) finish() *Result[R] {
	frontier, _ := g.ledger.frontier()
	return g.read(frontier, g.lastPrefix(frontier))
}

// lastPrefix is the ledger's prefix, but may use the ledger up rather than copy an accumulator, which can be huge.
func (g *progress[A, R]) lastPrefix(samples uint64) *A {
	if !g.private || samples == 0 {
		return g.ledger.prefix(samples)
	}
	entries := g.ledger.entries[:g.ledger.after(samples)]
	for _, e := range entries[1:] {
		g.ledger.merge(entries[0].acc, e.acc)
	}
	return entries[0].acc
}

// lend is the ledger's, with the last block.
func (g *progress[A, R]) lend() []entry[A] {
	if g.last != nil {
		return append(g.ledger.lend(), *g.last)
	}
	return g.ledger.lend()
}

func (g *progress[A, R]) nextLook() uint64 { return g.ledger.layout.lookAfter(g.ledger.tested) }

// soFar reads the longest whole prefix.
func (g *progress[A, R]) soFar() *Result[R] {
	frontier, _ := g.ledger.frontier()
	return g.read(frontier, g.ledger.prefix(frontier))
}

func (g *progress[A, R]) read(samples uint64, acc *A) *Result[R] {
	value, estimates := g.exportAll(samples, acc)
	result := &Result[R]{Value: value, Snapshot: g.judge.look(samples+g.earlier.samples, estimates)}
	if bulk, ok := any(acc).(interface{ items() uint64 }); ok {
		result.items = new(bulk.items())
	}
	if samples+g.earlier.samples < g.stored || g.unread.Load() > 0 {
		result.Status = Running
	}
	result.Descriptions = aggregate.DescriptionsIn(value)
	result.Exported, result.History = value, g.history.shared()
	result.Notes = append(result.Notes, aggregate.NotesIn(value)...)
	if planned, ok := any(acc).(interface{ Method() string }); ok && planned.Method() != "" {
		result.Method = planned.Method()
	}
	result.Notes = append(result.Notes, aggregate.WarningsIn(acc)...)
	if len(g.earlier.estimated) > 0 && len(result.Descriptions) > 0 {
		result.Notes = append(result.Notes, "the descriptions are of one run's samples only")
	}
	result.Nodes = g.ledger.nodes(samples)
	return result
}

// orElse makes r the last word. Where a limit ends a run counts as one more look, so that a time limit and a sample
// limit at the same count agree, and no run says "limit" with every target met.
func (r *Result[R]) orElse(status Status) *Result[R] {
	if r.Status == Running {
		r.Status = status
	}
	return r
}
