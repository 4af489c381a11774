package pipeline

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Target says how close to the value both ends of an interval must lie. Any field that is set suffices.
// The zero Target is none.
type Target struct {
	Absolute float64
	Relative float64 // a share of the value: 0.001 is 0.1%
	Digits   int     // half a unit of this significant digit
}

// IsZero reports whether no target is set.
func (t Target) IsZero() bool { return t == Target{} }

// Width is the widest margin about a value that meets the target.
func (t Target) Width(value float64) float64 {
	size := math.Abs(value)
	if !(size > 0 && size <= math.MaxFloat64) {
		return t.Absolute
	}
	margin := max(t.Absolute, t.Relative*size)
	if t.Digits > 0 {
		margin = max(margin, halfUnit(size, t.Digits))
	}
	return margin
}

// halfUnit goes through decimal text, which is exact where a logarithm is not.
func halfUnit(size float64, digit int) float64 {
	_, text, _ := strings.Cut(strconv.FormatFloat(size, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(text)
	half, _ := strconv.ParseFloat("5e"+strconv.Itoa(exponent-digit), 64)
	return half
}

func (t Target) check() error {
	for _, margin := range []float64{t.Absolute, t.Relative} {
		if !(margin >= 0 && margin <= math.MaxFloat64) {
			return fmt.Errorf("a target must be a positive, finite number, not %v", margin)
		}
	}
	if t.Digits < 0 {
		return fmt.Errorf("a number of digits must be positive, not %d", t.Digits)
	}
	return nil
}
