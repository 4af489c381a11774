package ir

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/settle-engine/settle/internal/kernel"
)

// anyNumber favours the places where a function overflows, underflows, turns or ends.
func anyNumber(r *rand.Rand) float64 {
	edges := []float64{
		0, 0x1p-1074, 0x1p-1022, 0.25, 0.5, 1, 1.4616321449683623, math.Pi / 2, 2, 3, math.Pi, 5.9, 8.3, 19, 27.2, 38.4, 170, 171,
		700, 709.782712893384, 710.4758600739439, 745.1332191019411, 0x1p53, math.MaxFloat64, math.Inf(1),
	}
	x := edges[r.IntN(len(edges))]
	switch r.IntN(5) {
	case 0:
		x = 3 * r.Float64()
	case 1:
		x = math.Ldexp(r.Float64(), r.IntN(2100)-1075)
	case 2:
		x = nudged(r, x, float64(r.IntN(2))*math.MaxFloat64)
	}
	return x * float64(2*r.IntN(2)-1)
}

func nudged(r *rand.Rand, x, toward float64) float64 {
	for range r.IntN(4) {
		x = math.Nextafter(x, toward)
	}
	return x
}

func anyFacts(r *rand.Rand) facts {
	x, y := anyNumber(r), anyNumber(r)
	f := facts{low: min(x, y), high: max(x, y), nan: r.IntN(4) == 0, whole: r.IntN(3) == 0}
	if f.whole {
		f.low, f.high = math.Floor(f.low), math.Floor(f.high)
	}
	return f
}

// member picks a value that f allows, most often at or next to a bound.
func member(r *rand.Rand, f facts) float64 {
	x := []float64{nudged(r, f.low, f.high), nudged(r, f.high, f.low), min(max(anyNumber(r), f.low), f.high)}[r.IntN(3)]
	switch {
	case f.nan && r.IntN(5) == 0:
		return math.NaN()
	case x == 0:
		return math.Copysign(0, r.NormFloat64())
	case f.whole:
		return math.Floor(x)
	}
	return x
}

func (f facts) allows(x float64) bool {
	if math.IsNaN(x) {
		return f.nan
	}
	return f.low <= x && x <= f.high && (!f.whole || x == math.Floor(x))
}

// A fact that is too narrow drops a check or picks a kernel outside its range.
func TestFactsHoldForEveryOp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for op := range kernel.Ops {
		args, values := make([]*Node, op.Arity()), make([]float64, op.Arity())
	trials:
		for range 10000 {
			for i := range args {
				args[i] = &Node{facts: anyFacts(r)}
			}
			twice := len(args) > 1 && r.IntN(8) == 0
			if twice {
				args[1] = args[0]
			}
			claim := applyFacts(op, args)
			for range 8 {
				var given []facts
				for i, arg := range args {
					values[i], given = member(r, arg.facts), append(given, arg.facts)
				}
				if twice {
					values[1] = values[0]
				}
				forms := []kernel.Op{op}
				if !given[0].nan { // as in narrow
					forms = append(forms, op.Within(given[0].low, given[0].high))
				}
				for _, form := range forms {
					if got := form.Eval(values...); !claim.allows(got) {
						t.Errorf("%v%v = %v, outside %+v, which follows from %+v", form, values, got, claim, given)
						break trials
					}
				}
			}
		}
	}
}
