package aggregate

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// Moments accumulates the mean, variance and range of numbers of any size.
type Moments struct {
	Count uint64
	// Sum and Squares are of (x - Centre) * scale. A centre among the items keeps the variance from cancelling, and
	// the scale, a power of two that follows from Least and Greatest, keeps it from overflow and underflow.
	Centre, Sum, Squares float64
	Least, Greatest      float64
	Extremes             Extremes
}

// Mean estimates the mean of independent items.
func Mean() Op[float64, Moments, Estimate] {
	return Op[float64, Moments, Estimate]{
		Add:   (*Moments).Add,
		Merge: (*Moments).Merge,
		Export: func(m *Moments, confidence float64) Estimate {
			return m.statistic().estimate(newCritical(confidence, m.Count))
		},
	}
}

// A Summary describes the items seen. Only its mean is an estimate with an interval.
type Summary struct {
	Mean            Estimate
	Variance, SD    float64 // over n-1; NaN below two items
	Least, Greatest float64 // NaN with no items
}

// Estimates lists the mean.
func (s Summary) Estimates() []Estimate { return []Estimate{s.Mean} }

// Summarize is Mean with the variance and range of the items.
func Summarize() Op[float64, Moments, Summary] {
	mean := Mean()
	return Op[float64, Moments, Summary]{
		Add: mean.Add, Merge: mean.Merge,
		Export: func(m *Moments, confidence float64) Summary {
			s := Summary{Mean: mean.Export(m, confidence), Least: m.Least, Greatest: m.Greatest}
			variance, scale := m.scaledVariance(), m.scale()
			s.Variance, s.SD = variance/scale/scale, math.Sqrt(variance)/scale
			if m.Count == 0 {
				s.Least, s.Greatest = math.NaN(), math.NaN()
			}
			return s
		},
	}
}

// Add folds in a batch.
func (m *Moments) Add(batch []float64) { m.add(batch, 0) }

// add folds in a batch whose last item comes repeats times more.
func (m *Moments) add(batch []float64, repeats int) {
	if len(batch) == 0 {
		return
	}
	if m.Count == 0 {
		if m.Centre = batch[0]; repeats > 0 {
			m.Centre = batch[len(batch)-1]
		}
		m.Least, m.Greatest = m.Centre, m.Centre
	}
	for ; len(batch) > largestBatch; batch = batch[largestBatch:] {
		m.addPiece(batch[:largestBatch], 0)
	}
	m.addPiece(batch, repeats)
}

func (m *Moments) addPiece(batch []float64, repeats int) {
	sum, squares, least, greatest := kernel.Moments(batch, m.Centre)
	m.Extremes.add(uint32(len(batch)+repeats), least, greatest, m.Count)
	if least < m.Least || greatest > m.Greatest {
		before := m.scale()
		m.Least, m.Greatest = min(m.Least, least), max(m.Greatest, greatest)
		if after := m.scale(); after != before {
			ratio := rescaling(before, after)
			m.Sum, m.Squares = float64(m.Sum*ratio), float64(m.Squares*ratio*ratio)
		}
	}
	if scale := m.scale(); scale != 1 {
		sum, squares = scaledMoments(batch, frame{m.Centre, scale})
	}
	if repeats > 0 {
		d := m.frame().of(batch[len(batch)-1])
		sum, squares = sum+float64(float64(repeats)*d), squares+float64(float64(repeats)*d*d)
	}
	m.Count += uint64(len(batch) + repeats)
	m.Sum += sum
	m.Squares += squares
}

// Merge folds in other moments, and moves the centre to the mean of both.
func (m *Moments) Merge(later *Moments) {
	if later.Count == 0 {
		return
	}
	if m.Count == 0 {
		*m = *later
		return
	}
	both := Moments{Count: m.Count + later.Count, Least: min(m.Least, later.Least), Greatest: max(m.Greatest, later.Greatest)}
	to := frame{m.Centre, both.scale()}
	offset := (m.moveTo(to).total() + later.moveTo(to).total()) / float64(both.Count)
	to.centre = (float64(to.centre*to.scale) + offset) / to.scale

	a, b := m.moveTo(to), later.moveTo(to)
	both.Centre, both.Sum = to.centre, a.total()+b.total()
	both.Squares = moveProducts(m.Squares, a, a) + moveProducts(later.Squares, b, b)
	both.Extremes = m.Extremes
	both.Extremes.merge(&later.Extremes)
	*m = both
}

func (m *Moments) scale() float64 { return scaleOf(m.Least, m.Greatest) }

// scaleOf brings items to a size whose differences square to normal numbers. It is 1 for all but extreme ones.
func scaleOf(least, greatest float64) float64 {
	switch {
	case greatest > 0x1p300 || least < -0x1p300:
		return 0x1p-600
	case greatest < 0x1p-300 && least > -0x1p-300 && (least != 0 || greatest != 0):
		return 0x1p600
	}
	return 1
}

func (m *Moments) frame() frame { return frame{m.Centre, m.scale()} }

func (m *Moments) mean() float64 {
	if m.Count == 0 || !finite(m.Sum) {
		return math.NaN()
	}
	scale := m.scale()
	return (float64(m.Centre*scale) + m.Sum/float64(m.Count)) / scale
}

func (m *Moments) scaledVariance() float64 { return max(scaledCovariance(m.Squares, m, m), 0) }

// scaledCovariance is the covariance of x and y, in their scales, from the sum of their products.
func scaledCovariance(products float64, x, y *Moments) float64 {
	if x.Count < 2 {
		return math.NaN()
	}
	n := float64(x.Count)
	return (products - float64(x.Sum*(y.Sum/n))) / (n - 1)
}

// statistic is the mean, with what its interval needs.
func (m *Moments) statistic() statistic {
	n, scale := float64(m.Count), m.scale()
	return statistic{
		count: m.Count, value: m.mean(),
		standardError: math.Sqrt(m.scaledVariance()/n) / scale,
		oneItem:       (float64(m.Greatest*scale) - float64(m.Least*scale)) / n / scale,
		floor:         math.Inf(-1), ceiling: math.Inf(1),
		tail: m.tail(), flat: m.Greatest-m.Least <= 4*ulp(m.Greatest), oneSigned: m.Least >= 0 || m.Greatest <= 0,
	}
}

func (m *Moments) tail() tail {
	t, x := m.Extremes.tail(m.Count), &m.Extremes
	widest := max(math.Float64frombits(uint64(x.Widest[0])<<codeShift), x.Greatest-x.Least)
	t.drift = t.ranks > 0 && 4*widest < m.Greatest-m.Least
	return t
}
