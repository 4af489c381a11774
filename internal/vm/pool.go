package vm

import "github.com/settle-engine/settle/internal/kernel"

// A draw of a few lanes costs as much as one of a hundred, so the last samples in a loop take theirs from a pool.
const poolLanes, fewLanes = 256, 64

type distribution struct {
	family       kernel.Draw
	scale, shift float64
}

// A pool holds draws of one distribution. Seed empties it, so a block's draws are its own.
type pool struct {
	draws  []float64
	refill kernel.Call
	left   int
}

// pooled fills a site from a pool if the batch is thin, and otherwise directly.
func (m *Machine) pooled(site Site, directly block) step {
	var p *pool
	return step{action: func(n int) error {
		if n > fewLanes {
			return directly.run(n)
		}
		if p == nil {
			p = m.pool(distribution{site.Family, site.Scale, site.Shift})
		}
		if p.left < n {
			p.refill.Run(poolLanes)
			p.left = poolLanes
		}
		// Whole rows, lest a leftover in a spare lane send a later kernel down its slow path.
		rows := (n + kernel.Lanes - 1) &^ (kernel.Lanes - 1)
		copy(site.Dst[:rows], p.draws[poolLanes-p.left:])
		p.left -= n
		return nil
	}}
}

func (m *Machine) pool(d distribution) *pool {
	if m.pools[d] == nil {
		draws := kernel.Vectors(1, poolLanes)[0]
		m.pools[d] = &pool{draws: draws, refill: kernel.BindDraw(d.family, &m.stream, draws, []float64{d.scale}, []float64{d.shift})}
	}
	return m.pools[d]
}
