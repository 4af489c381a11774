package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Rows are printed as they are measured, so columns have a fixed width.
func (l *lab) heading(label string, columns ...string) {
	fmt.Fprintf(l.out, "  %-16s", label)
	for _, column := range columns {
		fmt.Fprintf(l.out, "%13s", column)
	}
	fmt.Fprintln(l.out)
}

func (l *lab) row(label string, figures ...float64) {
	cells := make([]string, len(figures))
	for i, figure := range figures {
		cells[i] = formatFigure(figure)
	}
	l.heading(label, cells...)
}

// formatFigure keeps two decimals, and two digits of anything smaller.
func formatFigure(figure float64) string {
	if figure != 0 && math.Abs(figure) < 0.1 {
		return strconv.FormatFloat(figure, 'g', 2, 64)
	}
	return strconv.FormatFloat(figure, 'f', 2, 64)
}

func (l *lab) atLeast(what string, figure, goal float64) {
	l.verdict(what, figure, "at least", goal, figure >= goal)
}

func (l *lab) atMost(what string, figure, goal float64) {
	l.verdict(what, figure, "at most", goal, figure <= goal)
}

func (l *lab) verdict(what string, figure float64, side string, goal float64, met bool) {
	word := "met"
	if !met {
		word = "MISSED"
	}
	fmt.Fprintf(l.out, "  %s: %.2f (goal: %s %.3g, %s)\n", what, figure, side, goal, word)
}

func (l *lab) skip(reason string) {
	fmt.Fprintln(l.out, "  skipped:", reason)
}

func median(x []float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	return (sorted[(len(x)-1)/2] + sorted[len(x)/2]) / 2
}

func geometricMean(x []float64) float64 {
	var logs float64
	for _, each := range x {
		logs += math.Log(each)
	}
	return math.Exp(logs / float64(len(x)))
}
