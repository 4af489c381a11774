package aggregate

import (
	"math"
	"slices"
)

// A region is where several correlated means may truly lie, with a function of them to estimate.
type region struct {
	critical
	inputs      []statistic
	correlation func(i, j int) float64
	f           func(inputs []float64) float64
}

// Up to this many inputs every pair is probed together. Beyond it only neighbours are, to bound a look's cost.
const allPairsUpTo = 8

func (r *region) estimate() Estimate {
	if len(r.inputs) == 1 {
		point := make([]float64, 1)
		return through(r.inputs[0].estimate(r.critical), func(x float64) float64 {
			point[0] = x
			return r.f(point)
		})
	}

	e := Unknown()
	centre := make([]float64, len(r.inputs))
	known, bounded, someAllZero := true, true, false
	for i, s := range r.inputs {
		own := s.estimate(r.critical)
		centre[i], e.Count = own.Value, own.Count
		known, bounded = known && finite(own.Value), bounded && finite(own.Margin())
		someAllZero, e.Tentative = someAllZero || own.allZero(), e.Tentative || own.Tentative
		e.Signs = e.Signs.with(own.Signs)
		if own.Unreachable != "" {
			e.Unreachable = own.Unreachable
		}
		for _, note := range own.Notes {
			if !slices.Contains(e.Notes, note) {
				e.Notes = append(e.Notes, note)
			}
		}
	}
	if known {
		e.Value = plainNaN(r.f(centre))
	}
	switch {
	case !bounded:
	case finite(e.Value):
		r.bound(&e, centre)
	case !someAllZero && r.undefined(centre):
		e.Value, e.Unreachable = math.NaN(), undefinedFormula
	}
	return e
}

// bound sets the interval. Were f linear, the usual number of standard errors along its gradient would do. The more
// f bends, the less one gradient says, and the nearer that number goes to the radius that holds all the means at
// once. How far f leaves its tangent at the edges of that region is added.
func (r *region) bound(e *Estimate, centre []float64) {
	slopes := r.slopes(centre)
	weights := make([]float64, len(slopes))
	var slack, resolution float64
	for i, s := range r.inputs {
		weights[i] = slopes[i] * s.standardError
		slack += float64(math.Abs(slopes[i]) * s.slack(r.critical))
		resolution += float64(math.Abs(slopes[i]) * ulp(s.value))
	}
	_, standardError := r.steepest(weights)
	radius := r.radius()
	linear := float64(radius*standardError) + slack
	if !finite(linear) {
		return
	}

	var below, above float64
	point := make([]float64, len(centre))
	for _, edge := range r.edges(weights) {
		along := func(t float64) float64 { return r.f(r.place(point, centre, edge, t)) }
		e.Tentative = e.Tentative || !boundedWellBeyond(along, linear)
		low, high := image(func(t float64) float64 {
			value, tangent := along(t), 0.0
			for i, slope := range slopes {
				tangent = math.FMA(slope, point[i]-centre[i], tangent)
			}
			bend := value - e.Value - tangent
			below, above = max(below, -bend), max(above, bend)
			return value
		}, linear)
		if !finite(low) || !finite(high) {
			return
		}
	}

	bending := 0.0
	if bend := max(below, above); bend > 0 {
		bending = min(8*bend/linear, 1)
	}
	margin := math.FMA(math.FMA(bending*bending, radius-r.errors, r.errors), standardError, slack)
	e.Low, e.High, e.Resolution = e.Value-(margin+below), e.Value+(margin+above), resolution
	e.allowForRounding()
}

// radius is that of the region, in standard errors, widened for few samples as Student's t is.
func (r *region) radius() float64 {
	ball := ballRadius(r.confidence, len(r.inputs))
	if z := normalCritical(r.confidence); z > 0 {
		ball *= r.errors / z
	}
	return max(ball, r.errors)
}

// slopes is the gradient of f, taken over a standard error each way, since f may have a kink closer than that.
func (r *region) slopes(centre []float64) []float64 {
	slopes, point := make([]float64, len(centre)), slices.Clone(centre)
	for i, s := range r.inputs {
		step := s.standardError + s.slack(r.critical)
		from, to := s.clamp(s.value-step), s.clamp(s.value+step)
		if from < to {
			point[i] = to
			rise := r.f(point)
			point[i] = from
			slopes[i] = (rise - r.f(point)) / (to - from)
			point[i] = s.value
		}
	}
	return slopes
}

// steepest takes a sum of the inputs, each counted in its standard errors and weighted. It gives the standard error
// of that sum, and the likeliest move of each input, in its own standard errors, that raises the sum by one.
func (r *region) steepest(weights []float64) (direction []float64, standardError float64) {
	direction = make([]float64, len(weights))
	largest := max(slices.Max(weights), -slices.Min(weights)) // divided out, so that no square overflows
	if !(largest > 0) {
		return direction, largest
	}
	for j, weight := range weights {
		if weight == 0 {
			continue
		}
		for i := range direction {
			direction[i] = math.FMA(r.correlation(i, j), weight/largest, direction[i])
		}
	}
	variance := 0.0
	for i, weight := range weights {
		variance = math.FMA(direction[i], weight/largest, variance)
	}
	if variance < 0x1p-50 {
		// The inputs cancel, and what is left is rounding.
		clear(direction)
		return direction, float64(largest * 0x1p-25)
	}
	for i := range direction {
		direction[i] /= math.Sqrt(variance)
	}
	return direction, float64(largest * math.Sqrt(variance))
}

// edges lists moves from the centre to the edge of the region: as far as it goes along the gradient, along each
// input, along all at once, and along sums and differences of two.
func (r *region) edges(gradient []float64) [][]float64 {
	k, radius := len(r.inputs), r.radius()
	var edges [][]float64
	add := func(weights []float64) {
		edge, _ := r.steepest(weights)
		for i, s := range r.inputs {
			edge[i] = float64(edge[i] * radius * s.standardError)
			if weights[i] != 0 {
				edge[i] += math.Copysign(s.slack(r.critical), weights[i])
			}
		}
		edges = append(edges, edge)
	}
	add(gradient)
	if k > 2 {
		add(slices.Repeat([]float64{1}, k))
	}
	weights := make([]float64, k)
	for i := range k {
		weights[i] = 1
		add(weights)
		for j := i + 1; j < k && (k <= allPairsUpTo || j == i+1); j++ {
			for _, weights[j] = range [...]float64{1, -1} {
				add(weights)
			}
			weights[j] = 0
		}
		weights[i] = 0
	}
	return edges
}

// place sets point to t times the way from the centre to an edge, and returns it.
func (r *region) place(point, centre, edge []float64, t float64) []float64 {
	for i := range r.inputs {
		point[i] = r.inputs[i].clamp(math.FMA(t, edge[i], centre[i]))
	}
	return point
}

// undefined reports whether f is NaN or infinite all over the region, and well beyond.
func (r *region) undefined(centre []float64) bool {
	point := make([]float64, len(centre))
	for _, edge := range r.edges(make([]float64, len(centre))) {
		if !nowhereFinite(func(t float64) float64 { return r.f(r.place(point, centre, edge, t)) }) {
			return false
		}
	}
	return true
}
