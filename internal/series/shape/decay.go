package shape

import (
	"math/big"

	"github.com/settle-engine/settle/internal/series/ball"
	"github.com/settle-engine/settle/internal/series/formula"
)

// A Decay says how a smooth function falls far out. Each kind falls faster than the one before.
type Decay uint8

// The kinds of decay.
const (
	Obscure     Decay = iota // rounding or the cost of a term hides it
	Persistent               // it does not tend to 0
	Vanishing                // it tends to 0, too slowly for its sum to converge
	Logarithmic              // as 1/(n·log(n)^s)
	Summable                 // faster than a power of n below -1
	Power                    // and is n^s times a series in 1/n
)

// DecayOf probes one of the shape's amplitudes, at indices with up to 10^60 digits.
func (shape *Shape) DecayOf(m *formula.Meter, amplitude *formula.Expr) Decay {
	if amplitude.Slow() {
		return shape.slowDecay(amplitude)
	}
	f := formula.Compile(amplitude)
	at := func(index ball.Ball, most int) ball.Ball {
		return f.Until(m, index, 128, ball.Prec(most), func(v ball.Ball) bool { return v.Accuracy() >= 56 })
	}
	type probe struct{ bits, size, weighted ball.Ball }
	var seen []probe // the furthest first
	for _, level := range []uint{200, 40, 20, 11, 9, 7, 5} {
		bits, most := ball.BigInt(new(big.Int).Lsh(big.NewInt(1), level)), 512
		if level <= 11 {
			most += 4 << level
		}
		index := ball.TwoTo(new(big.Int).Lsh(big.NewInt(1), level))
		if v := at(index, most); v.Accuracy() >= 8 {
			seen = append(seen, probe{bits, v.Abs(), rough.Mul(v.Abs(), index)})
		}
		if len(seen) == 2 {
			break
		}
	}
	if len(seen) < 2 {
		return Obscure
	}
	far, near := seen[0], seen[1]
	falls := func(far, near ball.Ball) bool {
		return far.IsZero() || ball.Less(far, rough.Mul(near, ball.Float(0.75)))
	}
	switch {
	case !falls(far.size, near.size):
		return Persistent
	case !falls(rough.Mul(far.weighted, far.bits), rough.Mul(near.weighted, near.bits)):
		return Vanishing
	case !falls(rough.Mul(far.weighted, rough.PowInt(far.bits, 64)), rough.Mul(near.weighted, rough.PowInt(near.bits, 64))):
		return Logarithmic
	}
	halving := func(bits int) ball.Ball {
		return rough.Div(at(ball.Int(2).Shift(bits), 16*bits), at(ball.Int(1).Shift(bits), 16*bits))
	}
	if rough.Sub(rough.Div(halving(80), halving(200)), ball.Int(1)).Top() < -50 && halving(80).Top() > -200 {
		return Power
	}
	return Summable
}

// slowDecay goes by the power of the index at the last probes, which must not be drifting upward.
func (shape *Shape) slowDecay(amplitude *formula.Expr) Decay {
	const apart = 2
	s := shape.survey
	values := s.on(amplitude)
	places := signs(values)
	if len(places) < 12 || shape.Unseen {
		return Obscure
	}
	power := func(back int) float64 {
		i, j := places[len(places)-1-back-apart], places[len(places)-1-back]
		return (values[j].Log2() - values[i].Log2()) / (s.grid[j].Log2() - s.grid[i].Log2())
	}
	last, drift := power(0), power(0)-power(apart)
	switch {
	case !(drift < 0.02) && last < 0:
		return Obscure
	case last > -0.01:
		return Persistent
	case last > -0.2:
		return Obscure
	case last > -1.05:
		return Vanishing
	}
	return Summable
}

// Vanishes reports whether each term of a group tends to 0, and not only their sum.
func (shape *Shape) Vanishes(m *formula.Meter) bool {
	if shape.Stride == 1 {
		return true
	}
	for _, member := range shape.members {
		values := shape.survey.on(member)
		near, far := values[len(values)-6].Bound(), values[len(values)-2].Bound()
		if member.Slow() && shape.DecayOf(m, member) < Vanishing || !member.Slow() && !far.IsZero() && !ball.Less(far.Shift(1), near) {
			return false
		}
	}
	return true
}
