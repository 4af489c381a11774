package aggregate

import "math"

// Variance estimates the variance of independent items. Its interval assumes no shape of their distribution.
func Variance() Op[float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: VarianceOf, Columns: []int{0}}), oneColumn)
}

// SD estimates the standard deviation of independent items: the root of their Variance.
func SD() Op[float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: SDOf, Columns: []int{0}}), oneColumn)
}

// Covariance estimates the covariance of the two numbers in independent items.
func Covariance() Op[[2]float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: CovarianceOf, Columns: []int{0, 1}}), twoColumns)
}

// comoment is the covariance of two variables, as their origins measure them.
func (r *panelReading) comoment(x, y int) smooth {
	given := r.shape.variables[x].given
	first, second := term{given, x, none}, term{given, y, none}
	f, meanX, meanY := r.mean(term{given, min(x, y), max(x, y)}), r.mean(first), r.mean(second)
	f.follow(-meanY.value, meanX)
	f.follow(-meanX.value, meanY)
	_, errorX := r.parts(meanX)
	_, errorY := r.parts(meanY)
	f.bend = 2 * errorX * errorY

	f.value = math.FMA(-meanX.value, meanY.value, f.value)
	if n := r.hits(given); n > 1 && r.weightOf(given) == none && !math.IsNaN(f.value) {
		// This form needs no good origin, and so is right from the first block on.
		i, j := r.find(first), r.find(second)
		f.value = r.Terms.scaledCovariance(i, j) / r.Terms.Columns[i].scale() / r.Terms.Columns[j].scale()
		if r.grouped {
			f.value = float64(f.value * ((n - 1) / n)) // the correction to n-1 is for independent samples
		}
	}
	return f
}

func (r *panelReading) covarianceInput(kind Kind, x, y int) input {
	in := r.inputOf(r.comoment(x, y), r.shape.variables[x].given)
	in.flat = r.own(x).flat || r.own(y).flat
	if in.tail.spread = "covariance"; x == y {
		in.floor, in.oneSigned, in.tail.spread = 0, true, "variance"
		in.value = in.clamp(in.value)
	}
	shiftX, shiftY := r.origin(x).Shift, r.origin(y).Shift
	in.convert = func(covariance float64) float64 { return math.Ldexp(covariance, -shiftX-shiftY) }
	if kind == SDOf {
		in.convert = func(variance float64) float64 { return math.Ldexp(math.Sqrt(max(variance, 0)), -shiftX) }
	}
	return in
}
