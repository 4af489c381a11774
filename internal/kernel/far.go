package kernel

import (
	"math"
	"math/bits"
)

// These functions serve the lanes that escape from a kernel.

func modFar(x, y float64) float64 {
	rest := math.Mod(x, y) // exact, so the same everywhere
	if rest != 0 && (rest < 0) != (y < 0) {
		rest += y
	}
	return math.Copysign(rest, y)
}

// combFar multiplies the ratios (n-i)/(i+1) in two words. They are 1 or more, so
// the product overflows only if the result does, and within 1,024 steps.
func combFar(n, k float64) float64 {
	high, low := 1.0, 0.0
	for i := 0.0; i < min(k, n-k); i++ {
		top, topLow := twoSum(n, -i)
		ratio := top / (i + 1)
		ratioLow := (math.FMA(-ratio, i+1, top) + topLow) / (i + 1)
		product := float64(high * ratio)
		if math.IsInf(product, 0) {
			return product
		}
		high, low = product, math.FMA(low, ratio, math.FMA(high, ratioLow, math.FMA(high, ratio, -product)))
	}
	return high + low
}

func sinFar(x float64) float64 {
	return sinReducedLane(reduceHuge(math.Abs(x), 0)) * math.Copysign(1, x)
}
func cosFar(x float64) float64 { return sinReducedLane(reduceHuge(math.Abs(x), 1)) }
func tanFar(x float64) float64 {
	return tanReducedLane(reduceHuge(math.Abs(x), 0)) * math.Copysign(1, x)
}

// reduceHuge splits x + quadrant π/2 into quadrants π/2 + r + rLow for x > 2^30, by
// Payne and Hanek's method: only 192 bits of 2/π bear on x 2/π modulo 4.
func reduceHuge(x float64, quadrant uint64) (r, rLow, quadrants float64) {
	if math.IsInf(x, 0) {
		return math.NaN(), 0, 0
	}
	fraction, exponent := math.Frexp(x)
	mantissa := uint64(fraction * 0x1p53)
	start := uint(exponent - 53 + 62)
	window := func(i uint) uint64 {
		word, shift := start/64+i, start%64
		return twoOverPi[word]<<shift | twoOverPi[word+1]>>(64-shift)
	}
	spill, bottom := bits.Mul64(mantissa, window(2))
	top, middle := bits.Mul64(mantissa, window(1))
	middle, carry := bits.Add64(middle, spill, 0)
	top += mantissa*window(0) + carry

	// The top two bits count quadrants. The rest, read as signed, is the way to the nearest one.
	quadrant += (top + 1<<61) >> 62
	high, low, sign := top<<2|middle>>62, middle<<2|bottom>>62, 1.0
	if int64(high) < 0 {
		high, low, sign = ^high, ^low, -1
	}
	zeros := bits.LeadingZeros64(high)
	high, low = high<<zeros|low>>(64-zeros), low<<zeros
	unit := math.Ldexp(sign, -53-zeros)
	turn := float64(float64(high>>11) * unit)
	turnLow := float64(float64((high<<53|low>>11)>>11) * 0x1p-53 * unit)

	const halfPi = float64(math.Pi / 2)
	const halfPiLow = math.Pi/2 - 0x1.921fb54442d18p0
	r = float64(turn * halfPi)
	rLow = math.FMA(turnLow, halfPi, math.FMA(turn, halfPiLow, math.FMA(turn, halfPi, -r)))
	r, rLow = twoSum(r, rLow)
	return r, rLow, float64(quadrant)
}
