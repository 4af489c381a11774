package sources

import (
	"context"
	"iter"
	"math/bits"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/pipeline"
)

// SobolReplicates is the number of independent replicates that Sobol deals its samples to.
const SobolReplicates = kernel.SobolReplicates

// Sobol is an infinite source of samples at scrambled Sobol points, which cover their space more evenly than random
// ones. Each call of sample sets all the values of one sample, and takes all its randomness from p. It runs on many
// goroutines at once, and must keep neither argument.
//
// An item is a batch of one replicate. It has a column for each value, and then one whose only element is the
// replicate's number. The points of a replicate are not independent: their precision shows in how replicates differ.
// Read them with an [aggregate.Design] that has SobolReplicates groups, and that column as its GroupColumn.
func Sobol(values int, sample func(p *Point, values []float64)) pipeline.Stage[aggregate.Columns] {
	return pipeline.ReadFrom(pipeline.Source[aggregate.Columns]{
		Layout: pipeline.Layout{First: SobolReplicates * kernel.Lanes, Largest: 1 << 18},
		Open: func() pipeline.Reader[aggregate.Columns] {
			p, row := &Point{points: kernel.NewSobol(0), spare: newRand()}, make([]float64, values)
			columns := append(kernel.Vectors(values, batchSize), []float64{0})
			item := []aggregate.Columns{columns}
			return func(_ context.Context, b pipeline.Block, emit func([]aggregate.Columns) error) error {
				p.points.Seed(b.Seed)
				p.spare.seed(b.Seed, b.Start)
				for batch := range sobolBatches(b) {
					p.batch, columns[values][0] = batch, float64(batch.replicate)
					p.serial++
					for c := range row {
						columns[c] = columns[c][:batch.count]
					}
					for p.lane = range batch.count {
						p.dimension = 0
						sample(p, row)
						for c, value := range row {
							columns[c][p.lane] = value
						}
					}
					if err := emit(item); err != nil {
						return err
					}
				}
				return nil
			}
		},
	})
}

// A sobolBatch is count points of one replicate.
type sobolBatch struct {
	first            uint64
	replicate, count int
}

// sobolBatches gives every replicate the same points of a block, but for one in a block that is cut short.
func sobolBatches(b pipeline.Block) iter.Seq[sobolBatch] {
	return func(yield func(sobolBatch) bool) {
		for replicate := range uint64(SobolReplicates) {
			share := (b.Count + SobolReplicates - 1 - replicate) / SobolReplicates
			for done := uint64(0); done < share; done += batchSize {
				if !yield(sobolBatch{b.Start/SobolReplicates + done, int(replicate), int(min(batchSize, share-done))}) {
					return
				}
			}
		}
	}
}

// A Point gives the coordinates of one Sobol point, a dimension for each call. Early dimensions are the most even, so
// draw first what matters most, and in the same order in every sample. Past 1,024 calls the numbers are pseudo-random.
type Point struct {
	points          *kernel.Sobol
	spare           *Rand
	batch           sobolBatch
	serial          uint64 // counts batches
	lane, dimension int
	drawn           [kernel.Exponential + 1][]coordinates // by distribution and dimension
}

// coordinates holds one dimension of the batch with a serial number.
type coordinates struct {
	serial uint64
	values []float64
}

// Float64 is uniform between 0 and 1, and is never either.
func (p *Point) Float64() float64 { return p.next(kernel.Uniform, &p.spare.uniforms) }

// NormFloat64 is normal, with mean 0 and standard deviation 1.
func (p *Point) NormFloat64() float64 { return p.next(kernel.Normal, &p.spare.normals) }

// ExpFloat64 is exponential, with mean 1.
func (p *Point) ExpFloat64() float64 { return p.next(kernel.Exponential, &p.spare.lifetimes) }

func (p *Point) next(d kernel.Draw, spare *supply) float64 {
	if p.dimension == kernel.SobolDimensions {
		return spare.take((*supply).restock)
	}
	for len(p.drawn[d]) <= p.dimension {
		p.drawn[d] = append(p.drawn[d], coordinates{})
	}
	c := &p.drawn[d][p.dimension]
	if c.serial != p.serial {
		if c.serial = p.serial; c.values == nil {
			c.values = make([]float64, batchSize)
		}
		aligned := max(kernel.Lanes, 1<<bits.Len(uint(p.batch.count-1)))
		p.points.Fill(d, c.values[:aligned], p.dimension, p.batch.replicate, p.batch.first, 1, 0)
	}
	p.dimension++
	return c.values[p.lane]
}
