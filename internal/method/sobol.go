package method

import (
	"context"
	"math"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/vm"
)

// A lattice runs a model on Sobol points. Batches go to the replicates in turn.
type lattice struct {
	*vm.Machine
	points    *kernel.Sobol
	batch     uint64
	replicate int
	first     uint64

	// A rotation's normal draws are made ahead of the model, and turned together.
	rotation *rotation
	normals  [][]float64
	turn     kernel.Linear
}

func newLattice(program *vm.Program, seed uint64, r *rotation) *lattice {
	l := &lattice{points: kernel.NewSobol(seed), batch: uint64(program.Batch()), rotation: r}
	turned := map[int][]float64{}
	if r != nil {
		l.normals = kernel.Vectors(len(r.dimensions), program.Batch())
		l.turn.Reflect(l.normals, r.mirrors)
		for i, d := range r.dimensions {
			turned[d] = l.normals[i]
		}
	}
	l.Machine = program.Supplied(vm.Supplier{Dimension: func(d int, site vm.Site) vm.Fill {
		if z := turned[d]; z != nil {
			return fromNormal(site, z)
		}
		if d = r.sobolDimension(d); d >= kernel.SobolDimensions {
			return nil
		}
		return func(int) { l.points.Fill(site.Family, site.Dst, d, l.replicate, l.first, site.Scale, site.Shift) }
	}})
	return l
}

// run computes the batch that starts at a sample.
func (l *lattice) run(ctx context.Context, start uint64, n int) ([][]float64, error) {
	l.replicate = int(start / l.batch % kernel.SobolReplicates)
	l.first = start / l.batch / kernel.SobolReplicates * l.batch % kernel.SobolPoints
	for i, z := range l.normals {
		l.points.Fill(kernel.Normal, z, l.rotation.sobolDimension(l.rotation.dimensions[i]), l.replicate, l.first, 1, 0)
	}
	if l.rotation != nil {
		l.turn.Run(n)
	}
	return l.Run(ctx, start, n)
}

// A trial is what a few Sobol points show of each gauge.
type trial struct {
	// The variance of the mean of a replicate's points, times their number: for plain samples that is plain.
	sobol, plain []float64
}

func (p *pilot) trySobol(program *vm.Program, r *rotation, gauges []*gauge, samples uint64) (*trial, error) {
	l := newLattice(program, p.seed^p.freshStream(), r)
	l.Seed(p.seed, p.freshStream())
	sums, spreads := make([][kernel.SobolReplicates]float64, len(gauges)), make([]float64, len(gauges))
	values := make([]float64, l.batch)
	for start := uint64(0); start < samples; start += l.batch {
		columns, err := l.run(p.ctx, start, int(l.batch))
		if err != nil {
			return nil, p.ctx.Err() // the run itself reports a model's error
		}
		for i, g := range gauges {
			g.read(values, columns, nil)
			sums[i][l.replicate] += total(values)
			spreads[i] += variance(values)
		}
	}
	t := &trial{}
	for i := range gauges {
		t.sobol = append(t.sobol, variance(sums[i][:])/float64(samples/kernel.SobolReplicates))
		t.plain = append(t.plain, spreads[i]/float64(samples/l.batch))
	}
	return t, nil
}

// gain is the factor by which Sobol points cut the variance, for the gauge that gains least: it may hold the run up.
func (t *trial) gain() float64 {
	const most = 1e6 // beyond this the allowance for unseen samples sets the interval
	least := math.Inf(1)
	for i, plain := range t.plain {
		if plain > 0 {
			least = min(least, plain/(t.sobol[i]+plain/most))
		}
	}
	if math.IsInf(least, 1) {
		return 1 // nothing varied
	}
	return least
}
