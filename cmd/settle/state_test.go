package main

import (
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

var updateState = flag.Bool("update-state", false, "write testdata/version1.state anew")

type stateResult struct {
	Samples   uint64
	Estimates []struct{ Value, Low, High float64 }
}

func settleJSON(t *testing.T, args ...string) (result stateResult) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "settle", append(args, "--json")...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(stdout, &result)
	}
	if err != nil {
		t.Fatalf("%q: %v\n%s", args, err, &stderr)
	}
	return result
}

// Every release must keep this file's samples, whether or not it can still read its accumulators.
func TestAStateOfVersion1(t *testing.T) {
	const file = "testdata/version1.state"
	run := []string{"run", "-e", "x = exponential(rate=1); estimate mean(x); estimate quantile(x, 0.5)", "--continuous", "--confidence", "99.99%"}
	if *updateState {
		_ = os.Remove(file)
		settleJSON(t, append(run, "--seed", "1", "--max-samples", "1000000", "--state", file)...)
	}
	data, err := os.ReadFile(file)
	copied := filepath.Join(t.TempDir(), "copy.state")
	if err != nil || os.WriteFile(copied, data, 0o666) != nil {
		t.Fatal(err)
	}
	saved := settleJSON(t, "merge", copied, "--confidence", "99.99%")
	// A later release counts only its own samples against the limit.
	more := settleJSON(t, append(run, "--max-samples", "1500000", "--state", copied)...)
	if saved.Samples != 1000000 || more.Samples != 1500000 && more.Samples != 2500000 {
		t.Errorf("%d samples became %d", saved.Samples, more.Samples)
	}
	for i, truth := range []float64{1, math.Ln2} {
		if was, now := saved.Estimates[i], more.Estimates[i]; truth < max(was.Low, now.Low) || truth > min(was.High, now.High) || now.High-now.Low > 0.02 {
			t.Errorf("%+v became %+v, want %v", was, now, truth)
		}
	}
}

func TestAKilledRunLosesLittleAndGivesAFreshRunsBits(t *testing.T) {
	t.Parallel()
	kills := 2
	if os.Getenv("SETTLE_SLOW") != "" {
		kills = 12
	}
	path, random := filepath.Join(t.TempDir(), "run.state"), rand.New(rand.NewPCG(1, 1))
	run := []string{"run", "-e", "x = normal(0, 1); estimate mean(x^2); estimate quantile(x, 0.9)", "--continuous", "--seed", "5"}
	var samples uint64
	for range kills {
		cmd := exec.CommandContext(t.Context(), "settle", append(run, "--state", path, "--workers", "1")...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		samples = awaitMore(t, path, samples)
		time.Sleep(time.Duration(random.Float64() * float64(min(kills, 11)) * float64(time.Second) / 10))
		if err := cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		killed := time.Now()
		_ = cmd.Wait()
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("lost the last %v", killed.Sub(info.ModTime()).Round(time.Millisecond))
		samples = awaitMore(t, path, samples-1)
	}
	limit, _ := json.Marshal(samples + samples/10)
	run = slices.Clip(append(run, "--max-samples", string(limit)))
	if resumed, fresh := settleJSON(t, append(run, "--state", path)...), settleJSON(t, run...); !reflect.DeepEqual(resumed, fresh) {
		t.Errorf("resumed %+v, fresh %+v", resumed, fresh)
	}
}

// awaitMore reads a state until it has more than that many samples. It must be whole whenever it is there.
func awaitMore(t *testing.T, path string, than uint64) uint64 {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		state, err := pipeline.ReadState(path)
		if err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
		if err == nil && state.Samples() > than {
			return state.Samples()
		}
	}
	t.Fatalf("the state never passed %d samples", than)
	return 0
}
