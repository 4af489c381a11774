package kernel

import (
	"math"
	"math/bits"
	"testing"
)

func seeded(seed, block uint64) *Stream {
	s := new(Stream)
	s.Seed(seed, block)
	return s
}

func TestEachLaneIsXoshiro256Plus(t *testing.T) {
	s := seeded(5, 6)
	start := s.state
	got := drawn(activeLevel(), Uniform, s, 100*Lanes, 1, 0)
	for lane := range Lanes {
		a, b, c, d := start[0][lane], start[1][lane], start[2][lane], start[3][lane]
		for i := lane; i < len(got); i += Lanes {
			if want := (float64((a+d)>>12) + 0.5) / (1 << 52); got[i] != want {
				t.Fatalf("draw %d is %v, want %v", i, got[i], want)
			}
			a, b, c, d = a^b^d, a^b^c, a^c^b<<17, bits.RotateLeft64(b^d, 45)
		}
	}
}

func TestSeedsShareNoState(t *testing.T) {
	seen := map[uint64]bool{0: true}
	for seed := range uint64(24) {
		for block := range uint64(24) {
			for _, words := range seeded(seed, block).state {
				for _, w := range words {
					if seen[w] {
						t.Fatalf("seed %d, block %d repeats the word %#x", seed, block, w)
					}
					seen[w] = true
				}
			}
		}
	}
}

// checkEven applies a chi-squared test, at five standard deviations, to pairs that should fill the unit square evenly.
func checkEven(t *testing.T, name string, x, y []float64) {
	t.Helper()
	const side = 32
	var counts [side * side]float64
	for i := range y {
		counts[int(x[i]*side)*side+int(y[i]*side)]++
	}
	expected, chi := float64(len(y))/float64(len(counts)), 0.0
	for _, count := range counts {
		chi += (count - expected) * (count - expected) / expected
	}
	if z := (chi - (side*side - 1)) / math.Sqrt(2*(side*side-1)); math.Abs(z) > 5 {
		t.Errorf("%s: chi-squared is %.1f standard deviations out", name, z)
	}
}

func TestUniformsAreIndependent(t *testing.T) {
	n := trials(1 << 17)
	uniforms := func(seed, block uint64, n int) []float64 {
		return drawn(activeLevel(), Uniform, seeded(seed, block), n, 1, 0)
	}
	u := uniforms(0, 0, n)
	checkEven(t, "next lane", u, u[1:])
	checkEven(t, "next row", u, u[Lanes:])
	checkEven(t, "next block", u, uniforms(0, 1, n))
	checkEven(t, "next seed", u, uniforms(1, 0, n))
	checkEven(t, "seed and block swapped", uniforms(0, 1, n), uniforms(1, 0, n))

	low := make([]float64, n)
	for i := range low {
		_, low[i] = math.Modf(u[i] * (1 << 47))
	}
	checkEven(t, "highest and lowest bits", u, low)

	var firsts []float64
	for block := range uint64(n / Lanes) {
		firsts = append(firsts, uniforms(7, block, Lanes)...)
	}
	checkEven(t, "first rows of successive blocks", firsts, firsts[Lanes:])
}

func TestDrawsHaveTheirMoments(t *testing.T) {
	const n = 1 << 20
	for _, c := range []struct {
		draw                     Draw
		mean, variance, kurtosis float64
	}{{Uniform, 6.5, 0.75, 1.8}, {Normal, 5, 9, 3}, {Exponential, 8, 9, 9}} {
		sum, squares, _, _ := Moments(drawn(activeLevel(), c.draw, seeded(1, 2), n, 3, 5), c.mean)
		if z := sum / math.Sqrt(n*c.variance); math.Abs(z) > 5 {
			t.Errorf("%v: the mean is %.1f standard errors out", c.draw, z)
		}
		if z := (squares/c.variance - n) / math.Sqrt(n*(c.kurtosis-1)); math.Abs(z) > 5 {
			t.Errorf("%v: the variance is %.1f standard errors out", c.draw, z)
		}
	}
}
