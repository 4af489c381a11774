package pipeline

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

type recorder struct {
	pace, delay time.Duration
	err         error

	seen   []Snapshot
	closed bool
}

func (r *recorder) Every() time.Duration { return r.pace }

func (r *recorder) Write(s Snapshot) error {
	time.Sleep(r.delay)
	r.seen = append(r.seen, s)
	return r.err
}

func (r *recorder) Close() error {
	r.closed = true
	return nil
}

func TestEverySinkGetsSnapshotsAtItsPaceThenTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := Config{Within: Target{Absolute: 0.001}, Workers: 1, Every: 100 * time.Millisecond}
		alone := mustRun(t, averaging(slowed()), cfg)
		plain, quick, slow, failing := &recorder{}, &recorder{pace: 10 * time.Millisecond}, &recorder{delay: time.Hour}, &recorder{err: io.EOF}
		got, err := averaging(slowed()).WriteTo(plain, quick).WriteTo(slow, failing).Run(t.Context(), cfg)
		if _, ok := errors.AsType[*SinkError](err); !ok || !errors.Is(err, io.EOF) {
			t.Errorf("got error %v", err)
		}
		wantSameBits(t, got, alone)
		if got.Elapsed != alone.Elapsed {
			t.Errorf("took %v with sinks and %v without", got.Elapsed, alone.Elapsed)
		}
		for sink, rolling := range map[*recorder]int{plain: int(got.Elapsed / cfg.Every), quick: int(got.Elapsed / quick.pace), slow: 1, failing: 1} {
			if len(sink.seen) != rolling+1 || !sink.closed {
				t.Fatalf("a sink saw %d snapshots, want %d and the result; closed: %v", len(sink.seen), rolling, sink.closed)
			}
			wantEnd(t, sink.seen[rolling], Reached, got.Samples)
			for i, s := range sink.seen[:rolling] {
				if s.Status != Running || s.Samples > sink.seen[i+1].Samples || s.Left < 0 {
					t.Errorf("a rolling snapshot: %+v", s)
				}
			}
		}
	})
}
