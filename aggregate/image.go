package aggregate

import (
	"math"
	"slices"
)

// Monotone passes the estimate of op, and its interval, through f. For example, 2/p of a proportion.
// The interval is unbounded where f has a pole or is undefined within it, and still holds if f turns there.
func Monotone[T, A any](op Op[T, A, Estimate], f func(float64) float64) Op[T, A, Estimate] {
	return Finish(op, func(e Estimate) Estimate { return through(e, f) })
}

// through is the estimate of f of what e estimates: the image of the interval, which holds whenever that does.
func through(e Estimate, f func(float64) float64) Estimate {
	from := e
	e.Value, e.Low, e.High, e.Resolution = math.NaN(), math.Inf(-1), math.Inf(1), 0
	if math.IsNaN(from.Value) {
		return e
	}
	e.Value = f(from.Value)
	if !finite(from.Margin()) {
		return e
	}
	e.Low, e.High = image(func(t float64) float64 { return f(from.at(t)) }, 0)
	e.Tentative = e.Tentative || !boundedWellBeyond(func(t float64) float64 { return f(from.at(t)) }, 0)
	switch {
	case e.Value == from.Value && e.Low == from.Low && e.High == from.High:
		e.Resolution = from.Resolution // f did no arithmetic
	case finite(e.Value):
		if slope := (e.High - e.Low) / (from.High - from.Low); finite(slope) {
			e.Resolution = float64(slope * from.Resolution)
		}
		e.allowForRounding()
	case !from.allZero() && nowhereFinite(func(t float64) float64 { return f(from.at(t)) }):
		e.Value, e.Unreachable = math.NaN(), undefinedFormula
	default:
		e.Value = plainNaN(e.Value)
	}
	return e
}

const undefinedFormula = "the formula is NaN or infinite at every likely value of its statistics; check the formula"

// at runs from Low at -1, through Value at 0, to High at 1.
func (e Estimate) at(t float64) float64 {
	end := e.High
	if t < 0 {
		end = e.Low
	}
	if math.Abs(t) == 1 {
		return end
	}
	return math.FMA(math.Abs(t), end-e.Value, e.Value)
}

// allZero reports whether nothing but zeros was seen, which more samples may change.
func (e Estimate) allZero() bool { return e.Value == 0 && e.Low == 0 }

// allowForRounding widens the interval by the error of a formula's own arithmetic.
func (e *Estimate) allowForRounding() {
	rounding := 2 * ulp(e.Value)
	e.Low, e.High, e.Resolution = e.Low-rounding, e.High+rounding, e.Resolution+rounding
}

// plainNaN gives every NaN the same bits, which processors do not.
func plainNaN(x float64) float64 {
	if math.IsNaN(x) {
		return math.NaN()
	}
	return x
}

// nowhereFinite reports whether f is NaN or infinite far beyond [-1, 1], so that this is not by chance.
func nowhereFinite(f func(t float64) float64) bool {
	for t := -4.0; t <= 4; t += 0.5 {
		if finite(f(t)) {
			return false
		}
	}
	return true
}

// boundedWellBeyond reports whether f has no pole or gap for some way beyond [-1, 1]. A truth that lies on one drifts
// out of the interval now and then, and a run that waited for a bound would stop at just those times.
func boundedWellBeyond(f func(t float64) float64, scale float64) bool {
	const clearance = 2.5
	low, high := image(func(t float64) float64 { return f(clearance * t) }, clearance*scale)
	return finite(low) && finite(high)
}

// image is the range of f over [-1, 1]. A side is infinite if f has a pole there, and both are if f is NaN anywhere.
// Changes that are small beside scale are taken for rounding noise.
func image(f func(t float64) float64, scale float64) (low, high float64) {
	// The points just inside the ends expose a turn in an outer cell.
	grid := [...]float64{-1, -1 + 0x1p-10, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1 - 0x1p-10, 1}
	var values [len(grid)]float64
	low, high = math.Inf(1), math.Inf(-1)
	for i, t := range grid {
		values[i] = f(t)
		low, high = min(low, values[i]), max(high, values[i])
	}
	if high-low > scale/64 {
		// A grid point beside a pole must not set the scale by which the pole is judged.
		sorted := values
		slices.Sort(sorted[:])
		usualLow, usualHigh := sorted[2], sorted[len(sorted)-3]
		scale = max(scale, usualHigh-usualLow)
		for i := 1; i < len(grid)-1; i++ {
			before, here, after := values[i-1], values[i], values[i+1]
			reach := max(grid[i]-grid[i-1], grid[i+1]-grid[i])
			if here > before && here >= after {
				high = max(high, peak(f, grid[i], reach, usualHigh, scale))
			}
			if here < before && here <= after {
				low = min(low, -peak(func(t float64) float64 { return -f(t) }, grid[i], reach, -usualLow, scale))
			}
		}
	}
	if math.IsNaN(low) || math.IsNaN(high) || low == high && !finite(low) {
		return math.Inf(-1), math.Inf(1)
	}
	return low, high
}

// peak bounds f near t, where it is higher than at either side. It zooms in: a continuous f levels off, and a pole
// keeps climbing, or towers over the usual values.
func peak(f func(float64) float64, t, reach, usual, scale float64) float64 {
	const halvings = 40
	start := f(t)
	best, halfway := start, start
	for i := range halvings {
		reach = float64(reach / 2)
		for _, near := range [...]float64{max(t-reach, -1), min(t+reach, 1)} {
			if value := f(near); !(value <= best) {
				t, best = near, value
			}
		}
		if !finite(best) {
			return best
		}
		if i == halvings/2 {
			halfway = best
		}
	}
	if best-halfway > scale/16 || best-usual > 16*scale {
		return math.Inf(1)
	}
	if best == start {
		return best // a plateau, as at a probability's bound
	}
	// The zoom stops short of the very top, which for a kink may be the truth itself.
	return best + float64(scale*0x1p-10)
}
