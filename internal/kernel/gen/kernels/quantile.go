package kernels

import (
	"math"
	"sync"

	"github.com/settle-engine/settle/internal/kernel/gen/fit"
	"github.com/settle-engine/settle/internal/kernel/gen/lane"
)

func quantiles() Family {
	return Family{Name: "quantile", Tables: []*lane.Table{normalTable()}, Kernels: []*lane.Kernel{
		vectorFirst(ternary("NormalOf", normalOf)),
		vectorFirst(binary("ExponentialOf", exponentialOf)),
	}}
}

// The normal quantile is (u - 1/2) g(q), where q = u (1-u). The exponent of q and
// the top five bits of its mantissa pick a quartic for g.
const (
	normalRowShift = mantissaBits - 5
	normalLeastQ   = 0x1p-54 // below that of any draw
	halfWord       = 32
)

var normalTable = sync.OnceValue(func() *lane.Table {
	first, last := math.Float64bits(normalLeastQ)>>normalRowShift, math.Float64bits(0.25)>>normalRowShift
	t := &lane.Table{
		Name:  "normalTable",
		Doc:   "holds a quartic in each row. The last word has the cubic coefficient, whose low half is the top of the quartic one.",
		Words: make([]uint64, (last-first+1)*lane.RowWords),
		First: first,
	}
	nodes, normal := fit.Nodes(6), fit.NewQuantiles()
	g := func(q fit.Real) (y, weight fit.Real) {
		offset := fit.R(0.25).Sub(q).Sqrt()
		return normal.Upper(fit.R(0.5).Sub(offset)).Div(offset), fit.R(1)
	}
	for index := last - 1; index >= first; index-- {
		low, high := math.Float64frombits(index<<normalRowShift), math.Float64frombits((index+1)<<normalRowShift)
		copy(t.Words[(index-first)*lane.RowWords:], packQuartic(fit.Sample(nodes, low, high, g)))
	}
	// Only q = 1/4 itself falls in the last row, and the row before reaches that far.
	copy(t.Words[len(t.Words)-lane.RowWords:], t.Words[len(t.Words)-2*lane.RowWords:])
	return t
})

// packQuartic fits five coefficients into four words. The two highest share one,
// and the others make up for the bits that they lose.
func packQuartic(curve *fit.Curve) []uint64 {
	powers := []int{4, 3, 2, 1, 0}
	withLowHalf := func(low uint64) func(float64) float64 {
		return func(c float64) float64 { return math.Float64frombits(math.Float64bits(c)>>halfWord<<halfWord | low) }
	}
	quartic := math.Float64bits(curve.Fix(powers, withLowHalf(0)))
	row := make([]uint64, lane.RowWords)
	row[3] = math.Float64bits(curve.Fix(powers[1:], withLowHalf(quartic>>halfWord)))
	for i := 2; i < len(powers); i++ {
		row[powers[i]] = math.Float64bits(curve.Fix(powers[i:], fit.Nearest))
	}
	return row
}

// normalBody is mean + sd * quantile(u), for q = u (1-u) in [normalLeastQ, 1/4].
func normalBody(u, q, sd, mean float) float {
	index := q.Bits().ShiftRight(normalRowShift)
	q, offset := q.Ahead(), u.MulAdd(sd, sd.Mul(num(-0.5))).Ahead()
	row := normalTable().Row(index)
	g := q.Polynomial(row[0].Float(), row[1].Float(), row[2].Float(), row[3].Float(), row[3].ShiftLeft(halfWord).Float())
	return g.MulAdd(offset, mean)
}

// normalTail is the quantile of a u under normalLeastQ: √w times a polynomial in log(w), for w = -log(u).
func normalTail(u float) float {
	const centre, reach = 5.12, 1.5 // of log(w)
	normal := fit.NewQuantiles()
	w := num(0).Sub(log(u))
	ratio := approximate(logPositive(w).Sub(num(centre)), 12, -reach, reach, func(t fit.Real) (y, weight fit.Real) {
		w := fit.Exp(t.Add(fit.R(centre)))
		return normal.Upper(fit.Exp(w.Neg())).Div(w.Sqrt()).Neg(), w.Sqrt()
	})
	return u.Equal(num(0)).Select(num(math.Inf(-1)), ratio.Mul(w.Sqrt()))
}

func normalOf(u, sd, mean float) float {
	q := u.SubMul(u, u)
	usual := normalBody(u, q.Max(num(normalLeastQ)), sd, mean)
	tail := normalTail(u.Min(num(1).Sub(u))).Flip(num(0.5).Sub(u).Sign())
	return num(normalLeastQ).NotLessEqual(q).Rarely(tail.MulAdd(sd, mean), usual)
}

func exponentialOf(u, scale float) float {
	return notPositiveNormal(u).Rarely(num(0).Sub(log(u)), shortLog(u)).Mul(scale)
}
