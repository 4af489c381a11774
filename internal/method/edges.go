package method

import (
	"math"
	"slices"
	"sync"

	"github.com/settle-engine/settle/internal/kernel"
)

// A tilt's edge is tried at every step from -edgeReach to 0.
const (
	edgeReach, edgesPerUnit = 7, 128
	edgeCount               = edgeReach * edgesPerUnit
)

// usualTails holds the standard chance below each edge, but for the last, which stops half a step short of 0.
var usualTails = sync.OnceValue(func() []float64 {
	chances := kernel.Vectors(1, edgeCount)[0]
	for i := range chances {
		chances[i] = min(float64(i+1), edgeCount-0.5)/edgesPerUnit - edgeReach
	}
	once(kernel.NormalCDF, chances, chances)
	return chances
})

func (f *fitter) tiltsOf(mass []float64) (tilts []tilt) {
	histograms, spare := kernel.Vectors(2, 2*edgeCount), kernel.Vectors(4, edgeCount)
	for _, kin := range f.kin() {
		tilts = append(tilts, f.tiltsAmong(kin, mass, histograms[0], histograms[1], spare)...)
	}
	return tilts
}

// tiltsAmong fits a tilt to each of some kindred inputs. One that too few points tell from their average is taken to be like it.
func (f *fitter) tiltsAmong(kin []int, mass, bins, pooled []float64, spare [][]float64) (tilts []tilt) {
	const convincing = 7                         // logarithm of a ratio of likelihoods
	points := effectiveCount(mass) / total(mass) // for each unit of mass
	own, counts := make([]tilt, len(kin)), make([]float64, len(kin))
	clear(pooled)
	for k, d := range kin {
		clear(bins)
		for i, x := range f.z[d] {
			if mass[i] > 0 && !math.IsNaN(x) {
				bins[int(min(max((x+edgeReach)*edgesPerUnit, 0), 2*edgeCount-1))] += float64(mass[i] * points)
			}
		}
		once(kernel.Add, pooled, pooled, bins)
		own[k], counts[k] = bestTilt(bins, spare)
	}
	average, count := bestTilt(pooled, spare)
	alike := average.fitness(average.chance*count, count) > convincing
	for k, d := range kin {
		fitness := func(t tilt) float64 {
			clear(f.spare)
			t.addWhereFar(f.spare, f.z[d], mass).run(len(mass))
			return t.fitness(total(f.spare)*points, counts[k])
		}
		chosen, best, late := tilt{}, 0.0, counts[k] < mostRead*counts[0]
		if likeness := fitness(average); alike && (late || likeness > -convincing) {
			chosen, best = average, max(likeness, 0)
		}
		if !late && fitness(own[k]) > best+convincing {
			chosen = own[k]
		}
		if chosen.dimension = d; chosen.tails != 0 {
			tilts = append(tilts, chosen)
		}
	}
	return tilts
}

// bestTilt finds the tilt that makes a histogram likeliest, and counts its points. The bins lie between the edges and their negatives.
func bestTilt(bins []float64, spare [][]float64) (best tilt, count float64) {
	far, usual, gains, terms := spare[0], spare[1], spare[2], spare[3]
	best, bestGain := tilt{tails: lowerTail, usual: 0.5, chance: 0.5}, 0.0
	if count = total(bins); !(count >= 1) {
		return best, count
	}
	for _, sides := range [...]tails{lowerTail, upperTail, bothTails} {
		sum := 0.0
		for i := range far {
			if sides&lowerTail != 0 {
				sum += bins[i]
			}
			if sides&upperTail != 0 {
				sum += bins[len(bins)-1-i]
			}
			far[i] = sum
		}
		once(kernel.Mul, usual, usualTails(), scalar(1/sides.each()))
		once(kernel.Mul, far, far, scalar(1/count))
		once(kernel.Clamp, far, far, scalar(0x1p-50), scalar(1-0x1p-50))
		clear(gains)
		for range 2 { // the far side, and then the near one
			once(kernel.Div, terms, far, usual)
			once(kernel.Log, terms, terms)
			once(kernel.MulAdd, gains, terms, far, gains)
			once(kernel.Sub, far, scalar(1), far)
			once(kernel.Sub, usual, scalar(1), usual)
		}
		if _, _, _, gain := kernel.Moments(gains, 0); gain > bestGain {
			at := slices.Index(gains, gain)
			best, bestGain = tilt{tails: sides, usual: usualTails()[at] / sides.each(), chance: far[at]}, gain
		}
	}
	best.chance = min(max(best.chance, 1/(count+2)), 1-1/(count+2))
	// The likeliest edge touches the innermost of the far points, and their side reaches a little further in.
	if best.chance > best.usual {
		best.usual = min(best.usual*(1+2/(float64(count*best.chance)+2)), best.chance)
	}
	best.edge = kernel.NormalQuantile.Eval(best.usual * best.tails.each())
	return best, count
}
