package method

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A curve is the mean and variance of an input, as so many points show them.
type curve struct{ count, mean, variance float64 }

// scores says by how many standard errors the mean and the variance differ from another curve's.
func (c curve) scores(other curve) (shift, spread float64) {
	return math.Abs(c.mean-other.mean) * math.Sqrt(c.count/max(c.variance, other.variance)),
		math.Abs(c.variance/other.variance-1) * math.Sqrt(c.count/2)
}

// curvesOf measures each input at the points that read it.
func (f *fitter) curvesOf(mass []float64) []curve {
	sum, count, curves := total(mass), effectiveCount(mass), make([]curve, len(f.z))
	for d, x := range f.filled {
		read := sum
		if f.mayGoUnread(d) {
			whereRead(f.spare, f.z[d], mass)
			read = total(f.spare)
		}
		if curves[d].variance = 1; read > 0 {
			once(kernel.Mul, f.spare, mass, x)
			mean := total(f.spare) / read
			curves[d] = curve{float64(count * (read / sum)), mean, max(dot(f.spare, x)/read-float64(mean*mean), 0)}
		}
	}
	return curves
}

// mostRead is the share of the points that must come to a pass of a loop for it to have a fit of its own.
// The points at later passes are few and akin, and a fit to them alone would starve the long paths.
const mostRead = 0.8

// poolPasses gives the passes of a loop their common curve, but for early ones that plainly differ.
func poolPasses(curves []curve, passes []int) {
	var count, sum, squares float64
	for _, d := range passes {
		c := curves[d]
		count, sum, squares = count+c.count, math.FMA(c.count, c.mean, sum), math.FMA(c.count, math.FMA(c.mean, c.mean, c.variance), squares)
	}
	mean := sum / count
	pooled, all := curve{count, mean, squares/count - float64(mean*mean)}, curves[passes[0]].count
	for _, d := range passes {
		if shift, spread := curves[d].scores(pooled); pooled.variance > 0 && (max(shift, spread) < surely || curves[d].count < mostRead*all) {
			curves[d] = pooled
		}
	}
}

// axesOf fits normal curves to points, along the axes where they plainly differ from standard ones.
// Only an axis that is far out or tightly bound may be narrower than the standard, and not by much: that starves a region's far side.
func (f *fitter) axesOf(mass []float64) (axes []axis) {
	curves := f.curvesOf(mass)
	for _, passes := range f.repeated {
		poolPasses(curves, passes)
	}
	shifts, spreads := make([]float64, len(curves)), make([]float64, len(curves))
	for d := range curves {
		c, least := &curves[d], 1.0
		switch {
		case math.Abs(c.mean) > 1.2:
			least = 0.4
		case c.variance < 0.5 && c.count > 100:
			least = max(1.4*c.variance, 0.15)
		}
		c.variance = min(max(c.variance, least), 25)
		shifts[d], spreads[d] = c.scores(curve{variance: 1})
	}
	leastShift, leastSpread := significance(shifts), significance(spreads)
	for d, c := range curves {
		a := axis{dimension: d, sd: 1}
		if shifts[d] > leastShift {
			a.mean = c.mean
		}
		if spreads[d] > leastSpread {
			a.sd = math.Sqrt(c.variance)
		}
		if a.mean != 0 || a.sd != 1 {
			axes = append(axes, a)
		}
	}
	return axes
}

const surely = 3.3 // standard errors

// significance is the score, in standard errors, that counts as real. Where many are, a low one is likely real too.
func significance(scores []float64) float64 {
	high := 0
	for _, score := range scores {
		if score > 2 {
			high++
		}
	}
	if 3*high > len(scores) {
		return 1
	}
	return surely
}
