package fit

// A Quantiles finds upper quantiles of the standard normal distribution. Each
// search starts from the last answer, so neighbours come quickly.
type Quantiles struct{ last, rootTwoPi Real }

// NewQuantiles starts at the median.
func NewQuantiles() *Quantiles { return &Quantiles{R(0), Pi().Scale(1).Sqrt()} }

// Upper is the x that a normal draw exceeds with probability p <= 1/2.
func (q *Quantiles) Upper(p Real) Real {
	for {
		x := q.last
		density := Exp(x.Mul(x).Scale(-1).Neg()).Div(q.rootTwoPi)
		newton := millsRatio(x, density).Sub(p.Div(density))
		// Halley's correction triples the digits at each step, but holds only near the root.
		step, bend := newton, newton.Mul(x).Scale(-1)
		if bend.below(-1) {
			step = newton.Div(R(1).Sub(bend))
		} else if bend.f.Sign() < 0 {
			step = R(-1).Div(x)
		}
		q.last = x.Add(step)
		if step.below(-28) {
			return q.last
		}
	}
}

// millsRatio is the upper tail beyond x over the density at x.
func millsRatio(x, density Real) Real {
	if x.Float() < 9 {
		return R(0.5).Div(density).Sub(Series(x, x.Mul(x), func(n float64) (float64, float64) { return 1, 2*n + 1 }))
	}
	fraction := x
	for n := 60.0; n > 0; n-- {
		fraction = x.Add(R(n).Div(fraction))
	}
	return R(1).Div(fraction)
}
