package sinks

import (
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
)

func reading(name string, value, low, high float64) pipeline.Reading {
	return pipeline.Reading{Name: name, Value: value, Low: low, High: high}
}

func TestFormatInterval(t *testing.T) {
	inf := math.Inf(1)
	for _, c := range []struct {
		value, low, high float64
		want             string
	}{
		{3.141631, 3.141512, 3.141749, "3.14163 ± 0.00012"},
		{-3.141631, -3.141752, -3.141510, "-3.14163 ± 0.00013"},
		{145262.01, 145120, 145404, "145260 ± 150"},
		{1e12 + 0.002, 1e12 - 0.0075, 1e12 + 0.0115, "1000000000000.0020 ± 0.0095"},
		{4.59698e-21, 4.58781e-21, 4.60615e-21, "4.5970e-21 ± 0.0092e-21"},
		{6.0221e23, 6.01e23, 6.0342e23, "6.022e23 ± 0.013e23"},
		{-0.00001, -0.0123, 0.0123, "0.000 ± 0.013"},
		{0, -math.MaxFloat64, math.MaxFloat64, "0 ± 1.8e308"},
		{2, 2, 2, "2 ± 0"},
		{0.1, 0.1, 0.1, "0.1 ± 0"},
		{0.00123, 0.00041, 0.00307, "0.0012 [0.0004, 0.0031]"},
		{0, 0, 2.96e-7, "0 [0, 3.0e-7]"},
		{2.5, 2.137, inf, "2.50 [2.13, inf]"},
		{2.5, -inf, 2.861, "2.50 [-inf, 2.87]"},
		{2.5, 2.5, inf, "2.50 [2.50, inf]"},
		{3.14159, -inf, inf, "3.14"},
		{3.14159, math.NaN(), math.NaN(), "3.14"},
		{math.NaN(), -inf, inf, "unknown"},
		{inf, 17, inf, "unknown"},
	} {
		if got := formatInterval(reading("x", c.value, c.low, c.high)); got != c.want {
			t.Errorf("%v in [%v, %v]: got %s, want %s", c.value, c.low, c.high, got, c.want)
		}
	}
}

func TestMetTargetIsShownAsMet(t *testing.T) {
	r := reading("call", 5.83684, 5.83684-0.001975, 5.83684+0.001975)
	if got, want := formatInterval(r), "5.8368 ± 0.0021"; got != want {
		t.Errorf("with no target: got %s, want %s", got, want)
	}
	r.Target, r.Reached = pipeline.Target{Absolute: 0.002}, true
	if got, want := formatInterval(r), "5.83684 ± 0.00198"; got != want {
		t.Errorf("within 0.002: got %s, want %s", got, want)
	}
}

func TestPrintedIntervalCoversTheTrueOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := regexp.MustCompile(`-?[\d.]+(e-?\d+)?`)
	for range 3000 {
		value := random.NormFloat64() * math.Pow(10, float64(random.IntN(600)-300))
		side := math.Abs(value) * math.Pow(10, 18*random.Float64()-15)
		r := reading("x", value, value-side, value+side*math.Exp(0.3*random.NormFloat64()))
		text := formatInterval(r)

		var printed []*big.Rat
		for _, each := range number.FindAllString(text, -1) {
			x, _ := new(big.Rat).SetString(each)
			printed = append(printed, x)
		}
		low, high := printed[1], printed[len(printed)-1]
		if strings.Contains(text, "±") {
			low, high = new(big.Rat).Sub(printed[0], printed[1]), new(big.Rat).Add(printed[0], printed[1])
		}
		if low.Cmp(exact(r.Low)) > 0 || high.Cmp(exact(r.High)) < 0 {
			t.Fatalf("%s does not cover [%v, %v]", text, r.Low, r.High)
		}
		if width, _ := difference(high, low).Float64(); width > 1.3*(r.High-r.Low) {
			t.Fatalf("%s is far wider than [%v, %v]", text, r.Low, r.High)
		}
		mantissa, _, _ := strings.Cut(number.FindString(text), "e")
		digits := len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0"))
		if supported := max(0, math.Log10(math.Abs(value)/side)) + 3; float64(digits) > supported {
			t.Fatalf("%s shows %d digits, of which %.1f are supported", text, digits, supported)
		}
	}
}
