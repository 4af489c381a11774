package kernel

import (
	_ "embed"
	"encoding/binary"
	"flag"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// levels lists the instruction sets that this processor runs.
func levels() []level { return []level{portable, avx2, avx512}[:processorLevel()+1] }

func newRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// between is uniform in [low, high), with the same bits on every architecture.
func between(r *rand.Rand, low, high float64) float64 { return math.FMA(r.Float64(), high-low, low) }

func specials() []float64 {
	var all []float64
	for _, x := range []float64{
		0, 0x1p-1074, 0x1p-1030, 0x1p-1022, 1e-300, 0x1p-54, 0x1p-53, 0.25, 0.49999999999999994, 0.5, 1 - 0x1p-53, 1, 1 + 0x1p-52,
		1.5, math.Pi / 2, 2, 2.5, 3, math.Pi, 700, 709.78, 709.79, 745.13, 745.14, 1024, 1075, 0x1p30, 0x1p31,
		0x1p52 - 0.5, 0x1p52 + 1, 0x1p53 - 1, 0x1p53, 1e22, 1e300, math.MaxFloat64, math.Inf(1),
	} {
		all = append(all, x, -x)
	}
	return append(all, math.NaN())
}

// awkward fills x in runs of one kind of number, so that some groups of lanes
// take the usual path, some have one rare lane, and some have many.
func awkward(r *rand.Rand, x []float64) []float64 {
	odd := specials()
	kinds := []func() float64{
		r.Float64,
		func() float64 { return between(r, -0.25, 0.25) },
		func() float64 { return between(r, 0, 30) },
		func() float64 { return between(r, -800, 800) },
		func() float64 { return float64(r.IntN(7) - 3) },
		func() float64 { return math.Float64frombits(r.Uint64()) },
		func() float64 { return odd[r.IntN(len(odd))] },
	}
	for run := range slices.Chunk(x, 2*Lanes) {
		kind := kinds[r.IntN(len(kinds))]
		for i := range run {
			run[i] = kind()
		}
		if r.IntN(2) == 0 {
			run[r.IntN(len(run))] = odd[r.IntN(len(odd))]
		}
	}
	return x
}

// canonical is the bits of x, with every NaN alike.
func canonical(x float64) uint64 {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	return math.Float64bits(x)
}

func same(x, y float64) bool { return canonical(x) == canonical(y) }

// hasMeaning is false for a narrow op outside its range.
func hasMeaning(op Op, first float64) bool {
	for _, n := range narrowings {
		if n.narrow == op {
			return n.low <= first && first <= n.high
		}
	}
	return true
}

func TestEqualBitsOfOps(t *testing.T) {
	t.Log("levels:", levelNames[:len(levels())])
	lengths := []int{1, 31, 32, 33, 100, 512, 2048}
	if !testing.Short() {
		lengths = append(lengths, 1<<14)
	}
	r := newRand()
	for op := range opCount {
		for mix := range 16 {
			for _, n := range lengths {
				if ops[op].mixes>>mix&1 != 0 {
					checkOp(t, r, op, mix, n)
				}
			}
		}
	}
}

func checkOp(t *testing.T, r *rand.Rand, op Op, mix, n int) {
	t.Helper()
	const untouched = 12345.0
	args, one := make([][]float64, op.Arity()), make([]float64, op.Arity())
	for i := range args {
		args[i] = awkward(r, make([]float64, wholeRows(n)))
		if mix>>i&1 != 0 {
			args[i] = args[i][:1]
		}
	}
	want := make([]float64, n)
	for lane := range want {
		for i, arg := range args {
			one[i] = arg[lane%len(arg)]
		}
		want[lane] = op.Eval(one...)
	}
	for _, l := range levels() {
		for shared := -1; shared < len(args); shared++ {
			dst, bound := slices.Repeat([]float64{untouched}, wholeRows(n)+Lanes), slices.Clone(args)
			if shared >= 0 && len(args[shared]) > 1 {
				bound[shared] = dst[:copy(dst, args[shared])]
			}
			call := bind(l, &ops[op], &opAssembly[op], dst, bound...)
			call.Run(n)
			for lane := range want {
				if first := args[0][lane%len(args[0])]; !same(dst[lane], want[lane]) && hasMeaning(op, first) {
					t.Fatalf("%v on %s, mix %03b, lane %d of %d, first operand %v: got %v, want %v", op, levelNames[l], mix, lane, n, first, dst[lane], want[lane])
				}
			}
			if slices.ContainsFunc(dst[wholeRows(n):], func(x float64) bool { return x != untouched }) {
				t.Fatalf("%v on %s wrote past the last row of %d lanes", op, levelNames[l], n)
			}
		}
	}
}

func drawn(l level, d Draw, s *Stream, n int, scale, shift float64) []float64 {
	dst := make([]float64, wholeRows(n))
	call := bindDraw(l, d, s, dst, []float64{scale}, []float64{shift})
	call.Run(n)
	return dst[:n]
}

func TestEqualBitsOfDraws(t *testing.T) {
	for d := range drawCount {
		for _, l := range levels() {
			s, standard := seeded(3, 4), seeded(3, 4)
			// The first row has the least and the greatest words.
			s.state[0][0], s.state[3][0], s.state[0][9], s.state[3][9] = 0, 0, 0, math.MaxUint64
			standard.state = s.state
			for _, n := range []int{33, 1, 32, 64, 100, 1 << 15} {
				got := drawn(l, d, s, n, 0.3, -1.7)
				for i, x := range drawn(portable, d, standard, n, 1, 0) {
					if want := math.FMA(x, 0.3, -1.7); got[i] != want {
						t.Fatalf("%v on %s, lane %d of %d: got %v, want %v", d, levelNames[l], i, n, got[i], want)
					}
				}
				if s.state != standard.state {
					t.Fatalf("%v on %s left the stream elsewhere after %d lanes", d, levelNames[l], n)
				}
			}
		}
	}
}

// shaped is what a Sobol draw promises to make of its uniform number.
func shaped(d Draw, u, scale, shift float64) float64 {
	switch d {
	case Normal:
		return NormalOf.Eval(u, scale, shift)
	case Exponential:
		return math.FMA(ExponentialOf.Eval(u, 1), scale, shift)
	default:
		return math.FMA(u, scale, shift)
	}
}

// reduced runs every reduction and scan.
func reduced(l level, x, y []float64) []float64 {
	first, squares, least, greatest := moments(l, x, 0.3)
	high, low := sum(l, x)
	all := []float64{first, squares, least, greatest, high, low, cross(l, x, y, 0.3, -2), float64(firstZero(l, x)), float64(firstNaN(l, x))}
	clampedSum, clampedSquares := clamped(l, x, -1, 2, 0.3)
	all = append(all, clampedSum, clampedSquares, total(l, x), float64(countBelow(l, x, 0.3)))
	deviations := make([]float64, 2*len(x))
	scaled(l, deviations[:len(x)], x, 0.3, 3)
	weighed(l, deviations[len(x):], x, 0.3, y)
	all = append(all, deviations...)
	positions := make([]int32, len(x))
	for _, scan := range []func(level, []int32, []float64) int{zeros, nonZeros} {
		for _, p := range positions[:scan(l, positions, x)] {
			all = append(all, float64(p))
		}
		all = append(all, -1)
	}
	all = append(all, float64(firstNotFinite(l, x)))
	for _, p := range positions[:above(l, positions, x, 0.5)] {
		all = append(all, float64(p))
	}
	return all
}

func TestEqualBitsOfReductions(t *testing.T) {
	r := newRand()
	for n := range 300 {
		x, y := awkward(r, make([]float64, n+3))[n%4:][:n], awkward(r, make([]float64, n))
		want := reduced(portable, x, y)
		for _, l := range levels() {
			if got := reduced(l, x, y); !slices.EqualFunc(got, want, same) {
				t.Fatalf("%s on %d numbers: got %v, want %v", levelNames[l], n, got, want)
			}
		}
	}
}

// The other tests compare back ends on one machine. This one pins the bits, so that
// every architecture must agree. Changing them changes every seeded result.
func TestEqualBitsOnEveryArchitecture(t *testing.T) {
	const n = 4096
	var got strings.Builder
	record := func(name string, x []float64) {
		h := fnv.New64a()
		for _, v := range x {
			h.Write(binary.LittleEndian.AppendUint64(nil, canonical(v)))
		}
		fmt.Fprintf(&got, "%s %016x\n", name, h.Sum64())
	}
	r := newRand()
	a, b, c := awkward(r, make([]float64, n)), awkward(r, make([]float64, n)), awkward(r, make([]float64, n))
	for op := range opCount {
		results := make([]float64, n)
		for i := range results {
			if hasMeaning(op, a[i]) {
				results[i] = op.Eval([]float64{a[i], b[i], c[i], a[n-1-i]}[:op.Arity()]...)
			}
		}
		record(op.String(), results)
	}
	for d := range drawCount {
		record(d.String(), drawn(activeLevel(), d, seeded(1, 2), n, 0.3, -1.7))
	}
	record("reductions", reduced(activeLevel(), drawn(activeLevel(), Normal, seeded(1, 2), n-5, 1, 0), drawn(activeLevel(), Uniform, seeded(1, 3), n, 1, 0)))
	for d := range drawCount {
		record("Sobol"+d.String(), coordinates(activeLevel(), NewSobol(1), d, 700, 31, 1<<40, n))
	}

	if *update {
		if err := os.WriteFile("testdata/digests.txt", []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for line := range strings.Lines(got.String()) {
		if !slices.Contains(slices.Collect(strings.Lines(digests)), line) {
			t.Errorf("not in testdata/digests.txt: %s", line)
		}
	}
}

//go:embed testdata/digests.txt
var digests string

var update = flag.Bool("update", false, "rewrite testdata/digests.txt")
