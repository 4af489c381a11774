package simulations_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

var update = flag.Bool("update", false, "rewrite testdata/bits.txt")

// TestEqualBits holds every machine and worker count to one recorded set of results.
func TestEqualBits(t *testing.T) {
	const golden = "testdata/bits.txt"
	for _, workers := range []int{1, 2, 7} {
		var got strings.Builder
		for name, text := range bitModels(t) {
			cfg := pipeline.Config{Seed: 7, Workers: workers, Within: pipeline.Target{Relative: 0.012}, MaxSamples: 1e5}
			if strings.HasPrefix(name, "long") { // into the wide batches
				cfg.Within.Relative, cfg.MaxSamples = 1e-4, 6e5
			}
			result, err := run(t, text, cfg)
			if err != nil {
				t.Fatal(err)
			}
			for _, e := range result.Estimates {
				fmt.Fprintln(&got, name, result.Status, result.Method, result.Samples, e.Value, e.Low, e.High)
			}
		}
		if *update && workers == 1 {
			if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want := read(t, golden); got.String() != want {
			t.Fatalf("with %d workers got\n%swant\n%s", workers, &got, want)
		}
	}
}

func bitModels(t *testing.T) func(yield func(name, text string) bool) {
	return func(yield func(name, text string) bool) {
		for model := range strings.SplitSeq(read(t, "testdata/bits.settle"), "\n---\n") {
			name, _, _ := strings.Cut(strings.TrimPrefix(model, "# "), "\n")
			yield(name, model)
		}
		for _, builtin := range simulations.Builtins() {
			yield(builtin.Name, builtin.Text)
		}
	}
}

// The instruction set is chosen once in a process.
func TestEveryInstructionSet(t *testing.T) {
	for _, level := range []string{"avx512", "avx2", "none"} {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestEqualBits$")
		again.Env = append(os.Environ(), "SETTLE_SIMD="+level)
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", level, err, output)
		}
	}
}
