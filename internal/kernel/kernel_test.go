package kernel

import (
	"math"
	"strings"
	"testing"
	"unsafe"
)

func TestVectorsAreAlignedAndStaggered(t *testing.T) {
	for _, length := range []int{32, 96, 256, 480, 512, 1024} {
		offsets := map[uintptr]bool{}
		for _, v := range Vectors(16, length) {
			offset := uintptr(unsafe.Pointer(&v[0])) % 4096
			if len(v) != length || cap(v) != length || offset%64 != 0 || offsets[offset] {
				t.Fatalf("asked for %d lanes: got %d of %d, at offset %d after %v", length, len(v), cap(v), offset, offsets)
			}
			offsets[offset] = true
		}
	}
}

func TestLevelVariable(t *testing.T) {
	for name, want := range map[string]level{"": avx512, "avx512": avx512, "avx2": avx2, "none": portable} {
		t.Setenv(levelVariable, name)
		if got, err := levelCap(); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", name, got, err, want)
		}
	}
	t.Setenv(levelVariable, "sse")
	if err := CheckEnv(); err == nil || !strings.Contains(err.Error(), `"sse"`) {
		t.Errorf("got %v, want an error that quotes the value", err)
	}
}

func TestWithinKeepsTheOpOutsideItsRanges(t *testing.T) {
	for _, c := range []struct {
		op        Op
		low, high float64
		want      Op
	}{
		{Exp, -0.1, 0.2, expSmall}, {Exp, -0.1, 0.3, expBounded}, {Exp, -701, 0, Exp}, {Exp, math.NaN(), 0, Exp},
		{Log, 1e-300, 1e300, logPositive}, {Log, 0, 1, Log}, {Log, 1, math.Inf(1), Log},
		{Sin, 0, math.Pi / 2, sinSmall}, {Sin, 0, 2, Sin}, {Cos, -1, 1, cosSmall}, {Cos, 0, 1.1, Cos}, {Add, 0, 0, Add},
	} {
		if got := c.op.Within(c.low, c.high); got != c.want {
			t.Errorf("%v within [%v, %v] is %v, want %v", c.op, c.low, c.high, got, c.want)
		}
	}
}

func TestScalarsAreReadAtEachRun(t *testing.T) {
	dst, scalar := Vectors(1, Lanes)[0], []float64{1}
	call := Bind(Add, dst, dst, scalar)
	call.Run(Lanes)
	scalar[0] = 10
	if call.Run(Lanes); dst[Lanes-1] != 11 {
		t.Errorf("got %v, want 11", dst[Lanes-1])
	}
}

func TestMisusePanics(t *testing.T) {
	long, short, scalar := make([]float64, 2*Lanes), make([]float64, Lanes+1), []float64{1}
	run := func(c Call, n int) { c.Run(n) }
	for name, misuse := range map[string]func(){
		"too few operands": func() { Bind(Add, long, long) },
		"only scalars":     func() { Bind(Add, long, scalar, scalar) },
		"a vector sd":      func() { Bind(NormalOf, long, long, long, scalar) },
		"no lanes":         func() { run(Bind(Abs, long, long), 0) },
		"a short operand":  func() { run(Bind(Abs, long, short), Lanes+1) },
		"a short result":   func() { run(Bind(Abs, short, long), Lanes+1) },
		"short positions":  func() { Zeros(make([]int32, Lanes, 4*Lanes), long) },
		"a short y":        func() { Cross(long, short, 0, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			misuse()
		})
	}
}

func TestNothingAllocates(t *testing.T) {
	v, positions, s := Vectors(2, 64), make([]int32, 64), new(Stream)
	call := Bind(Sin, v[0], v[1])
	allocations := testing.AllocsPerRun(10, func() {
		call.Run(64)
		s.Seed(1, 2)
		Pow.Eval(2, 3)
		Moments(v[0], 1)
		Cross(v[0], v[1], 1, 2)
		Sum(v[0])
		FirstZero(v[0])
		FirstNaN(v[0])
		Zeros(positions, v[0])
		NonZeros(positions, v[0])
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
