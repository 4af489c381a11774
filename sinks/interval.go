package sinks

import (
	"math"
	"math/big"
	"strconv"

	"github.com/settle-engine/settle/pipeline"
)

const (
	// marginDigits is how many digits of the margin are shown. The value ends at the same place.
	marginDigits = 2
	// unsupportedDigits is how many digits are shown of a number whose error is not known.
	unsupportedDigits = 3
	// float64Digits tell any two float64 values apart.
	float64Digits = 17
)

// formatInterval writes a value with the digits that its interval supports. Bounds are rounded
// outward, so what is printed always covers the interval.
//
//	3.14163 ± 0.00010
//	0.0012 [0.0004, 0.0031]
//	2.50 [2.13, inf]
func formatInterval(r pipeline.Reading) string {
	switch {
	case r.Decimal != nil:
		return r.Decimal.Value + " ± " + r.Decimal.Margin
	case !finite(r.Value):
		return "unknown"
	case !finite(r.Low) && !finite(r.High):
		return formatUnsupported(r.Value)
	case r.Low == r.Value && r.High == r.Value:
		return formatExact(r.Value) + " ± 0"
	case finite(r.Low) && finite(r.High):
		if text, ok := formatSymmetric(r); ok {
			return text
		}
	}
	return formatBounds(r)
}

// lastPlace is the place of the last digit worth showing of a value known to within margin.
func lastPlace(value, margin *big.Rat) int {
	if margin.Sign() == 0 {
		return leadingPlace(value) - (unsupportedDigits - 1)
	}
	place := leadingPlace(margin) - (marginDigits - 1)
	if value.Sign() == 0 {
		return place
	}
	return max(place, leadingPlace(value)-(float64Digits-1))
}

// formatSymmetric declines an interval whose shorter side is under four fifths of its longer.
func formatSymmetric(r pipeline.Reading) (text string, ok bool) {
	value, low, high := exact(r.Value), exact(r.Low), exact(r.High)
	below, above := difference(value, low), difference(high, value)
	longer := greater(below, above)
	if least := new(big.Rat).Mul(longer, big.NewRat(4, 5)); below.Cmp(least) < 0 || above.Cmp(least) < 0 {
		return "", false
	}
	at := func(place int) (centre, margin *big.Rat) {
		centre = roundNearest(value, place)
		return centre, roundUp(greater(difference(centre, low), difference(high, centre)), place)
	}
	place := lastPlace(value, longer)
	// Rounding outward must not show a target that was met as missed, if a digit or two avoids it.
	if width := r.Target.Width(r.Value); r.Reached && finite(width) {
		for finer := place; finer >= place-2; finer-- {
			_, margin := at(finer)
			if shown, _ := margin.Float64(); shown <= width {
				place = finer
				break
			}
		}
	}
	centre, margin := at(place)
	n := notationFor(place, centre, margin)
	return n.format(centre) + " ± " + n.format(margin), true
}

// formatBounds writes both ends of an interval, of which at least one is finite.
func formatBounds(r pipeline.Reading) string {
	value := exact(r.Value)
	margin := new(big.Rat)
	numbers := []*big.Rat{value}
	for _, bound := range []float64{r.Low, r.High} {
		if finite(bound) {
			side := difference(exact(bound), value)
			margin = greater(margin, side.Abs(side))
			numbers = append(numbers, exact(bound))
		}
	}
	place := lastPlace(value, margin)
	n := notationFor(place, numbers...)
	low, high := "-inf", "inf"
	if finite(r.Low) {
		low = n.format(roundDown(exact(r.Low), place))
	}
	if finite(r.High) {
		high = n.format(roundUp(exact(r.High), place))
	}
	return n.format(roundNearest(value, place)) + " [" + low + ", " + high + "]"
}

func formatUnsupported(x float64) string {
	value := exact(x)
	place := lastPlace(value, new(big.Rat))
	return notationFor(place, value).format(roundNearest(value, place))
}

// formatExact writes the shortest text that reads back as x.
func formatExact(x float64) string {
	if size := math.Abs(x); size != 0 && (size < 1e-5 || size >= 1e15) {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
