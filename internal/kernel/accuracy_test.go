package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"testing"
)

// These tests go through Eval. The tests of equal bits carry the results over to the vector forms.

func slow() bool { return os.Getenv("SETTLE_SLOW") == "1" }

// trials scales a quick test's count up for a slow run.
func trials(quick int) int {
	if slow() {
		return 40 * quick
	}
	return quick
}

type sampler func(r *rand.Rand) float64

func evenly(low, high float64) sampler {
	return func(r *rand.Rand) float64 { return between(r, low, high) }
}

// binades spreads numbers evenly over the exponents from low to high.
func binades(low, high int) sampler {
	return func(r *rand.Rand) float64 { return math.Ldexp(between(r, 1, 2), low+r.IntN(high-low+1)) }
}

func signed(s sampler) sampler {
	return func(r *rand.Rand) float64 { return s(r) * float64(2*r.IntN(2)-1) }
}

func around(centre float64, offset sampler) sampler {
	return func(r *rand.Rand) float64 { return centre + offset(r) }
}

// nearAxis is the float64 nearest to a multiple of π/2, where reduction loses the most.
func nearAxis(r *rand.Rand) float64 {
	return nearest(exact(0).Mul(exact(math.Floor(binades(0, 45)(r))), halfPi()))
}

// hardAngles has the float64 that is nearest of all to a multiple of π/2, and close ones of moderate size.
func hardAngles(r *rand.Rand) float64 {
	return []float64{0x1.6ac5b262ca1ffp849, 29 * math.Pi / 2, 9206271 * math.Pi / 2, 0x1p30, math.MaxFloat64}[r.IntN(5)]
}

func TestFunctionsAreWithinTwoUlp(t *testing.T) {
	exp := func(x float64) *big.Float { return trueExp(exact(x)) }
	sin := func(x float64) *big.Float { return trueSin(x, 0) }
	cos := func(x float64) *big.Float { return trueSin(x, 1) }
	logs := []sampler{evenly(0.5, 2), evenly(1.3, 1.5), binades(-1022, 1023), around(1, signed(binades(-52, -2)))}
	angles := []sampler{evenly(-7, 7), signed(binades(-1074, 0)), signed(binades(0, 32)), signed(binades(30, 1023)), signed(nearAxis), hardAngles}
	for _, c := range []struct {
		op      Op
		want    func(float64) *big.Float
		domains []sampler
	}{
		{Exp, exp, []sampler{evenly(-1, 1), evenly(-760, 720), evenly(-746, -699), evenly(699, 710), signed(binades(-1074, 0))}},
		{Exp.Within(-700, 700), exp, []sampler{evenly(-1, 1), evenly(-700, 700)}},
		{Exp.Within(-0.25, 0.25), exp, []sampler{evenly(-0.25, 0.25), signed(binades(-60, -3))}},
		{ExpNearZero, exp, []sampler{evenly(-0.3, 0.3), evenly(-760, 720)}},
		{Log, trueLog, append(logs, binades(-1074, -1020))},
		{Log.Within(0x1p-1022, math.MaxFloat64), trueLog, logs},
		{Sin, sin, angles},
		{Cos, cos, angles},
		{Sin.Within(-1.571, 1.571), sin, []sampler{evenly(-1.571, 1.571), evenly(1.4, 1.571), signed(binades(-1074, -1))}},
		{Cos.Within(-1, 1), cos, []sampler{evenly(-1, 1), evenly(0.9, 1)}},
	} {
		r, worst := newRand(), 0.0
		for _, domain := range c.domains {
			for range trials(400) {
				x := domain(r)
				miss := ulps(c.op.Eval(x), c.want(x))
				if worst = max(worst, miss); miss > 2 {
					t.Fatalf("%v(%v) = %v, %.2f ulp from %v", c.op, x, c.op.Eval(x), miss, c.want(x))
				}
			}
		}
		t.Logf("%v: %.2f ulp", c.op, worst)
	}
}

func TestPowIsWithinTwoUlp(t *testing.T) {
	r, worst := newRand(), 0.0
	for _, base := range []sampler{evenly(0, 10), evenly(1.3, 1.5), binades(-1074, 1023), around(1, signed(binades(-52, -2)))} {
		for _, logOfResult := range []sampler{evenly(-3, 3), evenly(-750, 712), signed(evenly(690, 746))} {
			for range trials(150) {
				x := base(r)
				y := logOfResult(r) / nearest(trueLog(x))
				miss := ulps(Pow.Eval(x, y), truePow(x, y))
				if worst = max(worst, miss); miss > 2 {
					t.Fatalf("Pow(%v, %v) = %v, %.2f ulp from %v", x, y, Pow.Eval(x, y), miss, truePow(x, y))
				}
			}
		}
	}
	t.Logf("Pow: %.2f ulp", worst)
}

func TestExactPowersAreExact(t *testing.T) {
	check := func(x, y, want float64) {
		if got := Pow.Eval(x, y); got != want {
			t.Fatalf("Pow(%v, %v) = %v, want %v", x, y, got, want)
		}
	}
	for x := 2.0; x <= 3000; x++ {
		for y, power := 1.0, x; power < 0x1p53; y, power = y+1, power*x {
			check(x, y, power)
			check(-x, y, power*Parity.Eval(y))
		}
		check(x*x, 0.5, x)
	}
	for n := -1074; n <= 1023; n++ {
		check(2, float64(n), math.Ldexp(1, n))
	}
	for n := range 23 {
		check(10, float64(n), math.Pow10(n))
	}
	r := newRand()
	for range trials(5000) {
		x := signed(binades(-1074, 1023))(r)
		check(x, 1, x)
	}
}

// Where package math gives a zero, an infinity or a NaN, IEEE 754 leaves no choice.
func TestSpecialValues(t *testing.T) {
	check := func(op Op, want float64, args ...float64) {
		got := op.Eval(args...)
		if (want == 0 || math.IsInf(want, 0) || math.IsNaN(want)) && !same(got, want) ||
			want != 0 && !math.IsInf(want, 0) && !math.IsNaN(want) && (math.IsNaN(got) || got*math.Copysign(1, want) <= 0) {
			t.Errorf("%v%v = %v, want %v", op, args, got, want)
		}
	}
	for _, x := range specials() {
		if x != 709.78 { // math.Exp overflows early on amd64
			check(Exp, math.Exp(x), x)
		}
		check(Log, math.Log(x), x)
		check(Sin, math.Sin(x), x)
		check(Cos, math.Cos(x), x)
		if math.Abs(x) <= 1.571 {
			check(Sin.Within(-1.571, 1.571), math.Sin(x), x)
		}
		for _, y := range specials() {
			check(Pow, math.Pow(x, y), x, y)
		}
		if Pow.Eval(x, 0) != 1 || Pow.Eval(1, x) != 1 {
			t.Errorf("%v^0 = %v and 1^%[1]v = %[3]v, want 1", x, Pow.Eval(x, 0), Pow.Eval(1, x))
		}
	}
	for _, one := range []float64{Exp.Eval(0), expSmall.Eval(0), Cos.Eval(0), cosSmall.Eval(0), Sin.Eval(math.Pi / 2), sinSmall.Eval(math.Pi / 2), Pow.Eval(-1, math.Inf(1))} {
		if one != 1 {
			t.Errorf("got %v, want exactly 1", one)
		}
	}
}

// A sine over 1 would make sqrt(1 - sin(x)^2) fail. Only within 2e-8 of π/2 is it close enough to round there.
func TestSineNeverExceedsOne(t *testing.T) {
	const reach = 1 << 27 // ulps
	stride := uint64(997)
	if slow() {
		stride = 1
	}
	v := Vectors(2, 512)
	for _, op := range []Op{Sin, sinSmall} {
		call := Bind(op, v[1], v[0])
		for next := math.Float64bits(math.Pi/2) - reach; next < math.Float64bits(math.Pi/2)+reach; {
			for i := range v[0] {
				v[0][i], next = math.Float64frombits(next), next+stride
			}
			call.Run(len(v[0]))
			if _, _, _, greatest := Moments(v[1], 0); greatest > 1 {
				t.Fatalf("%v is %v near %v", op, greatest, v[0][0])
			}
		}
	}
}

func TestExactOps(t *testing.T) {
	truth := func(holds bool) float64 { return choose(holds, 1, 0) }
	r := newRand()
	as, bs, cs := awkward(r, make([]float64, 20000)), awkward(r, make([]float64, 20000)), awkward(r, make([]float64, 20000))
	for _, a := range specials() {
		for _, b := range specials() {
			as, bs, cs = append(as, a), append(bs, b), append(cs, -a*b)
		}
	}
	for i, a := range as {
		b, c := bs[i], cs[i]
		parity := math.NaN()
		if rest := math.Abs(math.Mod(a, 2)); rest == 0 || rest == 1 {
			parity = 1 - 2*rest
		}
		for op, want := range map[Op]float64{
			Copy: a, Add: a + b, Sub: a - b, Mul: a * b, Div: a / b,
			MulAdd: float64(a*b) + c, MulSub: float64(a*b) - c, SubMul: c - float64(a*b),
			Min: choose(a < b, a, b), Max: choose(a > b, a, b), Abs: math.Abs(a), Sqrt: math.Sqrt(a),
			Floor: math.Floor(a), Ceil: math.Ceil(a), Round: math.Round(a), Mod: trueMod(a, b), Parity: parity,
			Less: truth(a < b), LessEqual: truth(a <= b), Equal: truth(a == b), NotEqual: truth(a != b), Select: choose(a != 0, b, c),
		} {
			args := []float64{a, b, c}[:op.Arity()]
			if got := op.Eval(args...); !same(got, want) {
				t.Fatalf("%v%v = %v, want %v", op, args, got, want)
			}
		}
	}
}

func trueMod(a, b float64) float64 {
	switch {
	case b == 0 || math.IsNaN(b) || math.IsNaN(a) || math.IsInf(a, 0):
		return math.NaN()
	case math.IsInf(b, 0):
		return math.Copysign(choose(a != 0 && (a < 0) != (b < 0), b, a), b)
	}
	x, y := new(big.Rat).SetFloat64(a), new(big.Rat).SetFloat64(b)
	q := new(big.Rat).Quo(x, y)
	q.SetInt(new(big.Int).Div(q.Num(), q.Denom()))
	rest, _ := x.Sub(x, q.Mul(q, y)).Float64()
	return math.Copysign(rest, b)
}

// A quotient that rounds up to a whole number is the hard case.
func TestModNearMultiples(t *testing.T) {
	r := newRand()
	for range trials(5000) {
		b := signed(binades(-20, 20))(r)
		a := b * math.Floor(signed(binades(0, 55))(r))
		if got, want := Mod.Eval(a, b), trueMod(a, b); !same(got, want) {
			t.Fatalf("Mod(%v, %v) = %v, want %v", a, b, got, want)
		}
	}
}

func TestNormalQuantile(t *testing.T) {
	worst := 0.0
	check := func(u float64) {
		// The distance from the true quantile is the error in probability over the density.
		z, tail := NormalOf.Eval(u, 1, 0), u
		if u > 0.5 {
			z, tail = -z, 1-u
		}
		miss := math.Abs(math.Erfc(-z/math.Sqrt2)/2-tail) / math.Exp(-z*z/2) * math.Sqrt(2*math.Pi)
		if worst = max(worst, miss); !(miss <= 1e-11) {
			t.Fatalf("NormalOf(%v) = %v, off by %g", u, NormalOf.Eval(u, 1, 0), miss)
		}
	}
	// Errors peak at the ends of a polynomial's range, so go through both ends of each.
	for q := math.Float64bits(0x1p-56); q <= math.Float64bits(0.25); q += 1 << 44 {
		for _, nudge := range []float64{1 - 1e-12, 1 + 1e-12} {
			product := min(0.25, math.Float64frombits(q)*nudge)
			check(product / (0.5 + math.Sqrt(0.25-product)))
		}
	}
	r := newRand()
	for range trials(20000) {
		check(binades(-1000, -50)(r))
		check(1 - binades(-53, -2)(r))
		check(between(r, 1e-9, 1))
	}
	t.Logf("NormalOf: %.2g", worst)
	for u, want := range map[float64]float64{0: math.Inf(-1), 0.5: 7, 1: math.Inf(1), -1: math.NaN(), 2: math.NaN()} {
		if got := NormalOf.Eval(u, 3, 7); !same(got, want) {
			t.Errorf("NormalOf(%v, 3, 7) = %v, want %v", u, got, want)
		}
	}
}

func TestExponentialQuantile(t *testing.T) {
	r, worst := newRand(), 0.0
	for _, domain := range []sampler{evenly(0.6, 0.8), evenly(0, 1), binades(-1074, -1), around(1, func(r *rand.Rand) float64 { return -binades(-53, -2)(r) })} {
		for range trials(300) {
			u := domain(r)
			miss := math.Abs(ExponentialOf.Eval(u, 3)/(-3*nearest(trueLog(u))) - 1)
			if worst = max(worst, miss); !(miss <= 1e-13) {
				t.Fatalf("ExponentialOf(%v, 3) = %v, off by a share of %g", u, ExponentialOf.Eval(u, 3), miss)
			}
		}
	}
	t.Logf("ExponentialOf: %.2g", worst)
}
