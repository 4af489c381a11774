package method

import (
	"context"
	"errors"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/vm"
)

const (
	pilotLanes  = 256
	pilotStream = 1 << 63 // no block starts this late, so a pilot's draws are its own
)

// A flight is what the pilots of one seed share.
type flight struct {
	ctx  context.Context // of the call in progress
	seed uint64
	next uint64 // the number of the next stream
}

// A pilot runs trial samples, none of which enters a result.
type pilot struct {
	*rig
	*flight
	stream kernel.Stream
	width  int // the number of the program's columns
	ran    int // samples so far

	// The stretched samples of the survey, whose hits a search must not lose.
	stretched [][]float64
	scouted   *batch
}

// A batch is a pilot's samples, kept.
type batch struct {
	columns [][]float64
	failed  []bool
	broken  *ir.Rule // the first rule that a sample broke
}

func newBatch(width, n int) *batch {
	return &batch{columns: kernel.Vectors(width, n), failed: make([]bool, n)}
}

func (f *flight) newPilot(program *vm.Program, l *layout, width int) *pilot {
	p := &pilot{rig: newRig(program, l, pilotLanes), flight: f, width: width}
	p.reseed()
	return p
}

func (f *flight) freshStream() uint64 {
	f.next++
	return pilotStream + f.next
}

// reseed gives the pilot and its machine new draws.
func (p *pilot) reseed() {
	p.stream.Seed(p.seed, p.freshStream())
	p.Seed(p.seed, p.freshStream())
}

// evaluate runs the model on the rig's inputs. Its columns are nil if the batch took too long.
func (p *pilot) evaluate(n int) ([][]float64, error) {
	p.ran += n
	columns, err := p.run(p.ctx, 0, n)
	if _, gaveUp := errors.AsType[*vm.Failure](err); gaveUp {
		return nil, nil
	}
	return columns, err
}

// collect runs the model on given inputs, by dimension, whose number is a multiple of pilotLanes.
func (p *pilot) collect(z [][]float64) (*batch, error) { return p.runOn(z, func(int) {}) }

// collectAndBlank also sets the inputs that went unread to NaN.
func (p *pilot) collectAndBlank(z [][]float64) (*batch, error) {
	return p.runOn(z, func(at int) {
		p.blankUnread(pilotLanes)
		for d := len(p.fixed); d < len(z); d++ {
			copy(z[d][at:], p.z[d])
		}
	})
}

func (p *pilot) runOn(z [][]float64, afterRun func(at int)) (*batch, error) {
	n := len(z[0])
	b := newBatch(p.width, n)
	for at := 0; at < n; at += pilotLanes {
		for d := range z {
			x := z[d][at : at+pilotLanes]
			whereRead(p.z[d], x, x)
		}
		columns, err := p.evaluate(pilotLanes)
		afterRun(at)
		switch {
		case err != nil:
			return nil, err
		case columns == nil:
			copy(b.failed[at:], slices.Repeat([]bool{true}, pilotLanes))
			continue
		case b.broken == nil:
			b.broken = p.amnesty.Rule
		}
		for c := range b.columns {
			copy(b.columns[c][at:], columns[c])
		}
		copy(b.failed[at:], p.amnesty.Failed[:pilotLanes])
	}
	return b, nil
}

// spread draws n inputs whose normal values are stretched by a factor, and runs the model on them.
func (p *pilot) spread(n int, factor float64) ([][]float64, *batch, error) {
	z := kernel.Vectors(len(p.z), n)
	normals(&p.stream, factor, z).run(n)
	b, err := p.collect(z)
	return z, b, err
}

// widened gives inputs of fewer dimensions plain values in the rest.
func (p *pilot) widened(z [][]float64) [][]float64 {
	rest := kernel.Vectors(len(p.z)-len(z), len(z[0]))
	normals(&p.stream, 1, rest).run(len(z[0]))
	return slices.Concat(z, rest)
}

// deepLayout has dimensions for as many passes through random loops as a rare event may take.
func (p *pilot) deepLayout() (*layout, error) {
	draws := make([]int, len(p.places))
	p.census = true
	defer func() { p.census = false }()
	for _, sd := range []float64{1, stretch}[:min(2*len(p.places), 2)] {
		normals(&p.stream, sd, p.z).run(pilotLanes)
		if _, err := p.evaluate(pilotLanes); err != nil {
			return nil, err
		}
		for i, place := range p.places {
			slices.Sort(place.counts)
			usual, most := int(place.counts[pilotLanes/2]), int(place.counts[pilotLanes-1])
			if sd == 1 && most > 1 { // stretching does not lengthen a loop that its own draws end
				most += 10 * (most - usual)
			}
			draws[i] = max(draws[i], most)
		}
	}
	return p.deepened(draws), nil
}

func (b *batch) failures() (count int) {
	for _, failed := range b.failed {
		if failed {
			count++
		}
	}
	return count
}
