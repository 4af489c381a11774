package pipeline

import (
	"math"
	"time"
)

// timeLeft forecasts when a run will meet its targets or a limit, or is negative if that is unknown.
// Earlier is a look at no more than half the samples. A forecast never reaches a result.
func timeLeft(now, earlier Snapshot, leastCount, end uint64, maxTime time.Duration) time.Duration {
	growth := growthNeeded(now, earlier, leastCount)
	if end < endless {
		growth = min(growth, float64(end)/float64(now.Samples))
	}
	left := float64(now.Elapsed) * (growth - 1)
	if maxTime > 0 {
		left = min(left, float64(maxTime-now.Elapsed))
	}
	switch {
	case math.IsInf(left, 1) || math.IsNaN(left):
		return -1
	case left >= math.MaxInt64:
		return math.MaxInt64
	}
	return time.Duration(max(left, 0))
}

// growthNeeded is the factor by which the sample count must grow to meet every target, or +Inf.
func growthNeeded(now, earlier Snapshot, leastCount uint64) float64 {
	growth := 0.0
	for i, r := range now.Estimates {
		if r.Target.IsZero() {
			continue
		}
		growth = max(growth, 1)
		if r.Reached || r.Unreachable != "" {
			continue
		}
		needed := math.Inf(1)
		switch {
		case !r.Certain:
			needed = max(r.growth(now.Samples), float64(leastCount)/float64(counted(now.Samples, r.Estimate)))
		case i < len(earlier.Estimates) && earlier.Samples > 0:
			// A certain bound is taken to go on falling by the power of the count that it has so far.
			order := math.Log(earlier.Estimates[i].Margin()/r.Margin()) / math.Log(float64(now.Samples)/float64(earlier.Samples))
			if order > 0 && !math.IsInf(order, 1) {
				needed = math.Pow(r.Margin()/r.allowed(), 1/order)
			}
		}
		if math.IsNaN(needed) {
			needed = math.Inf(1)
		}
		growth = max(growth, needed)
	}
	if growth == 0 {
		return math.Inf(1)
	}
	return growth
}

// growth is the factor by which the samples behind a statistical estimate must grow to meet its target, or +Inf.
func (r Reading) growth(samples uint64) float64 {
	if !(r.allowed() > 0) || math.IsInf(r.Margin(), 1) {
		return math.Inf(1)
	}
	return max(math.Pow(r.Margin()/r.allowed(), 1/r.order()), float64(r.Needs)/float64(samples))
}

// Slowest is the index of the estimate that is furthest from its target, and so holds the run up. It is -1 if the run
// waits for none.
func (s Snapshot) Slowest() int {
	slowest, most := -1, 0.0
	for i, r := range s.Estimates {
		if r.Target.IsZero() || r.Reached || r.Unreachable != "" {
			continue
		}
		if growth := r.growth(s.Samples); slowest < 0 || growth > most {
			slowest, most = i, growth
		}
	}
	return slowest
}

// Progress is roughly the share, from 0 to 1, that these samples are of those which the estimate's target needs.
func (r Reading) Progress(samples uint64) float64 {
	if r.Reached {
		return 1
	}
	if share := 1 / r.growth(samples); share > 0 {
		return min(share, 0.99)
	}
	return 0
}
