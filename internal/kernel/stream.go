package kernel

import "unsafe"

// A Stream is Lanes xoshiro256+ generators, one for each lane of a row. It must
// be seeded before use.
type Stream struct {
	state [4][Lanes]uint64
	rims  [drawCount]rim

	// These hold nothing from one call to the next.
	trials   [4][rimTrials]float64
	tailMean [1]float64
	work     Call
	flags    []laneSet
}

const goldenGamma = 0x9e3779b97f4a7c15

// Seed starts the stream of one block of a run. Different pairs give different streams.
func (s *Stream) Seed(seed, block uint64) {
	random := newSeeder(seed, block)
	for word := range s.state {
		for lane := range s.state[word] {
			s.state[word][lane] = random.next()
		}
	}
	for d := range s.rims {
		s.rims[d].left = 0
	}
}

// A seeder hashes a counter under a key.
type seeder struct{ left, right uint64 }

// newSeeder makes a 128-bit key by three Feistel rounds: one to one, and with halves that each depend on both numbers.
func newSeeder(seed, part uint64) seeder {
	left := seed ^ scramble(part+goldenGamma)
	right := part ^ scramble(left+goldenGamma)
	return seeder{left ^ scramble(right+goldenGamma), right}
}

func (s *seeder) next() uint64 {
	s.left += goldenGamma
	return scramble(scramble(s.left) ^ s.right)
}

// scramble is the output function of SplitMix64, a bijection.
func scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// A Draw is a distribution. A standard draw is scaled and shifted with one rounding.
type Draw uint8

// The draws.
const (
	Uniform     Draw = iota // (k + 1/2)/2^52, which is never 0 or 1
	Normal                  // of mean 0 and variance 1
	Exponential             // of mean 1

	drawCount
)

func (d Draw) String() string { return [...]string{"Uniform", "Normal", "Exponential"}[d] }

// BindDraw prepares to fill dst with draws from s. scale and shift are scalars.
// Run(n) steps each generator once for every Lanes of n, rounded up, and a few more times for a rim.
func BindDraw(d Draw, s *Stream, dst []float64, scale, shift []float64) Call {
	return bindDraw(activeLevel(), d, s, dst, scale, shift)
}

func bindDraw(l level, d Draw, s *Stream, dst []float64, scale, shift []float64) Call {
	c := Call{length: len(dst) &^ (Lanes - 1), operands: operands{
		dst: unsafe.Pointer(&dst[0]), args: [4]*float64{&scale[0], &shift[0], &dst[0]}, state: unsafe.Pointer(&s.state), mix: 0b011,
	}}
	c.fast = func(o *operands, from, to int) int {
		if scale[0] == 1 && shift[0] == 0 {
			return unitLoop(l, o, from, to)
		}
		return uniformLoop(l, o, from, to)
	}
	if d != Uniform {
		c.fast = func(o *operands, from, to int) int {
			wordsLoop(l, o, from, to)
			s.shape(l, d, o, dst[:to])
			return to
		}
	}
	return c
}
