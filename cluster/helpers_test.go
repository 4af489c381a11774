package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

func slow() bool { return os.Getenv("SETTLE_SLOW") == "1" }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func keyFile(t testing.TB, text string) string {
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

const testKey = "a key that only these tests use"

// A toy is a job whose samples take simulated time. Its result changes with any other grouping or plan.
type toy struct {
	Cost    time.Duration // of a sample
	Ballast int           // bytes in the accumulator
	FaultAt uint64
	PanicAt uint64
	Padding string
}

type tally struct {
	N, Sum  float64
	Ballast []byte
}

func noise(seed, sample uint64) float64 {
	x := (seed*0x9e3779b97f4a7c15 + sample + 1) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>29) * 0x94d049bb133111eb
	return float64((x^x>>32)>>11) / (1 << 53)
}

// runner calls spend with the time that each block takes.
func (y toy) runner(spend func(context.Context, time.Duration)) pipeline.Runner {
	layout, ballast := pipeline.Layout{First: 16, Largest: 256}, make([]byte, y.Ballast)
	plan := func(_ context.Context, _, _ uint64, prefix *tally) (pipeline.Stage[float64], tally, error) {
		shift := prefix.Sum / (1 + prefix.N) / 1000
		return pipeline.ReadFrom(pipeline.Source[float64]{Layout: layout, Open: func() pipeline.Reader[float64] {
			return func(ctx context.Context, b pipeline.Block, emit func([]float64) error) error {
				spend(ctx, y.Cost*time.Duration(b.Count))
				batch := make([]float64, b.Count)
				for i := range b.Count {
					switch sample := b.Start + i; {
					case sample > 0 && sample == y.PanicAt:
						panic("out of luck")
					case y.FaultAt > 0 && sample >= y.FaultAt:
						return &pipeline.Fault{Message: fmt.Sprint("sample ", sample, " is faulty")}
					}
					batch[i] = noise(b.Seed, b.Start+i) + shift
				}
				return emit(batch)
			}
		}}), tally{}, nil
	}
	return pipeline.Adaptive(layout, plan, aggregate.Op[float64, tally, aggregate.Estimate]{
		Add: func(t *tally, batch []float64) {
			for _, x := range batch {
				t.N, t.Sum, t.Ballast = t.N+1, t.Sum+x, ballast
			}
		},
		Merge: func(t, later *tally) { t.N, t.Sum, t.Ballast = t.N+later.N, t.Sum+later.Sum, ballast },
		Export: func(t *tally, _ float64) aggregate.Estimate {
			if t.N == 0 {
				return aggregate.Unknown()
			}
			value, margin := t.Sum/t.N, 1/math.Sqrt(t.N)
			return aggregate.Estimate{Value: value, Low: value - margin, High: value + margin, Count: uint64(t.N)}
		},
	}).LeastCount(16).Identified(fmt.Sprint(y.Cost, y.FaultAt, y.PanicAt))
}

func instantly(context.Context, time.Duration) {}

// taking is the Config with which a toy stops at the first look past so many samples.
func taking(seed uint64, samples float64) pipeline.Config {
	return pipeline.Config{Seed: seed, Within: pipeline.Target{Absolute: 1 / math.Sqrt(samples)}}
}

// wantLocalBits compares a result with that of a local run.
func wantLocalBits(t *testing.T, got pipeline.Snapshot, y toy, cfg pipeline.Config) {
	t.Helper()
	want := must(y.runner(instantly).Watch(t.Context(), cfg))
	if got.Status != want.Status || got.Samples != want.Samples || len(got.Estimates) != 1 || got.Estimates[0].Value != want.Estimates[0].Value {
		t.Errorf("got %s after %d samples: %v; a local run gives %s after %d: %v",
			got.Status, got.Samples, got.Estimates, want.Status, want.Samples, want.Estimates)
	}
}

// A world is a simulated cluster.
type world struct {
	*network
	t        *testing.T
	keyFile  string
	machines []*machine
}

type machine struct {
	*Node
	w        *world
	port     *port
	number   int
	slowness float64
}

// simulate runs a test in simulated time, and fails it if a goroutine outlives the nodes.
func simulate(t *testing.T, seed uint64, test func(*testing.T, *world)) {
	file := keyFile(t, testKey)
	synctest.Test(t, func(t *testing.T) {
		w := &world{network: newNetwork(seed), t: t, keyFile: file}
		defer time.Sleep(time.Hour) // for every timeout to pass
		defer func() {
			for _, m := range w.machines {
				m.kill(false)
			}
		}()
		test(t, w)
	})
}

func addressOf(number int) string { return fmt.Sprintf("127.0.%d.%d:7946", 1+number/200, 1+number%200) }

// start starts a node with one worker that joins machine 0, unless changed.
func (w *world) start(number int, change ...func(*Options)) *machine {
	m, err := w.try(number, change...)
	if err != nil {
		w.t.Fatal(err)
	}
	return m
}

func (w *world) try(number int, change ...func(*Options)) (m *machine, err error) {
	m = &machine{w: w, number: number, slowness: 1}
	options := Options{Listen: addressOf(number), Join: []string{addressOf(0)}, KeyFile: w.keyFile, Workers: 1, listen: w.listen}
	options.Build = func(spec []byte) (pipeline.Runner, error) {
		var y toy
		err := json.Unmarshal(spec, &y)
		return y.runner(m.spend), err
	}
	for _, f := range change {
		f(&options)
	}
	if m.Node, err = Start(context.Background(), options); err != nil {
		return nil, err
	}
	w.set(func() { m.port, w.machines = w.ports[addressOf(number)], append(w.machines, m) })
	return m, nil
}

// startAll starts machines 0 to count-1, and waits until they all know each other.
func (w *world) startAll(count int, change ...func(*Options)) []*machine {
	machines := make([]*machine, count)
	for i := range machines {
		machines[i] = w.start(i, change...)
	}
	w.awaitUnity(machines)
	return machines
}

func (w *world) awaitUnity(machines []*machine) {
	w.t.Helper()
	eventually(w.t, 5*time.Minute, "one cluster", func() bool {
		return !slices.ContainsFunc(machines, func(m *machine) bool { return len(m.Members()) != len(machines) })
	})
}

func eventually(t *testing.T, patience time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain for %s", patience, what)
		}
	}
}

func guest(o *Options)   { o.Guest, o.Workers = true, 0 }
func patient(o *Options) { o.Patient = true }

func (m *machine) spend(ctx context.Context, d time.Duration) {
	var p *port
	m.w.set(func() { p, d = m.port, time.Duration(float64(d)*m.slowness) })
	if sleep(ctx, d) && p != nil {
		p.thaw()
	}
}

// kill stops a node without a word to the others.
func (m *machine) kill(unplugged bool) {
	m.w.set(func() { m.port.closed, m.port.unplugged = true, m.port.unplugged || unplugged })
	if m.ctx.Err() != nil {
		return
	}
	m.closing.Do(func() {
		m.stopWork()
		m.stopNetwork()
	})
}

func (m *machine) job(y toy) Job {
	return Job{Name: "toy", Runner: y.runner(m.spend), Spec: must(json.Marshal(y))}
}

type result struct {
	pipeline.Snapshot
	err error
}

// watch runs a job in the background. The function waits for the result.
func (m *machine) watch(ctx context.Context, job Job, cfg pipeline.Config) func() result {
	var r result
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
		defer cancel()
		r.Snapshot, r.err = job.Runner.Watch(ctx, m.Distribute(job, cfg))
	}()
	return func() result { <-done; return r }
}

func (m *machine) run(y toy, cfg pipeline.Config) pipeline.Snapshot {
	m.w.t.Helper()
	return m.watch(m.w.t.Context(), m.job(y), cfg)().must(m.w.t)
}

func (m *machine) attach(id string) (r result) {
	ctx, cancel := context.WithTimeout(m.w.t.Context(), 5*time.Minute)
	defer cancel()
	job, cfg, err := m.Attach(ctx, id)
	if r.err = err; err == nil {
		r.Snapshot, r.err = job.Runner.Watch(ctx, cfg)
	}
	return r
}

func (r result) must(t *testing.T) pipeline.Snapshot {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	return r.Snapshot
}

func (m *machine) leads(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.leader(head{ID: id}) == m.self
}

func (m *machine) status(id string) string {
	for _, info := range m.knownJobs() {
		if info.ID == id {
			return info.Status
		}
	}
	return "unknown"
}
