package main

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/pipeline"
)

const mostDigits = 1_000_000

// into makes a flag's setter from a parser.
func into[T any](dst *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*dst, err = parse(strings.TrimSpace(text))
		return err
	}
}

// parseNumber reads a number as a model writes it: 2.5, 1e9, 1_000, 20k, 1.5M, 2B or 99%.
// It has no sign. Anything else gives the zero Number.
func parseNumber(text string) syntax.Number {
	expr, _ := syntax.ParseExpr("", text)
	if n, ok := expr.(*syntax.Number); ok && n.Text() == text {
		return *n
	}
	return syntax.Number{}
}

// parseWhole is exact above 2^53 too.
func parseWhole(text string) (uint64, error) {
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, nil // a script may pad a seed with zeros, which a model may not
	}
	n := parseNumber(text)
	x, ok := new(big.Rat).SetString(n.Decimal)
	switch {
	case !ok || n.Percent || !x.IsInt():
		return 0, errors.New("expected a whole number, such as 42, 20k, 5M or 1e9")
	case !x.Num().IsUint64():
		return 0, errors.New("the most is " + strconv.FormatUint(math.MaxUint64, 10))
	}
	return x.Num().Uint64(), nil
}

func parseSamples(text string) (uint64, error) {
	n, err := parseWhole(text)
	if err == nil && n == 0 {
		return 0, errors.New("the least is 1; leave the flag out for no limit")
	}
	return n, err
}

func between(least, most uint64) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := parseWhole(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("expected a whole number from %d to %d", least, most)
		}
		return int(n), nil
	}
}

// parseConfidence refuses a level under a half, which is far more likely an error rate (0.05).
func parseConfidence(text string) (float64, error) {
	level := parseNumber(text).Value
	if level > 1 {
		level = parseNumber(text + "%").Value
	}
	if level < 0.5 || level >= 1 {
		return 0, errors.New("expected a level of at least 50% and below 100%, such as 99% or 0.99")
	}
	return level, nil
}

// parseDuration reads a bare number as seconds.
func parseDuration(text string) (time.Duration, error) {
	if n := parseNumber(text); n.Value > 0 && !n.Percent && n.Suffix == "" {
		text = strconv.FormatFloat(n.Value, 'f', -1, 64) + "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("expected a positive time, such as 500ms, 30s, 5m or 1h30m")
	}
	return d, nil
}

// within sets one absolute and one relative width.
func within(target *pipeline.Target) func(string) error {
	return func(text string) error {
		width := parseNumber(strings.TrimSpace(text))
		if width.Value == 0 {
			return errors.New("expected a positive number, such as 1e-4, or a percentage, such as 0.1%")
		}
		dst := &target.Absolute
		if width.Percent {
			dst = &target.Relative
		}
		if *dst != 0 {
			return errors.New("give at most one number and one percentage")
		}
		*dst = width.Value
		return nil
	}
}

func assignment(values map[string]string) func(string) error {
	return func(text string) error {
		name, value, _ := strings.Cut(text, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if name == "" || value == "" {
			return errors.New("expected NAME=VALUE")
		}
		values[name] = value
		return nil
	}
}
