package aggregate

import "github.com/settle-engine/settle/internal/kernel"

// A frame measures an item x as (x - centre) * scale.
type frame struct{ centre, scale float64 }

func (f frame) of(x float64) float64 { return float64(x*f.scale) - float64(f.centre*f.scale) }

// A move restates the sums of some items in another frame, where a measure d becomes d*ratio + shift.
type move struct {
	count, ratio, shift float64
	sum                 float64 // of d*ratio
}

func (m *Moments) moveTo(to frame) move {
	ratio := rescaling(m.scale(), to.scale)
	return move{
		count: float64(m.Count), ratio: ratio, sum: float64(m.Sum * ratio),
		shift: float64(m.Centre*to.scale) - float64(to.centre*to.scale),
	}
}

// total is the sum of the measures after the move.
func (m move) total() float64 { return m.sum + float64(m.count*m.shift) }

// part restates the sum of the measures of some of the items.
func (m move) part(sum float64, count uint64) float64 {
	return float64(sum*m.ratio) + float64(float64(count)*m.shift)
}

// moveProducts restates the sum of the products of two columns' measures.
func moveProducts(products float64, x, y move) float64 {
	return float64(products*x.ratio*y.ratio) + float64(x.shift*y.total()) + float64(y.shift*x.sum)
}

// rescaling is the factor from one scale to the next. As items come the scale can only fall, but for sums of
// nothing but zeros, which need no factor.
func rescaling(from, to float64) float64 { return min(to/from, 1) }

// Extreme items are measured into a buffer of this size before the kernels see them.
const measureChunk = 256

// measure writes the measures of as many items as fit into buffer, and returns them and the remaining items.
func (f frame) measure(buffer, items []float64) (measures, rest []float64) {
	measures = buffer[:min(len(buffer), len(items))]
	for i := range measures {
		measures[i] = f.of(items[i])
	}
	return measures, items[len(measures):]
}

func scaledMoments(items []float64, f frame) (sum, squares float64) {
	buffer := make([]float64, measureChunk)
	for len(items) > 0 {
		var measures []float64
		measures, items = f.measure(buffer, items)
		s, q, _, _ := kernel.Moments(measures, 0)
		sum, squares = sum+s, squares+q
	}
	return sum, squares
}

// crossProducts sums the products of the measures of x and y.
func crossProducts(x, y []float64, fx, fy frame) (sum float64) {
	if fx.scale == 1 && fy.scale == 1 {
		return kernel.Cross(x, y, fx.centre, fy.centre)
	}
	buffer := make([]float64, 2*measureChunk)
	for len(x) > 0 {
		var dx, dy []float64
		dx, x = fx.measure(buffer[:measureChunk], x)
		dy, y = fy.measure(buffer[measureChunk:], y)
		sum += kernel.Cross(dx, dy, 0, 0)
	}
	return sum
}
