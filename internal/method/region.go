package method

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/lang/ir"
)

// A witness is points from within an event, as one climb found them.
type witness struct {
	chance float64
	points [][]float64 // by dimension, then lane; NaN where unread
	sizes  []float64   // of a gauge there
}

// mass is the event's part of the gauge's mean size.
func (w witness) mass() float64 { return w.chance * total(w.sizes) / pilotLanes }

// A region is a rare event that bears on a gauge.
//
// The lanes of a climb may all end in a sliver of it, such as one of many windows.
// So lobes are shaped by one climb, and judged by the points of another.
type region struct {
	gauge *gauge
	lead  ir.Lead
	witness

	surely float64 // the lesser of the climbs' chances
	alone  bool    // no second climb found it, so no lobe is trusted to cover it

	shape           witness
	least, greatest []float64 // of each input, over many more points than the shape's
}

// measured reads the gauge at a climb's points.
func (c *climber) measured(g *gauge) (witness, *batch, error) {
	points := kernel.Vectors(len(c.points), pilotLanes)
	for d, x := range c.points {
		copy(points[d], x)
	}
	b, err := c.collectAndBlank(points)
	if err != nil {
		return witness{}, nil, err
	}
	w := witness{c.chance, points, g.readAll(b)}
	once(kernel.Abs, w.sizes, w.sizes)
	return w, b, nil
}

// explore wanders through the region that the climb has found, to learn its extent, and then climbs to it anew.
func (c *climber) explore(r *region) (err error) {
	const steps = 4
	r.least, r.greatest = slices.Repeat(scalar(math.Inf(1)), len(c.z)), slices.Repeat(scalar(math.Inf(-1)), len(c.z))
	for range chainSteps(len(c.z)) / steps / 2 {
		if err := c.wander(steps); err != nil {
			return err
		}
		for d, x := range c.points {
			_, _, least, greatest := kernel.Moments(x, 0)
			r.least[d], r.greatest[d] = min(r.least[d], least), max(r.greatest[d], greatest)
		}
	}
	if r.shape, _, err = c.measured(r.gauge); err != nil {
		return err
	}
	r.witness, r.surely, r.alone = r.shape, c.chance, true
	for try := 0; try < 2 && r.alone && err == nil; try++ {
		second := c.newClimber(c.measure)
		var end ending
		if end, err = second.climb(c.chance/1000, math.MaxInt); end == found && err == nil {
			r.witness, _, err = second.measured(r.gauge)
			r.chance, r.surely, r.alone = (c.chance+second.chance)/2, min(c.chance, second.chance), false
		}
	}
	return err
}

// lobes covers the region with a box, if it fills much of one, and with normal curves where it is not a narrow window.
// Their shares add up to 1.
func (r *region) lobes(m *mixture) []lobe {
	box, curves, volume, windows := lobe{share: 0.75, fixed: true}, lobe{share: 0.25, fixed: true}, 1.0, 1.0
	for d := range r.points {
		if s := newSpan(d, r.least[d], r.greatest[d], 0.03); s.chance < 0.9 {
			box.spans, volume = append(box.spans, s), volume*s.chance
		}
		if s := newSpan(d, r.least[d], r.greatest[d], 0.5); s.chance < 0.1 && s.interior() {
			curves.spans, windows = append(curves.spans, s), windows*s.chance
		}
	}
	// Less room than the region needs means that the lanes are stuck in a sliver of it.
	const doubt = 30 // of the chance, at worst
	if windows < r.chance/doubt {
		curves.spans = nil
	}
	f := newFitter(m, r.shape.points)
	curves.axes = slices.DeleteFunc(f.axesOf(r.shape.sizes), func(a axis) bool {
		return slices.ContainsFunc(curves.spans, func(s span) bool { return s.dimension == a.dimension })
	})
	if volume < r.chance/doubt || volume > r.chance*doubt {
		curves.share = 1
		return []lobe{curves}
	}
	return []lobe{box, curves}
}

// weights are those of the region's points under a mixture, or under plain sampling if that is nil.
func (r *region) weights(m *mixture) []float64 {
	if m == nil {
		return slices.Repeat(scalar(1), pilotLanes)
	}
	if r.alone {
		return slices.Repeat(scalar(1/m.plain), pilotLanes)
	}
	p := newPusher(m, new(kernel.Stream), r.points)
	p.weigh.run(pilotLanes)
	return p.weights
}

// meanSquare is the region's part of the mean square of the weighted gauge.
func (r *region) meanSquare(m *mixture) float64 {
	weighted := r.weights(m)
	once(kernel.Mul, weighted, weighted, r.sizes)
	return r.chance * dot(weighted, r.sizes) / pilotLanes
}

// A Wait is a range of sample counts at which the estimates of a statistic cannot be trusted:
// their intervals are narrow enough for a known region to matter, and the run may not have met it yet.
type Wait struct {
	Statistic   int
	From, Until uint64
}

// waits holds a run back for the region, and for the parts of it that a mixture covers worst.
// Noticed gives the sample count from which leaving out so much of the gauge's mean would matter.
func (r *region) waits(m *mixture, noticed func(mass float64) float64) (waits []Wait) {
	const enough = 10 // hits
	weights, order := r.weights(m), make([]int, pilotLanes)
	for lane := range order {
		order[lane] = lane
	}
	worth := func(lane int) float64 { return r.sizes[lane] * weights[lane] }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(worth(j), worth(i)) })
	for usual := -1.0; len(order) >= 8; order = order[:len(order)/2] {
		if worth(order[len(order)/2]) <= 4*usual {
			continue // these are like the rest
		}
		usual = worth(order[len(order)/2])
		var mass, rate float64
		for _, lane := range order {
			mass, rate = mass+r.chance*r.sizes[lane]/pilotLanes, rate+r.surely/weights[lane]/pilotLanes
		}
		if until := min(enough/rate, 1<<62); until > max(noticed(mass), LeastCount) {
			waits = append(waits, Wait{r.gauge.index, uint64(noticed(mass)), uint64(until)})
		}
	}
	return waits
}

// beside says when a mass is noticed among independent samples of a variance: at a third of their standard error.
func beside(variance float64) func(mass float64) float64 {
	return func(mass float64) float64 { return variance / mass / mass / 9 }
}
