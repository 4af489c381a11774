package kernel

import (
	"math"
	"slices"
	"testing"
)

// A curve is the right half of a density, with its ziggurat.
type curve struct {
	draw    Draw
	widths  []float64
	density func(x float64) float64 // 1 at 0
	beyond  func(x float64) float64 // the chance of a magnitude above x
	area    float64
}

func curves() []curve {
	layers := func(halves []uint32) (widths []float64) {
		for _, half := range halves {
			widths = append(widths, math.Float64frombits(uint64(half)<<32|uint64(half)))
		}
		return slices.DeleteFunc(widths, math.IsNaN)
	}
	falling := func(x float64) float64 { return math.Exp(-x) }
	return []curve{
		{Exponential, layers(exponentialWidths[:]), falling, falling, 1},
		{
			Normal, layers(normalWidths[:]), func(x float64) float64 { return math.Exp(-x * x / 2) },
			func(x float64) float64 { return math.Erfc(x / math.Sqrt2) }, math.Sqrt(math.Pi / 2),
		},
	}
}

func TestLayersLieUnderTheCurve(t *testing.T) {
	for _, c := range curves() {
		top := 0.0
		for i, width := range c.widths {
			top += c.area / (1 << slotBits) / width
			if gap := c.density(width) - top; gap < 0 || gap > rimMargin {
				t.Fatalf("%v: layer %d ends %g under the curve", c.draw, i, gap)
			}
		}
	}
}

// checkFit applies a chi-squared test, at five standard deviations, to the magnitudes between rising edges and to the signs.
func checkFit(t *testing.T, d Draw, draws, edges []float64, beyond func(x float64) float64) {
	t.Helper()
	n, counts, negative := float64(len(draws)), make([]float64, len(edges)), 0.0
	for _, x := range draws {
		bin, _ := slices.BinarySearch(edges, math.Abs(x))
		counts[bin-1]++
		negative += choose(x < 0, 1, 0)
	}
	chi := 0.0
	for i, count := range counts {
		expected := n * beyond(edges[i])
		if i+1 < len(edges) {
			expected -= n * beyond(edges[i+1])
		}
		chi += (count - expected) * (count - expected) / expected
	}
	if z := (chi - float64(len(edges)-1)) / math.Sqrt(2*float64(len(edges)-1)); math.Abs(z) > 5 {
		t.Errorf("%v: chi-squared is %.1f standard deviations out", d, z)
	}
	if d == Normal && math.Abs(2*negative-n) > 5*math.Sqrt(n) || d != Normal && negative > 0 {
		t.Errorf("%v: %v of %v draws are negative", d, negative, n)
	}
}

func TestRimsHoldWhatTheLayersLeaveOut(t *testing.T) {
	for _, c := range curves() {
		s, draws := seeded(1, 2), []float64(nil)
		for len(draws) < trials(1<<20) {
			s.tryRim(activeLevel(), c.draw)
			draws = append(draws, s.rims[c.draw].draws[:s.rims[c.draw].left]...)
		}
		var edges []float64
		for x := 0.0; x < c.widths[0]+1; x += 0.01 + x/50 {
			edges = append(edges, x)
		}
		checkFit(t, c.draw, draws, edges, func(x float64) float64 {
			slots := c.beyond(x) * (1 << slotBits)
			for _, width := range c.widths {
				slots -= max(1-x/width, 0)
			}
			return slots / float64(1<<slotBits-len(c.widths))
		})
	}
}

func TestDrawsFitTheirCurves(t *testing.T) {
	for _, c := range curves() {
		var edges []float64
		for x := 0.0; c.beyond(x) > 2e-5; x += 0.01 + x/20 {
			edges = append(edges, x)
		}
		checkFit(t, c.draw, drawn(activeLevel(), c.draw, seeded(1, 2), trials(1<<21), 1, 0), edges, c.beyond)
	}
}
