package method

import (
	"context"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/vm"
)

// A Batch is samples that were computed together. It is valid until the next.
type Batch struct {
	Columns   [][]float64 // as vm.Machine.Run gives them
	Replicate int         // of Sobol points
	Weights   []float64   // of pushed samples
	Broken    *ir.Rule    // the first that a pushed sample broke, which got a weight of 0
}

// A Sampler computes a model's samples under one plan, on one goroutine.
type Sampler interface {
	// Seed starts the block that begins at a sample.
	Seed(seed, start uint64)
	// Sample is like vm.Machine.Run. Start is a multiple of the program's batch size.
	Sample(ctx context.Context, start uint64, n int) (Batch, error)
}

// NewSampler returns a sampler for the run with the given seed.
func (p *Plan) NewSampler(program *vm.Program, seed uint64) Sampler {
	switch p.Name {
	case Sobol, Rotated:
		return newLattice(program, seed, p.rotation)
	case Weighted:
		w := &weighing{rig: newRig(program, p.mixture.layout, program.Batch())}
		w.census = true
		w.pusher = newPusher(p.mixture, &w.stream, w.z)
		return w
	default:
		return independent{program.NewMachine()}
	}
}

type independent struct{ *vm.Machine }

func (i independent) Sample(ctx context.Context, start uint64, n int) (Batch, error) {
	columns, err := i.Run(ctx, start, n)
	return Batch{Columns: columns}, err
}

func (l *lattice) Sample(ctx context.Context, start uint64, n int) (Batch, error) {
	columns, err := l.run(ctx, start, n)
	return Batch{Columns: columns, Replicate: l.replicate}, err
}

type weighing struct {
	*rig
	stream kernel.Stream
	pusher *pusher
}

func (w *weighing) Seed(seed, start uint64) {
	const apart = 1 << 62 // from the machine's own draws
	w.stream.Seed(seed, start+apart)
	w.rig.Seed(seed, start)
}

func (w *weighing) Sample(ctx context.Context, start uint64, n int) (Batch, error) {
	w.amnesty.From = w.pusher.push(n)
	columns, err := w.run(ctx, start, n)
	w.blankUnread(n)
	w.pusher.weigh.run(n)
	weights := w.pusher.weights[:n]
	if w.amnesty.Rule != nil {
		for lane, failed := range w.amnesty.Failed[:n] {
			if failed {
				weights[lane] = 0
			}
		}
	}
	return Batch{Columns: columns, Weights: weights, Broken: w.amnesty.Rule}, err
}
