package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

// views times whole processes on one core, so that whatever a view does is taken from the worker. A run is four times
// the usual length, to hold several of each view's snapshots. --explain is a second job, so only its bits are checked.
func views(ctx context.Context, l *lab) error {
	all := []string{"--web", "0"}
	for _, name := range []string{"views.html", "views.jsonl", "views.csv"} {
		all = append(all, "--sink", filepath.Join(l.dir, name))
	}
	l.heading("model", "no view", "every view", "% slower")
	var ratios []float64
	for _, model := range l.models {
		m, err := l.timedSettle(l.cores[:1]).run(ctx, model)
		if err != nil {
			return err
		}
		command := pinned(l.cores[:1], l.settleCommand(model, "--continuous", "--seed", "1", "--max-samples", fmt.Sprintf("%.0f", 4*m.samples)))
		_, want, err := watched(ctx, slices.Concat(command, all, []string{"--explain"}), true)
		if err != nil {
			return err
		}
		var times [2][]float64
		var paired []float64
		for round := range l.rounds {
			for turn := range 2 {
				on := (round + turn) % 2
				seconds, got, err := watched(ctx, slices.Concat(command, all[:on*len(all)]), on == 1)
				if err != nil {
					return err
				}
				if got != want {
					return fmt.Errorf("the views changed the result of %s: %s and %s", model, got, want)
				}
				times[on] = append(times[on], seconds)
			}
			paired = append(paired, times[1][round]/times[0][round])
		}
		ratios = append(ratios, median(paired))
		l.row(model, median(times[0]), median(times[1]), 100*(median(paired)-1))
	}
	l.atMost("% slower, with equal bits", 100*(geometricMean(ratios)-1), 2)
	return nil
}

// watched runs settle, and gives its seconds and its estimates as JSON. With an audience, its stderr is a terminal
// and its live page has a reader.
func watched(ctx context.Context, command []string, audience bool) (seconds float64, estimates string, err error) {
	var stdout bytes.Buffer
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Env = &stdout, append(cmd.Environ(), "TERM=xterm")
	dismiss := func() error { return nil }
	if audience {
		screen, terminal, err := pty.Open()
		if err != nil {
			return 0, "", err
		}
		defer screen.Close()
		cmd.Stderr = terminal
		watching := make(chan error, 1)
		go func() { watching <- watch(ctx, screen) }()
		dismiss = func() error { return errors.Join(terminal.Close(), <-watching) }
	}
	start := time.Now()
	err = cmd.Run()
	seconds = time.Since(start).Seconds()
	if err := errors.Join(err, dismiss()); err != nil {
		return 0, "", fmt.Errorf("%s: %w", strings.Join(command, " "), err)
	}
	var result struct{ Estimates json.RawMessage }
	err = json.Unmarshal(stdout.Bytes(), &result)
	return seconds, string(result.Estimates), err
}

// watch reads a terminal to its end, and the live page that its first line names.
func watch(ctx context.Context, screen io.Reader) error {
	lines := bufio.NewReader(screen)
	first, _ := lines.ReadString('\n')
	var drained sync.WaitGroup
	defer drained.Wait()
	drained.Go(func() { _, _ = io.Copy(io.Discard, lines) }) // a terminal ends with an error
	url, ok := strings.CutPrefix(strings.TrimSpace(first), "Live page at ")
	if !ok {
		return fmt.Errorf("settle began with %q, not the page's address", first)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"events", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
