package kernel

import (
	"math"
	"math/big"
	"testing"
)

// A function is an op of one operand, with its true values and the error that it may have.
type function struct {
	op      Op
	limit   float64 // in ulp
	want    func(x float64) *big.Float
	domains []sampler
}

func checkFunctions(t *testing.T, count int, functions []function) {
	t.Helper()
	for _, f := range functions {
		r, worst, where := newRand(), 0.0, 0.0
		for _, domain := range f.domains {
			for range trials(count) {
				x := domain(r)
				if miss := ulps(f.op.Eval(x), f.want(x)); miss > worst {
					worst, where = miss, x
				}
			}
		}
		if t.Logf("%v: %.2f ulp", f.op, worst); worst > f.limit {
			t.Errorf("%v(%v) = %v, want %v", f.op, where, f.op.Eval(where), f.want(where))
		}
	}
}

func TestElementaryFunctionsAreWithinTwoUlp(t *testing.T) {
	tiny := signed(binades(-1074, -1))
	growing := []sampler{evenly(-1.5, 1.5), evenly(-45, 45), signed(evenly(690, 712)), tiny, signed(binades(-60, -1))}
	logs := []sampler{evenly(0.5, 2), binades(-1074, 1023), around(1, signed(binades(-52, -2)))}
	sines := []sampler{evenly(-1, 1), signed(evenly(0.45, 0.6)), tiny, signed(around(-1, binades(-53, -2)))}
	inBase := func(base float64) func(float64) *big.Float {
		unit := trueLog(base)
		return func(x float64) *big.Float { return over(trueLog(x), unit) }
	}
	side := func(x float64) *big.Float {
		return exact(0).Sqrt(times(minus(exact(1), exact(x)), plus(exact(1), exact(x))))
	}
	sinh := func(x float64) *big.Float { return over(minus(trueExpm1(x), trueExpm1(-x)), exact(2)) }
	cosh := func(x float64) *big.Float { return over(plus(trueExp(exact(x)), trueExp(exact(-x))), exact(2)) }
	checkFunctions(t, 100, []function{
		{Expm1, 2, trueExpm1, growing},
		{Sinh, 2, sinh, growing},
		{Cosh, 2, cosh, growing},
		{Tanh, 2, func(x float64) *big.Float { return over(sinh(x), cosh(x)) }, growing},
		{Log1p, 2, trueLog1p, []sampler{evenly(-1, 2), evenly(0.3, 0.7), tiny, signed(binades(-60, -1)), binades(0, 60), binades(0, 1023), around(-1, binades(-53, -2))}},
		{Log2, 2, inBase(2), logs},
		{Log10, 2, inBase(10), logs},
		{Tan, 2, func(x float64) *big.Float { return over(trueSin(x, 0), trueSin(x, 1)) },
			[]sampler{evenly(-7, 7), tiny, signed(binades(0, 32)), signed(binades(30, 1023)), signed(nearAxis), hardAngles}},
		{Asin, 2, func(x float64) *big.Float { return trueAngle(exact(x), side(x)) }, sines},
		{Acos, 2, func(x float64) *big.Float { return trueAngle(side(x), exact(x)) }, sines},
		{Atan, 2, func(x float64) *big.Float { return trueAngle(exact(x), exact(1)) }, []sampler{evenly(-3, 3), evenly(0.9, 1.2), tiny, signed(binades(0, 60)), binades(0, 1023)}},
	})
}

func TestAtan2IsWithinTwoUlp(t *testing.T) {
	r, worst := newRand(), 0.0
	for _, domain := range []sampler{evenly(-1, 1), signed(binades(-30, 30)), signed(binades(-1074, 1023))} {
		for range trials(300) {
			y, x := domain(r), domain(r)
			if worst = max(worst, ulps(Atan2.Eval(y, x), trueAngle(exact(y), exact(x)))); worst > 2 {
				t.Fatalf("Atan2(%v, %v) = %v, off by %.2f ulp", y, x, Atan2.Eval(y, x), worst)
			}
		}
	}
	t.Logf("Atan2: %.2f ulp", worst)
}

func TestSpecialFunctionsAreWithinAFewUlp(t *testing.T) {
	tiny := signed(binades(-1074, -1))
	checkFunctions(t, 60, []function{
		{Erf, 2, func(x float64) *big.Float { return trueErf(exact(x)) }, []sampler{evenly(-1.2, 1.2), evenly(-7, 7), tiny}},
		{Erfc, 6, func(x float64) *big.Float { return trueErfc(exact(x)) }, []sampler{evenly(-7, 7), evenly(0, 2), evenly(5, 30), tiny}},
		{NormalCDF, 6, func(x float64) *big.Float { return trueCDF(exact(x)) }, []sampler{evenly(-10, 10), evenly(-3, 0), evenly(-42, -5), tiny}},
		{NormalQuantile, 6, trueQuantile, []sampler{evenly(0, 1), binades(-1074, -2), around(0.5, signed(binades(-53, -3)))}},
		{Lgamma, 10, trueLgamma, []sampler{evenly(0, 3), evenly(2, 12), binades(-1074, 1023), binades(3, 30), around(1, signed(binades(-52, -2))), around(2, signed(binades(-51, -2)))}},
	})
}

func TestLgammaOfNegativeNumbers(t *testing.T) {
	r := newRand()
	for _, size := range []sampler{evenly(0, 20), binades(-1000, 50)} {
		for range 1000 {
			x := -size(r)
			want, _ := math.Lgamma(x)
			if got := Lgamma.Eval(x); got != want && !(math.Abs(got-want) <= 1e-14*max(1, math.Abs(want))) {
				t.Fatalf("Lgamma(%v) = %v, want %v", x, got, want)
			}
		}
	}
}

func TestSpecialValuesOfFunctions(t *testing.T) {
	// Package math is exact at zeros, infinities and NaN, and close elsewhere.
	check := func(op Op, want float64, args ...float64) {
		got := op.Eval(args...)
		if !same(got, want) && (want == 0 || math.IsInf(want, 0) || !(math.Abs(got-want) <= 1e-7*math.Abs(want)+0x1p-1070)) {
			t.Errorf("%v%v = %v, want %v", op, args, got, want)
		}
	}
	for _, x := range specials() {
		for op, f := range map[Op]func(float64) float64{
			Expm1: math.Expm1, Log1p: math.Log1p, Asin: math.Asin, Atan: math.Atan, Tanh: math.Tanh, Erf: math.Erf, Erfc: math.Erfc,
			NormalCDF: func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
		} {
			check(op, f(x), x)
		}
		for _, y := range specials() {
			if y/x != 0 || y == 0 || math.IsInf(x, 0) { // math.Atan2 loses the sign of a quotient that underflows
				check(Atan2, math.Atan2(y, x), y, x)
			}
		}
	}
	inf, nan, minusZero := math.Inf(1), math.NaN(), math.Copysign(0, -1)
	for op, pairs := range map[Op][][2]float64{
		Log2:           {{0, -inf}, {-1, nan}, {1, 0}, {inf, inf}},
		Log10:          {{0, -inf}, {-1, nan}, {1, 0}, {inf, inf}},
		Tan:            {{0, 0}, {minusZero, minusZero}, {inf, nan}},
		Acos:           {{1, 0}, {-1, math.Pi}, {0, math.Pi / 2}, {1.5, nan}, {-inf, nan}},
		Sinh:           {{0, 0}, {minusZero, minusZero}, {inf, inf}, {-1e300, -inf}},
		Cosh:           {{0, 1}, {-inf, inf}, {1e300, inf}},
		Erfc:           {{0, 1}},
		NormalCDF:      {{0, 0.5}},
		NormalQuantile: {{0, -inf}, {0.5, 0}, {1, inf}, {-0.1, nan}, {1.1, nan}, {inf, nan}, {-inf, nan}},
		Lgamma:         {{1, 0}, {2, 0}, {0, inf}, {minusZero, inf}, {-3, inf}, {-1e308, inf}, {inf, inf}, {-inf, inf}},
		Factorial:      {{minusZero, 1}, {-1, nan}, {2.5, nan}, {200.5, nan}, {1e300, inf}, {inf, inf}},
	} {
		for _, pair := range append(pairs, [2]float64{nan, nan}) {
			if got := op.Eval(pair[0]); !same(got, pair[1]) {
				t.Errorf("%v(%v) = %v, want %v", op, pair[0], got, pair[1])
			}
		}
	}
}

func TestLogarithmsOfPowersAreWhole(t *testing.T) {
	for n := -1074; n <= 1023; n++ {
		if got := Log2.Eval(math.Ldexp(1, n)); got != float64(n) {
			t.Errorf("Log2(2^%d) = %v", n, got)
		}
	}
	for n := -307; n <= 308; n++ {
		if got := Log10.Eval(math.Pow10(n)); got != float64(n) {
			t.Errorf("Log10(1e%d) = %v", n, got)
		}
	}
}

func TestCountsAreCorrectlyRounded(t *testing.T) {
	rounded := func(n *big.Int) float64 { return nearest(new(big.Float).SetInt(n)) }
	for n := range int64(175) {
		if got, want := Factorial.Eval(float64(n)), rounded(new(big.Int).MulRange(1, n)); got != want {
			t.Errorf("Factorial(%d) = %v, want %v", n, got, want)
		}
	}
	sizes := []int64{500, 1029, 1030, 1e6, 1 << 53, 1 << 62}
	for n := range int64(200) {
		sizes = append(sizes, n)
	}
	for _, n := range sizes {
		ways := big.NewInt(1)
		for k := range min(n, 600) + 1 {
			got, want := Comb.Eval(float64(n), float64(k)), rounded(ways)
			// Only a count that lies halfway between two numbers may round either way.
			if got != want && ulps(got, new(big.Float).SetPrec(oracleBits).SetInt(ways)) > 0.5 {
				t.Fatalf("Comb(%d, %d) = %v, want %v", n, k, got, want)
			}
			ways.Mul(ways, big.NewInt(n-k)).Quo(ways, big.NewInt(k+1))
		}
	}
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range [][3]float64{
		{5, 6, 0}, {5, -1, 0}, {500, 501, 0}, {1e300, 1, 1e300}, {1e300, 1e300, 1}, {1e300, 1e200, inf}, {1e9, 1e9 - 1, 1e9},
		{-1, 0, nan}, {2.5, 1, nan}, {5, 0.5, nan}, {inf, 1, nan}, {nan, 1, nan}, {5, nan, nan},
	} {
		if got := Comb.Eval(c[0], c[1]); !same(got, c[2]) {
			t.Errorf("Comb(%v, %v) = %v, want %v", c[0], c[1], got, c[2])
		}
	}
}
