package aggregate

import (
	"math"
	"slices"
)

// Columns is a batch of samples, with a column for each quantity. The columns in use are equally long.
//
// An operation on Columns takes a slice of such batches, so a source emits []Columns{batch}.
type Columns [][]float64

// A Matrix accumulates the moments of several columns, and the co-moments of every pair.
type Matrix struct {
	Columns  []Moments
	Products []float64 // for each pair, the sum of products about the two centres, in the two scales
	// Where samples come in groups, each group has a size, and for each column a sum like that of its Moments.
	Sizes []uint64
	Sums  []float64
}

// pairIndex places the columns x > y in Products.
func pairIndex(x, y int) int { return x*(x-1)/2 + y }

func (m *Matrix) count() uint64 {
	if len(m.Columns) == 0 {
		return 0
	}
	return m.Columns[0].Count
}

func (m *Matrix) sums(column int) []float64 { return m.Sums[column*len(m.Sizes):][:len(m.Sizes)] }

// open gives an empty matrix its shape.
func (m *Matrix) open(width, groups int) {
	*m = Matrix{make([]Moments, width), make([]float64, pairIndex(width, 0)), make([]uint64, groups), make([]float64, groups*width)}
}

// add folds in a batch that is not empty, and belongs to one of so many groups, if there are any. Its last sample
// comes repeats times more.
func (m *Matrix) add(batch Columns, repeats, group, groups int) {
	if len(m.Columns) == 0 {
		m.open(len(batch), groups)
	}
	last := len(batch[0]) - 1
	for x := range m.Columns {
		column := &m.Columns[x]
		scale, sum := column.scale(), column.Sum
		column.add(batch[x], repeats)
		if after := column.scale(); after != scale {
			ratio := rescaling(scale, after)
			m.rescale(x, ratio)
			sum = float64(sum * ratio)
		}
		if groups > 0 {
			m.sums(x)[group] += column.Sum - sum
		}
		for y := range x {
			fx, fy := column.frame(), m.Columns[y].frame()
			products := crossProducts(batch[x], batch[y], fx, fy)
			if repeats > 0 {
				products += float64(float64(repeats) * fx.of(batch[x][last]) * fy.of(batch[y][last]))
			}
			m.Products[pairIndex(x, y)] += products
		}
	}
	if groups > 0 {
		m.Sizes[group] += uint64(len(batch[0]) + repeats)
	}
}

func (m *Matrix) rescale(x int, ratio float64) {
	for y := range m.Columns {
		if y != x {
			product := &m.Products[pairIndex(max(x, y), min(x, y))]
			*product = float64(*product * ratio)
		}
	}
	for group, sum := range m.sums(x) {
		m.sums(x)[group] = float64(sum * ratio)
	}
}

func (m *Matrix) merge(later *Matrix) {
	if len(later.Columns) == 0 {
		return
	}
	if len(m.Columns) == 0 {
		*m = Matrix{slices.Clone(later.Columns), slices.Clone(later.Products), slices.Clone(later.Sizes), slices.Clone(later.Sums)}
		return
	}
	type moves struct{ early, late move }
	moved := make([]moves, 0, 8)
	for x := range m.Columns {
		before, both := m.Columns[x], &m.Columns[x]
		both.Merge(&later.Columns[x])
		early, late := before.moveTo(both.frame()), later.Columns[x].moveTo(both.frame())
		for y, other := range moved {
			i := pairIndex(x, y)
			m.Products[i] = moveProducts(m.Products[i], other.early, early) + moveProducts(later.Products[i], other.late, late)
		}
		sums, laterSums := m.sums(x), later.sums(x)
		for g := range sums {
			sums[g] = early.part(sums[g], m.Sizes[g]) + late.part(laterSums[g], later.Sizes[g])
		}
		moved = append(moved, moves{early, late})
	}
	for g := range m.Sizes {
		m.Sizes[g] += later.Sizes[g]
	}
}

// scaledCovariance is that of two columns' items, in their scales.
func (m *Matrix) scaledCovariance(x, y int) float64 {
	if x == y {
		return m.Columns[x].scaledVariance()
	}
	x, y = min(x, y), max(x, y)
	return scaledCovariance(m.Products[pairIndex(y, x)], &m.Columns[x], &m.Columns[y])
}

// scaledError is the covariance of two columns' means, in their scales: from the spread between the groups if
// grouped, and else from that between the items.
func (m *Matrix) scaledError(x, y int, grouped bool) float64 {
	n := float64(m.count())
	if !grouped {
		return m.scaledCovariance(x, y) / n
	}
	meanX, meanY, sum := m.Columns[x].Sum/n, m.Columns[y].Sum/n, 0.0
	for g, size := range m.Sizes {
		sum = math.FMA(math.FMA(-meanX, float64(size), m.sums(x)[g]), math.FMA(-meanY, float64(size), m.sums(y)[g]), sum)
	}
	return betweenGroups(sum, m.filled()) / n / n
}

// filled is the number of groups that have samples.
func (m *Matrix) filled() (groups int) {
	for _, size := range m.Sizes {
		groups += int(min(size, 1))
	}
	return groups
}

// betweenGroups is the variance of a total, from the sum of the squared deviations of its groups.
func betweenGroups(squares float64, groups int) float64 {
	if groups < 2 {
		return math.NaN()
	}
	return squares * float64(groups) / float64(groups-1)
}

// CoMoments gives the covariance matrix, over n-1, of the first width columns. It is NaN below two samples.
func CoMoments(width int) Op[Columns, Matrix, [][]float64] {
	return Op[Columns, Matrix, [][]float64]{
		Add: func(m *Matrix, batches []Columns) {
			for _, batch := range batches {
				if width > 0 && len(batch[0]) > 0 {
					m.add(batch[:width], 0, 0, 0)
				}
			}
		},
		Merge: (*Matrix).merge,
		Export: func(m *Matrix, _ float64) [][]float64 {
			matrix := make([][]float64, width)
			for x := range matrix {
				matrix[x] = slices.Repeat([]float64{math.NaN()}, width)
				for y := range m.Columns {
					matrix[x][y] = m.scaledCovariance(x, y) / m.Columns[x].scale() / m.Columns[y].scale()
				}
			}
			return matrix
		},
	}
}
