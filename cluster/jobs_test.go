package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle-engine/settle/internal/wire"
	"github.com/settle-engine/settle/pipeline"
)

var (
	steady  = toy{Cost: 5 * time.Millisecond}
	endless = pipeline.Config{Seed: 1, Continuous: true}
)

func computed(machines []*machine) (samples uint64) {
	for _, m := range machines {
		samples += m.Stats().Samples
	}
	return samples
}

func leaderOf(t *testing.T, machines []*machine, id string) *machine {
	at := slices.IndexFunc(machines, func(m *machine) bool { return m.leads(id) })
	if at < 0 {
		t.Fatal("nobody leads")
	}
	return machines[at]
}

// The toy plans at every power of two, so this also shows that the hand-over between epochs is prompt.
func TestFastAndSlowNodesStayBusy(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines := w.startAll(3)
		w.set(func() { machines[1].slowness, machines[2].slowness = 3, 10 })
		y, cfg := toy{Cost: 100 * time.Microsecond}, taking(1, 300_000)
		got := w.start(9, guest).run(y, cfg)
		wantLocalBits(t, got, y, cfg)
		for _, m := range machines {
			if busy := float64(m.Stats().Samples) * float64(y.Cost) * m.slowness / float64(got.Elapsed); busy < 0.9 {
				t.Errorf("a node %v times slower was busy %.0f%% of the time", m.slowness, 100*busy)
			}
		}
		if got.Nodes != 3 {
			t.Errorf("the result holds the work of %d nodes, want 3", got.Nodes)
		}
	})
}

func TestJobsShareTheWorkers(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		m := w.startAll(2)[0]
		old, young := toy{Cost: time.Millisecond}, toy{Cost: 100 * time.Microsecond}
		must(m.Submit(t.Context(), m.job(old), endless))
		time.Sleep(20 * time.Second)
		before := m.knownJobs()[0].Snapshot.Samples
		got := m.run(young, pipeline.Config{Seed: 2, Continuous: true, MaxTime: 20 * time.Second})
		spent := []time.Duration{time.Duration(m.knownJobs()[0].Snapshot.Samples-before) * old.Cost, time.Duration(got.Samples) * young.Cost}
		if slices.Min(spent) < 17*time.Second {
			t.Errorf("two jobs had %v of 40 s", spent)
		}
	})
}

func TestEqualSubmissionsAreOneJobInAnyStartOrder(t *testing.T) {
	for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 0, 2}} {
		simulate(t, 1, func(t *testing.T, w *world) {
			cfg := taking(1, 20_000)
			var results []func() result
			for _, number := range order {
				m := w.start(number, patient)
				watching := m.watch(t.Context(), m.job(steady), cfg)
				go func() { watching(); m.Close() }()
				results = append(results, watching)
				time.Sleep(time.Second)
			}
			for _, result := range results {
				wantLocalBits(t, result().must(t), steady, cfg)
			}
			if all, needed := computed(w.machines), results[0]().Samples; float64(all) > 1.1*float64(needed) {
				t.Errorf("in the order %v, %d samples were computed for a job of %d", order, all, needed)
			}
		})
	}
}

func TestWatchersOfATimedJobAgree(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines := append(w.startAll(3), w.start(9, guest))
		var results []func() result
		for _, m := range machines {
			results = append(results, m.watch(t.Context(), m.job(steady), pipeline.Config{Seed: 1})) // 10 s by default
			time.Sleep(time.Second)
		}
		first := results[0]().must(t)
		for _, result := range results {
			if got := result().must(t); got.Samples != first.Samples || got.Samples < 5000 || got.Elapsed != 10*time.Second {
				t.Errorf("one watcher got %d samples, and another %d in %v", first.Samples, got.Samples, got.Elapsed)
			}
			wantLocalBits(t, result().Snapshot, steady, pipeline.Config{Seed: 1, MaxSamples: first.Samples})
		}
	})
}

func TestDetachedJobOutlivesEveryNodeThatBeganIt(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		first, cfg := w.start(0), taking(1, 8000)
		submitter := w.start(9, guest)
		id := must(submitter.Submit(t.Context(), submitter.job(steady), cfg)).ID
		submitter.Close()
		time.Sleep(20 * time.Second)
		second := w.start(1)
		time.Sleep(2 * time.Second)
		first.kill(false)
		eventually(t, 25*time.Second, "the result", func() bool { return second.status(id) == "reached" })

		third := w.start(0, func(o *Options) { o.Join = []string{addressOf(1)} })
		time.Sleep(2 * keepEnded)
		second.Close()
		attached, settings, err := w.start(8, guest).Attach(t.Context(), id[:4])
		if err != nil {
			t.Fatal(err)
		}
		wantLocalBits(t, must(attached.Runner.Watch(t.Context(), settings)), steady, cfg)
		if third.Stats().Samples > 0 {
			t.Error("attaching ran the job again")
		}
	})
}

func TestCancelThenSubmitAgain(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines, user := w.startAll(2), w.start(9, guest)
		watching, id := user.watch(t.Context(), user.job(steady), endless), user.job(steady).ID(endless)
		time.Sleep(3 * time.Second)
		info := must(w.start(8, guest).Cancel(t.Context(), id))
		got := watching().must(t)
		if info.Status != "cancelled" || got.Status != pipeline.Interrupted || got.Samples != info.Snapshot.Samples || got.Samples < 1000 {
			t.Errorf("the job is %s at %d samples, and its watcher %s at %d", info.Status, info.Snapshot.Samples, got.Status, got.Samples)
		}
		before := computed(machines)
		time.Sleep(5 * time.Second)
		if computed(machines) != before {
			t.Error("the nodes work on a cancelled job")
		}

		again := w.start(7, guest)
		if info := must(again.Submit(t.Context(), again.job(steady), endless)); !info.Running() {
			t.Errorf("the old cancellation left a new submission %s", info.Status)
		}
		if _, err := again.Cancel(t.Context(), "nonesuch"); !errors.As(err, new(*LookupError)) {
			t.Errorf("cancelling no job gave %v", err)
		}
	})
}

func TestSubmittingAgainGoesOnFromTheResult(t *testing.T) {
	for _, cancels := range []bool{false, true} {
		simulate(t, 1, func(t *testing.T, w *world) {
			w.startAll(2)
			cfg := pipeline.Config{Seed: 1, Continuous: true, MaxTime: 5 * time.Second}
			id, before := w.machines[0].job(steady).ID(cfg), uint64(0)
			for round := range 4 {
				user := w.start(10+round, guest)
				if round == 2 {
					user.run(steady, cfg)
				} else {
					must(user.Submit(t.Context(), user.job(steady), cfg))
				}
				if time.Sleep(3 * time.Second); cancels {
					must(user.Cancel(t.Context(), id))
				}
				user.Close()
				time.Sleep(2 * keepEnded)
				got := w.start(20+round, guest).attach(id).must(t)
				if got.Samples < before+900 {
					t.Errorf("round %d went from %d samples to %d", round, before, got.Samples)
				}
				before, got.Status = got.Samples, pipeline.Limit
				wantLocalBits(t, got, steady, pipeline.Config{Seed: 1, MaxSamples: got.Samples})
			}
		})
	}
}

func TestLapsedJobsStayWithinTheLimit(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		m := w.start(0)
		for seed := range uint64(1000) {
			ctx, interrupt := context.WithTimeout(t.Context(), 20*time.Millisecond)
			m.watch(ctx, m.job(toy{Cost: time.Millisecond}), pipeline.Config{Seed: seed, Continuous: true})().must(t)
			interrupt()
		}
		if jobs := m.knownJobs(); len(jobs) != maxEndedJobs || jobs[0].Status != "lapsed" || jobs[0].Snapshot.Samples == 0 {
			t.Errorf("%d jobs are kept, the first %s at %d samples", len(jobs), jobs[0].Status, jobs[0].Snapshot.Samples)
		}
	})
}

func TestAttachGivesUpWhenEveryMemberIsGone(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		only, user := w.start(0), w.start(9, guest)
		id := must(user.Submit(t.Context(), user.job(steady), endless)).ID
		time.AfterFunc(3*time.Second, func() { only.kill(false) })
		if err := user.attach(id).err; err == nil || !strings.Contains(err.Error(), "every other member is gone") {
			t.Errorf("got %v", err)
		}
	})
}

func TestJobLapsesWithoutItsSubmitter(t *testing.T) {
	for _, killed := range []bool{false, true} {
		simulate(t, 1, func(t *testing.T, w *world) {
			machines, user := w.startAll(2), w.start(9, guest)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			watching, patience := user.watch(ctx, user.job(steady), endless), 100*time.Millisecond
			time.Sleep(3 * time.Second)
			if killed {
				user.kill(false)
				patience = lapseAfter + 2*time.Second
			} else {
				interrupt()
				got := watching().must(t)
				if got.Status != pipeline.Interrupted || got.Samples < 1000 {
					t.Errorf("ended %s after %d samples", got.Status, got.Samples)
				}
				got.Status = pipeline.Limit
				wantLocalBits(t, got, steady, pipeline.Config{Seed: 1, MaxSamples: got.Samples})
			}
			for _, m := range machines {
				eventually(t, patience, "the lapse", func() bool { return m.status(user.job(steady).ID(endless)) == "lapsed" })
			}
			info := machines[0].knownJobs()[0]
			got := w.start(8, guest).attach(info.ID).must(t)
			if got.Status != pipeline.Interrupted || got.Samples != info.Snapshot.Samples || got.Samples < 1000 || machines[0].status(info.ID) != "lapsed" {
				t.Errorf("the job lapsed at %d samples, and attaching gave %s at %d", info.Snapshot.Samples, got.Status, got.Samples)
			}
			got.Status = pipeline.Limit
			wantLocalBits(t, got, steady, pipeline.Config{Seed: 1, MaxSamples: got.Samples})
			time.Sleep(2 * keepEnded)
			if left := machines[0].knownJobs(); len(left) > 0 {
				t.Errorf("%d jobs outlast their time", len(left))
			}
		})
	}
}

func TestLeadersDeathCostsSeconds(t *testing.T) {
	for _, unplugged := range []bool{false, true} {
		simulate(t, 1, func(t *testing.T, w *world) {
			machines, user, cfg := w.startAll(3), w.start(9, guest), pipeline.Config{Seed: 1, MaxSamples: 20_000}
			watching := user.watch(t.Context(), user.job(steady), cfg)
			time.Sleep(20 * time.Second)
			leaderOf(t, machines, user.job(steady).ID(cfg)).kill(unplugged)
			got := watching().must(t)
			wantLocalBits(t, got, steady, cfg)
			if ideal := 40 * time.Second; got.Elapsed > ideal+6*time.Second {
				t.Errorf("took %v, against %v with no loss", got.Elapsed, ideal)
			}
		})
	}
}

func TestFaultyJobEndsAndNodeGoesOn(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		w.startAll(2)
		user, cfg := w.start(9, guest), taking(1, 2000)
		for want, job := range map[string]Job{
			"sample 700 is faulty": user.job(toy{Cost: time.Millisecond, FaultAt: 700}),
			"panic: out of luck":   user.job(toy{Cost: time.Millisecond, PanicAt: 700}),
			"cannot build the job": {Runner: user.job(steady).Runner, Spec: []byte("{")},
			"other samples":        {Runner: user.job(steady).Runner, Spec: []byte("{}")},
			"a cluster takes 1 to": {Runner: user.job(steady).Runner, Spec: make([]byte, MaxJobBytes+1)},
		} {
			err := user.watch(t.Context(), job, cfg)().err
			if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(*pipeline.Fault)) != strings.Contains(want, "faulty") {
				t.Errorf("got %#v, want %q", err, want)
			}
		}
		wantLocalBits(t, user.run(steady, cfg), steady, cfg)
	})
}

func TestLocalJobStaysWithItsHolders(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines, cfg := w.startAll(4), taking(1, 10_000)
		w.set(func() {
			w.tap = func(_ string, data []byte, _ bool) {
				if len(data) > 10_000 {
					t.Error("the spec has travelled")
				}
			}
		})
		var results []func() result
		for _, m := range machines[2:] {
			job := m.job(toy{Cost: steady.Cost, Padding: strings.Repeat("x", 20_000)})
			job.Local = true
			results = append(results, m.watch(t.Context(), job, cfg))
		}
		for _, result := range results {
			wantLocalBits(t, result().must(t), steady, cfg)
		}
		got := results[0]()
		if computed(machines[:2]) > 0 || got.Nodes != 2 || float64(computed(machines)) > 1.1*float64(got.Samples) {
			t.Errorf("others computed %d samples, and %d holders %d of %d", computed(machines[:2]), got.Nodes, computed(machines[2:]), got.Samples)
		}
	})
}

func TestSavedStateGoesOnInTheCluster(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines, user := w.startAll(2), w.start(9, guest)
		loose, tight := taking(7, 4000), taking(7, 8000)
		loose.State = filepath.Join(t.TempDir(), "state")
		saved := user.run(steady, loose).Samples
		before, resumed := computed(machines), tight
		resumed.State = loose.State
		got := user.run(steady, resumed)
		wantLocalBits(t, got, steady, tight)
		if added := computed(machines) - before; added > got.Samples-saved+500 {
			t.Errorf("computed %d samples to go from %d to %d", added, saved, got.Samples)
		}
	})
}

func TestLargeSpecsAndAccumulators(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		w.startAll(2)
		y, cfg := toy{Cost: 10 * time.Millisecond, Ballast: 400_000, Padding: strings.Repeat("x", 3*partBytes)}, taking(1, 500)
		wantLocalBits(t, w.start(9, guest).run(y, cfg), y, cfg)
	})
}

func TestJobLimit(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		w.start(0, func(o *Options) { o.Workers = 0 })
		user := w.start(9, guest)
		for seed := range uint64(MaxJobs) {
			must(user.Submit(t.Context(), user.job(steady), taking(seed, 100)))
		}
		if _, err := user.Submit(t.Context(), user.job(steady), endless); err == nil || !strings.Contains(err.Error(), fmt.Sprint(MaxJobs, " jobs")) {
			t.Errorf("one job too many gave %v", err)
		}
	})
}

// The leader's goodbye, or a refused connection, may come before its last message.
func TestALeaderThatLeavesWithItsResultHasTheLastWord(t *testing.T) {
	for seed := range uint64(6) {
		simulate(t, seed, func(t *testing.T, w *world) {
			machines, cancels := w.startAll(3), seed%2 == 0
			cfg := pipeline.Config{Seed: 1, Continuous: true, MaxTime: 5 * time.Second}
			id := machines[0].job(steady).ID(cfg)
			leader := machines[slices.IndexFunc(machines, func(m *machine) bool { return m.leads(id) })]
			synctest.Wait()
			leader.delayEndings(300 * time.Millisecond)
			var results []func() result
			for _, m := range machines {
				if m != leader {
					results = append(results, m.watch(t.Context(), m.job(steady), cfg))
				}
			}
			own := leader.watch(t.Context(), leader.job(steady), cfg)
			if time.Sleep(3 * time.Second); cancels {
				must(leader.Cancel(t.Context(), id))
			}
			want := own().must(t)
			leader.Close()
			for _, got := range results {
				if samples := got().must(t).Samples; samples != want.Samples {
					t.Errorf("the leader printed %d samples, and another node %d", want.Samples, samples)
				}
			}
		})
	}
}

// delayEndings holds back the news that a job has ended, while this machine's other messages go on.
func (m *machine) delayEndings(delay time.Duration) {
	m.post.mu.Lock()
	defer m.post.mu.Unlock()
	deliver := m.post.deliver
	m.post.deliver = func(to peer, raw []byte) error {
		var e envelope
		if wire.Unmarshal(raw, &e) == nil {
			if sent, err := decodeMessage(e.Body); err == nil && sent.Record != nil && sent.Record.Ending != nil {
				at := slices.IndexFunc(m.w.machines, func(other *machine) bool { return other.self == to })
				time.AfterFunc(delay, func() { m.w.machines[at].receive(raw) })
				return nil
			}
		}
		return deliver(to, raw)
	}
}
