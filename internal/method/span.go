package method

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A span confines one input of a lobe to a range, in which it keeps its usual shape.
// That suits a window or a coin, for which any normal curve wastes most of its samples.
type span struct {
	dimension int
	low, high float64
	// The range covers so much of the normal distribution, from so far along it.
	// These count from the top if sign is -1, since float64 is finer near 0.
	chance, from, sign float64
}

// newSpan covers the values from least to greatest, and on each side a further share of what lies between them.
func newSpan(dimension int, least, greatest, margin float64) span {
	s := span{dimension: dimension, sign: 1}
	if least+greatest > 0 {
		s.sign, least, greatest = -1, -greatest, -least
	}
	from, to := kernel.NormalCDF.Eval(least), kernel.NormalCDF.Eval(greatest)
	extra := float64(margin * (to - from))
	from, to = max(from-extra, 0), min(to+extra, 1)
	s.from, s.chance = from, to-from
	s.low, s.high = kernel.NormalQuantile.Eval(from), kernel.NormalQuantile.Eval(to)
	if s.sign < 0 {
		s.low, s.high = -s.high, -s.low
	}
	return s
}

// interior reports whether the range leaves out both tails.
func (s span) interior() bool { return !math.IsInf(s.high-s.low, 0) }

// draw is a recipe that fills out with values in the range.
func (s span) draw(stream *kernel.Stream, out []float64) recipe {
	r := recipe{kernel.BindDraw(kernel.Uniform, stream, out, scalar(s.chance), scalar(s.from))}
	r.add(kernel.Clamp, out, out, scalar(1e-300), scalar(1-0x1p-53))
	r.add(kernel.NormalQuantile, out, out)
	r.add(kernel.Mul, out, out, scalar(s.sign))
	return r
}
