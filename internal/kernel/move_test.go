package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestMoves(t *testing.T) {
	r := newRand()
	src := awkward(r, make([]float64, 40))
	for n := range src {
		var to, from []int32
		for _, i := range r.Perm(len(src))[:n] {
			to, from = append(to, int32(i)), append(from, r.Int32N(int32(len(src))))
		}
		got, want := Vectors(3, len(src)), Vectors(3, len(src))
		Gather(got[0], src, from)
		Scatter(got[1], src, to)
		Transfer(got[2], src, to, from)
		for i := range n {
			want[0][i], want[1][to[i]], want[2][to[i]] = src[from[i]], src[i], src[from[i]]
		}
		if !slices.EqualFunc(slices.Concat(got...), slices.Concat(want...), same) {
			t.Fatalf("from %v to %v: got %v, want %v", from, to, got, want)
		}
	}
}

func TestEqualBitsOfLookups(t *testing.T) {
	for _, l := range levels() {
		for rows := 1; rows < 4; rows++ {
			index := slices.Repeat([]float64{1, 0, 2, 3, -1, math.NaN(), math.Inf(1), 0.6}, rows*Lanes/8)
			lookup := bindLookup(l, index, []float64{10, 11, 20, 21, 30}, index, 2, 2)
			if lookup.Run(len(index)); !slices.Equal(index, slices.Repeat([]float64{20, 10, 30, 30, 10, 10, 30, 11}, rows*Lanes/8)) {
				t.Errorf("%s: got %v", levelNames[l], index)
			}
		}
	}
}

func TestEqualBitsOfRanks(t *testing.T) {
	r := newRand()
	for _, l := range levels() {
		for length := range mostRanked + 1 {
			edges, x, got := make([]float64, length), make([]float64, 5*Lanes), make([]float64, 5*Lanes)
			for i := range edges {
				edges[i] = float64(r.IntN(19))
			}
			for i := range x {
				x[i] = float64(i-1) / 2
			}
			slices.Sort(edges)
			rank := bindRank(l, got, edges, x)
			rank.Run(len(x))
			for i := range x {
				if want, _ := slices.BinarySearch(edges, x[i]); got[i] != float64(want) {
					t.Fatalf("%s: %v of %v lie below %v, want %d", levelNames[l], got[i], edges, x[i], want)
				}
			}
		}
	}
}

func TestEqualBitsOfShortTables(t *testing.T) {
	r := newRand()
	for _, l := range levels() {
		for length := 1; length <= 2*octetEntries+1; length++ {
			table, index := awkward(r, make([]float64, length)), awkward(r, make([]float64, 3*Lanes))
			for i := range 2 * Lanes {
				index[i] = float64(i%(length+2) - 1)
			}
			got, want := make([]float64, len(index)), make([]float64, len(index))
			short, long := bindTable(l, got, table, index), bindLookup(portable, want, table, index, length-1, 1)
			short.Run(len(index))
			if long.Run(len(index)); !slices.EqualFunc(got, want, same) {
				t.Errorf("%s, %d entries: got %v, want %v", levelNames[l], length, got, want)
			}
		}
	}
}

func TestAPairHasTheBitsOfItsParts(t *testing.T) {
	r := newRand()
	x := awkward(r, make([]float64, 1<<12))
	for pair, parts := range map[Op][2]Op{
		AddAdd: {Add, Add}, AddSub: {Add, Sub}, SubAdd: {Sub, Add}, MulMul: {Mul, Mul},
		SubScale: {Sub, Mul}, SubMax: {Sub, Max}, Clamp: {Max, Min},
		AddScale: {Add, Mul}, DivScale: {Div, Mul}, DivAdd: {Div, Add}, MulDiv: {Mul, Div},
	} {
		for _, a := range x {
			b, c := x[r.IntN(len(x))], x[r.IntN(len(x))]
			if got, want := pair.Eval(a, b, c), parts[1].Eval(parts[0].Eval(a, b), c); !same(got, want) {
				t.Fatalf("%v(%v, %v, %v) = %v, want %v", pair, a, b, c, got, want)
			}
		}
	}
}
