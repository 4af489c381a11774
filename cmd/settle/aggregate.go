package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/internal/summary"
	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

type aggregateFlags struct {
	query  summary.Query
	config pipeline.Config
	output outputFlags
	raw    bool
}

func aggregateCommand() *cobra.Command {
	var a aggregateFlags
	cmd := &cobra.Command{
		Use:   "aggregate [FILE...]",
		Short: "Compute statistics of files or stdin, by group",
		Long: `Compute statistics of files or stdin, by group.

The input is CSV, TSV, JSON Lines or one number a line. The statistics are count, sum(x),
mean(x), sd(x), variance(x), min(x), max(x), median(x), quantile(x, 0.9), p90(x), distinct(x)
and top(x, 5). Leave out (x) if there is only one column. Ctrl-C prints the result so far.`,
		Example: `  settle aggregate sales.csv --by city --stat 'mean(price)' --stat 'p90(price)'
  settle aggregate book.txt --words --by word --stat count
  seq 100 | settle aggregate --stat mean --stat sd
  tail -f log.jsonl | settle aggregate --by path --stat 'p99(ms)' --sink live.csv`,
		RunE: func(_ *cobra.Command, paths []string) error { return a.run(paths) },
	}
	cmd.Flags().SortFlags = false
	a.bind(cmd.Flags())
	return cmd
}

func (a *aggregateFlags) bind(flags *pflag.FlagSet) {
	q := &a.query
	flags.Func("stat", "compute this `statistic`; repeatable (default count)", func(text string) error {
		stat, err := summary.ParseStat(text)
		q.Stats = append(q.Stats, stat)
		return err
	})
	flags.StringArrayVar(&q.By, "by", nil, "give a row for each value of this `column`; repeatable")
	flags.BoolVar(&q.Words, "words", false, "make each word a row, in a column named word")
	flags.BoolVar(&q.SkipMissing, "skip-missing", false, "pass over cells that are empty or NA")
	flags.BoolVar(&q.Table.NoHeader, "no-header", false, "take the first row as data; columns go by number")
	flags.Func("separator", "`name` of what stands between cells: comma, semicolon, tab, bar or space (default detected)",
		intoSeparator(&q.Table.Separator))
	flags.Func("decimal", "`mark` before decimals: point or comma (default detected)",
		into(&q.Table.Mark, choiceOf(map[string]table.Mark{"point": table.Point, "comma": table.Comma})))
	flags.Func("totals", "`action` for rows labelled Total: skip or keep",
		into(&q.Totals, choiceOf(map[string]input.Totals{"skip": input.SkipTotals, "keep": input.KeepTotals})))
	flags.BoolVar(&a.raw, "raw", false, "in piped output, do not guard labels against spreadsheets")
	a.output.bind(flags, &a.config, "log, FILE.jsonl or FILE.csv")
	flags.Func("workers", "run `N` workers (default one for each core)", into(&a.config.Workers, between(1, pipeline.MaxWorkers)))
}

// intoSeparator takes a separator's name, or the separator itself.
func intoSeparator(separator *byte) func(string) error {
	return func(text string) (err error) {
		if text = strings.ReplaceAll(text, `\t`, "\t"); len(text) == 1 && strings.Contains(",;\t| ", text) {
			*separator = text[0]
		} else {
			*separator, err = choiceOf(map[string]byte{"comma": ',', "semicolon": ';', "tab": '\t', "bar": '|', "space": ' '})(text)
		}
		return err
	}
}

func choiceOf[T any](choices map[string]T) func(string) (T, error) {
	return func(text string) (T, error) {
		choice, ok := choices[text]
		if !ok {
			return choice, fmt.Errorf("expected one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return choice, nil
	}
}

func (a *aggregateFlags) run(paths []string) error {
	opened, err := a.openSinks(paths)
	if err != nil {
		return err
	}
	if len(opened) == 0 {
		a.config.Every = math.MaxInt64 // a snapshot copies every group, and nobody would see it
	}
	result, err := watchPromptly(untilSignal(), a.query.Job(paths...), a.config, opened)
	if _, hasResult := errors.AsType[*pipeline.SinkError](err); err != nil && !hasResult {
		return failureUnless[*pipeline.Fault](err)
	}
	report := result.Exported.(*summary.Report)
	switch {
	case a.output.json:
		err = errors.Join(err, sinks.WriteJSON(os.Stdout, summary.Flatten(result)))
	case isatty.IsTerminal(os.Stdout.Fd()):
		err = errors.Join(err, report.WriteAligned(os.Stdout))
	default:
		err = errors.Join(err, report.WriteTSV(os.Stdout, a.raw))
	}
	if errors.Is(err, syscall.EPIPE) { // as under head, which has all it wants
		return &exitError{code: exitFailure}
	}
	notes := report.Notes()
	if result.Status == pipeline.Interrupted {
		notes = append(notes, "interrupted: these figures are of the input read so far")
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, "note:", sinks.Printable(note))
	}
	return exitFor(result, err)
}

func (a *aggregateFlags) openSinks(paths []string) ([]pipeline.Sink, error) {
	reserved := slices.Concat(reserve("standard input", os.Stdin), reserve("standard output", os.Stdout), reserve("standard error", os.Stderr))
	for _, path := range paths {
		if path == input.Stdin {
			continue
		}
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file %q", path)
		} else if err != nil {
			return nil, failure(err)
		}
		reserved = append(reserved, sinks.Reserved{Role: "the input", Info: info})
	}
	opened, err := sinks.Open(a.output.sinks, os.Stderr, nil, reserved...)
	if err != nil {
		return nil, failureUnless[*sinks.NameError](err)
	}
	for i, sink := range opened {
		opened[i] = summary.Flattened{Sink: sink}
	}
	// The live table would erase what the user types, or the log.
	if screen.IsTerminal(os.Stderr) && !slices.Contains(a.output.sinks, sinks.LogName) &&
		(len(paths) > 0 || !isatty.IsTerminal(os.Stdin.Fd())) {
		opened = append(opened, summary.Live{View: screen.On(os.Stderr)})
	}
	return opened, nil
}
