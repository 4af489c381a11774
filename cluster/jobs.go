package cluster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/pipeline"
)

const (
	lapseAfter   = 10 * time.Second // without a watcher
	keepEnded    = time.Minute
	keepDetached = 7 * 24 * time.Hour

	inlineSpecBytes = 64 << 10 // a larger spec is sent only to a member that asks for it
)

// A job is a node's knowledge of one, guarded by the node's lock. Unless it is local, one that is running or detached
// has its spec.
type job struct {
	head
	name    string
	terms   terms
	spec    []byte
	prefix  []byte
	started time.Time
	ending  *ending

	runner   pipeline.Runner // if it was submitted here
	session  *session
	watchers map[chan struct{}]struct{}
	shared   []byte // the leader's latest prefix, for the watchers

	crew    map[peer]visit // those who take this node for the leader
	watched time.Time      // when the job was last known to be wanted
}

type visit struct {
	at       time.Time
	watching bool
}

func (n *Node) ensureJob(id string) *job {
	j := n.jobs[id]
	if j == nil {
		j = &job{ID: id, watchers: map[chan struct{}]struct{}{}, crew: map[peer]visit{}, watched: time.Now()}
		n.jobs[id] = j
	}
	return j
}

func (j *job) running() bool { return j.Round > 0 && j.Outcome == running }

func (j *job) ended() time.Time { return j.started.Add(j.ending.Age) }

// spreads reports whether every member should learn of the job.
func (j *job) spreads() bool { return j.running() || j.lasts() }

// ledger is what the last round ended with, if anything.
func (j *job) ledger() []byte {
	if j.ending == nil {
		return nil
	}
	return j.ending.Ledger
}

func (j *job) record(withSpec bool) message {
	r := &record{Head: j.head, Name: j.name, Terms: j.terms, Prefix: j.prefix, Age: time.Since(j.started), Ending: j.ending}
	if withSpec || j.spreads() && len(j.spec) <= inlineSpecBytes {
		r.Spec = j.spec
	}
	return message{Record: r}
}

func (j *job) wakeWatchers() {
	for watcher := range j.watchers {
		signal(watcher)
	}
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (n *Node) countRunning() (count int) {
	for _, j := range n.jobs {
		if j.running() {
			count++
		}
	}
	return count
}

func (n *Node) takeJobMessage(from peer, m message) {
	switch {
	case m.Digest != nil:
		n.takeDigest(from, *m.Digest)
	case m.Record != nil:
		n.takeRecord(from, *m.Record)
	case m.Ask != nil:
		j := n.reconcile(from, m.Ask.Head)
		if j != nil {
			j.crew[from] = visit{time.Now(), m.Ask.Watching}
		}
		if j == nil || !j.session.offer(from, m) {
			n.send(from, message{Grant: &grant{ID: m.Ask.Head.ID, Number: m.Ask.Number, Hungry: true}})
		}
	case m.Grant != nil && n.jobs[m.Grant.ID] != nil:
		n.jobs[m.Grant.ID].session.offer(from, m)
	case m.Nudge != nil && n.jobs[m.Nudge.ID] != nil:
		n.jobs[m.Nudge.ID].session.offer(from, m)
	case m.Cancel != nil:
		if j := n.reconcile(from, *m.Cancel); j != nil {
			j.crew[from] = visit{at: time.Now()}
			// The sender may not know the leader yet, and only the leader's prefix is the one that all watchers have.
			if leader := n.leader(j.head); leader != n.self && leader != from {
				n.send(leader, m)
			} else {
				n.cancelHere(j)
			}
		}
	case m.Withdraw != nil:
		if j := n.reconcile(from, *m.Withdraw); j != nil {
			j.crew[from] = visit{at: time.Now()}
			n.lapseUnlessWanted(j)
		}
	}
}

// reconcile has whichever of two members knows more of a job tell the other. It gives the job if both run one round.
func (n *Node) reconcile(from peer, theirs head) *job {
	j, ours := n.jobs[theirs.ID], head{ID: theirs.ID}
	if j != nil {
		ours = j.head
	}
	switch {
	case ours.adds(theirs):
		n.send(from, j.record(theirs.Round == 0))
	case theirs.adds(ours) && (j != nil || !n.options.Guest):
		n.send(from, message{Digest: &digest{Heads: []head{ours}}})
	}
	if j == nil || !j.running() || theirs.Round != j.Round {
		return nil
	}
	return j
}

func (n *Node) sendDigest(to peer) {
	d := &digest{Whole: !n.options.Guest}
	for _, j := range n.jobs {
		if j.spreads() || j.Round == 0 {
			d.Heads = append(d.Heads, j.head)
		}
	}
	n.send(to, message{Digest: d})
}

func (n *Node) takeDigest(from peer, d digest) {
	listed := map[string]bool{}
	for _, h := range d.Heads {
		listed[h.ID] = true
		n.reconcile(from, h)
	}
	for id, j := range n.jobs {
		if d.Whole && !listed[id] && j.spreads() {
			n.send(from, j.record(false))
		}
	}
}

// welcome brings a new member and this one up to date at once, if this one is new too or has a job to lead.
func (n *Node) welcome(newcomer peer) {
	needed := !n.options.Guest && n.anyMember() == nil
	for _, j := range n.jobs {
		needed = needed || j.running() && n.leader(j.head) == n.self
	}
	if needed {
		n.sendDigest(newcomer)
	}
}

func (n *Node) takeRecord(from peer, r record) {
	j, theirs := n.jobs[r.Head.ID], r.Head
	if j == nil && (n.options.Guest || theirs.Outcome == running && n.countRunning() >= 4*MaxJobs) {
		return
	}
	if needsSpec := !r.Terms.Local && (theirs.Outcome == running || theirs.lasts()); needsSpec && r.Spec == nil && (j == nil || j.spec == nil) {
		n.send(from, message{Digest: &digest{Heads: []head{{ID: theirs.ID}}}})
		return
	}
	j = n.ensureJob(theirs.ID)
	if r.Spec != nil {
		j.spec = r.Spec
	}
	if theirs.adds(j.head) {
		n.merge(j, r)
	}
	if j.adds(theirs) {
		n.send(from, j.record(false))
	}
}

// merge takes in a record that adds to what is known, from another member or from this one.
func (n *Node) merge(j *job, r record) {
	started, fresh := time.Now().Add(-r.Age), r.Head.Round > j.Round
	if fresh {
		j.head, j.name, j.terms, j.prefix, j.started, j.ending = r.Head, r.Name, r.Terms, r.Prefix, started, r.Ending
		j.shared, j.watched = nil, time.Now()
	} else if r.Head.endsAfter(j.head) {
		j.Outcome, j.Samples, j.started, j.ending = r.Head.Outcome, r.Head.Samples, started, r.Ending
	}
	j.Detached, j.Kept, j.Holders = j.Detached || r.Head.Detached, j.Kept || r.Head.Kept, union(j.Holders, r.Head.Holders)
	if j.terms.Local && j.runner != nil && j.running() {
		j.Holders = union(j.Holders, []string{n.self.Name})
	}

	leads := n.leader(j.head) == n.self
	switch {
	case j.Outcome == lapsed && j.Detached: // by a member that had not heard of the detaching
		n.restart(j, j.started, j.ledger())
	case !j.running():
		n.tend(j)
		n.tell(j, false)
	case fresh && leads && r.Age < joinPatience && n.countRunning() > MaxJobs:
		n.end(j, failed, ending{Error: fmt.Sprintf("the cluster is running %d jobs, which is its limit", MaxJobs)})
	default:
		if fresh {
			n.log.note(zerolog.InfoLevel, "a job began", "job", j.ID, "name", j.name)
		}
		n.tend(j)
		if leads {
			n.tell(j, true)
		}
	}
}

// restart begins a new round of a job.
func (n *Node) restart(j *job, started time.Time, prefix []byte) {
	h := j.next()
	h.Detached = j.Detached && j.Outcome == lapsed
	n.announce(j, record{Head: h, Name: j.name, Terms: j.terms, Prefix: prefix, Age: time.Since(started)})
}

// announce takes in this node's own news of a running job, and passes it to the leader, who tells everyone.
func (n *Node) announce(j *job, r record) {
	n.merge(j, r)
	if leader := n.leader(j.head); leader != n.self {
		n.send(leader, j.record(false))
	}
}

// tell sends a job's record to the crew's guests, whom only this node may know to be waiting, or else to everyone.
func (n *Node) tell(j *job, everyone bool) {
	audience := map[peer]bool{}
	for p := range j.crew {
		m := n.members[p.Name]
		audience[p] = everyone || m == nil || m.Guest
	}
	for _, m := range n.members {
		if everyone && !m.left && (!m.Guest || slices.Contains(j.Holders, m.Name)) {
			audience[m.peer] = m.peer != n.self
		}
	}
	var body []byte
	for p, told := range audience {
		if told && body == nil {
			body = encode(j.record(false))
		}
		if told {
			n.post.send(p, body)
		}
	}
	if !j.running() {
		clear(j.crew)
	}
}

// end ends the running round here, and tells everyone.
func (n *Node) end(j *job, why outcome, e ending) {
	if e.Age = time.Since(j.started); e.Ledger == nil {
		e.Ledger = j.prefix // a round that got nowhere loses nothing of the one before
	}
	j.Outcome, j.Samples, j.ending = why, e.Snapshot.Samples, &e
	if why == lapsed && j.Detached { // while its session was stopping
		n.restart(j, j.started, e.Ledger)
		return
	}
	n.tend(j)
	n.tell(j, true)
}

// tend starts or stops the job's session to match what is known of it.
func (n *Node) tend(j *job) {
	wanted := j.running() && n.ctx.Err() == nil && (!j.terms.Local || j.runner != nil) && (!n.options.Guest || len(j.watchers) > 0)
	if s := j.session; s != nil && (!wanted || s.round != j.Round) {
		s.cancel()
		j.session = nil
		if j.ending != nil {
			n.log.note(zerolog.InfoLevel, "a job ended", "job", j.ID, "status", j.status(), "samples", j.Samples)
		}
	}
	if wanted && j.session == nil {
		j.session = n.startSession(j)
	}
	if j.ending != nil {
		j.prefix, j.shared = nil, nil
		if len(j.watchers) == 0 {
			j.runner = nil
		}
		if len(j.watchers) == 0 && !j.lasts() && j.Outcome != lapsed && j.Outcome != cancelled {
			j.spec = nil // its watchers have had the result
		}
		n.evictEnded()
	}
	j.wakeWatchers()
}

func (n *Node) pokeSessions() {
	for _, j := range n.jobs {
		if j.session != nil {
			signal(j.session.poke)
		}
	}
}

func (n *Node) cancelHere(j *job) {
	if !j.session.offer(n.self, message{Cancel: &head{}}) {
		n.end(j, cancelled, ending{})
	}
}

func (j *job) wanted() bool {
	for _, v := range j.crew {
		if v.watching {
			return true
		}
	}
	return j.Detached || len(j.watchers) > 0
}

// lapseUnlessWanted may be wrong, in a partition or after a change of leader. A watcher then starts the job again.
func (n *Node) lapseUnlessWanted(j *job) {
	// The session ends the job with its result so far. A guest's stops with its last watcher.
	if !j.wanted() && (n.options.Guest || !j.session.offer(n.self, message{Withdraw: &head{}})) {
		n.end(j, lapsed, ending{})
	}
}

func (n *Node) expireJobs() {
	for id, j := range n.jobs {
		maps.DeleteFunc(j.crew, func(_ peer, v visit) bool { return time.Since(v.at) > lapseAfter/2 })
		switch {
		case len(j.watchers) > 0:
			j.watched = time.Now()
		case n.options.Guest || j.Round == 0:
			if time.Since(j.watched) > keepEnded {
				delete(n.jobs, id)
			}
		case !j.running():
			if age := time.Since(j.ended()); age > keepDetached || age > keepEnded && !j.lasts() {
				delete(n.jobs, id)
			}
		case j.wanted() || n.leader(j.head) != n.self:
			j.watched = time.Now()
		case time.Since(j.watched) > lapseAfter/2:
			n.lapseUnlessWanted(j)
		}
	}
}

// evictEnded keeps the ended jobs within their limits. The oldest go first, and a detached job's result last of all.
func (n *Node) evictEnded() {
	for {
		var victim *job
		count, size := 0, 0
		for _, j := range n.jobs {
			if j.ending == nil || len(j.watchers) > 0 {
				continue
			}
			count, size = count+1, size+len(j.spec)+len(j.ending.Ledger)
			if victim == nil || victim.lasts() && !j.lasts() || victim.lasts() == j.lasts() && j.ended().Before(victim.ended()) {
				victim = j
			}
		}
		if count <= 1 || count <= maxEndedJobs && size <= maxEndedBytes {
			return
		}
		delete(n.jobs, victim.ID)
	}
}
