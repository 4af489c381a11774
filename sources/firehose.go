package sources

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/settle-engine/settle/pipeline"
)

// ErrClosed is what a [Firehose] answers after Close.
var ErrClosed = errors.New("the firehose is closed")

// A Firehose hands the values of each key to that key's listeners: consumers, pipes and sources. Each listener gets
// the values notified after it was added, in order, through a queue of 256. A key with no listener drops its values.
// It is safe for concurrent use.
//
// The first error or panic of a consumer or a pipe stops the whole firehose, and Notify and Close return it.
type Firehose[V any] struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	running sync.WaitGroup // consumers and pipes

	mu      sync.Mutex
	topics  map[string]*topic[V] // only keys with a listener or a pipe
	chains  int
	phase   phase
	workers []*listener[V] // the consumers and pipes that are running
	changed sync.Cond      // a worker has finished some values, or ended
}

// A phase is how far Close has come.
type phase int

const (
	accepting phase = iota
	draining        // only workers may notify
	flushing        // pipes and sources end, and what a pipe held back goes on to the consumers
	closed          // consumers end
)

// A Pipe turns the stream of one key into that of another.
type Pipe[V any] func(pipeline.Stage[V]) pipeline.Stage[V]

type topic[V any] struct {
	listeners []*listener[V] // replaced and never changed, so a sender needs no lock
	feeds     []*topic[V]    // those that its pipes lead to
	senders   int            // calls of Notify under way, and pipes that lead here
	ended     bool
}

type listener[V any] struct {
	queue chan V
	ctx   context.Context // ends when the listener does, and frees those that wait for it
	leave context.CancelFunc

	consumer  bool
	pending   int    // values that it has been promised and has not finished
	goroutine string // of a worker
}

// NewFirehose makes a firehose. Close it, or cancel ctx to drop what is queued.
func NewFirehose[V any](ctx context.Context) *Firehose[V] {
	h := &Firehose[V]{topics: map[string]*topic[V]{}}
	h.changed.L = &h.mu
	h.ctx, h.cancel = context.WithCancelCause(ctx)
	return h
}

// Notify queues a value for every listener of a key. It waits while one's queue is full, so the slowest listener
// sets the pace. A consumer must therefore not notify a key that leads back to itself.
func (h *Firehose[V]) Notify(key string, value V) error {
	h.mu.Lock()
	t, err := h.topics[key], h.refusal()
	if errors.Is(err, ErrClosed) && h.ctx.Err() == nil && (t == nil || !t.ended) && h.calledByWorker() {
		err = nil
	}
	if t == nil || err != nil {
		h.mu.Unlock()
		return err
	}
	t.senders++
	listeners := t.promise()
	h.mu.Unlock()
	defer h.sent(t)
	return h.deliver(listeners, value)
}

// On has consumer called with each value of a key, on a goroutine of its own.
func (h *Firehose[V]) On(key string, consumer func(V) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.refusal(); err != nil {
		return err
	}
	l, source := h.listen(key)
	l.consumer = true
	h.start(key, l, func() error { return source.Consume(h.ctx, 0, consumer) })
	return nil
}

// Source is the stream of a key's values from this call until Close. It serves one run, and until that begins its
// queue fills and holds up Notify. When the run ends, it stops listening.
func (h *Firehose[V]) Source(key string) pipeline.Stage[V] {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.refusal(); err != nil {
		return pipeline.Stream(func(context.Context, func([]V) error) error { return err })
	}
	_, source := h.listen(key)
	return source
}

// Pipe sends the values of one key through a pipe to another. Pipes may fork and join, but not form a loop.
func (h *Firehose[V]) Pipe(from, to string, pipe Pipe[V]) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.refusal(); err != nil {
		return err
	}
	if from == to || h.topics[to].leadsTo(h.topics[from], map[*topic[V]]bool{}) {
		return fmt.Errorf("a pipe from %q to %q would form a loop", from, to)
	}
	l, source := h.listen(from)
	outlet := h.topic(to)
	outlet.senders++
	h.topics[from].feeds = append(h.topics[from].feeds, outlet)
	// Within a stream, a panic of pipe itself is an error too.
	piping := pipeline.Stream(func(ctx context.Context, _ func([]V) error) error {
		return pipe(source).Consume(ctx, 0, func(value V) error {
			h.mu.Lock()
			listeners := outlet.promise()
			h.mu.Unlock()
			return h.deliver(listeners, value)
		})
	})
	h.start(from, l, func() error {
		defer h.sent(outlet)
		defer h.drop(from, l) // a pipe need not read its source
		err := piping.Consume(h.ctx, 0, nil)
		if err != nil {
			h.fail(from, err) // before the outlet ends as if all were well
		}
		return err
	})
	return nil
}

// Chain sends the values of a key through anonymous pipes, one after another, and returns the key of the last.
// It derives that key from the first: "words|1".
func (h *Firehose[V]) Chain(from string, pipes ...Pipe[V]) (string, error) {
	for _, pipe := range pipes {
		to := h.derive(from)
		if err := h.Pipe(from, to, pipe); err != nil {
			return "", err
		}
		from = to
	}
	return from, nil
}

// Close refuses further calls of Notify, except those that consumers and pipes make on their own goroutines, and
// waits until every value has passed through every pipe to every consumer. Sources end.
//
// A pipe may hold values back until its stream ends, as Partition does. A consumer of those can still notify other
// consumers, but gets [ErrClosed] from a key whose pipe or source has ended.
func (h *Firehose[V]) Close() error {
	h.advance(draining, func(l *listener[V]) bool { return l.pending > 0 })
	h.advance(flushing, func(l *listener[V]) bool { return l.pending > 0 || !l.consumer })
	h.advance(closed, func(*listener[V]) bool { return false })
	h.running.Wait()
	return context.Cause(h.ctx)
}

// advance enters a phase, and waits until no worker is busy.
func (h *Firehose[V]) advance(to phase, busy func(*listener[V]) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.phase = max(h.phase, to)
	for _, t := range h.topics {
		t.endIfDue(h.phase)
	}
	for slices.ContainsFunc(h.workers, busy) {
		h.changed.Wait()
	}
}

func (h *Firehose[V]) derive(from string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		h.chains++
		if key := fmt.Sprintf("%s|%d", from, h.chains); h.topics[key] == nil {
			return key
		}
	}
}

func (h *Firehose[V]) refusal() error {
	if err := context.Cause(h.ctx); err != nil || h.phase == accepting {
		return err
	}
	return ErrClosed
}

func (h *Firehose[V]) topic(key string) *topic[V] {
	if h.topics[key] == nil {
		h.topics[key] = &topic[V]{}
	}
	return h.topics[key]
}

// listen adds a listener, under the lock, and gives its stream.
func (h *Firehose[V]) listen(key string) (*listener[V], pipeline.Stage[V]) {
	t, l := h.topic(key), &listener[V]{queue: make(chan V, batchSize)}
	l.ctx, l.leave = context.WithCancel(h.ctx)
	t.listeners = append(slices.Clip(t.listeners), l)
	var used atomic.Bool
	return l, pipeline.Stream(func(ctx context.Context, emit func([]V) error) error {
		if used.Swap(true) {
			return fmt.Errorf("a source of key %q serves one run; call Source again", key)
		}
		defer h.drop(key, l)
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(h.ctx, func() { cancel(context.Cause(h.ctx)) })()
		err := receive(ctx, l.queue, func(batch []V) error {
			defer h.update(func() { l.pending -= len(batch) })
			return emit(batch)
		})
		if err != nil {
			return err
		}
		return context.Cause(h.ctx)
	})
}

func (h *Firehose[V]) drop(key string, l *listener[V]) {
	l.leave()
	h.update(func() { h.topics[key].listeners = without(h.topics[key].listeners, l) })
}

func without[V any](all []*listener[V], l *listener[V]) []*listener[V] {
	return slices.DeleteFunc(slices.Clone(all), func(other *listener[V]) bool { return other == l })
}

// update makes a change that Close may be waiting for.
func (h *Firehose[V]) update(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
	h.changed.Broadcast()
}

// calledByWorker tells a consumer's or a pipe's Notify from a producer's, which could keep Close waiting for ever.
func (h *Firehose[V]) calledByWorker() bool {
	caller := goroutineNumber()
	return slices.ContainsFunc(h.workers, func(l *listener[V]) bool { return l.goroutine == caller })
}

// goroutineNumber reads the start of a stack trace, "goroutine 7 [running]", as the runtime has no call for it.
func goroutineNumber() string {
	var trace [64]byte
	return strings.Fields(string(trace[:runtime.Stack(trace[:], false)]))[1]
}

func (h *Firehose[V]) start(key string, l *listener[V], listen func() error) {
	h.workers = append(h.workers, l)
	h.running.Go(func() {
		h.update(func() { l.goroutine = goroutineNumber() })
		defer h.update(func() { h.workers = without(h.workers, l) })
		err := errors.New("it called runtime.Goexit")
		defer func() {
			if err != nil {
				h.fail(key, err)
			}
		}()
		err = listen()
	})
}

func (h *Firehose[V]) fail(key string, err error) {
	h.cancel(fmt.Errorf("a listener of key %q failed: %w", key, err))
}

func (h *Firehose[V]) deliver(listeners []*listener[V], value V) error {
	for _, l := range listeners {
		if !send(l.ctx, l.queue, value) && h.ctx.Err() != nil {
			return context.Cause(h.ctx)
		}
	}
	return nil
}

// sent counts a sender out. After Close, the last one ends the key.
func (h *Firehose[V]) sent(t *topic[V]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t.senders--
	t.endIfDue(h.phase)
}

// promise counts a value as on its way to each listener, under the lock.
func (t *topic[V]) promise() []*listener[V] {
	for _, l := range t.listeners {
		l.pending++
	}
	return t.listeners
}

func (t *topic[V]) endIfDue(p phase) {
	due := p == closed || p == flushing && slices.ContainsFunc(t.listeners, func(l *listener[V]) bool { return !l.consumer })
	if due && t.senders == 0 && !t.ended {
		t.ended = true
		for _, l := range t.listeners {
			close(l.queue)
		}
	}
}

func (t *topic[V]) leadsTo(goal *topic[V], seen map[*topic[V]]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	return t == goal || slices.ContainsFunc(t.feeds, func(next *topic[V]) bool { return next.leadsTo(goal, seen) })
}
