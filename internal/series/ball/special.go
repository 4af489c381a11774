package ball

import "math/big"

// mostSpecialBits limits the functions whose cost grows as the cube of the precision.
const mostSpecialBits = 1 << 15

// LogGamma returns the logarithm of |Γ(x)|.
func (p Prec) LogGamma(x Ball) Ball {
	switch {
	case !x.Known():
		return x
	case x.IsInt() && x.Sign() <= 0:
		return Undefined("a pole of the gamma function")
	case x.Sign() == 0 || p > mostSpecialBits:
		return Unknown()
	}
	w := p + 32
	if x.Sign() < 0 {
		reflected := w.Log(w.Div(w.Pi(), w.Sin(w.Mul(w.Pi(), x)).Abs()))
		return p.Sub(reflected, w.LogGamma(w.Sub(Int(1), x)))
	}
	// Stirling's series gains at least 8 bits a term from here on, and errs by less than the first term left out.
	shifted := Int(1)
	for start := Int(int64(w / 2)); Less(x, start); x = w.Add(x, Int(1)) {
		shifted = w.Mul(shifted, x)
	}
	sum := w.Add(w.Sub(w.Mul(w.Sub(x, Float(0.5)), w.Log(x)), x), w.Sub(w.halfLogTwoPi(), w.Log(shifted)))
	count := int(w)/max(8, min(int(w), x.Top()-8)) + 2
	tangents := tangentNumbers.get(count, tangentsUpTo)
	power := w.Div(Int(1), x)
	square := w.Mul(power, power)
	for k := 1; ; k++ {
		term := w.Mul(w.stirlingCoefficient(k, tangents), power)
		if k == count || term.Top() < -int(w) {
			return p.Round(sum.Widen(term))
		}
		sum, power = w.Add(sum, term), w.Mul(power, square)
	}
}

// Factorial returns Γ(x+1).
func (p Prec) Factorial(x Ball) Ball {
	if n, ok := x.Int64(); ok && n < 0 {
		return Undefined("the factorial of a negative whole number")
	} else if ok && n < 256+int64(p) {
		return p.Round(BigInt(new(big.Int).MulRange(1, n)))
	}
	if !x.Known() {
		return x
	}
	if x.Top() > largestArgument {
		return Unknown()
	}
	w := p + Prec(max(0, x.Top())) + 16
	x = w.Add(x, Int(1))
	size := p.Exp(w.LogGamma(x))
	if x.Sign() < 0 && w.Floor(x).IsOdd() {
		return size.Neg()
	}
	return size
}

// Comb returns the binomial coefficient, which is 0 for k outside 0..n.
func (p Prec) Comb(n, k Ball) Ball {
	if bad, ok := worst(n, k); ok {
		return bad
	}
	w := p + 8
	rest := (w + Prec(max(0, min(largestArgument, n.Top())))).Sub(n, k)
	if k.Sign() < 0 || rest.Sign() < 0 {
		return Ball{}
	}
	if few, ok := k.Int64(); ok && few < 32 {
		product := Int(1)
		for i := range few {
			product = w.Div(w.Mul(product, w.Sub(n, Int(i))), Int(i+1))
		}
		return p.Round(product)
	}
	return p.Div(w.Factorial(n), w.Mul(w.Factorial(k), w.Factorial(rest)))
}

// Erfc returns 1 - erf(x).
func (p Prec) Erfc(x Ball) Ball {
	switch {
	case !x.Known():
		return x
	case x.IsZero():
		return Int(1)
	case p > mostSpecialBits:
		return Unknown()
	case !x.Exact() && (x.Accuracy() < 8 || x.Top() > 0):
		return p.atEnds(p.Erfc, x)
	case x.Sign() < 0:
		return p.Sub(Int(2), p.Erfc(x.Neg()))
	}
	w := p + 32
	far := Less(Int(int64(w)), rough.Mul(x, x))
	if !far {
		w += Prec(1.5 * rough.Mul(x, x).Float64())
	}
	square := (w + Prec(2*max(0, min(largestArgument, x.Top())))).Mul(x, x)
	scale := w.Div(w.Exp(square.Neg()), w.Sqrt(w.Pi()))
	var sum Ball
	term, k := Int(1), int64(1)
	if far {
		// The asymptotic series alternates, and errs by less than the first term left out.
		for ; term.Top() > -int(w); k += 2 {
			sum, term = w.Add(sum, term), w.Div(w.Mul(term, Int(-k)), square.Shift(1))
		}
		return p.Div(w.Mul(scale, sum.Widen(term)), x)
	}
	// The terms at least halve from k = 4x² on.
	for ; term.Top() > sum.Top()-int(w) || Less(Int(k), square.Shift(2)); k += 2 {
		sum, term = w.Add(sum, term), w.Div(w.Mul(term, square.Shift(1)), Int(k+2))
	}
	return p.Round(w.Sub(Int(1), w.Mul(w.Mul(scale, x), sum.Widen(term.Shift(1))).Shift(1)))
}

// NormalQuantile returns the point below which a standard normal value lies with the given chance.
func (p Prec) NormalQuantile(chance Ball) Ball {
	w := p + 32
	rest := w.Sub(Int(1), chance)
	switch {
	case !chance.Known():
		return chance
	case chance.Sign() < 0 || rest.Sign() < 0 || chance.IsZero() || rest.IsZero():
		return Undefined("a normal quantile of a chance that is not between 0 and 1")
	case chance.Sign() == 0 || rest.Sign() == 0 || p > mostSpecialBits/2:
		return Unknown()
	case w.Sub(rest, chance).IsZero():
		return Ball{}
	case Less(rest, chance):
		return p.NormalQuantile(rest).Neg()
	}
	// Newton's method on the logarithm of the chance, which is concave, climbs to the root from below.
	wanted, root2 := w.Log(chance), w.Sqrt(Int(2))
	x := w.Sqrt(wanted.Shift(1).Neg()).Neg().Mid()
	for range 64 {
		below := w.Erfc(w.Div(x.Neg(), root2)).Shift(-1)
		density := w.Div(w.Exp(w.Mul(x, x).Shift(-1).Neg()), w.Sqrt(w.Pi().Shift(1)))
		step := w.Div(w.Mul(w.Sub(wanted, w.Log(below)), below), density)
		if step.Top() < -8 && (step.Accuracy() < 2 || step.Top() < -int(p)) {
			return p.Round(x.Widen(step.Shift(1)))
		}
		x = w.Add(x, step).Mid()
	}
	return Unknown()
}
