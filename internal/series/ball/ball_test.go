package ball

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

type function struct {
	name      string
	of        func(Prec, Ball) Ball
	oracle    func(float64) float64
	low, high float64
}

func functions() []function {
	return []function{
		{"sqrt", Prec.Sqrt, math.Sqrt, 0, 1e6},
		{"exp", Prec.Exp, math.Exp, -300, 300},
		{"log", Prec.Log, math.Log, 0, 40},
		{"sin", Prec.Sin, math.Sin, -1000, 1000},
		{"cos", Prec.Cos, math.Cos, -1000, 1000},
		{"atan", Prec.Atan, math.Atan, -12, 12},
		{"erfc", Prec.Erfc, math.Erfc, -5, 25},
		{"floor", Prec.Floor, math.Floor, -9, 9},
		{"factorial", Prec.Factorial, func(x float64) float64 { return math.Gamma(x + 1) }, -8, 150},
		{"quantile", Prec.NormalQuantile, func(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }, 0.001, 0.999},
		{"power", func(p Prec, x Ball) Ball { return p.Pow(x, Float(-2.3)) }, func(x float64) float64 { return math.Pow(x, -2.3) }, 0, 50},
		{"inverse", func(p Prec, x Ball) Ball { return p.Div(Int(1), x) }, func(x float64) float64 { return 1 / x }, -3, 3},
	}
}

func overlap(x, y Ball) bool { return !Less(x, y) && !Less(y, x) }

// A ball must hold the value at every point of its argument, whatever the two precisions.
func TestFunctionsHoldTheirValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, f := range functions() {
		for range 40 {
			x := f.low + (f.high-f.low)*random.Float64()
			p := Prec(20 + random.IntN(300))
			fine := f.of(p+200, Float(x))
			if got, want := fine.Float64(), f.oracle(x); !(math.Abs(got-want) <= 1e-11*math.Abs(want)) {
				t.Fatalf("%s(%v) = %v, want %v", f.name, x, got, want)
			}
			if crude := f.of(p, Float(x)); !overlap(crude, fine) || crude.Accuracy() < int(p)-16 {
				t.Fatalf("%s(%v) at %d bits: %v with %d good bits, against %v", f.name, x, p, crude, crude.Accuracy(), fine)
			}
			off := Float(x).Shift(-random.IntN(int(p)))
			around := (p + 400).Add(Float(x), off.Shift(-1)).Widen(off.Shift(-1))
			if wide := f.of(p, around); !overlap(wide, fine) {
				t.Fatalf("%s around %v, by %v, at %d bits: %v misses %v", f.name, x, off, p, wide, fine)
			}
		}
	}
}

func TestArithmeticHoldsTheExactFraction(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		p := Prec(8 + random.IntN(120))
		exact, x := big.NewRat(1, 3), p.Rat(big.NewRat(1, 3))
		for range 12 {
			other := big.NewRat(random.Int64N(1<<random.IntN(62))+1, random.Int64N(1<<random.IntN(62))+1)
			switch y := p.Rat(other); random.IntN(4) {
			case 0:
				exact, x = exact.Add(exact, other), p.Add(x, y)
			case 1:
				exact, x = exact.Sub(exact, other), p.Sub(x, y)
			case 2:
				exact, x = exact.Mul(exact, other), p.Mul(x, y)
			default:
				exact, x = exact.Quo(exact, other), p.Div(x, y)
			}
			if !x.Known() || !overlap(x, Prec(4000).Rat(exact)) {
				t.Fatalf("at %d bits %v misses %s", p, x, exact.FloatString(30))
			}
		}
	}
}

func TestNewtonsMethodAtAHundredThousandDigits(t *testing.T) {
	const p = Prec(2 * newtonBits)
	root := p.Sqrt(Int(7))
	if again := p.Div(Int(7), root); !overlap(again, root) || again.Accuracy() < int(p)-16 {
		t.Errorf("7/√7 differs from √7, or has only %d good bits", again.Accuracy())
	}
}

func TestExponentsHaveNoLimit(t *testing.T) {
	const p = Prec(400)
	x := Int(3).Shift(200)
	if back := p.Log(p.Exp(x)); !overlap(back, x) || back.Accuracy() < 300 {
		t.Errorf("log(exp(%v)) = %v", x, back)
	}
}

func TestCancellationLeavesNoAccuracy(t *testing.T) {
	if lost := rough.Sub(rough.Add(Int(1), Int(1).Shift(-500)), Int(1)); lost.Accuracy() > 0 || lost.Sign() != 0 {
		t.Errorf("got %v with %d good bits", lost, lost.Accuracy())
	}
}

func TestDecimals(t *testing.T) {
	for want, x := range map[string]Ball{
		"3.141592654": rough.Pi(), "-0.00125": rough.Rat(big.NewRat(-1, 800)), "1000": Int(1000),
		"1.071508607e301": Int(1).Shift(1000), "9.536743164e-7": Int(1).Shift(-20), "0": {},
	} {
		if got := x.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAverageSumHoldsTheExactFraction(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		p, count := Prec(8+random.IntN(200)), 1+random.IntN(20)
		values, ratios := make([]Ball, count), make([]*big.Rat, count)
		weight, total, partial, sum := big.NewRat(1, 1), big.NewRat(1, 1), new(big.Rat), new(big.Rat)
		for k := range values {
			value := big.NewRat(random.Int64N(1<<random.IntN(62))-3, 1+random.Int64N(1<<random.IntN(62)))
			values[k], ratios[k] = Prec(8+random.IntN(200)).Rat(value), big.NewRat(1+random.Int64N(99), 1+random.Int64N(99))
			total.Add(total, weight.Mul(weight, ratios[k]))
			sum.Add(sum, value.Mul(partial.Add(partial, value), weight))
		}
		got := p.AverageSum(values, func(k int) (up, down int64) { return ratios[k].Num().Int64(), ratios[k].Denom().Int64() }, p.Rat(total))
		if !got.Known() || !overlap(got, Prec(4000).Rat(sum.Quo(sum, total))) {
			t.Fatalf("at %d bits %v misses %s", p, got, sum.FloatString(30))
		}
	}
}
