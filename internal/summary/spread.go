package summary

import (
	"math"

	"github.com/settle-engine/settle/aggregate"
)

// A spread holds the sum, variance and range of a group's numbers. It does the
// work of aggregate.Moments one number at a time, and in one cache line.
type spread struct {
	count uint64
	total aggregate.Total
	// sum and squares are of x - centre. With the centre near the mean, the variance does not cancel.
	centre, sum, squares float64
	least, greatest      float64
}

func (s *spread) add(x float64) {
	if s.count&(s.count-1) == 0 {
		s.recentre(x)
	}
	s.count++
	high := s.total.High + x
	part := high - s.total.High
	s.total = aggregate.Total{High: high, Low: s.total.Low + ((s.total.High - (high - part)) + (x - part))}
	d := x - s.centre
	s.sum, s.squares = s.sum+d, s.squares+float64(d*d)
	if x < s.least {
		s.least = x
	}
	if x > s.greatest {
		s.greatest = x
	}
}

// recentre moves to the mean so far, or to the first number.
func (s *spread) recentre(first float64) {
	if s.count == 0 {
		s.centre, s.least, s.greatest = first, first, first
		return
	}
	s.moveTo(s.centre + s.sum/float64(s.count))
}

func (s *spread) moveTo(centre float64) {
	shift := s.centre - centre
	sum := s.sum + float64(float64(s.count)*shift)
	s.centre, s.sum, s.squares = centre, sum, s.squares+float64(shift*(s.sum+sum))
}

func (s *spread) merge(later *spread) {
	if s.count == 0 {
		*s = *later
		return
	}
	if later.count == 0 {
		return
	}
	other := *later
	centre := s.centre + float64((other.centre-s.centre)*(float64(other.count)/float64(s.count+other.count)))
	s.moveTo(centre)
	other.moveTo(centre)
	s.count, s.sum, s.squares = s.count+other.count, s.sum+other.sum, s.squares+other.squares
	s.least, s.greatest = min(s.least, other.least), max(s.greatest, other.greatest)
	s.total.Merge(&other.total)
}

// value is NaN where a statistic is undefined, or beyond float64.
func (s *spread) value(k kind) float64 {
	n, width := float64(s.count), s.greatest-s.least
	switch {
	case k == sum:
		return s.total.Value()
	case s.count == 0:
		return math.NaN()
	case k == mean:
		return s.total.Value() / n
	case k == least:
		return s.least
	case k == greatest:
		return s.greatest
	case width > 1e140 || width > 0 && width < 1e-140:
		return math.NaN()
	case k == sd:
		return math.Sqrt(s.value(variance))
	}
	return max(0, s.squares-float64(s.sum*(s.sum/n))) / (n - 1)
}
