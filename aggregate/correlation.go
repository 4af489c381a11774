package aggregate

import "math"

// Correlation estimates Pearson's correlation of the two numbers in independent items.
func Correlation() Op[[2]float64, Table, Estimate] {
	return ofItems(alone(Statistic{Kind: CorrelationOf, Columns: []int{0, 1}}), twoColumns)
}

func (r *panelReading) correlationInput(x, y int) input {
	covariance, varianceX, varianceY := r.comoment(x, y), r.comoment(x, x), r.comoment(y, y)
	if r.own(x).flat || r.own(y).flat || varianceX.value <= 0 || varianceY.value <= 0 {
		return input{
			remark: "a value has not varied, so it has no correlation",
			doubt:  "a value of the correlation seems to be constant; estimate the covariance, which is then 0",
		}
	}
	spreads := math.Sqrt(varianceX.value) * math.Sqrt(varianceY.value)
	f := smooth{value: covariance.value / spreads}
	f.follow(1/spreads, covariance)
	f.follow(-f.value/varianceX.value/2, varianceX)
	f.follow(-f.value/varianceY.value/2, varianceY)
	in := r.inputOf(f, r.shape.variables[x].given)
	in.floor, in.ceiling, in.tail.spread = -1, 1, "variance"
	in.value = in.clamp(in.value)
	return in
}
