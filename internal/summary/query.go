// Package summary computes statistics of tables, by group: the work of
// `settle aggregate`.
package summary

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/table"
	"github.com/settle-engine/settle/pipeline"
)

// A Query says what to compute, and how to read the input.
type Query struct {
	Stats []Stat // a count of the rows, if there is none
	By    []string

	Words       bool // each word is a row, in a column named word
	SkipMissing bool // a statistic passes over cells that are empty or NA
	Totals      input.Totals
	Table       table.Options
}

// Job returns the query's job on some files, or on standard input.
func (q Query) Job(paths ...string) *pipeline.Job[*Report] {
	if len(q.Stats) == 0 {
		q.Stats = []Stat{{label: "count", kind: count}}
	}
	p := newPlan(q)
	return input.Read(p.format, paths...).RollingAggregate(p.op())
}

type kind int

const (
	count kind = iota
	sum
	mean
	sd
	variance
	least
	greatest
	quantile
	distinct
	top
)

// A Stat is one statistic of one column.
type Stat struct {
	label  string
	kind   kind
	column string // empty if not named
	level  float64
	k      int
}

const mostTop = 10_000

// ParseStat reads a statistic such as count, mean(price), p99(ms) or top(word, 5).
func ParseStat(text string) (Stat, error) {
	s := Stat{label: strings.TrimSpace(text), level: 0.5, k: 10}
	name, arguments, called := strings.Cut(s.label, "(")
	arguments, closed := strings.CutSuffix(arguments, ")")
	if called != closed {
		return s, fmt.Errorf("expected a form such as mean(price), not %s", table.Quote(text))
	}
	name, s.column = strings.ToLower(strings.TrimSpace(name)), arguments

	names := []string{"count", "sum", "mean", "sd", "variance", "min", "max", "quantile", "distinct", "top"} // by kind
	var err error
	switch s.kind = kind(slices.Index(names, name)); {
	case name == "median":
		s.kind = quantile
	case regexp.MustCompile(`^p\d+(\.\d+)?$`).MatchString(name):
		s.kind = quantile
		err = s.setLevel(name[1:] + "%")
	case s.kind == quantile:
		comma := strings.LastIndexByte(arguments, ',')
		s.column = arguments[:max(comma, 0)]
		err = s.setLevel(arguments[comma+1:])
	case s.kind == top:
		comma := strings.LastIndexByte(arguments, ',')
		if k, notWhole := strconv.Atoi(strings.TrimSpace(arguments[comma+1:])); notWhole == nil {
			s.column, s.k = arguments[:max(comma, 0)], k
		}
		if s.k < 1 || s.k > mostTop {
			err = fmt.Errorf("top lists from 1 to %d values, not %d", mostTop, s.k)
		}
	case s.kind < 0:
		names = append(names, "median", "p99")
		if meant := syntax.Suggest(name, names); meant != "" {
			return s, fmt.Errorf("unknown statistic %s; did you mean %s?", table.Quote(name), meant)
		}
		return s, fmt.Errorf("unknown statistic %s; write one of %s, as in mean(price)", table.Quote(name), strings.Join(names, ", "))
	}
	if s.column = strings.TrimSpace(s.column); len(s.column) > 1 && s.column[0] == '"' && strings.HasSuffix(s.column, `"`) {
		s.column = s.column[1 : len(s.column)-1]
	}
	return s, err
}

func (s *Stat) setLevel(text string) (err error) {
	if s.level, err = table.Point.Number(strings.TrimSpace(text)); err != nil || s.level < 0 || s.level > 1 {
		return fmt.Errorf("a quantile needs a level from 0 to 1, as in quantile(price, 0.9) or p90(price), not %s", table.Quote(text))
	}
	return nil
}
