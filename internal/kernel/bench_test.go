package kernel

import (
	"fmt"
	"testing"
)

const benchLanes = 512

// benchLevels times run, a pass over benchLanes, on each instruction set.
func benchLevels(b *testing.B, name string, prepare func(l level) (run func())) {
	for _, l := range levels() {
		b.Run(name+"/"+levelNames[l], func(b *testing.B) {
			run := prepare(l)
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/benchLanes, "ns/lane")
		})
	}
}

func benchVectors() [][]float64 {
	r, v := newRand(), Vectors(5, benchLanes)
	for _, x := range v {
		for i := range x {
			x[i] = r.Float64()
		}
	}
	return v
}

func BenchmarkOp(b *testing.B) {
	for op := range opCount {
		benchLevels(b, op.String(), func(l level) func() {
			v := benchVectors()
			args := v[1:][:op.Arity()]
			for i := 1; i < min(len(args), 3) && ops[op].mixes&1 == 0; i++ {
				args[i] = args[i][:1]
			}
			call := bind(l, &ops[op], &opAssembly[op], v[0], args...)
			return func() { call.Run(benchLanes) }
		})
	}
}

func BenchmarkLookup(b *testing.B) {
	benchLevels(b, "Lookup", func(l level) func() {
		v := benchVectors()
		call := bindLookup(l, v[0], v[1], v[2], 1, benchLanes-1)
		return func() { call.Run(benchLanes) }
	})
}

func BenchmarkDraw(b *testing.B) {
	for d := range drawCount {
		benchLevels(b, d.String(), func(l level) func() {
			var s Stream
			s.Seed(1, 2)
			call := bindDraw(l, d, &s, benchVectors()[0], []float64{0.2}, []float64{0.1})
			return func() { call.Run(benchLanes) }
		})
	}
}

func BenchmarkReduce(b *testing.B) {
	v, positions := benchVectors(), make([]int32, benchLanes)
	benchLevels(b, "Moments", func(l level) func() { return func() { moments(l, v[0], 0.5) } })
	benchLevels(b, "Cross", func(l level) func() { return func() { cross(l, v[0], v[1], 0.5, 0.5) } })
	benchLevels(b, "Sum", func(l level) func() { return func() { sum(l, v[0]) } })
	benchLevels(b, "FirstNaN", func(l level) func() { return func() { firstNaN(l, v[0]) } })
	benchLevels(b, "Window", func(l level) func() { return func() { window(l, positions, v[0], 0.5, 0.51) } })
	benchLevels(b, "NonZeros", func(l level) func() { return func() { nonZeros(l, positions, v[0]) } })
}

// BenchmarkCall is the cost of a call that does next to no work.
func BenchmarkCall(b *testing.B) {
	v := benchVectors()
	call := Bind(Add, v[0], v[1], v[2])
	for b.Loop() {
		call.Run(1)
	}
}

func BenchmarkSeed(b *testing.B) {
	var s Stream
	for b.Loop() {
		s.Seed(1, 2)
	}
}

// BenchmarkSobol fills a vector for each of 64 dimensions in turn.
func BenchmarkSobol(b *testing.B) {
	for d := range drawCount {
		benchLevels(b, d.String(), func(l level) func() {
			s, dst, calls := NewSobol(1), benchVectors()[0], 0
			return func() {
				calls++
				s.fill(l, d, dst, calls%64, calls/64%SobolReplicates, uint64(calls/64/SobolReplicates*benchLanes), 0.2, 0.1)
			}
		})
	}
}

// BenchmarkSobolSetUp is the cost of a dimension's first use.
func BenchmarkSobolSetUp(b *testing.B) {
	dst := benchVectors()[0]
	for b.Loop() {
		NewSobol(1).Fill(Uniform, dst, 10, 0, 0, 1, 0)
	}
}

func BenchmarkReflect(b *testing.B) {
	for _, size := range [][2]int{{64, 1}, {64, 4}, {256, 1}, {256, 4}} {
		benchLevels(b, fmt.Sprintf("%d vectors in %d mirrors", size[0], size[1]), func(l level) func() {
			var steps Linear
			steps.Reflect(normalVectors(size[0], benchLanes), unitVectors(size[1], size[0]))
			return func() { steps.run(l, benchLanes) }
		})
	}
}

// BenchmarkLadder deals numbers out between 100 edges.
func BenchmarkLadder(b *testing.B) {
	r, edges, x := newRand(), make([]float64, 100), make([]float64, benchLanes)
	for i := range edges {
		edges[i] = float64(i)/20 - 2.5
	}
	for i := range x {
		x[i] = r.NormFloat64()
	}
	ladder, rungs := NewLadder(edges), make([]Rung, len(edges)+1)
	benchLevels(b, "Deal", func(l level) func() { return func() { ladder.deal(l, rungs, x, 0) } })
}
