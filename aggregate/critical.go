package aggregate

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// normalCritical is the z within which a standard normal lies with this confidence.
func normalCritical(confidence float64) float64 {
	return math.Abs(kernel.NormalOf.Eval((1-confidence)/2, 1, 0))
}

// studentCritical is the t within which Student's distribution lies with this confidence.
func studentCritical(confidence float64, freedom uint64) float64 {
	df := float64(freedom)
	if freedom <= 200 {
		// Bisect on the angle whose tangent is t/√df.
		low, high := 0.0, math.Pi/2
		for range 53 {
			if middle := (low + high) / 2; studentWithin(middle, freedom) < confidence {
				low = middle
			} else {
				high = middle
			}
		}
		return math.Sqrt(df) * kernel.Sin.Eval(high) / kernel.Cos.Eval(high)
	}
	// Fisher's expansion about the normal quantile, in powers of 1/df.
	z := normalCritical(confidence)
	zz := z * z
	return z * polynomial(1/df,
		1,
		polynomial(zz, 1, 1)/4,
		polynomial(zz, 3, 16, 5)/96,
		polynomial(zz, -15, 17, 19, 3)/384,
		polynomial(zz, -945, -1920, 1482, 776, 79)/92160)
}

// studentWithin is the chance that |t| < √df tan(angle). For a whole df that is a finite series in cos².
func studentWithin(angle float64, freedom uint64) float64 {
	sin, cos := kernel.Sin.Eval(angle), kernel.Cos.Eval(angle)
	sum, term := 0.0, 1.0
	for k := freedom%2 + 2; k <= freedom; k += 2 {
		sum += term
		term = float64(term * cos * cos * float64(k-1) / float64(k))
	}
	if freedom%2 == 0 {
		return sin * sum
	}
	return math.FMA(sin*cos, sum, angle) * (2 / math.Pi)
}

// ballRadius is the radius within which a standard normal vector lies with a little more than this confidence:
// half the misses. It is Wilson and Hilferty's cube-root approximation of chi-squared.
func ballRadius(confidence float64, dimensions int) float64 {
	k := float64(dimensions)
	variance := 2 / (9 * k)
	root := math.FMA(normalCritical(confidence), math.Sqrt(variance), 1-variance)
	return math.Sqrt(k * root * root * root)
}

// polynomial takes its coefficients from the constant up.
func polynomial(x float64, coefficients ...float64) (sum float64) {
	for _, coefficient := range slices.Backward(coefficients) {
		sum = math.FMA(sum, x, coefficient)
	}
	return sum
}
