package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

func streams(ctx context.Context, l *lab) error {
	peers := filepath.Join(l.dir, "streams")
	if _, err := output(ctx, "go", "build", "-o", peers, filepath.Join(l.sources, "peers", "streams")); err != nil {
		return err
	}
	text, table := filepath.Join(l.dir, "words.txt"), filepath.Join(l.dir, "sales.csv")
	if err := errors.Join(generate(text, "", l.megabytes, prose()), generate(table, salesHeader, l.megabytes, sale)); err != nil {
		return err
	}
	fmt.Fprintf(l.out, "  seconds for whole processes, on files of %d MB\n", l.megabytes)
	if err := l.race(ctx, "words", 2, []entrant{
		{"settle", []string{l.settle, "aggregate", text, "--words", "--by", "word", "--stat", "count"}},
		{"Go API", []string{peers, "words-settle", text}},
		{"bufio", []string{peers, "words-bufio", text}},
	}, 2); err != nil {
		return err
	}
	if err := l.groupedRace(ctx, table); err != nil {
		return err
	}
	if err := l.race(ctx, "buffon", 1, []entrant{
		{"Go API", []string{peers, "buffon-settle", strconv.Itoa(l.megabytes << 19)}},
		{"rand/v2", []string{peers, "buffon-loop", strconv.Itoa(l.megabytes << 19)}},
	}, 1); err != nil {
		return err
	}
	return l.memoryByRows(ctx, table)
}

func (l *lab) groupedCommand(tables ...string) []string {
	return slices.Concat([]string{l.settle, "aggregate", "--by", "shop", "--stat", "mean(price)", "--stat", "sd(price)"}, tables)
}

func (l *lab) groupedRace(ctx context.Context, table string) error {
	for _, program := range []string{"datamash", "mlr"} {
		if _, err := exec.LookPath(program); err != nil {
			l.skip("the grouped race needs Debian's datamash and miller")
			return nil //nolint:nilerr // a missing peer is no failure
		}
	}
	// Datamash needs its rows sorted by group. It is also timed without the sorting.
	const datamash = `LC_ALL=C datamash -t, --output-delimiter=' ' -H $2 -g 2 mean 4 sstdev 4 < "$1"`
	sorted := table + ".sorted"
	if _, err := output(ctx, "sh", "-c", `{ head -n 1 "$1"; tail -n +2 "$1" | LC_ALL=C sort -s -t, -k2,2; } > "$2"`, "sh", table, sorted); err != nil {
		return err
	}
	return l.race(ctx, "grouped", 1, []entrant{
		{"settle", l.groupedCommand(table)},
		{"datamash", []string{"sh", "-c", datamash, "sh", table, "--sort"}},
		{"presorted", []string{"sh", "-c", datamash, "sh", sorted}},
		{"Miller", []string{"mlr", "--icsv", "--otsv", "stats1", "-a", "mean,stddev", "-f", "price", "-g", "shop", table}},
	}, 2)
}

// An entrant prints a header, then rows of a key and its figures.
type entrant struct {
	name    string
	command []string
}

// race times the entrants in turn, on one core and on all of the lab's. The
// first few are ours, and the goal is their lead over the best of the others.
func (l *lab) race(ctx context.Context, name string, ours int, entrants []entrant, goal float64) error {
	names := make([]string, len(entrants))
	for i, e := range entrants {
		names[i] = e.name
	}
	l.heading(name, names...)
	for _, cores := range slices.CompactFunc([][]string{l.cores[:1], l.cores}, slices.Equal) {
		times, first := make([][]float64, len(entrants)), ""
		for range l.rounds {
			for i, e := range entrants {
				start := time.Now()
				printed, err := output(ctx, pinned(cores, e.command)...)
				if err != nil {
					return err
				}
				if times[i] = append(times[i], time.Since(start).Seconds()); i == 0 {
					first = printed
				} else if err := sameRows(first, printed); err != nil {
					return fmt.Errorf("%s and %s on %s: %w", names[0], e.name, name, err)
				}
			}
		}
		medians := make([]float64, len(times))
		for i := range times {
			medians[i] = median(times[i])
		}
		l.row(fmt.Sprint("cores: ", len(cores)), medians...)
		l.atLeast("times as fast as the best peer", slices.Min(medians[ours:])/slices.Max(medians[:ours]), goal)
	}
	return nil
}

// sameRows compares two tables, in any order of rows, to nine digits.
func sameRows(a, b string) error {
	rows := func(text string) []string { return slices.Sorted(slices.Values(strings.Split(text, "\n")[1:])) }
	ours, theirs := rows(a), rows(b)
	if len(ours) != len(theirs) || len(ours) == 0 {
		return fmt.Errorf("%d rows against %d", len(ours), len(theirs))
	}
	for i := range ours {
		if !slices.EqualFunc(strings.Fields(ours[i]), strings.Fields(theirs[i]), func(a, b string) bool {
			x, errX := strconv.ParseFloat(a, 64)
			y, errY := strconv.ParseFloat(b, 64)
			return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*math.Abs(x)
		}) {
			return fmt.Errorf("%q against %q", ours[i], theirs[i])
		}
	}
	return nil
}

// memoryByRows reads the table once, and ten times over: the same keys in ten times the rows.
func (l *lab) memoryByRows(ctx context.Context, table string) error {
	var peaks []float64
	for _, copies := range []int{1, 10} {
		process := l.groupedCommand(slices.Repeat([]string{table}, copies)...)
		peak, err := peakOf(ctx, pinned(l.cores, process))
		if err != nil {
			return err
		}
		peaks = append(peaks, peak)
	}
	l.heading("memory", "1x rows", "10x rows")
	l.row("peak MB", peaks...)
	l.atMost("growth", peaks[1]/peaks[0], 1.5)
	return nil
}

// peakOf runs a command, and returns the last peak of its memory that it saw, in megabytes.
func peakOf(ctx context.Context, command []string) (peak float64, err error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	if err := process.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- process.Wait() }()
	for {
		select {
		case err := <-done:
			return peak, err
		case <-time.After(time.Millisecond):
			if now, err := peakNow(process.Process.Pid); err == nil {
				peak = now
			}
		}
	}
}

func generate(path, header string, megabytes int, appendLine func([]byte, *rand.Rand) []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, r, line := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2)), []byte(header)
	for size := 0; size < megabytes*1e6; size += len(line) {
		_, _ = out.Write(line) // Flush reports it
		line = appendLine(line[:0], r)
	}
	return errors.Join(out.Flush(), file.Close())
}

// prose makes lines from 100,000 words, whose frequencies and lengths go roughly as a language's.
func prose() func([]byte, *rand.Rand) []byte {
	r, words := rand.New(rand.NewPCG(3, 4)), make([][]byte, 100_000)
	for rank := range words {
		for range 1 + int(math.Log(float64(rank+2))/2) + r.IntN(4) {
			words[rank] = append(words[rank], byte('a'+r.IntN(26)))
		}
	}
	return func(line []byte, r *rand.Rand) []byte {
		for range 12 {
			rank := int(math.Exp(r.Float64()*math.Log(float64(len(words))))) - 1
			line = append(append(line, words[rank]...), ' ')
		}
		line[len(line)-1] = '\n'
		return line
	}
}

const salesHeader = "date,shop,units,price\n"

// sale is a row from one of 1,000 shops.
func sale(line []byte, r *rand.Rand) []byte {
	return fmt.Appendf(line, "2024-%02d-%02d,shop%03d,%d,%.2f\n", 1+r.IntN(12), 1+r.IntN(28), r.IntN(1000), r.IntN(20), 100*r.ExpFloat64())
}
