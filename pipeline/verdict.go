package pipeline

import (
	"fmt"
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

const (
	// The default patience, in least counts: 2^27 samples, a second or two of a simple Go function.
	defaultPatience = 1 << 13
	// A run that needs this many times its patience would take days.
	hopelessGrowth = 1e5
	// No cluster draws this many samples in a day.
	hopelessCount = 1e15
)

// Patience sets how many samples pass before the job gives up on an event that never happened, a value that seems to
// be zero or a heavy tail. Choose what takes a few seconds. The default is 8,192 times the least count.
func (j *Job[R]) Patience(samples uint64) *Job[R] {
	return j.with(func(s *settings) { s.patience = samples })
}

func (s settings) patienceOrDefault() uint64 {
	if s.patience > 0 {
		return s.patience
	}
	return min(max(s.leastCount, 1), endless/defaultPatience) * defaultPatience
}

// needs is the number of samples below which an estimate cannot meet a target, however narrow its interval is.
// Equal samples are how a rare value looks before its first hit, and zeros most of all.
func (j *judge) needs(r Reading) uint64 {
	switch {
	case !r.Signs.Flat:
		return r.Needs
	case r.Value == 0:
		return max(r.Needs, j.patience/4)
	}
	return max(r.Needs, j.patience/32)
}

// allowed is the widest margin that meets the target of r.
func (r Reading) allowed() float64 {
	width := r.Target.Width(r.Value)
	if r.Certain {
		return width
	}
	// An interval about a true zero leaves it now and then, and a looser relative target would stop at just those times.
	return max(r.Target.Absolute, min(width, math.Abs(r.Value)/2))
}

// tooFine says why float64 cannot meet the target of r, or is empty. It first lets the answer improve while that is cheap.
func (j *judge) tooFine(samples uint64, r Reading) string {
	// The truth may be larger than the value, and so allow a wider margin. A value of 0 says nothing about float64.
	widest := r.Target.Width(max(math.Abs(r.Low), math.Abs(r.High)))
	size := math.Abs(r.Value)
	resolution := max(r.Resolution, (size-math.Nextafter(size, 0))/2)
	cheap := j.patience / 16
	if r.Certain {
		cheap = 1 << 20 // terms of a series
	}
	improving := samples < cheap && r.Margin() > 4*resolution
	if r.Value == 0 || widest >= resolution || improving {
		return ""
	}
	return fmt.Sprintf("the target is finer than float64 can resolve here, about %.2g; ask for less precision", resolution)
}

// outOfPatience says why more samples would not bring r to its target, or is empty. The reading is one of so many.
func (j *judge) outOfPatience(samples uint64, r Reading, readings int) string {
	if r.Certain || samples < j.patience {
		return ""
	}
	switch {
	case r.Needs >= hopelessCount:
		return "the model states an event too rare to meet by sampling; estimate its two cases apart, and weigh them by its probability"
	case samples/16 < r.Needs && !r.Signs.Flat, samples < r.Needs:
		// The first hits of a rare event look like a heavy tail, or like a value that may be zero.
		return ""
	case r.Signs.Doubt != "":
		return r.Signs.Doubt
	case r.Signs.Sparse:
		return ""
	case r.Count == 0 && math.IsNaN(r.Value):
		return "no item passed the filter or condition, so there is nothing to estimate from; check it, or loosen it"
	case math.IsInf(r.Margin(), 1):
		return "the estimate still has no bound: it may divide by a value that seems to be zero, be undefined close by, " +
			"or rest on an event that never happened; estimate its parts one by one"
	case !j.header.Targeted:
		return "" // the default target comes with a time limit, and nobody asked for it
	case r.Target.Absolute == 0 && seemsZero(r, readings):
		return zeroVerdict(r)
	case r.Signs.Tail > 0 && kernel.Log.Eval(r.Margin()/r.allowed()) > r.order()*kernel.Log.Eval(hopelessGrowth):
		return "the tail is too heavy for this target, so the interval narrows very slowly; " +
			"ask for less precision, estimate a quantile, or cap the values with min or clamp"
	}
	return ""
}

// seemsZero reports whether the interval holds zero. Many readings must all do so at one look, and get more room.
func seemsZero(r Reading, readings int) bool {
	return math.Abs(r.Value) <= r.Margin()*(1+kernel.Log.Eval(float64(readings))/7)
}

func zeroVerdict(r Reading) string {
	const remedy = "; no relative target can be met at zero, so give an absolute one"
	switch {
	case r.Signs.Flat && r.Value == 0:
		return "the value was zero in every sample" + remedy
	case r.Value == 0 && r.Low > -r.High/2:
		return fmt.Sprintf("nothing was seen, so the value is known only to lie below %.2g", r.High) + remedy
	}
	return fmt.Sprintf("the value seems to be zero, to within %.2g", max(-r.Low, r.High)) + remedy
}

// order is the power of the count by which a statistical margin falls.
func (r Reading) order() float64 {
	const slowest = 0.05
	return min(max(1-r.Signs.Tail, slowest), 0.5)
}
