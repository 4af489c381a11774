//go:build unix

package sources

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

func TestRunSeedsAreDistinct(t *testing.T) {
	for _, seed := range []uint64{0, 1, 1 << 52} {
		seen := map[uint64]bool{}
		for number := range uint64(200_000) {
			s := runSeed(seed, number)
			if s == 0 || s >= 1<<31-1 || seen[s] {
				t.Fatalf("seed %d, run %d: %d is out of range or repeated", seed, number, s)
			}
			seen[s] = true
		}
	}
}

func runOnce(ctx context.Context, t *testing.T, script string, args ...string) error {
	t.Helper()
	source, err := Command(append([]string{"sh", "-c", script, SeedMark}, args...)...)
	if err != nil {
		t.Fatal(err)
	}
	return source.Open()(ctx, pipeline.Block{Count: 1}, func([]Run) error { return nil })
}

func TestARunsChildrenEndWithIt(t *testing.T) {
	for script, want := range map[string]string{
		`(echo 1; exec sleep 600) > "$1" & wait`:        context.Canceled.Error(),
		`exec 3> "$1"; sleep 600 >&3 2>&3 & echo 1 >&3`: "<nil>",
		`exec 3> "$1"; sleep 600 & echo 1 >&3`:          "have it wait for that process",
	} {
		// Reading a pipe ends only when every process that holds it has.
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- runOnce(ctx, t, script, pipe) }()
		held, err := os.Open(pipe)
		if err != nil {
			t.Fatal(err)
		}
		line := make([]byte, 2)
		if _, err := held.Read(line); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(script, "wait") {
			cancel()
		}
		if err := <-done; !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", script, err)
		}
		_ = held.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := held.Read(line); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: the run's child is still alive", script)
		}
		cancel()
		held.Close()
	}
}

func TestEndlessOutputIsRefused(t *testing.T) {
	err := runOnce(t.Context(), t, "yes 1")
	if err == nil || !strings.Contains(err.Error(), "seed "+strconv.FormatUint(runSeed(0, 0), 10)+" failed: it printed more than 16 MiB") {
		t.Errorf("got %v", err)
	}
}
