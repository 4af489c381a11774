package kernel

import (
	"math/bits"
	"unsafe"
)

// The limits of a Sobol.
const (
	SobolDimensions = 1024
	SobolReplicates = 32
	SobolPoints     = 1 << 48 // in each replicate
	SobolBatch      = 512     // the most points in one Fill
)

const (
	pointDigits = 52
	rowDigits   = 5 // of an index, which name the lane
)

// A Sobol gives independent replicates of Sobol's points. Each dimension of each
// has its own random linear scramble and digital shift, so a point on its own is
// uniform, like a Stream's. A Sobol is not safe for concurrent use.
type Sobol struct {
	seed       uint64
	dimensions []sobolDimension
	lanes      [Lanes]uint64
	rows       [SobolBatch / Lanes]uint64
	scale      float64
	shift      float64
	operands   operands
}

// A sobolDimension holds as many binary digits of the index as have been used.
type sobolDimension struct {
	digits int
	words  []uint64 // for each replicate: its first point, then what each digit flips
}

// NewSobol returns the points that a seed picks.
func NewSobol(seed uint64) *Sobol { return &Sobol{seed: seed} }

// Seed turns to the points of another seed. It costs nothing if the seed is the same.
func (s *Sobol) Seed(seed uint64) {
	if seed != s.seed {
		s.seed, s.dimensions = seed, nil
	}
}

// Fill draws one coordinate of the points from first on into dst, shaped as for
// BindDraw. The length of dst is a power of two from Lanes to SobolBatch, and divides first.
func (s *Sobol) Fill(d Draw, dst []float64, dimension, replicate int, first uint64, scale, shift float64) {
	s.fill(activeLevel(), d, dst, dimension, replicate, first, scale, shift)
}

func (s *Sobol) fill(l level, d Draw, dst []float64, dimension, replicate int, first uint64, scale, shift float64) {
	n := uint64(len(dst))
	if n < Lanes || n > SobolBatch || (n|first)&(n-1) != 0 || first >= SobolPoints || uint(dimension) >= SobolDimensions || uint(replicate) >= SobolReplicates {
		panic("kernel: Fill of a batch that is not aligned, or past a limit of Sobol's")
	}
	point, flips := s.scrambled(dimension, replicate, bits.Len64(first+n-1))
	for ; first != 0; first &= first - 1 {
		point ^= flips[bits.TrailingZeros64(first)]
	}
	// A point is the sum over GF(2) of a word for its row and a word for its lane.
	span((*[16]uint64)(s.lanes[:]), 0, flips)
	span((*[16]uint64)(s.lanes[16:]), flips[rowDigits-1], flips)
	span(&s.rows, point, flips[rowDigits:])

	s.scale, s.shift = scale, shift
	o := &s.operands
	o.dst, o.state, o.mix = unsafe.Pointer(&dst[0]), unsafe.Pointer(&s.lanes), 0b011
	o.args[0], o.args[1], o.args[2] = &s.scale, &s.shift, (*float64)(unsafe.Pointer(&s.rows))
	switch d {
	case Normal:
		sobolNormalLoop(l, o, 0, len(dst))
	case Exponential:
		sobolExponentialLoop(l, o, 0, len(dst))
	default:
		sobolUniformLoop(l, o, 0, len(dst))
	}
}

// span lists start plus each sum of the first four flips.
func span(sums *[16]uint64, start uint64, flips []uint64) {
	a, b, c, d := flips[0], flips[1], flips[2], flips[3]
	four := func(to *[4]uint64, w uint64) { to[0], to[1], to[2], to[3] = w, w^a, w^b, w^a^b }
	four((*[4]uint64)(sums[0:]), start)
	four((*[4]uint64)(sums[4:]), start^c)
	four((*[4]uint64)(sums[8:]), start^d)
	four((*[4]uint64)(sums[12:]), start^c^d)
}

// scrambled returns a replicate's first point, as the bits of a number in [1, 2), and the flips of at least so many digits.
func (s *Sobol) scrambled(dimension, replicate, digits int) (point uint64, flips []uint64) {
	for len(s.dimensions) <= dimension {
		s.dimensions = append(s.dimensions, sobolDimension{})
	}
	d := &s.dimensions[dimension]
	if d.digits < digits {
		// Growing a cache line at a time keeps a short job's set-up short.
		d.scramble(s.seed, dimension, max(digits, 2*lineLanes-1)|(lineLanes-1))
	}
	words := d.words[replicate*(d.digits+1):][:d.digits+1]
	return words[0], words[1:]
}

// scramble multiplies the direction numbers by a random triangular matrix, as Matoušek
// proposed: each digit of a point is flipped by a random set of the digits before it.
func (d *sobolDimension) scramble(seed uint64, dimension, digits int) {
	const one = 0x3ff << pointDigits
	digits = min(digits, pointDigits)
	directions := directionNumbers(dimension, digits)
	d.digits, d.words = digits, make([]uint64, 0, SobolReplicates*(digits+1))
	for replicate := range SobolReplicates {
		// These keys lie apart from those of a run's blocks.
		random := newSeeder(seed, ^uint64(dimension*SobolReplicates+replicate))
		d.words = append(d.words, one|random.next()>>(64-pointDigits))
		var columns [pointDigits]uint64
		for k, m := range directions[:digits] {
			columns[k] = (1<<63 | random.next()) >> (64 - pointDigits + k)
			var flip uint64
			for ; m != 0; m &= m - 1 {
				flip ^= columns[k-bits.TrailingZeros64(m)]
			}
			d.words = append(d.words, flip)
		}
	}
}

// directionNumbers extends a dimension's initial numbers by Sobol's recurrence. Number k has k+1 bits.
func directionNumbers(dimension, count int) (m [pointDigits]uint64) {
	polynomial, initial := uint64(sobolTable[dimension][0]), sobolTable[dimension][1:]
	degree := bits.Len64(polynomial) - 1
	for k := range count {
		switch {
		case degree == 0:
			m[k] = 1
		case k < degree:
			m[k] = uint64(initial[k])
		default:
			m[k] = m[k-degree]
			for back := 1; back <= degree; back++ {
				m[k] ^= polynomial >> (degree - back) & 1 * m[k-back] << back
			}
		}
	}
	return m
}
