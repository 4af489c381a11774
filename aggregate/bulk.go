package aggregate

import (
	"math"
	"math/bits"
	"slices"
)

// A Sample is a value that is not NaN, on its way to a bin.
type Sample struct {
	X, Weight float64
	Group     uint8
}

// A census marks the occupied ones among some cells in a row.
type census [censusCells / 64]uint64

const censusCells, mostAtOnce = 1 << 11, 512

func (c *census) mark(cell uint64) { c[cell/64%uint64(len(c))] |= 1 << (cell % 64) }

// occupied counts the occupied cells, were they 2^wider times as wide. That is at most 64 times.
func (c *census) occupied(wider int) (count int) {
	firsts := math.MaxUint64 / (^uint64(0) >> (64 - 1<<wider))
	for _, word := range c {
		for step := range wider {
			word |= word >> (1 << step)
		}
		count += bits.OnesCount64(word & firsts)
	}
	return count
}

// addAll is add for each sample. Where they are many and evenly spread, it finds their bins without a search.
func (g *Grid) addAll(samples []Sample, f filing, most int) {
	const leastForCensus = 48
	for ; len(samples) > mostAtOnce; samples = samples[mostAtOnce:] {
		g.addAll(samples[:mostAtOnce], f, most)
	}
	if len(samples) >= leastForCensus && g.addByCensus(samples, f, most) {
		return
	}
	if len(g.Bins) == 0 && len(samples) > 0 {
		g.begin(samples[:min(len(samples), most)], f)
		samples = samples[min(len(samples), most):]
	}
	for _, s := range samples {
		f.group = int(s.Group)
		g.add(s.X, heapOf(s.Weight), f, most)
	}
}

// begin fills an empty grid with samples that are too few to crowd it.
func (g *Grid) begin(samples []Sample, f filing) {
	cells := make([]uint64, len(samples))
	for i, s := range samples {
		cells[i] = g.cell(s.X)
	}
	slices.Sort(cells)
	cells = slices.Compact(cells)
	g.spread(len(cells), f.width(), nil)
	for _, s := range samples {
		at, _ := slices.BinarySearch(cells, g.cell(s.X))
		f.group = int(s.Group)
		g.Bins[at].add(s.X+0, heapOf(s.Weight), f)
	}
}

func (g *Grid) addByCensus(samples []Sample, f filing, most int) bool {
	var room [mostAtOnce + mostBars]uint64
	marks, low, high := room[:0], uint64(math.MaxUint64), uint64(0)
	for i := range samples {
		mark := g.Ruler.mark(samples[i].X)
		marks, low, high = append(marks, mark), min(low, mark), max(high, mark)
	}
	for i := range g.Bins {
		mark := g.Ruler.mark(g.Bins[i].Least)
		marks, low, high = append(marks, mark), min(low, mark), max(high, mark)
	}
	// The first cell is a multiple of 64, so that wider cells do not straddle the census's words.
	shift := max(int(g.Shift), bits.Len64((high-low)/(censusCells-65)))
	first := low >> shift &^ 63
	var taken census
	for _, mark := range marks {
		taken.mark(mark>>(shift&63) - first)
	}
	wider := 0
	for taken.occupied(wider) > most {
		wider++
	}
	if wider == 0 && shift > int(g.Shift) {
		return false // narrower cells may be few enough too
	}
	g.coarsen(uint8(shift+wider), f.scale)
	first >>= wider

	var binOf [censusCells]uint8
	count, last := 0, -1
	for w, word := range &taken {
		for ; word != 0; word &= word - 1 {
			if cell := (64*w + bits.TrailingZeros64(word)) >> wider; cell != last {
				binOf[cell], last = uint8(count), cell
				count++
			}
		}
	}
	find := func(mark uint64) uint8 { return binOf[(mark>>(g.Shift&63)-first)%censusCells] }
	if count > len(g.Bins) {
		g.spread(count, f.width(), find)
	}
	for i := range samples {
		s := &samples[i]
		f.group = int(s.Group)
		g.Bins[find(marks[i])].add(s.X+0, heapOf(s.Weight), f)
	}
	return true
}

// spread moves the bins to their places among so many, and leaves the others empty.
func (g *Grid) spread(count, width int, find func(mark uint64) uint8) {
	own := len(g.Bins)
	g.Bins = append(g.Bins, make([]Bin, count-own)...)
	for i := own - 1; i >= 0; i-- {
		if to := int(find(g.Ruler.mark(g.Bins[i].Least))); to != i {
			g.Bins[to], g.Bins[i] = g.Bins[i], Bin{}
		}
	}
	if width == 0 {
		return
	}
	groups := make([]float64, (count-own)*width)
	for i := range g.Bins {
		if b := &g.Bins[i]; b.Mass == 0 {
			b.Groups, groups = groups[:width:width], groups[width:]
		}
	}
}
