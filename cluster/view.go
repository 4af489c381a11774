package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// requestPatience is how long a request waits for any member to answer.
const requestPatience = 10 * time.Second

// A Member is a node of the cluster.
type Member struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Workers int    `json:"workers"`
	Guest   bool   `json:"guest"`
}

// A JobInfo describes a job that is running or has ended lately. Its texts are the submitter's, and not escaped.
type JobInfo struct {
	ID, Name string
	Round    uint64 // how many times it has been started
	Detached bool
	Identity string // of its Runner
	// Status is "failed", "cancelled", "lapsed", or else that of the Snapshot.
	Status string
	Error  string
	// HadEnded is set by [Node.Cancel] if there was nothing left to cancel.
	HadEnded bool `msgpack:"-"`
	// Snapshot is the result, or else what the node has seen so far. It has no samples if the node does not hold the job.
	Snapshot pipeline.Snapshot
}

// Running reports whether the job has yet to end.
func (j JobInfo) Running() bool { return j.Status == string(pipeline.Running) }

// Stats count what a node has done since it started.
type Stats struct {
	Samples                  uint64 // that it began to compute, whether or not they reached a result
	BytesSent, BytesReceived uint64
}

// Self describes this node.
func (n *Node) Self() Member {
	return Member{n.self.Name, n.self.Address, n.options.Workers, n.options.Guest}
}

// Members lists the members in order of their names, without guests that only watch.
func (n *Node) Members() []Member {
	n.mu.Lock()
	defer n.mu.Unlock()
	members := []Member{}
	for _, m := range n.members {
		if !m.left && (!m.Guest || m.Workers > 0) {
			members = append(members, Member{m.Name, m.Address, m.Workers, m.Guest})
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	return members
}

func (n *Node) countWorkers() int {
	workers := n.options.Workers
	for _, m := range n.members {
		if !m.Guest && !m.left && m.peer != n.self {
			workers += m.Workers
		}
	}
	return workers
}

// Stats gives the node's counts.
func (n *Node) Stats() Stats {
	return Stats{n.pool.computed.Load(), uint64(n.guard.sent.Load()), uint64(n.guard.received.Load())}
}

// Jobs lists the cluster's jobs, the oldest first. Only a guest has to ask another member, and so can fail.
func (n *Node) Jobs(ctx context.Context) ([]JobInfo, error) {
	if !n.options.Guest {
		return n.knownJobs(), nil
	}
	return n.jobsAt(ctx, "")
}

func (j *job) status() string {
	switch {
	case j.ending == nil:
		return string(pipeline.Running)
	case j.ending.Error != "":
		return "failed"
	case j.Outcome == cancelled:
		return "cancelled"
	case j.Outcome == lapsed:
		return "lapsed"
	}
	return string(j.ending.Snapshot.Status)
}

func (j *job) info() JobInfo {
	info := JobInfo{ID: j.ID, Name: j.name, Round: j.Round, Detached: j.Detached, Identity: j.terms.Identity, Status: j.status()}
	info.Snapshot = pipeline.Snapshot{Status: pipeline.Running, Elapsed: time.Since(j.started), Left: -1}
	if e := j.ending; e != nil {
		info.Error, info.Snapshot = e.Error, e.Snapshot
		info.Snapshot.Status, info.Snapshot.Elapsed = cmp.Or(e.Snapshot.Status, pipeline.Interrupted), e.Age
	}
	info.Snapshot.Seed = j.terms.Seed
	return info
}

func (n *Node) knownJobs() []JobInfo {
	var (
		jobs  []*job
		infos []JobInfo
	)
	works := map[int]pipeline.Work{}
	n.mu.Lock()
	for _, j := range n.jobs {
		if j.Round > 0 {
			jobs = append(jobs, j)
		}
	}
	slices.SortFunc(jobs, func(a, b *job) int { return a.started.Compare(b.started) })
	for i, j := range jobs {
		if infos = append(infos, j.info()); j.session != nil && j.session.work != nil {
			works[i] = j.session.work
		}
	}
	n.mu.Unlock()
	for i, work := range works {
		infos[i].Snapshot = work.Snapshot()
	}
	return infos
}

// jobsAt lists the jobs that the leader of one knows.
func (n *Node) jobsAt(ctx context.Context, id string) ([]JobInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	answer := make(chan []JobInfo, 1)
	defer func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.queries, answer)
	}()
	var asked peer
	var since time.Time
	for ctx.Err() == nil {
		n.mu.Lock()
		n.queries[answer] = struct{}{}
		leader := n.leader(head{ID: id})
		n.mu.Unlock()
		switch {
		case leader == n.self && !n.options.Guest:
			return n.knownJobs(), nil
		case leader != asked && leader != n.self:
			n.send(leader, message{Query: true})
			asked, since = leader, time.Now()
		case leader == asked && time.Since(since) > answerWithin:
			n.markSilent(leader)
			asked = peer{}
		}
		select {
		case infos := <-answer:
			return infos, nil
		case <-time.After(leastInterval):
		}
	}
	return nil, n.unanswered(ctx)
}

func (n *Node) takeListing(infos []JobInfo) {
	for answer := range n.queries {
		select {
		case answer <- infos:
		default:
		}
	}
}

func (n *Node) unanswered(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("no member answers; they must be able to reach this node at %s, by TCP and UDP", n.self.Address)
}

// A LookupError says that text names no one job.
type LookupError struct {
	Text    string
	Matches int
}

func (e *LookupError) Error() string {
	if e.Matches > 1 {
		return fmt.Sprintf("%d jobs start with %q; give more of the ID", e.Matches, e.Text)
	}
	return fmt.Sprintf("the cluster has no job %q", e.Text)
}

// find completes the start of a job's ID.
func (n *Node) find(ctx context.Context, start string) (string, error) {
	infos, err := n.jobsAt(ctx, start) // given a whole ID, this asks the member that hears of the job first
	if err != nil {
		return "", err
	}
	infos = slices.DeleteFunc(slices.Clone(infos), func(info JobInfo) bool { return start == "" || !strings.HasPrefix(info.ID, start) })
	if len(infos) != 1 {
		return "", &LookupError{start, len(infos)}
	}
	return infos[0].ID, nil
}
