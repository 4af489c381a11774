package kernel

import (
	"fmt"
	"unsafe"
)

// An Op is a function applied to each lane. The elementary functions are within
// 2 ulp everywhere, and have the special cases of IEEE 754.
type Op uint8

// The ops. Their operands are named a, b, c and d.
const (
	Copy           Op = iota // a
	Add                      // a + b
	Sub                      // a - b
	Mul                      // a * b
	Div                      // a / b
	MulAdd                   // a*b + c, with the bits of Mul and then Add
	MulSub                   // a*b - c, likewise
	SubMul                   // c - a*b, likewise
	Min                      // a if a < b, otherwise b
	Max                      // a if a > b, otherwise b
	Abs                      // |a|
	Floor                    // a rounded down
	Ceil                     // a rounded up
	Round                    // a rounded to the nearest whole number, halves away from 0
	Mod                      // a - b*floor(a/b), rounded once; it has the sign of b
	Sqrt                     // √a
	Exp                      // e^a
	Log                      // the natural logarithm of a
	Sin                      // the sine of a
	Cos                      // the cosine of a
	Pow                      // a^b
	Parity                   // (-1)^a; NaN unless a is whole
	Less                     // 1 if a < b, otherwise 0
	LessEqual                // 1 if a <= b, otherwise 0
	Equal                    // 1 if a == b, otherwise 0
	NotEqual                 // 1 if a != b, otherwise 0
	Select                   // b if a != 0, otherwise c
	NormalOf                 // c + b*z, for z within 1e-11 of the standard normal quantile of a in (0, 1)
	ExponentialOf            // -b*log(a) for a in (0, 1), to a relative error of 1e-13
	Expm1                    // e^a - 1
	Log1p                    // log(1 + a)
	Log2                     // the logarithm of a in base 2; exact for a power of 2
	Log10                    // the logarithm of a in base 10; exact for a power of 10
	Tan                      // the tangent of a
	Asin                     // the angle in [-π/2, π/2] whose sine is a
	Acos                     // the angle in [0, π] whose cosine is a
	Atan                     // the angle in [-π/2, π/2] whose tangent is a
	Atan2                    // the angle in [-π, π] of the point (b, a)
	Sinh                     // the hyperbolic sine of a
	Cosh                     // the hyperbolic cosine of a
	Tanh                     // the hyperbolic tangent of a
	Erf                      // the error function
	Erfc                     // 1 - Erf(a), with a small relative error in the tail too
	NormalCDF                // the chance that a standard normal draw is below a; likewise
	NormalQuantile           // the inverse of NormalCDF: NormalOf, refined to a few ulp
	Lgamma                   // log |Γ(a)|
	Factorial                // a!, correctly rounded; NaN unless a is whole and not negative
	Comb                     // the ways to choose b of a things, correctly rounded; NaN unless both are whole and a is not negative

	// Each of these has the bits of the two ops that it joins.
	AddAdd   // a + b + c
	AddSub   // a + b - c
	SubAdd   // a - b + c
	MulMul   // a * b * c
	SubScale // (a - b) * c
	AddScale // (a + b) * c
	DivScale // a / b * c
	DivAdd   // a/b + c
	MulDiv   // a * b / c
	DivMul   // c / (a*b)
	SubMax   // Max(a - b, c)
	Clamp    // Min(Max(a, b), c)
	Between  // 1 if b < a < c, otherwise 0

	IfLess         // c if a < b, otherwise d
	IfLessEqual    // c if a <= b, otherwise d
	IfEqual        // c if a == b, otherwise d
	AddIfLess      // IfLess(a, b, c, 0) + d
	AddIfLessEqual // IfLessEqual(a, b, c, 0) + d
	AddIfEqual     // IfEqual(a, b, c, 0) + d

	Cell        // Clamp(a, 0, b)*c + d, rounded once
	ExpNearZero // e^a; faster than Exp if |a| is seldom above 1/4

	// Within returns these.
	expBounded
	expSmall
	logPositive
	sinSmall
	cosSmall

	opCount
)

// Ops yields every op.
func Ops(yield func(Op) bool) {
	for op := range opCount {
		if !yield(op) {
			return
		}
	}
}

// narrowings lists, fastest first, the ops that stand in for another on a range.
var narrowings = [...]struct {
	general, narrow Op
	low, high       float64
}{
	{Exp, expSmall, -0.25, 0.25},
	{Exp, expBounded, -700, 700},
	{Log, logPositive, 0x1p-1022, 0x1.fffffffffffffp1023},
	{Sin, sinSmall, -1.571, 1.571},
	{Cos, cosSmall, -1, 1},
}

// A description is what the generator records of an Op.
type description struct {
	name        string
	arity, cost int
	mixes       uint16 // bit m is set if the operands may be of mix m
	portable    loop
	lane        func(a, b, c float64) float64
}

func (op Op) String() string {
	if op >= opCount {
		return fmt.Sprintf("Op(%d)", uint8(op))
	}
	return ops[op].name
}

// Arity is the number of op's operands.
func (op Op) Arity() int { return ops[op].arity }

// Cost is roughly the cycles that op takes for 8 lanes. It is 2 for Add, and the same on every machine.
func (op Op) Cost() int { return ops[op].cost }

// Eval applies op to one value of each operand, with the same bits as the vector forms.
func (op Op) Eval(args ...float64) float64 {
	d := &ops[op]
	d.checkArity(len(args))
	if d.lane == nil {
		return d.evalByLoop([4]float64(args))
	}
	var padded [3]float64
	copy(padded[:], args)
	return d.lane(padded[0], padded[1], padded[2])
}

func (d *description) evalByLoop(args [4]float64) (result float64) {
	d.portable(&operands{dst: unsafe.Pointer(&result), args: [4]*float64{&args[0], &args[1], &args[2], &args[3]}}, 0, 1)
	return result
}

// Func returns what Eval applies, for an op of up to three operands. It ignores the operands that op does not have.
func (op Op) Func() func(a, b, c float64) float64 { return ops[op].lane }

// Within returns a faster op that is as accurate as op when the first operand
// lies in [low, high], or op itself. The two may differ in the last bit.
func (op Op) Within(low, high float64) Op {
	for _, n := range narrowings {
		if n.general == op && n.low <= low && high <= n.high {
			return n.narrow
		}
	}
	return op
}

func (d *description) checkArity(count int) {
	if count != d.arity {
		panic(fmt.Sprintf("kernel: %s takes %d operands, not %d", d.name, d.arity, count))
	}
}
