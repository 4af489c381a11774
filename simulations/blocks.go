package simulations

import (
	"errors"

	"github.com/settle-engine/settle/internal/vm"
	"github.com/settle-engine/settle/pipeline"
)

// inBatches runs a block a batch at a time. A sample's failure becomes the block's fault.
func inBatches(b pipeline.Block, size int, run func(start uint64, n int) error) (err error) {
	batch := uint64(size)
	for done := uint64(0); done < b.Count && err == nil; done += batch {
		err = run(b.Start+done, int(min(batch, b.Count-done)))
	}
	if failure, ok := errors.AsType[*vm.Failure](err); ok {
		return &pipeline.Fault{Message: failure.Error()}
	}
	return err
}

// layout sizes blocks by the work that the program states: the first take some microseconds, the largest some milliseconds.
func (m *Model) layout() pipeline.Layout {
	// In the units of Cost. A block must outweigh making and merging its accumulator.
	leastWork, mostWork := uint64(len(m.lowered.Statistics))<<17, uint64(1<<28)
	cost, batch := uint64(m.lowered.Program.Body.Cost()+1), uint64(m.sampled.Batch())
	layout := pipeline.Layout{First: 1 << 11, Largest: 1 << 20}
	for layout.First > batch && layout.First*cost > 2*leastWork {
		layout.First /= 2
	}
	for layout.Largest > layout.First && layout.Largest*cost > mostWork {
		layout.Largest /= 2
	}
	return layout
}
