package ball

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// A Decimal is a number rounded for people: Digits·10^Last.
type Decimal struct {
	Digits string // with a sign if it is negative
	Last   int
}

// Printable reports whether x is known, and its exponent is small enough for Decimal and Lead.
func (x Ball) Printable() bool {
	return x.IsZero() || x.Known() && -1<<40 < x.Top() && x.Top() < 1<<40
}

// Lead is the power of ten of the first digit of the largest |x|.
func (x Ball) Lead() int {
	if x.IsZero() {
		return 0
	}
	lead := int(math.Floor(x.Log2() * (math.Ln2 / math.Ln10)))
	w := 2*rough + Prec(x.m().BitLen())
	// The logarithm is rough, so only a number close to a power of ten needs a closer look.
	if leading := rough.Div(x.Bound(), rough.PowInt(Int(10), int64(lead))).Float64(); leading > 1.001 && leading < 9.99 {
		return lead
	}
	_, high := x.Abs().Ends()
	lead++
	for Less(high, w.PowInt(Int(10), int64(lead))) {
		lead--
	}
	return lead
}

// Decimal rounds the middle of x to a multiple of 10^last. The ball holds its distance from x, in units of 10^last.
func (x Ball) Decimal(last int) (Decimal, Ball) {
	w := 2*rough + Prec(max(0, float64(x.Top())-float64(float64(last)*(math.Ln10/math.Ln2))))
	units := w.Mul(x, w.PowInt(Int(10), int64(max(0, -last))))
	units = w.Div(units, w.PowInt(Int(10), int64(max(0, last))))
	whole := units.nearestWhole()
	return Decimal{whole.String(), last}, w.Sub(units, Ball{mid: whole})
}

// DecimalAbove returns a number of two digits that no |x| exceeds.
func (x Ball) DecimalAbove() Decimal {
	if x.IsZero() {
		return Decimal{Digits: "0"}
	}
	last := x.Lead() - 1
	_, high := rough.Mul(x.Bound(), rough.PowInt(Int(10), int64(-last))).Ends()
	whole := high.whole()
	return Decimal{whole.Add(whole, big.NewInt(1)).String(), last}
}

// String writes d plainly, or with an exponent if that would take a run of zeros.
func (d Decimal) String() string {
	digits, negative := strings.CutPrefix(d.Digits, "-")
	lead := d.Last + len(digits) - 1
	switch {
	case digits == "0":
	case lead < -5 || d.Last > 0:
		digits = strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "e" + strconv.Itoa(lead)
	case lead < 0:
		digits = "0." + strings.Repeat("0", -lead-1) + digits
	case d.Last < 0:
		digits = digits[:lead+1] + "." + digits[lead+1:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// String writes the first few digits of x.
func (x Ball) String() string {
	if !x.Printable() {
		return "a number out of range"
	}
	d, _ := x.Decimal(x.Lead() - max(0, min(9, x.Accuracy()/4)))
	return d.Trimmed().String()
}

// Trimmed drops the zeros that end a fraction or stand before an exponent.
func (d Decimal) Trimmed() Decimal {
	for len(d.Digits) > 1 && strings.HasSuffix(d.Digits, "0") && d.Last != 0 {
		d = Decimal{strings.TrimSuffix(d.Digits, "0"), d.Last + 1}
	}
	return d
}
