package kernel

import (
	"math"
	"unsafe"
)

// A reduction deals x out to this many accumulators, then joins them in a fixed
// order, whatever the hardware's width.
const reductionLanes = 16

type accumulators = [reductionLanes]float64

// wholePart is how many of n lanes assembly can take, at a width that is a power of two.
func wholePart(n, width int) int { return n &^ (width - 1) }

// Moments returns the sum of x-centre, the sum of its squares, and the least and
// greatest of x. A NaN or infinity in x shows in sum. With no numbers in x,
// least is +Inf and greatest is -Inf.
func Moments(x []float64, centre float64) (sum, squares, least, greatest float64) {
	return moments(activeLevel(), x, centre)
}

func moments(l level, x []float64, centre float64) (sum, squares, least, greatest float64) {
	var state struct{ sum, squares, least, greatest accumulators }
	o := operands{args: [4]*float64{unsafe.SliceData(x), &centre}, mix: 0b10, state: unsafe.Pointer(&state)}
	least, greatest = math.Inf(1), math.Inf(-1)
	done := 0
	if l != portable && len(x) >= reductionLanes {
		// Assembly leaves its four results in least. Levels may meet zeros in another order, so adding 0 drops the sign.
		done = momentsLoop(l, &o, 0, wholePart(len(x), reductionLanes))
		least, greatest = state.least[2], state.least[3]
		if done == len(x) {
			return state.least[0], state.least[1], least + 0, greatest + 0
		}
	}
	for i := range reductionLanes {
		state.least[i], state.greatest[i] = least, greatest
	}
	momentsPortable(&o, done, len(x))
	for i := range reductionLanes {
		least = choose(state.least[i] < least, state.least[i], least)
		greatest = choose(state.greatest[i] > greatest, state.greatest[i], greatest)
	}
	return joined(&state.sum), joined(&state.squares), least + 0, greatest + 0
}

func joined(a *accumulators) float64 {
	quarter := func(i int) float64 { return (a[i] + a[i+8]) + (a[i+4] + a[i+12]) }
	return (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

// Total returns the sum of x, with no care for rounding.
func Total(x []float64) float64 { return total(activeLevel(), x) }

func total(l level, x []float64) float64 {
	var state accumulators
	o := operands{args: [4]*float64{unsafe.SliceData(x)}, state: unsafe.Pointer(&state)}
	if done := totalLoop(l, &o, 0, wholePart(len(x), reductionLanes)); done < len(x) {
		totalPortable(&o, done, len(x))
	}
	return joined(&state)
}

// CountBelow counts the x that are below a bound.
func CountBelow(x []float64, bound float64) int { return countBelow(activeLevel(), x, bound) }

func countBelow(l level, x []float64, bound float64) int {
	var state accumulators
	o := operands{args: [4]*float64{unsafe.SliceData(x), &bound}, mix: 0b10, state: unsafe.Pointer(&state)}
	if done := countBelowLoop(l, &o, 0, wholePart(len(x), reductionLanes)); done < len(x) {
		countBelowPortable(&o, done, len(x))
	}
	return int(joined(&state))
}

// Clamped returns the sum of Clamp(x, low, high) - centre, and the sum of its squares.
func Clamped(x []float64, low, high, centre float64) (sum, squares float64) {
	return clamped(activeLevel(), x, low, high, centre)
}

func clamped(l level, x []float64, low, high, centre float64) (sum, squares float64) {
	var state struct{ sum, squares accumulators }
	o := operands{args: [4]*float64{unsafe.SliceData(x), &low, &high, &centre}, mix: 0b1110, state: unsafe.Pointer(&state)}
	if done := clampedLoop(l, &o, 0, wholePart(len(x), reductionLanes)); done < len(x) {
		clampedPortable(&o, done, len(x))
	}
	return joined(&state.sum), joined(&state.squares)
}

// Cross returns the sum of (x-centreX)*(y-centreY). y must be at least as long as x.
func Cross(x, y []float64, centreX, centreY float64) float64 {
	return cross(activeLevel(), x, y, centreX, centreY)
}

func cross(l level, x, y []float64, centreX, centreY float64) float64 {
	if len(y) < len(x) {
		panic("kernel: Cross with y shorter than x")
	}
	var state accumulators
	o := operands{args: [4]*float64{unsafe.SliceData(x), unsafe.SliceData(y), &centreX, &centreY}, mix: 0b1100, state: unsafe.Pointer(&state)}
	if done := crossLoop(l, &o, 0, wholePart(len(x), reductionLanes)); done < len(x) {
		crossPortable(&o, done, len(x))
	}
	return joined(&state)
}

// Sum returns the sum of x as high + low, as if added in twice the precision.
// If high is not finite, low is 0.
func Sum(x []float64) (high, low float64) { return sum(activeLevel(), x) }

func sum(l level, x []float64) (high, low float64) {
	var state struct{ high, low accumulators }
	o := operands{args: [4]*float64{unsafe.SliceData(x)}, state: unsafe.Pointer(&state)}
	if done := sumLoop(l, &o, 0, wholePart(len(x), reductionLanes)); done < len(x) {
		sumPortable(&o, done, len(x))
	}
	low = joined(&state.low)
	for _, part := range &state.high {
		var lost float64
		high, lost = twoSum(high, part)
		low += lost
	}
	if math.IsNaN(low) {
		return high, 0
	}
	return twoSum(high, low)
}

// twoSum returns x + y and its rounding error.
func twoSum(x, y float64) (sum, lost float64) {
	sum = x + y
	taken := sum - x
	return sum, (x - (sum - taken)) + (y - taken)
}
