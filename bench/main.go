// Bench measures settle against its peers, on Linux.
//
//	go run ./bench [flags] [suite...]
//
// A suite is one file, and one line in suites.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A suite measures one thing and prints a table. A missed goal is printed; only a run that fails
// or gives a wrong answer is an error.
type suite struct {
	name, summary string
	run           func(context.Context, *lab) error
}

func suites() []suite {
	return []suite{
		{"native", "millions of samples a second on one core, against vectorised C", nativeSpeed},
		{"avx2", "millions of samples a second on one core, settle and C both held to AVX2", avx2Speed},
		{"portable", "millions of samples a second on one core, with no SIMD, against a Go loop", portableSpeed},
		{"varied", "millions of samples a second on one core, on twelve more models, against vectorised C", variedSpeed},
		{"python", "millions of samples a second on one core, against NumPy, Numba and JAX", pythonSpeed},
		{"draws", "millions of draws a second on one core, against NumPy", drawSpeed},
		{"targets", "seconds to a target on one core, against SciPy's Sobol points", timeToTarget},
		{"auto", "milliseconds to a target under auto, against plain", autoAgainstPlain},
		{"scaling", "two workers against one, beside two copies of the C peer against one", scaling},
		{"samples", "samples taken to reach a target, against the textbook count", sampleCounts},
		{"statistics", "the cost of a sample for each statistic, against a mean", statisticCosts},
		{"streams", "word count, grouped statistics and closures, against their peers", streams},
		{"views", "seconds for a run with no view, and with the terminal, files, report and live page", views},
		{"interfaces", "a small and a large job through each interface, as whole processes", interfaces},
		{"cluster", "what a cluster on loopback costs in speed, delay, repeated work and traffic", clusterCosts},
		{"coverage", "percentage of seeds whose interval holds the truth at the stop", coverage},
		{"series", "sums against mpmath, PARI/GP and vectorised C, on one core", seriesSpeed},
		{"startup", "milliseconds for a tiny job, as a whole process", startup},
		{"memory", "peak resident megabytes, early and late in a run", memory},
	}
}

// settings are the command's flags.
type settings struct {
	rounds    int
	length    time.Duration
	cores     []string
	models    []string
	varied    []string
	python    string
	megabytes int
	method    string
	seeds     int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	s, names := parseFlags(args)
	if s.rounds < 1 || s.length <= 0 {
		return errors.New("-rounds and -time must be positive")
	}
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "settle-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l, err := newLab(ctx, s, dir, out)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s, %s/%s; medians of %d alternating runs of %v\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, s.rounds, s.length)
	for _, each := range chosen {
		fmt.Fprintf(out, "\n%s: %s\n", each.name, each.summary)
		if err := each.run(ctx, l); err != nil {
			return fmt.Errorf("%s: %w", each.name, err)
		}
	}
	return nil
}

func parseFlags(args []string) (s settings, names []string) {
	var lastCores []string
	for core := runtime.NumCPU() - 1; core >= 0 && len(lastCores) < 2; core-- {
		lastCores = append(lastCores, strconv.Itoa(core))
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&s.rounds, "rounds", 5, "runs of each contender")
	flags.IntVar(&s.megabytes, "megabytes", 100, "size of the files that the streams suite reads")
	flags.DurationVar(&s.length, "time", 500*time.Millisecond, "length of one run")
	flags.StringVar(&s.python, "python", "python3", "interpreter for the Python peers")
	flags.StringVar(&s.method, "method", "plain", "method whose coverage is measured")
	flags.IntVar(&s.seeds, "seeds", 200, "seeds for each cell of the coverage table")
	cores := flags.String("cores", strings.Join(lastCores, ","), "cores to pin to; only scaling uses the second")
	models := flags.String("models", "", "only these models of bench/models, separated by commas")
	flags.Usage = func() {
		fmt.Fprintln(flags.Output(), "usage: go run ./bench [flags] [suite...]\n\nSuites (all by default):")
		for _, each := range suites() {
			fmt.Fprintf(flags.Output(), "  %-12s%s\n", each.name, each.summary)
		}
		fmt.Fprintln(flags.Output(), "\nFlags:")
		flags.PrintDefaults()
	}
	_ = flags.Parse(args) // exits on an error
	s.cores = strings.Split(*cores, ",")
	s.models, s.varied = chooseModels(*models)
	return s, flags.Args()
}

func choose(names []string) ([]suite, error) {
	all := suites()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []suite
	for _, name := range names {
		i := slices.IndexFunc(all, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no suite is called %q; -help lists them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
