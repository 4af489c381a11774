package aggregate

// A digest sums up a batch whose items are not at hand.
type digest struct {
	count                int
	centre, sum, squares float64 // the sums are of x - centre
	least, greatest      float64
}

// digestOfTwo is that of so many items, which are hit so many times and else miss.
func digestOfTwo(count, hits int, miss, hit float64) digest {
	if 2*hits > count {
		hits, miss, hit = count-hits, hit, miss
	}
	if hits == 0 {
		return digest{count: count, centre: miss, least: miss, greatest: miss}
	}
	sum := float64(float64(hits) * (hit - miss))
	return digest{count, miss, sum, float64(sum * (hit - miss)), min(miss, hit), max(miss, hit)}
}

// take folds in a digest of the only column. It declines items so extreme that the sums may have lost digits.
func (m *Matrix) take(d *digest, group, groups int) bool {
	if len(m.Columns) == 0 {
		m.open(1, groups)
	}
	c := &m.Columns[0]
	if c.scale() != 1 || !finite(d.squares) {
		return false
	}
	if c.Count == 0 || d.least < c.Least || d.greatest > c.Greatest {
		if scaleOf(d.least, d.greatest) != 1 {
			return false
		}
		if c.Count == 0 {
			c.Centre, c.Least, c.Greatest = d.centre, d.least, d.greatest
		}
		c.Least, c.Greatest = min(c.Least, d.least), max(c.Greatest, d.greatest)
	}
	c.Extremes.add(uint32(d.count), d.least, d.greatest, c.Count)
	moved := stretch{float64(d.count), d.sum, d.squares}.from(d.centre - c.Centre)
	c.Count, c.Sum, c.Squares = c.Count+uint64(d.count), c.Sum+moved.sum, c.Squares+moved.squares
	if groups > 0 {
		m.Sums[group] += moved.sum
		m.Sizes[group] += uint64(d.count)
	}
	return true
}
