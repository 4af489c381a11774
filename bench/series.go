package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// A summation gives the seconds that a sum took, start-up left out, and its digits.
type summation func(ctx context.Context) (seconds float64, digits string, err error)

func seriesSpeed(ctx context.Context, l *lab) error {
	for _, part := range []func(context.Context, *lab) error{againstMpmath, againstPARI, plainAgainstC} {
		if err := part(ctx, l); err != nil {
			return err
		}
	}
	return nil
}

func againstMpmath(ctx context.Context, l *lab) error {
	if !l.canImport(ctx, "mpmath, gmpy2") {
		return nil
	}
	l.heading("100 digits", "settle, ms", "mpmath, ms", "ratio")
	for _, term := range []string{"(-1)^(n+1)/n", "1/n^2", "(n+3)/(n^3+n^2)"} {
		peer := l.timedPeer(l.python, filepath.Join(l.sources, "peers", "series.py"), "100", strings.ReplaceAll(term, "^", "**"))
		ratio, err := l.compareSums(ctx, "nsum", 100, l.summed(100, "-e", "sum("+term+" for n in 1..inf)"), peer)
		if err != nil {
			return err
		}
		l.atLeast(term, ratio, 5)
	}
	return nil
}

func againstPARI(ctx context.Context, l *lab) error {
	if path, _ := exec.LookPath("gp"); path == "" {
		l.skip("PARI/GP is not installed")
		return nil
	}
	l.heading("", "settle, ms", "PARI, ms", "ratio")
	for _, each := range []struct {
		name, model, call string
		digits            int
		goal              float64
	}{
		{"sumnum", "basel", "sumnum(n = 1, 1/n^2)", 1000, 2},
		{"sumalt", "ln2", "sumalt(n = 1, (-1)^(n+1)/n)", 1000, 0},
		{"1M of pi", "chudnovsky", "Pi", 1_000_000, 0},
	} {
		// A call that is too quick for a clock of milliseconds is repeated.
		script := filepath.Join(l.dir, "series.gp")
		text := fmt.Sprintf("default(realprecision, %d); t = getwalltime(); k = 0;\n"+
			"until(getwalltime() - t >= 50, s = Str(%s); k++);\n"+
			"printf(\"%%.6f %%s\\n\", (getwalltime() - t) / 1000 / k, s); quit\n", each.digits, each.call)
		if err := os.WriteFile(script, []byte(text), 0o600); err != nil {
			return err
		}
		ratio, err := l.compareSums(ctx, each.name, each.digits, l.summed(each.digits, each.model), l.timedPeer("gp", "-q", "-f", "-s", "500M", script))
		if err != nil {
			return err
		}
		if each.goal > 0 {
			l.atLeast("1/n^2 to 1,000 digits", ratio, each.goal)
		}
	}
	return nil
}

func plainAgainstC(ctx context.Context, l *lab) error {
	program := filepath.Join(l.dir, "series")
	if _, err := output(ctx, "gcc", "-O3", "-march=native", "-mprefer-vector-width=512", "-ffast-math",
		"-o", program, filepath.Join(l.sources, "peers", "series.c")); err != nil {
		return err
	}
	settle := contender{"settle", func(ctx context.Context, model string) (measurement, error) {
		return measureSettle(ctx, pinned(l.cores[:1], []string{
			l.settle, "run", model, "--json", "--method", "plain", "--continuous", "--max-time", l.length.String(), "--workers", "1",
		}))
	}}
	rates, err := l.alternate(ctx, "ln2", settle, l.peer("C", l.cores[0], program))
	if err != nil {
		return err
	}
	l.heading("M terms/s", "settle", "C", "ratio")
	l.row("plain ln2", rates[0]/1e6, rates[1]/1e6, rates[0]/rates[1])
	l.atLeast("plain ln2", rates[0]/rates[1], 1)
	return nil
}

// summed is settle on one core.
func (l *lab) summed(digits int, model ...string) summation {
	return func(ctx context.Context) (float64, string, error) {
		command := append([]string{l.settle, "run", "--json", "--workers", "1", "--digits", strconv.Itoa(digits)}, model...)
		text, err := output(ctx, pinned(l.cores[:1], command)...)
		if err != nil {
			return 0, "", err
		}
		var result struct {
			Seconds   float64
			Estimates []struct{ Digits string }
		}
		if err := json.Unmarshal([]byte(text), &result); err != nil || len(result.Estimates) == 0 {
			return 0, "", fmt.Errorf("settle printed %.200q, which is no result", text)
		}
		return result.Seconds, result.Estimates[0].Digits, nil
	}
}

// timedPeer is a program that prints its seconds and its digits.
func (l *lab) timedPeer(command ...string) summation {
	return func(ctx context.Context) (seconds float64, digits string, err error) {
		text, err := output(ctx, pinned(l.cores[:1], command)...)
		if err == nil {
			_, err = fmt.Sscan(text, &seconds, &digits)
		}
		return seconds, digits, err
	}
}

// compareSums prints the median times of alternating runs, and returns how many times faster settle is.
// The two must agree on all but the last few digits.
func (l *lab) compareSums(ctx context.Context, label string, digits int, settle, peer summation) (float64, error) {
	var times [2][]float64
	for range l.rounds {
		var values [2]string
		for i, run := range []summation{settle, peer} {
			seconds, value, err := run(ctx)
			if err != nil {
				return 0, err
			}
			times[i], values[i] = append(times[i], 1000*seconds), value[:min(len(value), digits-5)]
		}
		if values[0] != values[1] {
			return 0, fmt.Errorf("%s: the digits differ: %.60s and %.60s", label, values[0], values[1])
		}
	}
	ours, theirs := median(times[0]), median(times[1])
	l.row(label, ours, theirs, theirs/ours)
	return theirs / ours, nil
}
