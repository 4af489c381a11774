package fit

// Log is the natural logarithm of x > 0.
func Log(x Real) Real {
	exponent := x.f.MantExp(nil)
	m := x.Scale(-exponent)
	s := m.Sub(R(1)).Div(m.Add(R(1)))
	return OddSeries(1, s.Mul(s)).Mul(s).Scale(1).Add(Ln2().Mul(R(float64(exponent))))
}

// AtanRatio is atan(t)/t in z = t², by Euler's series.
func AtanRatio(z Real) Real {
	first := R(1).Div(z.Add(R(1)))
	return Series(first, z.Mul(first), func(n float64) (float64, float64) { return 2 * n, 2*n + 1 })
}

// AsinRatio is asin(t)/t in z = t².
func AsinRatio(z Real) Real {
	return Series(R(1), z, func(n float64) (float64, float64) { return (2*n - 1) * (2*n - 1), 2 * n * (2*n + 1) })
}

// ErfRatio is erf(x)/x in z = x².
func ErfRatio(z Real) Real {
	return Series(R(2).Div(Pi().Sqrt()), z, func(n float64) (float64, float64) { return 1 - 2*n, n * (2*n + 1) })
}

// ScaledErfc is e^(x²) erfc(x), for x >= 0.
func ScaledErfc(x Real) Real {
	density := Exp(x.Mul(x).Neg()).Div(Pi().Scale(1).Sqrt())
	return millsRatio(x.Mul(R(2).Sqrt()), density).Mul(R(2).Div(Pi()).Sqrt())
}

// LogGamma is log Γ(x) for x > 0. It sums Euler's integral up to a limit past which nothing is left.
func LogGamma(x Real) Real {
	limit := x.Scale(2).Add(R(precision))
	term := R(1).Div(x)
	sum := term
	for n := 1.0; !term.Div(sum).below(-precision); n++ {
		term = term.Mul(limit).Div(x.Add(R(n)))
		sum = sum.Add(term)
	}
	return Log(sum).Add(x.Mul(Log(limit))).Sub(limit)
}
