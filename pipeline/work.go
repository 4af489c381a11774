package pipeline

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math/bits"
	"time"
)

// EngineVersion rises whenever a seed may give other bits than before. Only equal versions share a ledger.
const EngineVersion = 1

// ErrBehind says that a range's plan comes from samples that this node lacks. Unite a fuller ledger and try again.
var ErrBehind = errors.New("the ledger lacks the samples that the range's plan comes from")

// A Range is the samples Start .. Start+Count-1.
type Range struct{ Start, Count uint64 }

// Work is one node's view of a running job, for a [Config.Driver]. It is safe for concurrent use.
// Nodes that share ledgers must run the same job with the same seed, target, confidence and MaxSamples.
type Work interface {
	// Next gives the first missing aligned range at or past from. It holds no more than most samples, but a block at
	// least, and lies within one gap between looks and an epoch whose plan can be derived. There may be none for now.
	Next(from, most uint64) (Range, bool)
	// Compute does a range that Next gave on some node, on the calling goroutine. It enters the outcome in this
	// node's ledger, and returns a ledger that holds it. A [Fault] is an outcome. An error of the job's own ends the
	// job; ctx's error, [ErrBehind] and a range that Next cannot have given do not.
	Compute(ctx context.Context, r Range) ([]byte, error)
	// Unite takes in another node's ledger, any number of times. A malformed one gives an error and changes nothing.
	Unite(ledger []byte) error
	// Ledger encodes everything so far, also after the end. If the samples, and not the clock, ended the job,
	// whoever unites the last ledger derives the same result.
	Ledger() []byte
	// Prefix is Ledger without the ranges past the first gap, and so stays small.
	Prefix() []byte
	// Frontier is the number of samples before the first gap or fault.
	Frontier() uint64
	// Snapshot is the rolling snapshot, or the result once there is one.
	Snapshot() Snapshot

	// MaxTime is the time limit, the default one included, or 0. The driver keeps to it, since a job may be older
	// than this node's run of it.
	MaxTime() time.Duration
	// SetElapsed sets the job's age, which snapshots count on from.
	SetElapsed(age time.Duration)
	// Stop ends the run with the prefix so far, as Limit or Interrupted.
	Stop(status Status)
}

func (r *run[A, R]) MaxTime() time.Duration { return r.cfg.MaxTime }

func (r *run[A, R]) SetElapsed(age time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started = time.Now().Add(-age)
}

func (r *run[A, R]) Stop(status Status) { r.stop(status) }

func (r *run[A, R]) Next(from, most uint64) (Range, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return Range{}, false
	}
	return r.progress.missing(from, most)
}

func (r *run[A, R]) Compute(ctx context.Context, span Range) ([]byte, error) {
	if !r.progress.isTask(span) {
		return nil, fmt.Errorf("the %d samples from %d are not a range of this job", span.Count, span.Start)
	}
	var encoded []byte
	err := guard(func() error {
		epoch, compute, err := r.borrowComputer(span)
		if err != nil || epoch == nil {
			return err
		}
		e, err := r.computeRange(ctx, compute, span)
		if err != nil {
			return err
		}
		if r.cfg.Node != "" {
			hash := fnv.New64a()
			hash.Write([]byte(r.cfg.Node))
			e.nodes = []uint64{hash.Sum64()}
		}
		if encoded, err = encodeLedger(0, []entry[A]{e}, nil); err != nil {
			return err
		}
		r.update(func() (*Result[R], error) {
			epoch.idle = append(epoch.idle, compute)
			return r.progress.add(e)
		})
		return nil
	})
	switch {
	case err == nil && encoded == nil:
		return r.Ledger(), nil
	case err != nil && ctx.Err() == nil && !errors.Is(err, ErrBehind):
		r.fail(err)
	}
	return encoded, err
}

// borrowComputer gives a computer for a range, or a nil epoch if the range is no longer needed.
func (r *run[A, R]) borrowComputer(span Range) (*epoch[A], computer[A], error) {
	for {
		t, compute, err := r.claimRange(span)
		switch {
		case t.prefix != nil:
			if err := r.plan(t.block.Start, t.prefix); err != nil {
				return nil, nil, err
			}
		case t.epoch != nil && compute == nil:
			return t.epoch, t.epoch.open(), nil
		default:
			return t.epoch, compute, err
		}
	}
}

func (r *run[A, R]) claimRange(span Range) (t task[A], idle computer[A], err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.planning && !r.ended {
		r.wake.Wait()
	}
	ledger := &r.progress.ledger
	frontier, _ := ledger.frontier()
	switch {
	case r.ended || span.Start+span.Count <= frontier:
		return t, nil, nil
	case ledger.epochs.startOf(span.Start) > frontier:
		return t, nil, ErrBehind
	}
	if t = r.taskFor(span); t.epoch != nil && len(t.epoch.idle) > 0 {
		last := len(t.epoch.idle) - 1
		idle, t.epoch.idle = t.epoch.idle[last], t.epoch.idle[:last]
	}
	return t, idle, nil
}

// computeRange joins the blocks of a range along the ledger's tree.
func (r *run[A, R]) computeRange(ctx context.Context, compute computer[A], span Range) (entry[A], error) {
	if span.Count <= r.program.layout.blockSize(span.Start) {
		return compute(ctx, Block{r.cfg.Seed, span.Start, span.Count})
	}
	half := span.Count / 2
	left, err := r.computeRange(ctx, compute, Range{span.Start, half})
	if err != nil || left.fault != nil {
		left.count = span.Count
		return left, err
	}
	right, err := r.computeRange(ctx, compute, Range{span.Start + half, half})
	if err != nil {
		return right, err
	}
	return join(left, right, r.program.merge), nil
}

func (r *run[A, R]) Unite(encoded []byte) error {
	tested, entries, earlier, err := decodeLedger[A](encoded)
	if err == nil {
		r.update(func() (*Result[R], error) {
			g, before := r.progress, r.progress.earlier
			if len(before.runs) == 0 && len(earlier) > 0 {
				err = guard(func() error { return g.carry(earlier) })
			}
			var advanced bool
			if err == nil {
				advanced, err = g.unite(tested, entries)
			}
			if err == nil {
				return g.resume(advanced)
			}
			g.earlier = before
			return nil, nil // the error is the sender's, and the job goes on
		})
	}
	if err != nil {
		return fmt.Errorf("malformed ledger: %w", err)
	}
	return nil
}

func (r *run[A, R]) Frontier() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	frontier, _ := r.progress.ledger.frontier()
	return frontier
}

func (r *run[A, R]) Ledger() []byte { return r.encode(false) }

func (r *run[A, R]) Prefix() []byte { return r.encode(true) }

func (r *run[A, R]) encode(untilGap bool) []byte {
	r.mu.Lock()
	tested, entries, earlier := r.progress.ledger.tested, r.progress.lend(), r.progress.earlier.runs
	r.mu.Unlock()
	if untilGap {
		entries = beforeGap(entries)
	}
	var encoded []byte
	if err := guard(func() (err error) {
		encoded, err = encodeLedger(tested, entries, earlier)
		return err
	}); err != nil {
		r.fail(err)
	}
	return encoded
}

func (r *run[A, R]) Snapshot() Snapshot {
	s, _ := r.rolling()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.result != nil {
		return r.result.Snapshot
	}
	return s
}

// missing is Work.Next.
func (g *progress[A, R]) missing(from, most uint64) (Range, bool) {
	l := &g.ledger
	if from >= g.end {
		return Range{}, false
	}
	size := l.layout.blockSize(from)
	start, limit := (from+size-1)&^(size-1), g.end
	if g.last != nil {
		limit = g.last.start
	}
	for _, e := range l.entries {
		if e.start > start {
			limit = min(limit, e.start)
			break
		}
		if e.fault != nil {
			return Range{}, false // nothing past a fault can reach the result
		}
		start = max(start, e.end())
	}
	if frontier, _ := l.frontier(); start >= limit || l.epochs.startOf(start) > frontier {
		return Range{}, false
	}
	count := powerBelow(min(most, min(limit, l.layout.lookAfter(start))-start))
	if start > 0 {
		count = min(count, start&-start)
	}
	return Range{start, min(max(count, l.layout.blockSize(start)), g.end-start)}, true
}

// isTask reports whether missing can give a range. It reads only what never changes.
func (g *progress[A, R]) isTask(r Range) bool {
	return g.isLast(r) || g.isNode(r) && r.Start+r.Count <= min(g.end, g.ledger.layout.lookAfter(r.Start))
}

// isNode reports whether a range is a node of the tree over the blocks.
func (g *progress[A, R]) isNode(r Range) bool {
	return r.Start < endless && r.Count <= endless && bits.OnesCount64(r.Count) == 1 && r.Start%r.Count == 0 &&
		r.Count >= g.ledger.layout.blockSize(r.Start)
}

// isLast reports whether a range is the block that the end cuts short.
func (g *progress[A, R]) isLast(r Range) bool {
	size := g.ledger.layout.blockSize(r.Start)
	return r.Start < g.end && r.Start%size == 0 && r.Count == g.end-r.Start && r.Count < size
}
