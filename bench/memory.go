package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

func memory(ctx context.Context, l *lab) error {
	early, late := l.length, 10*l.length
	l.heading("model", "after "+early.String(), "after "+late.String())
	var peak float64
	for _, model := range l.models {
		peaks, err := peaksAt(ctx, l.settleCommand(model, "--continuous"), early, late)
		if err != nil {
			return fmt.Errorf("%s: %w", model, err)
		}
		l.row(model, peaks...)
		peak = max(peak, peaks[1])
	}
	l.atMost("peak", peak, 50)
	return nil
}

// peaksAt starts a command that never ends, and returns its peak megabytes at each of the times.
// It reads /proc because the peak that wait4 reports includes the parent's memory at the fork.
func peaksAt(ctx context.Context, command []string, times ...time.Duration) ([]float64, error) {
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stderr = os.Stderr
	if err := process.Start(); err != nil {
		return nil, err
	}
	defer func() {
		_ = process.Process.Kill()
		_ = process.Wait() // reports the kill
	}()
	start := time.Now()
	var peaks []float64
	for _, at := range times {
		time.Sleep(at - time.Since(start))
		peak, err := peakNow(process.Process.Pid)
		if err != nil {
			return nil, fmt.Errorf("settle ended within %v: %w", at, err)
		}
		peaks = append(peaks, peak)
	}
	return peaks, nil
}

func peakNow(pid int) (megabytes float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes * 1024 / 1e6, err
}
