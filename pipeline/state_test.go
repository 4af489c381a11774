package pipeline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/settle-engine/settle/aggregate"
)

func statePath(t *testing.T) string { return filepath.Join(t.TempDir(), "run.state") }

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readState(t *testing.T, path string) *State {
	t.Helper()
	state, err := ReadState(path)
	if err != nil {
		t.Fatal(err)
	}
	return state
}

// widening is average with a margin that follows the confidence, as pooling expects of a statistical one.
func widening() aggregate.Op[float64, total, aggregate.Estimate] {
	op := average()
	op.Export = func(t *total, confidence float64) aggregate.Estimate {
		value, margin := t.Sum/t.N, confidence/0.95/math.Sqrt(t.N)
		return aggregate.Estimate{Value: value, Low: value - margin, High: value + margin, Count: uint64(t.N)}
	}
	return op
}

func saving(s Source[float64]) *Job[aggregate.Estimate] {
	return ReadFrom(s).RollingAggregate(widening()).Identified("job")
}

// replanning is a job whose items depend on the last bits of the prefix before their epoch.
func replanning(source Source[float64]) *Job[aggregate.Estimate] {
	return Adaptive(source.Layout, func(_ context.Context, _, _ uint64, prefix *total) (Stage[float64], total, error) {
		shift := float64(math.Float64bits(prefix.Sum)%16) / 1e9
		return ReadFrom(source).Map(func(x float64) float64 { return x + shift }), total{}, nil
	}, widening()).Identified("job")
}

func TestAResumedRunGivesAFreshRunsBits(t *testing.T) {
	var computed atomic.Uint64
	source := hooked(func(_ context.Context, b Block) error { computed.Add(b.Count); return nil })
	for _, job := range []*Job[aggregate.Estimate]{saving(source), replanning(source)} {
		path, saved := statePath(t), uint64(0)
		for _, cfg := range []Config{
			{MaxSamples: 5}, {MaxSamples: 1001}, {MaxSamples: 1001}, {MaxSamples: 1002}, {Continuous: true, MaxSamples: 1 << 14},
			{Within: Target{Absolute: 1.0 / 128}}, {Within: Target{Absolute: 0.005}}, {Within: Target{Absolute: 0.005}},
			{MaxSamples: 77777}, {Within: Target{Absolute: 0.003}},
		} {
			cfg.Seed, cfg.Workers = 7, 1
			want := mustRun(t, job, cfg)
			cfg.State = path
			computed.Store(0)
			got := mustRun(t, job, cfg)
			wantSameBits(t, got, want)
			wantEnd(t, got.Snapshot, want.Status, readState(t, path).Samples())
			if again := computed.Load() - (got.Samples - saved); again >= source.Layout.blockSize(saved) {
				t.Errorf("%+v: %d samples were computed again", cfg, again)
			}
			saved = got.Samples
		}
		before := readFile(t, path)
		for _, cfg := range []Config{{MaxSamples: 100}, {Within: Target{Absolute: 0.1}}} {
			cfg.Seed, cfg.State = 7, path
			if got := mustRun(t, job, cfg); got.Samples != saved || !bytes.Equal(readFile(t, path), before) {
				t.Errorf("%+v: got %d of %d samples, or changed the file", cfg, got.Samples, saved)
			}
		}
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("left %v behind", files)
		}
	}
}

func TestALooserTargetUsesEverySavedSample(t *testing.T) {
	for _, job := range []*Job[aggregate.Estimate]{saving(uniforms()), replanning(uniforms())} {
		for _, cfg := range []Config{
			{Within: Target{Absolute: 0.005}}, {Within: Target{Absolute: 0.004}}, {Within: Target{Absolute: 0.0035}},
			{MaxSamples: 50001}, {MaxSamples: 77777},
		} {
			cfg.State = statePath(t)
			want := mustRun(t, job, cfg)
			got := mustRun(t, job, Config{State: cfg.State, Within: Target{Absolute: 0.1}})
			if got.Status != Reached || got.Samples != want.Samples || got.Value.Value != want.Value.Value {
				t.Errorf("%+v: %s with %v from %d samples, want %v from %d", cfg, got.Status, got.Value.Value, got.Samples, want.Value.Value, want.Samples)
			}
		}
	}
}

// serve does a job's ranges through its Work, up to a count.
func serve(until uint64) func(context.Context, Work) error {
	return func(ctx context.Context, w Work) error {
		for span, ok := w.Next(0, 4096); ok && span.Start < until; span, ok = w.Next(0, 4096) {
			if _, err := w.Compute(ctx, span); err != nil {
				return err
			}
		}
		return errors.New("the cluster is gone")
	}
}

func TestAFailedClusterRunKeepsItsSamples(t *testing.T) {
	job, cfg := replanning(uniforms()), Config{Within: Target{Absolute: 0.005}}
	want := mustRun(t, job, cfg)
	cfg.State, cfg.Driver = statePath(t), serve(20000)
	if _, err := job.Run(t.Context(), cfg); err == nil || readState(t, cfg.State).Samples() < 20000 {
		t.Fatal(err)
	}
	cfg.Driver = serve(endless)
	wantSameBits(t, mustRun(t, job, cfg), want)
}

func TestARunSavesEverySecondAndOutlastsAFailedSave(t *testing.T) {
	path := statePath(t)
	synctest.Test(t, func(t *testing.T) {
		slow := hooked(func(context.Context, Block) error { time.Sleep(15 * time.Millisecond); return nil })
		done := make(chan error)
		go func() {
			_, err := averaging(slow).Identified("job").Run(t.Context(), Config{State: path, Workers: 1, MaxTime: 5 * time.Second})
			done <- err
		}()
		time.Sleep(1500 * time.Millisecond)
		good := readState(t, path).Samples()
		if _, err := PeekState(path); !errors.Is(err, ErrInUse) {
			t.Errorf("a second run got %v", err)
		}
		obstacle := filepath.Join(filepath.Dir(path), ".run.state.new")
		if err := os.MkdirAll(filepath.Join(obstacle, "x"), 0o777); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		failed := readState(t, path).Samples()
		_ = os.RemoveAll(obstacle)
		time.Sleep(time.Second)
		if later := readState(t, path).Samples(); good == 0 || failed != good || later <= good {
			t.Errorf("the file held %d, %d and %d samples", good, failed, later)
		}
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func TestARefusedFileIsLeftUntouched(t *testing.T) {
	job, path := saving(uniforms()), statePath(t)
	mustRun(t, job, Config{State: path, MaxSamples: 100})
	good := readFile(t, path)
	refuses := func(data []byte, job *Job[aggregate.Estimate], seed uint64, want string) {
		t.Helper()
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := job.Run(t.Context(), Config{State: path, Seed: seed, MaxSamples: 200})
		if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(readFile(t, path), data) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	refuses(good, job.Identified("other"), 0, "belongs to another job")
	refuses(good, job.Identified(""), 0, "needs an identity")
	refuses(good, job, 1, "another seed: 0, not 1")
	refuses(sealed(bytes.Replace(good[:len(good)-sha256.Size], []byte("state 1"), []byte("state 2"), 1)), job, 0, `version "2"`)
	for at := 1; at < len(good); at += 7 {
		flipped := slices.Clone(good)
		flipped[at] ^= 1
		refuses(flipped, job, 0, "is damaged")
		refuses(good[:at], job, 0, "is damaged")
	}
}

func sealed(data []byte) []byte {
	sum := sha256.Sum256(data)
	return slices.Concat(data, sum[:])
}

func TestAStateBehindALinkStaysThere(t *testing.T) {
	job, path, link := saving(uniforms()), statePath(t), statePath(t)
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink(path, link)); err != nil {
		t.Skip(err)
	}
	mustRun(t, job, Config{State: link, MaxSamples: 100})
	if info, _ := os.Stat(path); readState(t, path).Samples() != 100 || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has mode %v", info.Mode())
	}
}

// age rewrites a state as another release would have saved it.
func age(t *testing.T, path string, change func(*savedRun)) {
	t.Helper()
	body := readState(t, path).body
	change(&body.Runs[len(body.Runs)-1])
	if err := (&stateFile{path: path}).write(body); err != nil {
		t.Fatal(err)
	}
}

func TestALaterReleaseKeepsTheSamplesAndAddsFreshOnes(t *testing.T) {
	plain := saving(uniforms())
	for name, c := range map[string]struct {
		job    *Job[aggregate.Estimate]
		change func(*savedRun)
	}{
		"kernels":      {plain, func(run *savedRun) { run.Engine-- }},
		"blocks":       {plain, func(run *savedRun) { run.Blocks = "1 1" }},
		"plans":        {replanning(uniforms()), func(run *savedRun) { run.Engine-- }},
		"accumulators": {plain, func(run *savedRun) { run.Shape, run.Ledger = "other", []byte("unreadable") }},
		"meaning": {plain, func(run *savedRun) {
			run.Engine, run.Ledger = 0, []byte(strings.NewReplacer("\xa1N", "\xa3Sum", "\xa3Sum", "\xa1N").Replace(string(run.Ledger)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := Config{Seed: 7, State: statePath(t), MaxSamples: 30000}
			old := mustRun(t, c.job, cfg)
			age(t, cfg.State, c.change)
			copied := statePath(t)
			_ = os.WriteFile(copied, readFile(t, cfg.State), 0o666)

			cfg.MaxSamples = 10000
			got := mustRun(t, c.job, cfg)
			added := mustRun(t, c.job, Config{Seed: got.Seed, MaxSamples: 10000})
			want := 0.75*old.Value.Value + 0.25*added.Value.Value
			if got.Seed == 7 || got.Samples != 40000 || math.Abs(got.Value.Value-want) > 1e-14 || got.Value.Value != got.Estimates[0].Value {
				t.Errorf("seed %d gave %v from %d samples, want %v", got.Seed, got.Value.Value, got.Samples, want)
			}
			if margin := got.Value.Margin(); margin < 0.005-1e-12 || margin > 0.0051 {
				t.Errorf("the margin is %v, want that of 40000 samples", margin)
			}

			// It goes on once more, here and on a node that knows only the ledger.
			cfg.MaxSamples, cfg.Within = 0, Target{Absolute: 0.004}
			var onNode Result[aggregate.Estimate]
			cfg.Driver = func(ctx context.Context, w Work) (err error) {
				onNode, err = c.job.Run(ctx, Config{Seed: w.Snapshot().Seed, Within: cfg.Within, Driver: func(ctx context.Context, node Work) error {
					return errors.Join(node.Unite(w.Prefix()), serve(endless)(ctx, node))
				}})
				return errors.Join(err, serve(endless)(ctx, w))
			}
			further := mustRun(t, c.job, cfg)
			wantSameBits(t, onNode, further)
			cfg.State, cfg.Driver = copied, nil
			wantSameBits(t, mustRun(t, c.job, cfg), further)
			if runs := readState(t, copied).body.Runs; len(runs) != 2 || runs[0].Samples != 30000 || further.Samples > 70000 {
				t.Errorf("%d runs, of %d samples", len(runs), further.Samples)
			}
		})
	}
}

func FuzzState(f *testing.F) {
	job, path := replanning(uniforms()), filepath.Join(f.TempDir(), "s")
	if _, err := job.Run(f.Context(), Config{State: path, MaxSamples: 100}); err != nil {
		f.Fatal(err)
	}
	good := readFile(f, path)
	f.Add(good[:len(good)-sha256.Size])
	f.Fuzz(func(t *testing.T, data []byte) {
		path := statePath(t)
		_ = os.WriteFile(path, sealed(data), 0o666)
		_, err := job.Run(t.Context(), Config{State: path, MaxSamples: 100})
		if state, unread := ReadState(path); unread == nil {
			_, pooling := Pool(job, 0, state)
			err = errors.Join(err, pooling)
		}
		if strings.HasPrefix(fmt.Sprint(err), "panic") {
			t.Error(err)
		}
	})
}
