package aggregate

import (
	"errors"
	"fmt"
	"math/bits"
)

// MostGroups is the largest number of groups in a Design.
const MostGroups = 32

// A Design says how samples were drawn, and so how to read them. The zero Design is independent samples.
type Design struct {
	// Generation counts the changes of design in a run. Samples of an earlier one are dropped when later ones come.
	Generation uint32
	// Groups, unless 0, is the number of independent groups, from 2 to MostGroups. The samples within one may be
	// correlated, and intervals come from the spread between groups. A whole batch belongs to one group, whose
	// number, from 0, is the first element of its column GroupColumn.
	Groups, GroupColumn int
	// Clustered, with Groups, says that each batch is one independent run, whose samples may be all alike. Intervals
	// then allow for a whole run that has not been seen, not for one sample.
	Clustered bool
	// Weighted samples have their importance weights in the column WeightColumn. A statistic is that of the weighted
	// samples, divided by the sum of the weights.
	Weighted     bool
	WeightColumn int
	// WaivesLeastCount is for a design that seeks out the rare events behind Formula.LeastCount.
	WaivesLeastCount bool
}

func (d Design) check() error {
	if d.Groups != 0 && (d.Groups < 2 || d.Groups > MostGroups) {
		return fmt.Errorf("a design has from 2 to %d groups, or none, not %d", MostGroups, d.Groups)
	}
	if d.Clustered && d.Groups == 0 {
		return errors.New("a clustered design needs groups")
	}
	return nil
}

// Repeated looks at a few groups would otherwise cover a little less than they claim.
const repeatedLooks = 1.05

func (t *Table) critical(confidence float64) critical {
	if t.Design.Groups == 0 {
		return newCritical(confidence, t.Count)
	}
	c := newCritical(confidence, uint64(bits.OnesCount32(t.Filled)))
	c.errors = float64(c.errors * repeatedLooks)
	return c
}

// A lot is a batch that is not empty, as a design reads it.
type lot struct {
	columns       Columns
	size          int
	weights       []float64 // nil if all are 1
	group, groups int
	isRun         bool
	// While a feed has set zeros aside, thinned stands for its column: so many other values, and then some zeros.
	// The last of those counts repeats times more.
	thinned           []float64
	nonZeros, repeats int
	*scratch
}

// isBare reports whether the samples count alike, and one by one.
func (l *lot) isBare() bool { return l.weights == nil && !l.isRun }

func (d Design) lot(batch Columns, size int, s *scratch) lot {
	l := lot{columns: batch, size: size, groups: d.Groups, isRun: d.Clustered, scratch: s}
	if d.Weighted {
		l.weights = batch[d.WeightColumn][:size]
	}
	if d.Groups > 0 {
		l.group = int(batch[d.GroupColumn][0])
	}
	return l
}

// A scratch is working memory that outlives a batch.
type scratch struct {
	buffers   [][]float64
	terms     Columns
	positions []int32
	samples   []Sample
	rankings  rankingRoom
	spare     []float64
	ladder    dealing
}

// buffer gives the ith of any number of buffers as long as the lot's columns.
func (l *lot) buffer(i int) []float64 {
	for len(l.buffers) <= i {
		l.buffers = append(l.buffers, nil)
	}
	if len(l.buffers[i]) < l.size {
		l.buffers[i] = make([]float64, l.size)
	}
	return l.buffers[i][:l.size-l.repeats]
}

func (l *lot) places() []int32 {
	if len(l.positions) < l.size {
		l.positions = make([]int32, l.size)
	}
	return l.positions[:l.size]
}
