package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// SeedMark stands for a run's seed in the arguments of a [Command].
const SeedMark = "{seed}"

const (
	// The seeds are 1 .. 2^31-2, which every generator takes.
	seedModulus = 1<<31 - 1
	keptStderr  = 2048 // bytes, from the end
)

// A Run is one execution of a program.
type Run struct {
	Number uint64 // from 0
	Seed   uint64
	Output []byte // its stdout, valid until the next Run
}

// Command is a source that runs a program, with no shell, once for each sample. Each run's arguments have
// [SeedMark] replaced by a seed of its own, from 1 to 2^31-2. A run that fails, or prints more than 16 MiB,
// ends the job with its seed and stderr. When the job ends, runs in progress are killed. A run's children end with it.
func Command(argv ...string) (pipeline.Source[Run], error) {
	if !slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, SeedMark) }) {
		return pipeline.Source[Run]{}, errors.New("the command has no " + SeedMark + ", so its runs would not differ; write it as in 'sim --seed {seed}'")
	}
	open := func() pipeline.Reader[Run] {
		var stdout cappedBuffer
		return func(ctx context.Context, b pipeline.Block, emit func([]Run) error) error {
			stdout.buffer.Reset()
			run := Run{Number: b.Start, Seed: runSeed(b.Seed, b.Start)}
			if err := execute(ctx, argv, run.Seed, &stdout); err != nil {
				return err
			}
			run.Output = stdout.buffer.Bytes()
			return emit([]Run{run})
		}
	}
	return pipeline.Source[Run]{Layout: pipeline.Layout{First: 1, Largest: 1}, Open: open}, nil
}

// runSeed is a permutation of the run numbers, keyed by the job's seed. Neighbours get unrelated seeds, since
// simple generators give related numbers for related seeds.
func runSeed(seed, number uint64) uint64 {
	for x := number%(seedModulus-1) + 1; ; {
		for round := range uint64(4) {
			key := (seed ^ seed>>32 + round) * 0x9e3779b97f4a7c15
			x = (x + key>>33) * 0x2c1b3c6d & seedModulus
			x ^= x >> 15
		}
		if x != 0 && x != seedModulus { // else walk on along the cycle
			return x
		}
	}
}

func execute(ctx context.Context, argv []string, seed uint64, stdout *cappedBuffer) error {
	args := make([]string, len(argv))
	for i, arg := range argv {
		args[i] = strings.ReplaceAll(arg, SeedMark, strconv.FormatUint(seed, 10))
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stderr tailBuffer
	cmd := exec.CommandContext(running, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay, stdout.full = stdout, &stderr, time.Second, stop
	err := runAsFamily(cmd)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case running.Err() != nil:
		err = context.Cause(running)
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrWaitDelay):
		err = errors.New("it ended while a process that it had started still held its output; have it wait for that process")
	case errors.Is(err, exec.ErrNotFound):
		err = fmt.Errorf("%w; a program in this folder needs ./ in front, and a variable needs env, as in 'env N=1 ./sim'", err)
	}
	var said strings.Builder
	for line := range strings.Lines(strings.TrimSpace(string(stderr))) {
		quoted := strconv.Quote(strings.TrimRight(line, "\r\n")) // so that it cannot steer a terminal
		said.WriteString("\n  " + strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\t`, "\t").Replace(quoted[1:len(quoted)-1]))
	}
	return fmt.Errorf("the run of %s with seed %d failed: %w%s", args[0], seed, err, &said)
}

type cappedBuffer struct {
	buffer bytes.Buffer
	full   func(error)
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if c.buffer.Len()+len(p) > table.MaxBytes {
		err := fmt.Errorf("it printed more than %d MiB; have it print fewer rows a run", table.MaxBytes>>20)
		c.full(err)
		return 0, err
	}
	return c.buffer.Write(p)
}

type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = slices.Delete(*t, 0, max(len(*t)-keptStderr, 0))
	return len(p), nil
}
