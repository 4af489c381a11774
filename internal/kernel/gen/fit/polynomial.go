package fit

import "slices"

// A Curve is a function sampled at the Chebyshev nodes of an interval. A least
// squares fit at those nodes is within a few percent of the minimax polynomial.
type Curve struct{ x, y, weight []Real }

// Nodes returns the n Chebyshev nodes of [-1, 1].
func Nodes(n int) []Real {
	nodes, pi := make([]Real, n), Pi()
	for i := range nodes {
		angle := pi.Mul(R(float64(2*i + 1))).Div(R(float64(2 * n)))
		nodes[i] = TrigSeries(0, angle.Mul(angle))
	}
	return nodes
}

// Sample evaluates f at nodes, stretched over [low, high]. Beside its value, f
// gives the weight of an error at x.
func Sample(nodes []Real, low, high float64, f func(x Real) (y, weight Real)) *Curve {
	c := &Curve{}
	middle, half := R(high).Add(R(low)).Scale(-1), R(high).Sub(R(low)).Scale(-1)
	for _, node := range nodes {
		x := middle.Add(half.Mul(node))
		y, weight := f(x)
		c.x, c.y, c.weight = append(c.x, x), append(c.y, y), append(c.weight, weight)
	}
	return c
}

// Fix fits a polynomial with the given powers, rounds the coefficient of the
// first of them, and takes that term off the curve. Later fits of the remaining
// powers then make up for the rounding.
func (c *Curve) Fix(powers []int, round func(float64) float64) float64 {
	coefficient := round(c.leading(powers).Float())
	for i, x := range c.x {
		c.y[i] = c.y[i].Sub(R(coefficient).Mul(power(x, powers[0])))
	}
	return coefficient
}

// Nearest is the rounding that leaves a float64 as it is.
func Nearest(x float64) float64 { return x }

// leading solves the normal equations for the coefficient of powers[0].
func (c *Curve) leading(powers []int) Real {
	n := len(powers)
	rows := make([][]Real, n)
	for i := range rows {
		rows[i] = slices.Repeat([]Real{R(0)}, n+1)
	}
	for k, x := range c.x {
		var terms []Real
		for _, p := range powers {
			terms = append(terms, power(x, p).Mul(c.weight[k]))
		}
		terms = append(terms, c.y[k].Mul(c.weight[k]))
		for i, row := range rows {
			for j := range row {
				row[j] = row[j].Add(terms[i].Mul(terms[j]))
			}
		}
	}
	for pivot := n - 1; pivot > 0; pivot-- {
		for _, row := range rows[:pivot] {
			factor := row[pivot].Div(rows[pivot][pivot])
			for j := range row {
				row[j] = row[j].Sub(factor.Mul(rows[pivot][j]))
			}
		}
	}
	return rows[0][n].Div(rows[0][0])
}

func power(x Real, n int) Real {
	result := R(1)
	for range n {
		result = result.Mul(x)
	}
	return result
}

// Polynomial fits f on [low, high], and returns the coefficients from the constant up.
func Polynomial(degree int, low, high float64, f func(x Real) (y, weight Real)) []float64 {
	curve := Sample(Nodes(4*degree), low, high, f)
	powers := make([]int, degree+1)
	for i := range powers {
		powers[i] = i
	}
	coefficients := make([]float64, len(powers))
	for i := range coefficients {
		coefficients[i] = curve.Fix(powers[i:], Nearest)
	}
	return coefficients
}
