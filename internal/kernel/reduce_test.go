package kernel

import (
	"math"
	"math/big"
	"slices"
	"testing"
)

// Small whole numbers add up exactly in any order.
func TestReductionsAndScans(t *testing.T) {
	r := newRand()
	for n := range 200 {
		x, y := make([]float64, n), make([]float64, n)
		want := []float64{0, 0, math.Inf(1), math.Inf(-1), 0}
		var wantZeros, wantOthers []int32
		for i := range x {
			x[i], y[i] = float64(r.IntN(n+1)-n/2), float64(r.IntN(9))
			d := x[i] - 2
			want = []float64{want[0] + d, want[1] + d*d, min(want[2], x[i]), max(want[3], x[i]), want[4] + d*(y[i]-3)}
			if x[i] == 0 {
				wantZeros = append(wantZeros, int32(i))
			} else {
				wantOthers = append(wantOthers, int32(i))
			}
		}
		sum, squares, least, greatest := Moments(x, 2)
		if got := []float64{sum, squares, least, greatest, Cross(x, y, 2, 3)}; !slices.Equal(got, want) {
			t.Fatalf("%d numbers: got %v, want %v", n, got, want)
		}
		want, deviations := make([]float64, 4), make([]float64, 2*n)
		Scaled(deviations[:n], x, 2, 3)
		Weighed(deviations[n:], x, 2, y)
		for i, v := range x {
			d := min(max(v, -3), 5) - 2
			want = []float64{want[0] + d, want[1] + d*d, want[2] + v, want[3] + float64(oneIf(v < 1))}
			if deviations[i] != (v-2)*3 || deviations[n+i] != (v-2)*y[i] {
				t.Fatalf("of %v and %v, Scaled gives %v and Weighed %v", v, y[i], deviations[i], deviations[n+i])
			}
		}
		sum, squares = Clamped(x, -3, 5, 2)
		if got := []float64{sum, squares, Total(x), float64(CountBelow(x, 1))}; !slices.Equal(got, want) {
			t.Fatalf("%d numbers: got %v, want %v", n, got, want)
		}
		positions := make([]int32, n)
		if got := positions[:Zeros(positions, x)]; !slices.Equal(got, wantZeros) {
			t.Fatalf("Zeros(%v) = %v", x, got)
		}
		if got := positions[:NonZeros(positions, x)]; !slices.Equal(got, wantOthers) {
			t.Fatalf("NonZeros(%v) = %v", x, got)
		}
		if FirstZero(x) != slices.Index(x, 0) || FirstNaN(x) != -1 {
			t.Fatalf("in %v, FirstZero = %d and FirstNaN = %d", x, FirstZero(x), FirstNaN(x))
		}
	}
}

func TestOneBadNumberShows(t *testing.T) {
	for at := range 100 {
		x := make([]float64, 100)
		x[at] = math.Inf(1)
		sum, _, _, _ := Moments(x, 1)
		if high, low := Sum(x); !math.IsInf(sum, 1) || !math.IsInf(high, 1) || low != 0 {
			t.Fatalf("+Inf at %d: Moments gives %v, and Sum %v + %v", at, sum, high, low)
		}
		x[at], x[len(x)-1] = math.NaN(), math.NaN()
		if sum, _, _, _ := Moments(x, 1); !math.IsNaN(sum) || FirstNaN(x) != at {
			t.Fatalf("NaN at %d: Moments gives %v, and FirstNaN %d", at, sum, FirstNaN(x))
		}
	}
}

func TestSumHasTwiceThePrecision(t *testing.T) {
	r, want := newRand(), new(big.Float).SetPrec(400)
	x := make([]float64, 1001)
	for i := range x {
		x[i] = signed(binades(-80, 0))(r)
		want.Add(want, exact(x[i]))
	}
	high, low := Sum(x)
	if miss := nearest(want.Sub(want, exact(high)).Sub(want, exact(low))); math.Abs(miss) > 0x1p-95 {
		t.Errorf("off by %g", miss)
	}
}

func TestEqualBitsOfWindows(t *testing.T) {
	r, inf := newRand(), math.Inf(1)
	for n := range 200 {
		x, positions := awkward(r, make([]float64, n)), make([]int32, n)
		for _, w := range [][2]float64{{0, 1}, {0.3, 0.31}, {2, 2}, {-inf, 0.5}, {1, inf}, {-inf, inf}} {
			wantBelow, want := 0, []int32{}
			for i, v := range x {
				if v < w[0] {
					wantBelow++
				} else if !(v > w[1]) {
					want = append(want, int32(i))
				}
			}
			for _, l := range levels() {
				if below, inside := window(l, positions, x, w[0], w[1]); below != wantBelow || !slices.Equal(positions[:inside], want) {
					t.Fatalf("%s, window %v of %v: got %d and %v, want %d and %v", levelNames[l], w, x, below, positions[:inside], wantBelow, want)
				}
			}
		}
	}
}
