package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A Requirement is what a Check asks of a value.
type Requirement uint8

// The requirements.
const (
	IsTrue      Requirement = iota // not 0
	IsNumber                       // not NaN
	IsFinite                       // neither NaN nor infinite
	IsCondition                    // 0 or 1
	IsWhole                        // within 1e-9 of an integer
)

// Holds reports whether x meets the requirement.
func (r Requirement) Holds(x float64) bool {
	switch r {
	case IsTrue:
		return x != 0
	case IsNumber:
		return !math.IsNaN(x)
	case IsFinite:
		return math.Abs(x) <= math.MaxFloat64
	case IsCondition:
		return x == 0 || x == 1
	default:
		return math.Abs(x-math.RoundToEven(x)) <= 1e-9
	}
}

func (r Requirement) provedBy(f facts) bool {
	switch r {
	case IsTrue:
		return f.low > 0 || f.high < 0
	case IsNumber:
		return !f.nan
	case IsFinite:
		return f.finite()
	case IsCondition:
		return f.condition()
	default:
		return f.whole && f.finite()
	}
}

// A Rule is what a Check enforces, or the place to blame for a Loop that does not end.
//
// A Check's Args are its subject, then a value for each of Names, then a
// condition for each of Guards. It applies to the samples whose conditions all
// equal their guards.
type Rule struct {
	Requirement Requirement
	Pos         syntax.Pos
	Message     string
	Names       []string
	Guards      []bool
}

// Explain says what went wrong, given the values of Names.
func (r *Rule) Explain(values []float64) string {
	if len(r.Names) == 0 {
		return r.Message
	}
	shown := make([]string, len(r.Names))
	for i, name := range r.Names {
		shown[i] = name + " = " + FormatNumber(values[i])
	}
	return fmt.Sprintf("%s (%s)", r.Message, strings.Join(shown, ", "))
}

// FormatNumber writes x as a model would.
func FormatNumber(x float64) string {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case size >= 1e-4 && size < 1e15:
		return strconv.FormatFloat(x, 'f', -1, 64)
	default:
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
}
