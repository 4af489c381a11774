package pipeline

import (
	"errors"
	"sync"
	"time"
)

// A Sink gets rolling snapshots, then the result if there is one, and is then closed. It has a goroutine of its own
// and is given only fresh snapshots, so a slow sink sees fewer and never holds up the workers. After a failed Write
// it is offered only the result. A sink with a method Every() time.Duration sets its own pace.
//
// Sinks share snapshots, and must not change them.
type Sink interface {
	Write(Snapshot) error
	Close() error
}

// PaceOf is a sink's own time between snapshots, or 0 if it has none. A sink that wraps another returns it from Every.
func PaceOf(sink Sink) time.Duration {
	if paced, ok := sink.(interface{ Every() time.Duration }); ok {
		return paced.Every()
	}
	return 0
}

// A broadcast feeds the sinks of one run.
type broadcast struct {
	over   chan struct{}
	result *Snapshot // set before over is closed; nil if the job failed
	feeds  sync.WaitGroup
	errs   []error // one for each sink
}

// startBroadcast has each sink take a snapshot from current at its pace. Current may have none to give.
func startBroadcast(sinks []Sink, every time.Duration, current func() (Snapshot, bool)) *broadcast {
	b := &broadcast{over: make(chan struct{}), errs: make([]error, len(sinks))}
	for i, sink := range sinks {
		b.feeds.Go(func() {
			err := guard(func() error { return b.roll(sink, every, current) })
			<-b.over
			if b.result != nil {
				err = firstError(err, guard(func() error { return sink.Write(*b.result) }))
			}
			b.errs[i] = firstError(err, guard(sink.Close))
		})
	}
	return b
}

func (b *broadcast) roll(sink Sink, every time.Duration, current func() (Snapshot, bool)) error {
	if own := PaceOf(sink); own > 0 {
		every = own
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-b.over:
			return nil
		case <-ticker.C:
		}
		if s, ok := current(); ok {
			if err := sink.Write(s); err != nil {
				return err
			}
		}
	}
}

// finish delivers the result, if there is one, and closes the sinks.
func (b *broadcast) finish(result *Snapshot) error {
	b.result = result
	close(b.over)
	b.feeds.Wait()
	if err := errors.Join(b.errs...); err != nil {
		return &SinkError{err}
	}
	return nil
}

func firstError(first, second error) error {
	if first != nil {
		return first
	}
	return second
}
