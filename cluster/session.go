package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/pipeline"
)

const (
	heartbeat    = 500 * time.Millisecond
	answerWithin = 2 * time.Second // else the leader is taken for silent
	slowestLink  = 1 << 20         // bytes a second, for how much longer a large message may take
	leaderIsLate = 3 * time.Second // past a job's time limit, any member ends it
	// A leader may have left because it ended the job, and that news can come after its goodbye. For this long its
	// heirs neither end the job nor show their watchers more samples, so that all print the same result.
	mourning      = time.Second
	maxInbox      = 1 << 14
	leastInterval = 10 * time.Millisecond
)

// A session is a node's part in one round of a job. It asks the leader for ranges, and if it is the leader it keeps the
// desk too. Its one goroutine drives a run of the job that has no sinks.
type session struct {
	n      *Node
	job    *job
	round  uint64
	cancel context.CancelFunc
	poke   chan struct{}
	done   <-chan struct{} // closed once the session has ended the job, or been cancelled

	// Guarded by the node's lock.
	inbox []letter
	work  pipeline.Work

	lane    *lane
	desk    desk
	view    view
	outcome outcome   // if the session stops the run
	mourned time.Time // when the mourning for the last leader ends

	asked    *ask // awaits its grant
	askedOf  peer
	number   uint64
	unsent   [][]byte
	sharing  bool      // the leader lacks some of this node's prefix
	nudged   bool      // while the ask was out
	deadline time.Time // of the ask that is out, or else for the next
}

type letter struct {
	from peer
	message
}

// A view is what a session reads of the node for one step.
type view struct {
	head     head
	leader   peer
	age      time.Duration
	youngest time.Duration // the age of the node's latest job
	jobs     int
	watching bool
}

// offer reports whether the session, which may be nil, took a message.
func (s *session) offer(from peer, m message) bool {
	if s == nil || len(s.inbox) >= maxInbox {
		return false
	}
	s.inbox = append(s.inbox, letter{from, m})
	signal(s.poke)
	return true
}

// offerLedger gives the session samples that a watcher has brought.
func (s *session) offerLedger(ledger []byte) {
	if ledger != nil {
		s.offer(peer{}, message{Record: &record{Prefix: ledger}})
	}
}

func (n *Node) startSession(j *job) *session {
	ctx, cancel := context.WithCancel(n.ctx)
	s := &session{n: n, job: j, round: j.Round, cancel: cancel, done: ctx.Done(), poke: make(chan struct{}, 1), outcome: settled}
	s.offerLedger(j.prefix)
	runner, spec, terms := j.runner, j.spec, j.terms
	n.tasks.Go(func() {
		defer cancel()
		why, e := s.run(ctx, runner, spec, terms)
		n.mu.Lock()
		defer n.mu.Unlock()
		if j.session == s && (ctx.Err() == nil || why == settled && e.Snapshot.Status != pipeline.Interrupted) {
			n.end(j, why, e)
		}
	})
	return s
}

func (s *session) run(ctx context.Context, runner pipeline.Runner, spec []byte, t terms) (why outcome, e ending) {
	var err error
	if runner == nil {
		if runner, err = s.n.build(spec, t); err != nil {
			return failed, ending{Error: fmt.Sprintf("%s cannot build the job: %v", s.n.self.Name, err)}
		}
	}
	cfg := t.config()
	cfg.Driver, cfg.Node = s.drive, s.n.self.Name
	e.Snapshot, err = runner.Watch(ctx, cfg)
	if err != nil {
		e.Error = err.Error()
		if _, fault := errors.AsType[*pipeline.Fault](err); !fault {
			return failed, e
		}
	}
	if s.work != nil && s.n.isCurrent(s) {
		e.Ledger = s.work.Prefix()
	}
	return s.outcome, e
}

func (n *Node) isCurrent(s *session) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return s.job.session == s
}

func (n *Node) build(spec []byte, t terms) (runner pipeline.Runner, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	if n.options.Build == nil {
		return nil, errors.New("it has no builder")
	}
	if runner, err = n.options.Build(spec); err == nil && runner.Identity() != t.Identity {
		err = errors.New("it would compute other samples than the submitter")
	}
	return runner, err
}

func (s *session) drive(ctx context.Context, work pipeline.Work) error {
	s.n.mu.Lock()
	s.work = work
	s.n.mu.Unlock()
	s.lane, s.desk = s.n.pool.open(ctx, work, s.poke), newDesk(work)
	defer s.n.pool.remove(s.lane)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		timer.Reset(s.step())
		select {
		case <-ctx.Done():
		case <-s.poke:
		case <-timer.C:
		}
	}
	if s.n.ctx.Err() != nil || s.n.options.Guest {
		s.handOver()
	}
	return nil
}

// look reads the node, and takes the messages that wait.
func (s *session) look() (inbox []letter) {
	n, j := s.n, s.job
	n.mu.Lock()
	defer n.mu.Unlock()
	if last := s.view.leader; last != (peer{}) && last != n.self {
		if m := n.members[last.Name]; m == nil || m.silent || m.left {
			s.mourned = time.Now().Add(mourning)
		}
	}
	s.view = view{head: j.head, leader: n.leader(j.head), age: time.Since(j.started), watching: len(j.watchers) > 0}
	s.view.youngest = s.view.age
	for _, other := range n.jobs {
		if other.session != nil {
			s.view.jobs, s.view.youngest = s.view.jobs+1, min(s.view.youngest, time.Since(other.started))
		}
	}
	inbox, s.inbox = s.inbox, nil
	return inbox
}

// step does what is due, and says when to come back.
func (s *session) step() time.Duration {
	for _, l := range s.look() {
		s.take(l)
	}
	leads := s.view.leader == s.n.self
	s.work.SetElapsed(s.view.age)
	timeLeft := time.Hour
	if limit := s.work.MaxTime(); limit > 0 {
		if timeLeft = limit - s.view.age; !leads && timeLeft < time.Hour {
			timeLeft += leaderIsLate
		}
		if timeLeft = max(timeLeft, time.Until(s.mourned)); timeLeft <= 0 {
			s.stop(timedOut, pipeline.Limit)
			return time.Hour
		}
	}

	due := !time.Now().Before(s.deadline)
	switch {
	case s.askedOf != s.view.leader:
		s.ask()
	case s.asked != nil && due:
		s.n.markSilent(s.askedOf)
		s.asked, s.deadline = nil, time.Now().Add(leastInterval)
	case s.asked == nil && (due || s.n.pool.runsLow(s.lane, s.n.options.Workers) || leads && s.desk.canFeed(s.n.self)):
		s.ask()
	}
	if leads {
		for _, p := range s.desk.toNudge(s.n.self) {
			s.n.send(p, message{Nudge: &head{ID: s.job.ID}})
		}
	}
	return min(time.Until(s.deadline), timeLeft)
}

func (s *session) mourns() bool { return time.Now().Before(s.mourned) }

func (s *session) stop(why outcome, status pipeline.Status) {
	if s.outcome == settled {
		s.outcome = why
	}
	s.work.Stop(status)
}

func (s *session) take(l letter) {
	switch {
	case l.Ask != nil:
		for _, ledger := range l.Ask.Ledgers {
			s.unite(l.from, ledger)
		}
		s.n.send(l.from, message{Grant: s.serve(l.from, l.Ask)})
	case l.Grant != nil:
		s.unite(l.from, l.Grant.Prefix)
		s.takeGrant(l.from, l.Grant)
	case l.Record != nil:
		s.unite(l.from, l.Record.Prefix)
	case l.Nudge != nil && s.asked == nil:
		s.deadline = time.Time{}
	case l.Nudge != nil:
		s.nudged = true
	case l.Cancel != nil && !s.mourns(): // its sender tries again
		s.stop(cancelled, pipeline.Interrupted)
	case l.Withdraw != nil:
		s.stop(lapsed, pipeline.Interrupted)
	}
}

func (s *session) unite(from peer, ledger []byte) {
	if ledger == nil {
		return
	}
	if err := s.work.Unite(ledger); err != nil {
		s.n.log.noteSome(zerolog.WarnLevel, "dropped a ledger", "error", err, "job", s.job.ID, "member", from.Name)
	}
}

func (s *session) serve(from peer, a *ask) *grant {
	leads := s.view.leader == s.n.self
	g := s.desk.serve(from, a, s.view, leads, from == s.n.self)
	if !leads {
		g.Leader = new(s.view.leader)
	}
	return g
}

func (s *session) report() *ask {
	s.number++
	a := &ask{Head: s.view.head, Number: s.number, Workers: s.n.options.Workers, Frontier: s.work.Frontier(), Watching: s.view.watching}
	var results [][]byte
	results, a.Held, a.Rate = s.n.pool.report(s.lane)
	s.unsent = append(s.unsent, results...)
	a.Ledgers = s.unsent
	if s.sharing {
		a.Ledgers = slices.Concat([][]byte{s.work.Prefix()}, s.unsent)
	}
	return a
}

func (s *session) ask() {
	leader := s.view.leader
	s.sharing = s.sharing && leader == s.askedOf
	s.asked, s.askedOf = s.report(), leader
	if leader == s.n.self {
		s.takeGrant(leader, s.serve(leader, s.asked))
		return
	}
	body := encode(message{Ask: s.asked})
	s.deadline = time.Now().Add(answerWithin + time.Duration(len(body)+s.desk.sharedBytes)*time.Second/slowestLink)
	s.n.post.send(leader, body)
}

func (s *session) takeGrant(from peer, g *grant) {
	if g.Prefix != nil {
		s.desk.sharedBytes = len(g.Prefix)
		if !s.mourns() {
			s.n.share(s, g.Prefix)
		}
	}
	if s.asked == nil || from != s.askedOf || g.Number != s.asked.Number {
		return
	}
	pause := heartbeat
	if s.view.watching {
		pause = watchPace(s.view.age)
	}
	if g.Hungry {
		pause = min(pause, max(g.Slice, 2*leastInterval))
	}
	wasSharing := s.sharing
	if s.sharing = g.Taken && g.Frontier < s.asked.Frontier; s.sharing && !wasSharing || s.nudged {
		pause = 0
	}
	if g.Leader != nil {
		s.n.seek(*g.Leader)
	} else if g.Taken {
		s.unsent = nil
	}
	s.asked, s.nudged, s.deadline = nil, false, time.Now().Add(pause)
	s.n.pool.add(s.lane, g.Ranges)
}

// handOver gives the next leader what only this node has, and frees its ranges.
func (s *session) handOver() {
	n, led := s.n, s.view.leader == s.n.self
	n.mu.Lock()
	if self := n.members[n.self.Name]; self != nil && n.ctx.Err() != nil {
		self.left = true
	}
	next, goesOn := n.leader(s.job.head), s.job.running() && s.job.Round == s.round
	n.mu.Unlock()
	if next == n.self || !goesOn {
		return
	}
	s.sharing = led
	a := s.report()
	a.Workers, a.Held, a.Watching = 0, nil, false
	n.send(next, message{Ask: a})
}

// share passes the leader's prefix to the watchers. They never see this node's own, which may be longer, so all the
// watchers of a job that the clock ends report the same samples.
func (n *Node) share(s *session, prefix []byte) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if j := s.job; j.session == s && len(j.watchers) > 0 {
		j.shared = prefix
		j.wakeWatchers()
	}
}

// seek gets in touch with a leader that another member has named.
func (n *Node) seek(leader peer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if m := n.members[leader.Name]; m == nil {
		n.meet(leader.Address)
	} else if m.silent {
		n.send(leader, message{Ping: true})
	}
}
