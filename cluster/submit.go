package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/pipeline"
)

var errClosed = errors.New("the node has been closed")

// A Job is a pipeline to run on a cluster. Equal jobs with equal seeds, targets and limits are one job, however many
// nodes submit them.
type Job struct {
	Name   string // for listings
	Runner pipeline.Runner
	// Spec is what each node's [Builder] makes an equal Runner from.
	Spec []byte
	// A Local job's Spec only tells it from other jobs, and does not travel. Just the nodes that submit the job
	// themselves work on it, each with its own Runner.
	Local bool
}

func (job Job) check() error {
	if len(job.Spec) > MaxJobBytes || len(job.Spec) == 0 {
		return fmt.Errorf("the job takes %d bytes, and a cluster takes 1 to %d", len(job.Spec), MaxJobBytes)
	}
	return nil
}

// ID is that of the job when it runs with cfg.
func (job Job) ID(cfg pipeline.Config) string { return termsOf(job, cfg).id() }

// Distribute returns cfg with the cluster in place of the local workers. Run job.Runner with it as usual: its sinks,
// limits, saved state and result are those of a local run. The job lapses when every run that watches it has ended.
func (n *Node) Distribute(job Job, cfg pipeline.Config) pipeline.Config {
	asked := cfg
	cfg.Driver = func(ctx context.Context, work pipeline.Work) error {
		if err := job.check(); err != nil {
			return err
		}
		t, saved := termsOf(job, asked), work.Snapshot()
		t.Seed, t.Pooled = saved.Seed, saved.Samples-work.Frontier()
		w := n.newWatcher(job, t)
		defer w.leave()
		return w.drive(ctx, work)
	}
	return cfg
}

// Attach finds a job by its ID, or the start of it, and gives it with the settings with which to watch its Runner.
// One that has ended gives its result at once.
func (n *Node) Attach(ctx context.Context, id string) (Job, pipeline.Config, error) {
	r, err := n.fetch(ctx, id)
	if err != nil {
		return Job{}, pipeline.Config{}, err
	}
	if r.Spec == nil {
		return Job{}, pipeline.Config{}, fmt.Errorf("the nodes do not have the model of job %s: it is local, or has ended and was not detached", r.Head.ID)
	}
	runner, err := n.build(r.Spec, r.Terms)
	if err != nil {
		return Job{}, pipeline.Config{}, fmt.Errorf("cannot build job %s: %w", r.Head.ID, err)
	}
	job, cfg := Job{Name: r.Name, Runner: runner, Spec: r.Spec}, r.Terms.config()
	cfg.Driver = func(ctx context.Context, work pipeline.Work) error {
		w := n.newWatcher(job, r.Terms)
		defer w.leave()
		if w.attached = true; r.Head.Outcome == lapsed {
			w.foundLapsed = r.Head.Round
			n.log.note(zerolog.WarnLevel, fmt.Sprintf("job %s lapsed, since nobody was watching it; this is its result so far", r.Head.ID))
		}
		return w.drive(ctx, work)
	}
	return job, cfg, nil
}

// Submit starts a job that runs without a watcher, and returns once its leader has it. The members keep its result.
// A job that ran out of time, was cancelled or lapsed goes on from its samples. One that has met a fault already gives
// that [pipeline.Fault].
func (n *Node) Submit(ctx context.Context, job Job, cfg pipeline.Config) (JobInfo, error) {
	if err := errors.Join(job.check(), cfg.Check()); err != nil {
		return JobInfo{}, err
	}
	if job.Local {
		return JobInfo{}, errors.New("a job that does not travel cannot be detached")
	}
	t, began := termsOf(job, cfg), time.Now()
	ctx, cancel := context.WithTimeout(ctx, requestPatience+time.Duration(len(job.Spec))*time.Second/slowestLink)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(2*pause, heartbeat) {
		n.mu.Lock()
		j := n.ensureJob(t.id())
		j.spec = job.Spec
		if fresh := j.Round == 0 || j.isStale(began); fresh || !j.Detached {
			h := j.head
			if fresh {
				h = j.next()
			}
			h.Detached = true
			n.announce(j, record{Head: h, Name: job.Name, Terms: t, Prefix: j.ledger()})
		}
		ours, broke := j.info(), j.Outcome == failed
		n.mu.Unlock()

		infos, err := n.jobsAt(ctx, ours.ID)
		if err != nil {
			return JobInfo{}, err
		}
		for _, info := range infos {
			// An ending counts once its record is here, and has been found not to be stale.
			if info.ID == ours.ID && info.Round == ours.Round && info.Detached && (info.Running() || !ours.Running()) {
				switch {
				case info.Error == "":
					return info, nil
				case broke:
					return info, errors.New(info.Error)
				}
				return info, &pipeline.Fault{Message: info.Error}
			}
		}
		sleep(ctx, pause)
	}
}

// Cancel ends a job, which its ID or the start of it names. Its watchers get the result so far.
// It leaves a job that has ended as it is, and says so with [JobInfo.HadEnded].
func (n *Node) Cancel(ctx context.Context, id string) (JobInfo, error) {
	r, err := n.fetch(ctx, id)
	if err != nil {
		return JobInfo{}, err
	}
	return await(ctx, n, r.Head.ID, func(j *job, leader peer) (JobInfo, bool) {
		switch {
		case !j.running():
			info := j.info()
			info.HadEnded = r.Ending != nil
			return info, true
		case leader != n.self:
			n.send(leader, message{Cancel: &j.head})
		case !n.options.Guest || j.session != nil:
			n.cancelHere(j)
		}
		return JobInfo{}, false
	})
}

// fetch gets the record of the job whose ID starts so.
func (n *Node) fetch(ctx context.Context, start string) (record, error) {
	id, err := n.find(ctx, start)
	if err != nil {
		return record{}, err
	}
	return await(ctx, n, id, func(j *job, _ peer) (record, bool) {
		if m := n.anyMember(); j.Round == 0 && m != nil {
			n.sendDigest(m.peer)
		}
		return *j.record(true).Record, j.Round > 0
	})
}

// await calls try under the node's lock, less and less often, until it succeeds.
func await[T any](ctx context.Context, n *Node, id string, try func(j *job, leader peer) (T, bool)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestPatience)
	defer cancel()
	for pause := leastInterval; ; pause = min(2*pause, answerWithin) {
		n.mu.Lock()
		j := n.ensureJob(id)
		value, ok := try(j, n.leader(j.head))
		n.mu.Unlock()
		if ok {
			return value, nil
		}
		if !sleep(ctx, pause) {
			return value, n.unanswered(ctx)
		}
	}
}

// isStale reports whether the job has an ending that does not answer a submission made at that time.
func (j *job) isStale(submitted time.Time) bool {
	return j.ending != nil && (j.Outcome == lapsed || j.Outcome != settled && j.ended().Before(submitted))
}
