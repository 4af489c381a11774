package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// mostCredit is how much of its share a job that had nothing to do may make up later.
const mostCredit = 500 * time.Millisecond

// A pool shares a node's workers among its jobs: a free worker serves the job that has had the least time.
type pool struct {
	mu     sync.Mutex
	wake   sync.Cond
	lanes  []*lane
	clock  time.Duration // the most time that any job had had when it was served
	closed bool

	computed atomic.Uint64 // samples begun
}

// A lane is one job's queue, guarded by the pool's lock.
type lane struct {
	ctx  context.Context
	work pipeline.Work
	poke chan struct{} // signalled when a range is done

	queued, running []pipeline.Range
	results         [][]byte
	finished        bool // a range, since the last report
	served          time.Duration
	samples, spent  float64 // fading sums, for the rate
}

func newPool() *pool {
	p := &pool{}
	p.wake.L = &p.mu
	return p
}

func (p *pool) open(ctx context.Context, work pipeline.Work, poke chan struct{}) *lane {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := &lane{ctx: ctx, work: work, poke: poke}
	p.lanes = append(p.lanes, l)
	return l
}

func (p *pool) remove(l *lane) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lanes = slices.DeleteFunc(p.lanes, func(other *lane) bool { return other == l })
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.wake.Broadcast()
}

func (p *pool) add(l *lane, ranges []pipeline.Range) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range ranges {
		// In order, since a repeated range holds up the whole job.
		at, _ := slices.BinarySearchFunc(l.queued, r, byStart)
		l.queued = slices.Insert(l.queued, at, r)
		p.wake.Signal()
	}
}

// runsLow reports whether a range has been done, and few wait. Until then results gather, to travel together.
func (p *pool) runsLow(l *lane, workers int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return l.finished && len(l.queued)+len(l.running) <= workers+workers/2
}

// report takes the results so far, and gives with them the ranges still held and a worker's samples a second.
func (p *pool) report(l *lane) (results [][]byte, held []pipeline.Range, rate float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	results, l.results, l.finished = l.results, nil, false
	if l.samples > 0 {
		rate = l.samples / max(l.spent, 1e-6)
	}
	return results, slices.Concat(l.running, l.queued), rate
}

func (p *pool) work() {
	for {
		l, r := p.take()
		if l == nil {
			return
		}
		var result []byte
		began := time.Now()
		if r.Start+r.Count > l.work.Frontier() {
			p.computed.Add(r.Count)
			// The job's own errors end it. After any other, the leader hands the range out again.
			result, _ = l.work.Compute(l.ctx, r)
		}
		p.finish(l, r, result, time.Since(began))
	}
}

func (p *pool) take() (*lane, pipeline.Range) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; !p.closed; p.wake.Wait() {
		var next *lane
		for _, l := range p.lanes {
			l.served = max(l.served, p.clock-mostCredit)
			if len(l.queued) > 0 && (next == nil || l.served < next.served) {
				next = l
			}
		}
		if next != nil {
			r := next.queued[0]
			next.queued, next.running = next.queued[1:], append(next.running, r)
			p.clock = max(p.clock, next.served)
			return next, r
		}
	}
	return nil, pipeline.Range{}
}

func (p *pool) finish(l *lane, r pipeline.Range, result []byte, took time.Duration) {
	const fade = 0.75
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.Index(l.running, r)
	l.running, l.served, l.finished = slices.Delete(l.running, at, at+1), l.served+took, true
	if result != nil {
		l.results = append(l.results, result)
		l.samples, l.spent = fade*l.samples+float64(r.Count), fade*l.spent+took.Seconds()
	}
	signal(l.poke)
}
