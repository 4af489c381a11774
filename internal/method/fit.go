package method

import (
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

const (
	mostLobes  = 28  // that are fitted
	spikeShare = 0.1 // at least
	wideShare  = 0.05
)

// A fitter shapes a mixture to weighted points, by expectation and maximisation.
type fitter struct {
	*mixture
	z       [][]float64 // NaN where unread
	filled  [][]float64 // z, with 0 for NaN
	mass    []float64   // of each point; they add up to 1
	ratios  [][]float64 // of each lobe's density to the standard one, at each point
	spikes  []float64
	density []float64 // of the whole mixture, likewise
	part    []float64
	spare   []float64
}

func newFitter(m *mixture, z [][]float64) *fitter {
	v := kernel.Vectors(5, len(z[0]))
	f := &fitter{mixture: m, z: z, mass: v[0], spikes: v[1], density: v[2], part: v[3], spare: v[4]}
	f.filled = slices.Concat(z[:len(m.fixed)], kernel.Vectors(len(z)-len(m.fixed), len(z[0])))
	for d := len(m.fixed); d < len(z); d++ {
		whereRead(f.filled[d], z[d], z[d])
	}
	return f
}

// fit improves on a mixture's lobes, and adds one wherever points are poorly covered.
func fit(m *mixture, z [][]float64, mass []float64) {
	f, sum := newFitter(m, z), total(mass)
	for i := range mass {
		f.mass[i] = mass[i] / sum
	}
	m.spikeDensity(f.spikes, f.spare, z).run(len(mass))
	if !slices.ContainsFunc(m.lobes, func(l lobe) bool { return !l.fixed }) {
		m.lobes = append(m.lobes, lobe{share: f.free(), axes: f.axesOf(f.mass)})
		m.spike = spikeShare
	}
	for _, l := range m.lobes {
		f.ratios = append(f.ratios, f.ratio(l))
	}
	f.refine(2)
	if len(z) > 2 && !slices.ContainsFunc(m.lobes, func(l lobe) bool { return l.tilted }) {
		copy(f.part, f.mass)
		if f.grow(true) {
			f.refine(2)
		}
	}
	tried := map[int]bool{}
	for misses := 0; misses < 3 && !m.crowded(); misses++ {
		if f.nearby(f.worstCovered(tried)); f.grow(false) {
			misses = -1
		}
	}
	f.refine(3)
}

// crowded reports whether the fit found so many regions that the chains may have missed some.
func (m *mixture) crowded() bool {
	fitted := 0
	for _, l := range m.lobes {
		if !l.fixed {
			fitted++
		}
	}
	return fitted >= mostLobes
}

// free is the share that fitting may deal out.
func (m *mixture) free() float64 {
	free := 1 - m.plain - spikeShare
	for _, l := range m.lobes {
		if l.fixed {
			free -= l.share
		}
	}
	return free
}

// yield takes back a part of all that fitting has dealt out.
func (m *mixture) yield(part float64) {
	for k := range m.lobes {
		if !m.lobes[k].fixed {
			m.lobes[k].share *= 1 - part
		}
	}
	m.spike = spikeShare + float64(max(m.spike-spikeShare, 0)*(1-part))
}

func (f *fitter) ratio(l lobe) []float64 {
	out := kernel.Vectors(1, len(f.mass))[0]
	f.lobeDensity(l, out, f.spare, f.z).run(len(out))
	return out
}

func (f *fitter) mix() {
	once(kernel.MulAdd, f.density, f.spikes, scalar(f.spike), scalar(f.plain))
	for k, l := range f.lobes {
		once(kernel.MulAdd, f.density, f.ratios[k], scalar(l.share), f.density)
	}
}

// claim leaves in f.part the mass that a part of the mixture accounts for, and returns its total.
func (f *fitter) claim(share float64, ratio, density []float64) float64 {
	once(kernel.Div, f.part, ratio, density)
	once(kernel.Mul, f.part, f.part, scalar(share))
	once(kernel.Mul, f.part, f.part, f.mass)
	return total(f.part)
}

func (f *fitter) refine(rounds int) {
	for range rounds {
		f.mix()
		spike := f.claim(f.spike, f.spikes, f.density)
		claimed := spike // a safeguard, so it gets no more than it earns
		var lobes []lobe
		var ratios [][]float64
		for k, l := range f.lobes {
			ratio := f.ratios[k]
			if !l.fixed {
				if l.share = f.claim(l.share, ratio, f.density); !(l.share > 1e-6) {
					continue
				}
				// A lobe that seems slight keeps more than its due, in case it is not.
				l = f.lobeOf(f.part, math.Sqrt(l.share), l.tilted)
				ratio, claimed = f.ratio(l), claimed+l.share
			}
			lobes, ratios = append(lobes, l), append(ratios, ratio)
		}
		f.lobes, f.ratios = lobes, ratios
		scale := f.free() / (claimed + 1e-300)
		f.spike = 1 - f.plain
		for k := range f.lobes {
			if !f.lobes[k].fixed {
				f.lobes[k].share = float64(f.lobes[k].share * scale)
			}
			f.spike -= f.lobes[k].share
		}
	}
	f.mix()
}

// lobeOf fits a lobe to points of the given masses.
func (f *fitter) lobeOf(mass []float64, share float64, tilted bool) lobe {
	if tilted {
		return lobe{share: share, tilts: f.tiltsOf(mass), tilted: true}
	}
	return lobe{share: share, axes: f.axesOf(mass)}
}

func effectiveCount(mass []float64) float64 {
	size := slices.Max(mass)
	var sum, squares float64
	for _, m := range mass {
		sum, squares = sum+m/size, squares+float64((m/size)*(m/size))
	}
	return sum * sum / squares
}

// worstCovered returns the point, of those not tried yet, that the mixture is thinnest at for its mass.
func (f *fitter) worstCovered(tried map[int]bool) (worst int) {
	lack := 0.0
	for i, mass := range f.mass {
		if mass/f.density[i] > lack && !tried[i] {
			worst, lack = i, mass/f.density[i]
		}
	}
	tried[worst] = true
	return worst
}

// grow tries a new lobe on the mass in f.part, and keeps it if the points become much likelier.
func (f *fitter) grow(tilted bool) bool {
	v, free := kernel.Vectors(2, len(f.mass)), f.free()
	density, rivals := v[0], v[1] // the new lobe takes its share from these
	once(kernel.Mul, rivals, f.spikes, scalar(f.spike-spikeShare))
	for k, l := range f.lobes {
		if !l.fixed {
			once(kernel.MulAdd, rivals, f.ratios[k], scalar(l.share), rivals)
		}
	}
	var trial lobe
	var ratio []float64
	taken := 0.1
	for range 3 {
		trial = f.lobeOf(f.part, taken*free, tilted)
		ratio = f.ratio(trial)
		once(kernel.SubMul, density, rivals, scalar(taken), f.density)
		once(kernel.MulAdd, density, ratio, scalar(trial.share), density)
		if taken = min(f.claim(trial.share, ratio, density), 0.5); !(taken > 1e-6) {
			return false
		}
	}
	once(kernel.Div, density, density, f.density)
	once(kernel.Log, density, density)
	if gain := dot(density, f.mass); !(gain > 0.004 && gain*effectiveCount(f.mass) > float64(4+len(trial.axes)+len(trial.tilts))) {
		return false
	}
	f.yield(trial.share / free)
	f.lobes, f.ratios = append(f.lobes, trial), append(f.ratios, ratio)
	f.mix()
	return true
}

// nearby leaves in f.part the mass of the points that lie in about the same direction as one.
func (f *fitter) nearby(point int) {
	// Among many inputs the few that are far out tell a region, and the rest are noise.
	least := 0.0
	if len(f.z) > 8 && slices.ContainsFunc(f.z, func(x []float64) bool { return math.Abs(x[point]) > 3.5 }) {
		least = 3
	}
	clear(f.spare)
	for _, x := range f.filled {
		if math.Abs(x[point]) > least {
			once(kernel.MulAdd, f.spare, x, scalar(x[point]), f.spare)
		}
	}
	own, closest := f.spare[point], 0.0
	for i, along := range f.spare {
		if i != point && f.mass[i] > 0 {
			closest = max(closest, along)
		}
	}
	for i, along := range f.spare {
		f.part[i] = 0
		if along >= 0.7*min(own, closest) {
			f.part[i] = f.mass[i]
		}
	}
}
