package main

import (
	"math"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

func testParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range append(bad, "", "-1", "nan", "inf", "x", "1/2", "0x10", "1,000", "1e999", "1..2") {
		if got, err := parse(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestParseWhole(t *testing.T) {
	testParser(t, parseWhole, map[string]uint64{
		"0": 0, "010": 10, "1e9": 1e9, "1M": 1e6, "1.1k": 1100, "2B": 2e9, "1_000": 1000,
		"9007199254740993": 1<<53 + 1, "18446744073709551615": math.MaxUint64,
	}, "1.5", "100%", "1m", "18446744073709551616")
}

func TestParseConfidence(t *testing.T) {
	testParser(t, parseConfidence, map[string]float64{"99%": 0.99, "0.99": 0.99, "99": 0.99, "99.9%": 0.999, ".5": 0.5},
		"0", "1", "100", "100%", "0.05", "0.95%", "150%")
}

func TestParseDuration(t *testing.T) {
	testParser(t, parseDuration, map[string]time.Duration{
		"30s": 30 * time.Second, "30": 30 * time.Second, "1e-3": time.Millisecond, "1h30m": 90 * time.Minute,
	}, "0", "0s", "-1s", "5M", "5%", "1e30")
}

func TestWithin(t *testing.T) {
	testParser(t, func(text string) (target pipeline.Target, err error) {
		err = within(&target)(text)
		return target, err
	}, map[string]pipeline.Target{"1e-4": {Absolute: 1e-4}, "0.1%": {Relative: 0.001}, "2k": {Absolute: 2000}}, "0", "0%", "1e-999", "%")
}

func FuzzValues(f *testing.F) {
	for _, text := range []string{"1e9", "1.5M", "99 %", "1_0", "1h"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if level, err := parseConfidence(text); err == nil && (math.IsNaN(level) || level < 0.5 || level >= 1) {
			t.Errorf("confidence %v", level)
		}
		if d, err := parseDuration(text); err == nil && d <= 0 {
			t.Errorf("duration %v", d)
		}
		if n, err := between(1, 10)(text); err == nil && (n < 1 || n > 10) {
			t.Errorf("%d is not between 1 and 10", n)
		}
	})
}
