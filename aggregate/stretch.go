package aggregate

import "github.com/settle-engine/settle/internal/kernel"

// A stretch sums up the samples of some rungs of a ladder, about its point that is nearest to the pivot. Restating it
// from a nearer point adds terms of one sign, so nothing cancels.
type stretch struct{ count, sum, squares float64 }

func stretchOf(r *kernel.Rung) stretch { return stretch{r.Count, r.Sum, r.Squares} }

// from restates the sums from a centre that lies so far below the present one.
func (s stretch) from(below float64) stretch {
	sum := s.sum + float64(s.count*below)
	return stretch{s.count, sum, s.squares + float64(below*(s.sum+sum))}
}

func (s stretch) plus(other stretch) stretch {
	return stretch{s.count + other.count, s.sum + other.sum, s.squares + other.squares}
}

// A dealing is a batch on a ladder.
type dealing struct {
	rungs      []kernel.Rung
	from, upTo []stretch // the rungs from each on, and those before it
}

func (d *dealing) deal(s *rampSet, x []float64, pivot float64) {
	if len(d.rungs) < s.rungs {
		*d = dealing{make([]kernel.Rung, s.rungs), make([]stretch, s.rungs+1), make([]stretch, s.rungs+1)}
	}
	rungs := d.rungs[:s.rungs]
	s.ladder.Deal(rungs, x, pivot)
	d.from[s.rungs] = stretch{}
	sweep(d.from, rungs, len(rungs)-1, -1, pivot)
	if s.bottomless {
		sweep(d.upTo[1:], rungs, 0, 1, pivot)
	}
}

// sweep keeps the running total of the rungs from one end. Its centre moves with them until it reaches the pivot.
func sweep(totals []stretch, rungs []kernel.Rung, first, step int, pivot float64) {
	var total stretch
	i, centre := first, rungs[first].Centre
	for ; uint(i) < uint(len(rungs)) && centre != pivot; i += step {
		total, centre = stretchOf(&rungs[i]).plus(total.from(centre-rungs[i].Centre)), rungs[i].Centre
		totals[i] = total
	}
	for ; uint(i) < uint(len(rungs)); i += step {
		total = total.plus(stretchOf(&rungs[i]).from(rungs[i].Centre - pivot))
		totals[i] = total
	}
}
