package series

import (
	"math"
	"math/big"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
	"github.com/settle-engine/settle/pipeline"
)

const (
	float64Digits = 15
	// spare is how many bits a run aims beyond its target, so that the last digit is nearly always rounded right.
	spare = 10
)

// bitsFor is the precision that meets a target, if the value is about 1.
func bitsFor(t pipeline.Target) int {
	return max(32, spare+12-width(ball.Int(1), t).Top())
}

// width is the widest margin about a value that meets a target. It works beyond float64's range.
func width(value ball.Ball, t pipeline.Target) ball.Ball {
	widest := ball.Float(t.Absolute)
	if value.Sign() == 0 || !value.Printable() {
		return widest
	}
	others := []ball.Ball{rough.Mul(ball.Float(t.Relative), rough.Round(value).Abs().Mid())}
	if t.Digits > 0 {
		others = append(others, rough.PowInt(ball.Int(10), int64(value.Lead()+1-t.Digits)).Shift(-1))
	}
	for _, other := range others {
		if ball.Less(widest, other) {
			widest = other
		}
	}
	return widest
}

// shortfall is how many bits a value lacks of its target and the spare ones.
func shortfall(value ball.Ball, t pipeline.Target) int {
	if value.Exact() {
		return 0
	}
	allowed := width(value, t)
	if allowed.IsZero() || !value.Known() {
		return math.MaxInt32
	}
	return rough.Div(value.Radius(), allowed).Top() + spare
}

// estimateOf rounds a ball outward to float64.
func estimateOf(name string, value ball.Ball) aggregate.Estimate {
	e := unknown(name, "")
	if !value.Known() {
		return e
	}
	low, high := (4 * rough).Round(value).Ends()
	e.Value, e.Low, e.High = value.Float64(), low.Float64(), high.Float64()
	if ball.Less(low, ball.Float(e.Low)) {
		e.Low = math.Nextafter(e.Low, math.Inf(-1))
	}
	if ball.Less(ball.Float(e.High), high) {
		e.High = math.Nextafter(e.High, math.Inf(1))
	}
	if math.IsInf(e.Value, 0) {
		return unknown(name, "")
	}
	return e
}

// decimalOf writes the digits that were asked for, or as many of them as the bound supports.
func decimalOf(e *formula.Expr, value ball.Ball, aim pipeline.Target) *aggregate.Decimal {
	if value.IsZero() {
		return &aggregate.Decimal{Value: "0", Margin: "0"}
	}
	last := math.MinInt
	if allowed := width(value, aim); !allowed.IsZero() {
		last = rough.Mul(allowed, ball.Float(0.7)).Lead()
		if aim.Digits > 0 && value.Sign() != 0 {
			last = max(last, value.Lead()+1-aim.Digits)
		}
	}
	if !value.Exact() {
		last = max(last, value.Radius().Shift(1).Lead()+1)
	}
	digits, distance := value.Decimal(last)
	margin := rough.Mul(distance.Bound(), rough.PowInt(ball.Int(10), int64(last))).DecimalAbove().String()
	count := len(strings.TrimPrefix(digits.Digits, "-"))
	text := digits.String()
	if e.Op == formula.Rational && count < 10_000 {
		if written, ok := new(big.Rat).SetString(text); ok && written.Cmp(e.Rat) == 0 {
			text, margin = digits.Trimmed().String(), "0"
		}
	}
	const float64Range = 1000
	beyond := count > float64Digits || value.Sign() != 0 && max(value.Top(), -value.Top()) > float64Range
	return &aggregate.Decimal{Value: text, Margin: margin, Beyond: beyond}
}
