package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

const (
	mostTurned     = 256 // normal draws
	mostDirections = 8
	slopeLanes     = 64
)

// A rotation turns a model's normal draws, which leaves their distribution as it is,
// so that the first Sobol dimensions run along the directions that matter most.
type rotation struct {
	dimensions []int       // of the normal draws
	mirrors    [][]float64 // unit vectors to reflect in, one for each direction, the last direction's first
}

// sobolDimension puts the draws that carry the directions first, and the others after them in order.
func (r *rotation) sobolDimension(d int) int {
	if r == nil {
		return d
	}
	carriers := r.dimensions[:len(r.mirrors)]
	place, carries := slices.BinarySearch(carriers, d)
	if carries {
		return place
	}
	return d + len(carriers) - place
}

// cost is in the units of ir.Region.Cost.
func (r *rotation) cost() int {
	if r == nil {
		return 0
	}
	return len(r.dimensions) * (4 + 3*len(r.mirrors))
}

// rotations proposes one along the main direction and, if others matter, one along those too.
func (p *pilot) rotations(dimensions []int, gauges []*gauge) ([]*rotation, error) {
	rows, err := p.slopes(dimensions, gauges)
	directions := principal(rows, min(mostDirections, len(dimensions)-1))
	var proposed []*rotation
	for _, count := range slices.Compact([]int{min(1, len(directions)), len(directions)}) {
		if count > 0 {
			proposed = append(proposed, &rotation{dimensions, mirrorsFor(directions[:count])})
		}
	}
	return proposed, err
}

// slopes lists gradients of the gauges at random points, each gauge's scaled to one size.
// A gauge that only jumps has none, and gives its regression on the inputs instead.
func (p *pilot) slopes(dimensions []int, gauges []*gauge) (rows [][]float64, err error) {
	const step = 0x1p-12
	p.reseed()
	normals(&p.stream, 1, p.z).run(slopeLanes)
	stream := p.freshStream()
	read := func() (values [][]float64, err error) {
		p.Seed(p.seed, stream) // the same draws wherever the inputs do not reach
		columns, err := p.evaluate(slopeLanes)
		for _, g := range gauges {
			values = append(values, make([]float64, slopeLanes))
			if columns != nil {
				g.read(values[len(values)-1], columns, p.amnesty.Failed)
			}
		}
		return values, err
	}
	base, err := read()
	gradients := make([][][]float64, len(gauges))
	for i := range gradients {
		gradients[i] = kernel.Vectors(slopeLanes, (len(dimensions)+kernel.Lanes-1)/kernel.Lanes*kernel.Lanes)
	}
	for j := 0; j < len(dimensions) && err == nil; j++ {
		z := p.z[dimensions[j]][:slopeLanes]
		before := slices.Clone(z)
		once(kernel.Add, z, z, scalar(step))
		var moved [][]float64
		moved, err = read()
		copy(z, before)
		for i := range gauges {
			for lane := range slopeLanes {
				gradients[i][lane][j] = moved[i][lane] - base[i][lane]
			}
		}
	}
	var z [][]float64
	var b *batch
	for i, g := range gauges {
		if err == nil && g.bounded() && b == nil {
			z, b, err = p.spread(2*trialSamples, 1)
		}
		if err != nil {
			return nil, err
		}
		if g.bounded() {
			values := g.readAll(b)
			gradients[i] = gradients[i][:1]
			for j, d := range dimensions {
				gradients[i][0][j] = kernel.Cross(values, z[d], total(values)/float64(len(values)), 0)
			}
		}
		rows = append(rows, normalized(gradients[i], len(dimensions))...)
	}
	return rows, nil
}

// normalized scales rows so that their squares add up to 1. It drops those that are 0 or not finite.
func normalized(padded [][]float64, length int) (rows [][]float64) {
	squares := 0.0
	for _, row := range padded {
		if size := dot(row[:length], row[:length]); size > 0 && size <= math.MaxFloat64 {
			rows, squares = append(rows, row[:length]), squares+size
		}
	}
	for _, row := range rows {
		scale(row, 1/math.Sqrt(squares))
	}
	return rows
}

func scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}

func addScaled(x []float64, factor float64, y []float64) {
	for i := range x {
		x[i] += float64(factor * y[i])
	}
}

// principal finds the directions along which the rows spread most, by power iteration, and takes each out of them.
func principal(rows [][]float64, most int) (directions [][]float64) {
	const iterations, negligible = 6, 1e-7
	for len(rows) > 0 && len(directions) < most {
		longest, left := rows[0], 0.0
		for _, row := range rows {
			if left += dot(row, row); dot(row, row) > dot(longest, longest) {
				longest = row
			}
		}
		if left < negligible {
			break
		}
		direction := longest
		for range iterations {
			next := make([]float64, len(direction))
			for _, row := range rows {
				addScaled(next, dot(row, direction), row)
			}
			scale(next, 1/math.Sqrt(dot(next, next)))
			direction = next
		}
		for _, row := range rows {
			addScaled(row, -dot(row, direction), direction)
		}
		directions = append(directions, direction)
	}
	return directions
}

// mirrorsFor gives Householder's reflections that carry the first axes onto the directions, up to sign.
func mirrorsFor(directions [][]float64) (mirrors [][]float64) {
	for axis, direction := range directions {
		mirror := slices.Clone(direction)
		for _, earlier := range mirrors {
			addScaled(mirror, -2*dot(mirror, earlier), earlier)
		}
		clear(mirror[:axis])
		mirror[axis] += math.Copysign(math.Sqrt(dot(mirror, mirror)), mirror[axis])
		scale(mirror, 1/math.Sqrt(dot(mirror, mirror)))
		mirrors = append(mirrors, mirror)
	}
	slices.Reverse(mirrors)
	return mirrors
}
