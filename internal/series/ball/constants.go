package ball

import (
	"math/big"
	"math/bits"
	"sync"
)

// A table keeps a costly value at a few sizes. A size always gets the same entry, whatever was asked for before.
type table[T any] struct{ entries sync.Map }

func (t *table[T]) get(size int, compute func(size int) T) T {
	step := max(32, 1<<bits.Len(uint(size))/8)
	size = (size/step + 1) * step
	entry, ok := t.entries.Load(size)
	if !ok {
		entry, _ = t.entries.LoadOrStore(size, sync.OnceValue(func() T { return compute(size) }))
	}
	return entry.(func() T)()
}

var (
	pis, ln2s, stirlingConstants table[Ball]
	tangentNumbers               table[[]*big.Int]
)

// Pi returns π, by the Chudnovskys' series.
func (p Prec) Pi() Ball {
	return p.Round(pis.get(int(p), func(size int) Ball {
		w := Prec(size + 32)
		run := w.Split(0, int64(w/47+2), 1, func(n int64) (up, down, weight Ball) {
			return w.Mul(Int(-(6*n+1)*(2*n+1)), Int(6*n+5)),
				w.Mul(w.PowInt(Int(n+1), 3), Int(640320*640320*640320/24)),
				Int(13591409 + 545140134*n)
		})
		return w.Div(w.Mul(Int(426880), w.Sqrt(Int(10005))), w.Div(run.T, run.Q).Widen(Int(1).Shift(-int(w))))
	}))
}

// ln2 is 3/4 of the sum of (-1)^n·n!²/(2^n·(2n+1)!).
func (p Prec) ln2() Ball {
	return p.Round(ln2s.get(int(p), func(size int) Ball {
		w := Prec(size + 32)
		run := w.Split(0, int64(w/3+2), 1, func(n int64) (up, down, weight Ball) { return Int(-n - 1), Int(8*n + 12), Int(3) })
		return w.Div(run.T, run.Q).Shift(-2).Widen(Int(1).Shift(-int(w)))
	}))
}

// halfLogTwoPi is the constant of Stirling's series.
func (p Prec) halfLogTwoPi() Ball {
	return p.Round(stirlingConstants.get(int(p), func(size int) Ball {
		w := Prec(size + 8)
		return w.Log(w.Pi().Shift(1)).Shift(-1)
	}))
}

// stirlingCoefficient is B(2k)/(2k·(2k-1)), from the tangent numbers 1, 2, 16, ...
func (p Prec) stirlingCoefficient(k int, tangents []*big.Int) Ball {
	below := p.Mul(p.Sub(Int(1).Shift(2*k), Int(1)), Int(int64(2*k-1)))
	c := p.Div(p.Round(Ball{mid: tangents[k-1]}), below).Shift(-2 * k)
	if k%2 == 0 {
		return c.Neg()
	}
	return c
}

// tangentsUpTo follows Brent and Harvey's recurrence.
func tangentsUpTo(count int) []*big.Int {
	t := []*big.Int{big.NewInt(1)}
	for k := 1; k < count; k++ {
		t = append(t, new(big.Int).Mul(t[k-1], big.NewInt(int64(k))))
	}
	var part, factor big.Int
	for k := 1; k < count; k++ {
		for j := k; j < count; j++ {
			part.Mul(t[j-1], factor.SetInt64(int64(j-k)))
			t[j].Add(t[j].Mul(t[j], factor.SetInt64(int64(j-k+2))), &part)
		}
	}
	return t
}
