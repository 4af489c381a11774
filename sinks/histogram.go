package sinks

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/aggregate"
)

const widestHistogram = 60

// spread shares the bars out among equal columns from one value to a greater one. Atoms are kept apart.
func spread(bars []aggregate.Bar, from, to float64, columns int) (spans, atoms []float64) {
	spans, atoms = make([]float64, columns), make([]float64, columns)
	place := func(x float64) float64 { return (x/2 - from/2) / (to/2 - from/2) * float64(columns) }
	for _, bar := range bars {
		if bar.High < from || bar.Low > to {
			continue
		}
		low, high := place(bar.Low), place(bar.High)
		if !(high > low) {
			atoms[min(max(int(low), 0), columns-1)] += bar.Share
			continue
		}
		for i := range spans {
			spans[i] += bar.Share * max(0, min(high, float64(i+1))-max(low, float64(i))) / (high - low)
		}
	}
	return spans, atoms
}

// drawHistogram gives a title, so many rows of bars, and an axis. It gives nothing if there are no bars.
func drawHistogram(d aggregate.Description, width, rows int) []string {
	columns := max(1, min(width, widestHistogram))
	bars := drawable(d.Histogram, columns/2)
	if len(bars) == 0 {
		return nil
	}
	title := Printable(d.Name)
	from, to := bulk(bars)
	if !(to/2 > from/2) {
		return []string{clip(title+": every sample is "+formatExact(from), width)}
	}
	heights, atoms := spread(bars, from, to, columns)
	top := slices.Max(heights)
	if top == 0 {
		top = slices.Max(atoms)
	} else if atom, ok := heaviestAtom(bars); ok && atom.Share > top {
		// It goes off the top rather than flatten the rest.
		title += fmt.Sprintf(" (%.3g%% exactly %.6g)", 100*atom.Share, atom.Low)
		top *= 1.25
	}
	lines, blocks := []string{clip(title, width)}, []rune(" ▁▂▃▄▅▆▇█")
	for row := rows - 1; row >= 0; row-- {
		line := make([]rune, columns)
		for i := range line {
			eighths := 0
			if share := heights[i] + atoms[i]; share > 0 {
				eighths = max(1, int(math.Round(min(share/top, 1)*float64(8*rows))))
			}
			line[i] = blocks[min(max(eighths-8*row, 0), 8)]
		}
		lines = append(lines, strings.TrimRight(string(line), " "))
	}
	return append(lines, drawAxis(from, to, columns))
}

func heaviestAtom(bars []aggregate.Bar) (atom aggregate.Bar, ok bool) {
	for _, bar := range bars {
		if bar.Low == bar.High && bar.Share > atom.Share {
			atom, ok = bar, true
		}
	}
	return atom, ok
}

// drawAxis labels both ends, and the middle if there is room.
func drawAxis(from, to float64, columns int) string {
	low, high := exact(from), exact(to)
	middle := new(big.Rat).Add(low, high)
	middle.Quo(middle, big.NewRat(2, 1))
	place := leadingPlace(difference(high, low)) - 2
	if low.IsInt() && high.IsInt() {
		place = max(place, 0)
	}
	n := notationFor(place, low, high)
	label := func(x *big.Rat) string { return n.format(roundNearest(x, place)) }
	left, centre, right := label(low), label(middle), label(high)
	if start := (columns - len(centre)) / 2; start > len(left)+1 && start+len(centre)+1+len(right) < columns && (place < 0 || middle.IsInt()) {
		left = fit(left, start) + centre
	}
	return clip(left+strings.Repeat(" ", max(1, columns-uniseg.StringWidth(left+right)))+right, columns)
}
