package kernel

import (
	"math"
	"math/bits"
	"slices"
	"testing"
)

// coordinates draws n points with a scale of 1, in the largest batches.
func coordinates(l level, s *Sobol, d Draw, dimension, replicate int, first uint64, n int) []float64 {
	all := make([]float64, n)
	for batch := range slices.Chunk(all, SobolBatch) {
		s.fill(l, d, batch, dimension, replicate, first, 1, 0)
		first += SobolBatch
	}
	return all
}

func uniforms(s *Sobol, dimension, replicate int, first uint64, n int) []float64 {
	return coordinates(activeLevel(), s, Uniform, dimension, replicate, first, n)
}

// A point must not depend on the batch's size, or on what was drawn before.
func TestEqualBitsOfSobolPoints(t *testing.T) {
	r := newRand()
	for _, l := range levels() {
		s := NewSobol(0)
		s.fill(l, Uniform, make([]float64, Lanes), 0, 0, 0, 1, 0)
		s.Seed(5)
		for digits := range 49 {
			d, n := Draw(r.IntN(int(drawCount))), Lanes<<r.IntN(5)
			dimension, replicate, first := r.IntN(3)*511, r.IntN(SobolReplicates), r.Uint64N(1<<digits)&^uint64(n-1)
			got := make([]float64, n)
			s.fill(l, d, got, dimension, replicate, first, 0.3, -1.7)
			plain := coordinates(portable, NewSobol(5), Uniform, dimension, replicate, first&^(SobolBatch-1), SobolBatch)
			for i, u := range plain[first%SobolBatch:][:n] {
				if want := shaped(d, u, 0.3, -1.7); got[i] != want {
					t.Fatalf("%v on %s, point %d: got %v, want %v", d, levelNames[l], first+uint64(i), got[i], want)
				}
			}
		}
	}
}

// defect is the least t for which every dyadic box with a share of 2^t points has exactly those.
func defect(x, y []float64) int {
	digits := bits.Len(uint(len(x))) - 1
	even := func(across, down int) bool {
		counts := make([]int, 1<<(across+down))
		for i := range x {
			counts[int(math.Ldexp(x[i], across))<<down|int(math.Ldexp(y[i], down))]++
		}
		return slices.Max(counts) == len(x)/len(counts)
	}
	t := 0
	for across := 0; across <= digits-t; across++ {
		if !even(across, digits-t-across) {
			t, across = t+1, -1
		}
	}
	return t
}

func TestSobolPointsFillEveryInterval(t *testing.T) {
	const n = 1024
	s, r := NewSobol(1), newRand()
	for dimension := range SobolDimensions {
		x := uniforms(s, dimension, dimension%SobolReplicates, r.Uint64N(SobolPoints/n)*n, n)
		slices.Sort(x)
		for i, u := range x {
			if int(u*n) != i || math.Mod(u*0x1p53, 2) != 1 {
				t.Fatalf("dimension %d: point %d in order is %v", dimension, i, u)
			}
		}
	}
}

// The limits up to 32 dimensions are the worst t of Joe and Kuo's direction numbers.
func TestSobolPairsAreNets(t *testing.T) {
	s, r := NewSobol(2), newRand()
	for _, c := range []struct{ dimensions, digits, limit int }{{2, 14, 0}, {3, 14, 1}, {8, 14, 4}, {32, 14, 6}, {SobolDimensions, 14, 11}} {
		for range trials(20) {
			pair, n := r.Perm(c.dimensions), 1<<c.digits
			first := r.Uint64N(SobolPoints/uint64(n)) * uint64(n)
			if got := defect(uniforms(s, pair[0], 7, first, n), uniforms(s, pair[1], 7, first, n)); got > c.limit {
				t.Fatalf("dimensions %v of 2^%d points have t = %d, want at most %d", pair[:2], c.digits, got, c.limit)
			}
		}
	}
}

// Each binary digit of a point is a fair coin, independent of that of another replicate, dimension or seed.
func TestSobolScramblesAreIndependent(t *testing.T) {
	const seeds = 1000
	var ones [4][pointDigits]float64
	for seed := range uint64(seeds) {
		s := NewSobol(seed)
		// The difference of two points has no digital shift in it, so it shows the linear scramble.
		word := func(s *Sobol, dimension, replicate int) (point, difference uint64) {
			x := uniforms(s, dimension, replicate, 0, Lanes)
			return uint64(x[0] * 0x1p52), uint64(x[0]*0x1p52) ^ uint64(x[1]*0x1p52)
		}
		point, difference := word(s, 0, 0)
		otherPoint, otherDifference := word(s, 0, 1)
		_, nextDifference := word(s, 1, 0)
		for i, w := range []uint64{point, point ^ otherPoint, difference ^ otherDifference, difference ^ nextDifference} {
			for digit := range pointDigits {
				ones[i][digit] += float64(w >> digit & 1)
			}
		}
	}
	for i, counts := range ones {
		for digit, count := range counts[:pointDigits-i/2] { // the second point always differs in the leading digit
			if math.Abs(count-seeds/2) > 4.5*math.Sqrt(seeds)/2 {
				t.Errorf("word %d has bit %d set for %v of %d seeds", i, digit, count, seeds)
			}
		}
	}
}

// A linear scramble's errors have heavy tails, but are nearly symmetric, so the spread of the
// replicates is no worse a guide for it. The interval here is Student's, with no widening.
func TestSobolReplicatesCoverSmoothIntegrals(t *testing.T) {
	const student = 2.0395 // 95%, for 31 degrees of freedom
	for _, c := range []struct {
		name string
		f    func(x, y float64) float64
		want float64
	}{
		{"exp(x)", func(x, _ float64) float64 { return math.Exp(x) }, math.E - 1},
		{"x y", func(x, y float64) float64 { return x * y }, 0.25},
		{"max(x + y - 1, 0)", func(x, y float64) float64 { return max(x+y-1, 0) }, 1.0 / 6},
		{"quarter circle", func(x, y float64) float64 { return choose(x*x+y*y < 1, 1, 0) }, math.Pi / 4},
	} {
		seeds, covered := trials(100), 0
		for seed := range seeds {
			s, errors := NewSobol(uint64(seed)), make([]float64, SobolReplicates)
			for replicate := range errors {
				y := uniforms(s, 1, replicate, 0, 1024)
				for i, x := range uniforms(s, 0, replicate, 0, len(y)) {
					errors[replicate] += c.f(x, y[i]) - c.want
				}
			}
			sum, squares, _, _ := Moments(errors, 0)
			if spread := (squares - sum*sum/SobolReplicates) / (SobolReplicates - 1); math.Abs(sum) <= student*math.Sqrt(spread*SobolReplicates) {
				covered++
			}
		}
		share := float64(covered) / float64(seeds)
		if t.Logf("%s: %.1f%%", c.name, 100*share); share < 0.95-3.5*math.Sqrt(0.95*0.05/float64(seeds)) {
			t.Errorf("%s is covered for %d of %d seeds", c.name, covered, seeds)
		}
	}
}
