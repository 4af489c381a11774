package main

// These tests run whole processes, on loopback or in network namespaces of their own.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A host is the command that leads into a network namespace. The zero host is this machine.
type host []string

type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr transcript
	sink           string
}

// A transcript may be read while its process runs.
type transcript struct {
	mu   sync.Mutex
	text []byte
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	return len(p), nil
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

type outcome struct {
	Status    string
	Samples   uint64
	Nodes     int
	Estimates []struct{ Value, Low, High float64 }
}

func ownKey(t *testing.T) { t.Setenv("XDG_CONFIG_HOME", t.TempDir()) }

func (h host) start(t *testing.T, args ...string) *process {
	words := slices.Concat(h, []string{"settle"}, args)
	p := &process{Cmd: exec.CommandContext(t.Context(), words[0], words[1:]...), t: t}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() })
	return p
}

// run starts a job whose progress can be awaited.
func (h host) run(t *testing.T, args ...string) *process {
	sink := filepath.Join(t.TempDir(), "progress.jsonl")
	p := h.start(t, slices.Concat([]string{"run", "buffon", "--seed", "1", "--continuous", "--json", "--sink", sink, "--every", "10ms"}, args)...)
	p.sink = sink
	return p
}

func poll(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (h host) awaitMembers(t *testing.T, address string, count int) {
	t.Helper()
	poll(t, fmt.Sprint(count, " members at ", address), func() bool {
		p := h.start(t, "members", "--json", "--join", address)
		return p.Wait() == nil && countMembers(p.stdout.String()) == fmt.Sprint(count)
	})
}

func (p *process) latest() (o outcome) {
	text, _ := os.ReadFile(p.sink)
	if lines := bytes.Split(text, []byte("\n")); len(lines) > 1 {
		_ = json.Unmarshal(lines[len(lines)-2], &o) // the last whole line
	}
	return o
}

// awaitNodes waits until the result so far holds the work of so many nodes.
func (p *process) awaitNodes(count int) {
	p.t.Helper()
	poll(p.t, fmt.Sprint("the work of ", count, " nodes"), func() bool { return p.latest().Nodes >= count })
}

// awaitProgress waits until the job has gone on by more than was under way.
func (p *process) awaitProgress() {
	p.t.Helper()
	from := p.latest().Samples
	poll(p.t, "progress", func() bool { return p.latest().Samples > from+from/4+50e6 })
}

func (p *process) outcome() (o outcome) {
	p.t.Helper()
	_ = p.Wait() // the status says more than the exit code
	if err := json.Unmarshal([]byte(p.stdout.String()), &o); err != nil {
		p.t.Fatalf("%v printed %q and %q", p.Args, &p.stdout, &p.stderr)
	}
	return o
}

// wantLocalBits presses Ctrl-C, and compares the result with a local run of as many samples.
func (p *process) wantLocalBits() {
	p.t.Helper()
	_ = p.Process.Signal(os.Interrupt)
	got := p.outcome()
	want := host{}.run(p.t, "--max-samples", fmt.Sprint(got.Samples)).outcome()
	if got.Status != "interrupted" || p.ProcessState.ExitCode() != exitInterrupted || !reflect.DeepEqual(got.Estimates, want.Estimates) {
		p.t.Errorf("got %+v and %v; a local run gives %+v", got, p.ProcessState, want)
	}
}

func TestTwoOfThreeNodesKilled(t *testing.T) {
	ownKey(t)
	var here host
	first := freeAddress(t)
	var nodes []*process
	for i, address := range []string{first, "localhost:0", "localhost:0"} {
		nodes = append(nodes, here.start(t, "node", "--workers", "1", "--listen", address, "--join", first))
		here.awaitMembers(t, first, i+1)
	}
	job := here.run(t, "--join", first, "--workers", "0")
	job.awaitNodes(3)
	_, _ = nodes[0].Process.Kill(), nodes[1].Process.Kill()
	job.awaitProgress()
	job.wantLocalBits()
}

func TestEqualCommandsPrintOneResult(t *testing.T) {
	ownKey(t)
	var here host
	first := freeAddress(t)
	var runs []*process
	addresses := []string{freeAddress(t), freeAddress(t), first}
	for _, address := range addresses {
		runs = append(runs, here.run(t, "--workers", "1", "--listen", address, "--join", first))
		runs[len(runs)-1].awaitNodes(1)
	}
	for _, address := range addresses { // until all know each other, the job may have two leaders
		here.awaitMembers(t, address, len(runs))
	}
	for _, run := range runs {
		run.awaitNodes(3)
		run.awaitProgress()
	}
	var jobs []jobRecord
	listing := here.start(t, "jobs", "--json", "--join", first)
	if _ = listing.Wait(); json.Unmarshal([]byte(listing.stdout.String()), &jobs) != nil || len(jobs) != 1 {
		t.Fatalf("the jobs are %s%s", &listing.stdout, &listing.stderr)
	}
	here.start(t, "cancel", jobs[0].ID, "--join", first)
	want := runs[0].outcome()
	for _, run := range runs[1:] {
		if got := run.outcome(); got.Status != "interrupted" || !reflect.DeepEqual(got, want) {
			t.Errorf("one command printed %+v, and another %+v", want, got)
		}
	}
}

func TestRandomSeedDoesNotSilentlyMakeASecondJob(t *testing.T) {
	ownKey(t)
	var here host
	first := freeAddress(t)
	here.run(t, "--workers", "1", "--listen", first).awaitNodes(1)
	second := here.start(t, "run", "buffon", "--continuous", "--workers", "0", "--join", first)
	poll(t, "a warning", func() bool {
		return strings.Contains(second.stderr.String(), "Without --seed 1, this is a separate job")
	})
}

// A lan is hosts on a bridge, each in a network namespace. Host i has the address 10.77.0.(i+1).
type lan struct {
	t     *testing.T
	hub   string
	hosts []host
}

func newLAN(t *testing.T, count int) *lan {
	if os.Getenv("SETTLE_SLOW") != "1" || os.Geteuid() != 0 {
		t.Skip("needs SETTLE_SLOW=1 and root")
	}
	ownKey(t)
	l := &lan{t: t, hub: fmt.Sprint("settle-", os.Getpid())}
	add := func(name string) {
		l.ip("netns add %s", name)
		t.Cleanup(func() { l.ip("netns delete %s", name) })
	}
	add(l.hub)
	l.ip("-n %s link add switch up type bridge", l.hub)
	for i := range count {
		name := fmt.Sprint(l.hub, "-", i)
		add(name)
		l.ip("-n %s link add port%d up master switch type veth peer name eth0 netns %s", l.hub, i, name)
		l.ip("-n %s address add 10.77.0.%d/24 dev eth0", name, i+1)
		l.ip("-n %s link set eth0 up", name)
		l.ip("-n %s link set lo up", name)
		l.hosts = append(l.hosts, host{"ip", "netns", "exec", name})
	}
	return l
}

func (l *lan) ip(format string, args ...any) {
	words := strings.Fields(fmt.Sprintf(format, args...))
	if out, err := exec.Command("ip", words...).CombinedOutput(); err != nil {
		l.t.Fatalf("ip %v: %v: %s", words, err, out)
	}
}

func (l *lan) cut(i int)  { l.ip("-n %s link set port%d nomaster", l.hub, i) }
func (l *lan) heal(i int) { l.ip("-n %s link set port%d master switch", l.hub, i) }

const firstHost = "10.77.0.1:7946"

func (l *lan) node(i int) *process {
	return l.hosts[i].start(l.t, "node", "--workers", "1", "--listen", "0.0.0.0:7946", "--join", firstHost)
}

func TestHostsFreezeDieAndReturn(t *testing.T) {
	l := newLAN(t, 4)
	nodes, laptop := []*process{l.node(0), l.node(1), l.node(2)}, l.hosts[3]
	laptop.awaitMembers(t, firstHost, 3)
	job := laptop.run(t, "--join", firstHost, "--workers", "0")
	job.awaitNodes(3)
	_, _ = nodes[0].Process.Signal(syscall.SIGSTOP), nodes[1].Process.Kill()
	job.awaitProgress()
	_ = nodes[0].Process.Signal(syscall.SIGCONT)
	l.node(1)
	job.awaitNodes(4)
	job.wantLocalBits()
}

func TestHostsPartitionAndHeal(t *testing.T) {
	l := newLAN(t, 3)
	nodes, laptop := []*process{l.node(0), l.node(1)}, l.hosts[2]
	laptop.awaitMembers(t, firstHost, 2)
	job := laptop.run(t, "--join", firstHost, "--workers", "0")
	job.awaitNodes(2)
	l.cut(0)
	job.awaitProgress()
	job.wantLocalBits()
	for _, node := range nodes {
		poll(t, "each side to give the other up", func() bool { return strings.Contains(node.stderr.String(), "a member is gone") })
	}
	job = laptop.run(t, "--join", "10.77.0.2", "--workers", "0")
	job.awaitNodes(1)
	l.heal(0)
	job.awaitNodes(2)
	job.wantLocalBits()
}

func TestHostsAndLoopback(t *testing.T) {
	l := newLAN(t, 2)
	l.hosts[1].start(t, "node")
	l.hosts[1].awaitMembers(t, "localhost", 1)
	fails := func(h host, want string, args ...string) {
		t.Helper()
		if p := h.start(t, args...); p.Wait() == nil || !strings.Contains(p.stderr.String(), want) {
			t.Errorf("%v printed %q, want %q", args, &p.stderr, want)
		}
	}
	fails(l.hosts[0], "connection refused", "members", "--join", "10.77.0.2")
	fails(l.hosts[0], "listen on 10.77.0.1:7946", "node", "--join", "10.77.0.2")
	fails(l.hosts[0], "does not answer", "members", "--join", "10.77.0.99")

	// A guest that joins through loopback must still be reachable by the one node that works.
	l.hosts[0].start(t, "node", "--listen", "0.0.0.0:7946", "--workers", "0")
	l.hosts[1].start(t, "node", "--listen", "10.77.0.2:7000", "--join", firstHost, "--workers", "1")
	l.hosts[0].awaitMembers(t, "localhost", 2)
	for seed := range 4 {
		job := l.hosts[0].start(t, "run", "buffon", "--within", "0.1", "--json", "--seed", fmt.Sprint(seed), "--join", "localhost", "--workers", "0")
		if got := job.outcome(); got.Status != "reached" {
			t.Errorf("got %+v", got)
		}
	}
}
