package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/pipeline"
)

// aloneFor is how long an attached watcher waits for a member to come back.
const aloneFor = 30 * time.Second

// A watcher drives a user's run, which computes nothing: it only takes in the ledger that the leader shares.
type watcher struct {
	n        *Node
	job      *job
	wake     chan struct{}
	began    time.Time
	attached bool // any ending will do, however old
	// foundLapsed is the round that had lapsed before the watcher attached. Any other lapse is a mistake.
	foundLapsed uint64

	name  string
	terms terms
}

func (n *Node) newWatcher(submitted Job, t terms) *watcher {
	n.mu.Lock()
	defer n.mu.Unlock()
	w := &watcher{n: n, job: n.ensureJob(t.id()), wake: make(chan struct{}, 1), began: time.Now(), name: submitted.Name, terms: t}
	w.job.watchers[w.wake], w.job.runner = struct{}{}, submitted.Runner
	if !submitted.Local {
		w.job.spec = submitted.Spec
	}
	return w
}

func (w *watcher) drive(ctx context.Context, work pipeline.Work) error {
	n, j := w.n, w.job
	w.enter(prefixOf(work))
	var united []byte
	accompanied := time.Now()
	for restarted, warned := false, ""; ; {
		n.mu.Lock()
		h, e, shared, started := j.head, j.ending, j.shared, j.started
		stale := j.isStale(w.began) && !w.attached || j.Outcome == lapsed && j.Round != w.foundLapsed
		idle := n.countWorkers() == 0 && time.Since(w.began) >= time.Second
		alone := n.options.Guest && n.anyMember() == nil
		n.mu.Unlock()
		if !alone {
			accompanied = time.Now()
		}

		switch {
		case stale:
			// The new round takes the place of a result that somebody may yet come for.
			if e.Ledger != nil && (h.lasts() || h.Outcome == lapsed) {
				if err := work.Unite(e.Ledger); err != nil {
					return err
				}
			}
			w.restart(h.Round, w.began, prefixOf(work))
		case e != nil:
			work.SetElapsed(e.Age)
			if err := finish(work, h.Outcome, e); err != nil || ctx.Err() != nil {
				return err
			}
			// The cluster stopped at a look that this run's saved state is already past.
			if restarted {
				return errors.New("the cluster's result does not follow from its ledger")
			}
			restarted = true
			w.restart(h.Round, w.began, prefixOf(work))
		default:
			work.SetElapsed(time.Since(started))
			if len(shared) > 0 && (len(united) == 0 || &shared[0] != &united[0]) {
				if err := work.Unite(shared); err != nil {
					return err
				}
				united = shared
			}
			var warning string
			switch {
			case idle && w.attached && time.Since(accompanied) > aloneFor:
				return fmt.Errorf("every other member is gone, and none came back within %v", aloneFor)
			case idle && alone:
				warning = "every other member is gone; waiting for one to come back"
			case idle:
				warning = "no member has a worker; waiting for one"
			}
			if warning != "" && warning != warned {
				n.log.note(zerolog.WarnLevel, warning)
			}
			warned = warning
		}
		select {
		case <-w.wake:
		case <-time.After(time.Second):
		case <-ctx.Done():
			w.awaitEnding(work)
			return nil
		case <-n.ctx.Done():
			return errClosed
		}
	}
}

// awaitEnding lets the session publish a result that the watcher got to first. Else the job would count as lapsed.
func (w *watcher) awaitEnding(work pipeline.Work) {
	for patience := time.After(heartbeat); work.Snapshot().Status != pipeline.Interrupted; {
		w.n.mu.Lock()
		running := w.job.running()
		w.n.mu.Unlock()
		if !running {
			return
		}
		select {
		case <-w.wake:
		case <-patience:
			return
		}
	}
}

func prefixOf(work pipeline.Work) []byte {
	if work.Snapshot().Samples == 0 {
		return nil
	}
	return work.Prefix()
}

// finish ends a watcher's run as the job ended.
func finish(work pipeline.Work, why outcome, e *ending) error {
	if why == failed {
		return errors.New(e.Error)
	}
	if e.Ledger != nil {
		if err := work.Unite(e.Ledger); err != nil {
			return err
		}
	}
	switch why {
	case timedOut:
		work.Stop(pipeline.Limit)
	case cancelled, lapsed:
		work.Stop(pipeline.Interrupted)
	}
	return nil
}

// enter starts the job, or joins in the round that is running.
func (w *watcher) enter(prefix []byte) {
	n, j := w.n, w.job
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case j.Round == 0:
		n.announce(j, record{Head: head{ID: j.ID, Round: 1}, Name: w.name, Terms: w.terms, Prefix: prefix})
	case j.running():
		n.announce(j, record{Head: j.head})
		j.session.offerLedger(prefix)
	}
}

// restart starts the job again after a round, unless somebody has.
func (w *watcher) restart(round uint64, started time.Time, prefix []byte) {
	w.n.mu.Lock()
	defer w.n.mu.Unlock()
	if w.job.Round == round {
		w.n.restart(w.job, started, prefix)
	} else {
		w.job.session.offerLedger(prefix)
	}
}

func (w *watcher) leave() {
	// The node may close next, and the others should hear of the lapse first.
	if lapsing := w.withdraw(); lapsing != nil {
		select {
		case <-lapsing.done:
		case <-time.After(heartbeat):
		}
	}
}

// withdraw gives the session here that is to end the job, if there is one.
func (w *watcher) withdraw() (lapsing *session) {
	n, j := w.n, w.job
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(j.watchers, w.wake)
	if j.running() && len(j.watchers) == 0 {
		if leader := n.leader(j.head); leader != n.self {
			n.send(leader, message{Withdraw: &j.head})
		} else if !j.wanted() {
			n.lapseUnlessWanted(j)
			lapsing = j.session
		}
	}
	n.tend(j)
	return lapsing
}
