package sources

import (
	"fmt"
	"math/bits"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Rand gives the random numbers of one block, which the vector kernels make in bulk. It is a Source of
// math/rand/v2 too, so rand.New(r) has the rest of that package.
type Rand struct {
	stream                       kernel.Stream
	uniforms, normals, lifetimes supply
}

const supplySize = 256

// A supply is a stock of draws from one distribution.
type supply struct {
	values *[supplySize]float64
	left   uint // values not yet taken
	refill kernel.Call
}

func newRand() *Rand {
	r := new(Rand)
	vectors := kernel.Vectors(3, supplySize)
	bind := func(d kernel.Draw, values []float64) supply {
		return supply{values: (*[supplySize]float64)(values), refill: kernel.BindDraw(d, &r.stream, values, []float64{1}, []float64{0})}
	}
	r.uniforms = bind(kernel.Uniform, vectors[0])
	r.normals = bind(kernel.Normal, vectors[1])
	r.lifetimes = bind(kernel.Exponential, vectors[2])
	return r
}

func (r *Rand) seed(seed, block uint64) {
	r.stream.Seed(seed, block)
	r.uniforms.left, r.normals.left, r.lifetimes.left = 0, 0, 0
}

// take is handed restock because the compiler rates a call of a parameter cheap enough to inline a draw.
func (s *supply) take(restock func(*supply)) float64 {
	if s.left == 0 {
		restock(s)
	}
	s.left--
	return s.values[uint8(s.left)]
}

//go:noinline
func (s *supply) restock() {
	s.refill.Run(supplySize)
	s.left = supplySize
}

// Float64 is uniform between 0 and 1, and is never either.
func (r *Rand) Float64() float64 { return r.uniforms.take((*supply).restock) }

// NormFloat64 is normal, with mean 0 and standard deviation 1.
func (r *Rand) NormFloat64() float64 { return r.normals.take((*supply).restock) }

// ExpFloat64 is exponential, with mean 1.
func (r *Rand) ExpFloat64() float64 { return r.lifetimes.take((*supply).restock) }

// Uint64 is 64 random bits.
func (r *Rand) Uint64() uint64 {
	return uint64(r.Float64()*(1<<32))<<32 | uint64(r.Float64()*(1<<32))
}

// IntN is uniform on 0 .. n-1. It panics unless n is positive.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		panic(fmt.Sprintf("sources: IntN needs a positive bound, not %d", n))
	}
	for {
		if value, rest := bits.Mul64(r.Uint64(), uint64(n)); rest >= uint64(n) || rest >= -uint64(n)%uint64(n) {
			return int(value)
		}
	}
}
