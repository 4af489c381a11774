package vm

import (
	"errors"

	"github.com/settle-engine/settle/internal/kernel"
)

// A shrinking loop runs on fewer and fewer samples. A sample leaves once, so
// thinning costs the same however many passes there are.
type shrinking struct {
	loop
	m                     *Machine
	body, enter, skip     block // enter moves initial to entered, and skip unchanged to results
	test                  []float64
	from, to              [][]float64 // initial and entered
	last, out, travelling [][]float64 // finals, results and moving
	origins               []int32
	crowded               bool // many of the last batch entered. It picks the cheaper way to the same lanes
}

// Where fewer than one sample in so many stay, all of those move.
const few = 4

func (l loop) bindApart(m *Machine) step {
	s := &shrinking{
		loop: l, m: m, test: m.at(l.condition),
		body: m.bind(l.code), enter: m.bind(moves(l.entered, l.initial)), skip: m.bind(moves(l.results, l.unchanged)),
		from: m.all(l.initial), to: m.all(l.entered),
		last: m.all(l.finals), out: m.all(l.results), travelling: m.all(l.moving),
		origins: m.positions(),
	}
	return step{action: s.run}
}

func (s *shrinking) run(n int) error {
	m := s.m
	n, unmoved, err := s.start(n)
	for n > 0 && err == nil {
		if err = m.pass(s.rule, int(s.origins[0])); err == nil {
			err = m.thinned(s.origins, s.body, n)
		}
		if err == nil {
			n = s.thin(n, n == unmoved)
		}
	}
	return err
}

// start brings in the samples that make a pass, and counts them. If all were copied in, unmoved is their number.
func (s *shrinking) start(n int) (staying, unmoved int, err error) {
	if a := s.m.amnesty; !s.crowded && len(s.from[0]) > 1 && (a == nil || a.Rule == nil) {
		if staying = kernel.NonZeros(s.origins, s.from[0][:n]); few*staying < n {
			for i := 0; i < len(s.to) && staying > 0 && err == nil; i++ {
				if len(s.from[i]) > 1 {
					kernel.Gather(s.to[i], s.from[i], s.origins[:staying])
				} else {
					err = s.enter[i : i+1].run(staying)
				}
			}
			return staying, 0, errors.Join(err, s.skip.run(n))
		}
	}
	err = s.enter.run(n)
	copy(s.origins, s.m.inOrder[:n])
	staying = s.thin(n, true)
	s.crowded = few*staying >= n
	return staying, n, err
}

// thin hands in the results of the samples that leave, closes up the batch, and returns the number that stay.
func (s *shrinking) thin(n int, unmoved bool) int {
	m := s.m
	m.dismiss(s.test[:n], s.origins)
	leaving := listed(kernel.Zeros, m.scratch, s.test, n)
	if len(leaving) == 0 {
		return n
	}
	s.handIn(leaving, n, unmoved)
	stay := n - len(leaving)
	if few*stay < n {
		staying := listed(kernel.NonZeros, m.scratch, s.test, n)
		for _, values := range s.travelling {
			kernel.Gather(values, values, staying)
		}
		kernel.Gather(s.origins, s.origins, staying)
		return stay
	}
	// The samples past the new end fill the gaps before it.
	movers := listed(kernel.NonZeros, m.places, s.test[stay:], len(leaving))
	gaps := leaving[:len(movers)]
	for _, values := range s.travelling {
		kernel.Transfer(values, values[stay:], gaps, movers)
	}
	kernel.Transfer(s.origins, s.origins[stay:], gaps, movers)
	return stay
}

func (s *shrinking) handIn(leaving []int32, n int, unmoved bool) {
	places := leaving
	if !unmoved {
		places = s.m.places[:len(leaving)]
		kernel.Gather(places, s.origins, leaving)
	}
	for i, final := range s.last {
		switch {
		case len(final) == 1:
			scatter(s.out[i], final, places)
		case unmoved && 6*len(leaving) > n:
			copy(s.out[i], final[:n]) // those that stay will write again
		default:
			kernel.Transfer(s.out[i], final, places, leaving)
		}
	}
}

// listed returns what a scan finds in the first n lanes. It reads on to the end of a vector, which saves a scalar tail.
func listed(scan func(positions []int32, x []float64) int, positions []int32, x []float64, n int) []int32 {
	found := scan(positions, x[:min((n+15)&^15, len(x))])
	for found > 0 && int(positions[found-1]) >= n {
		found--
	}
	return positions[:found]
}
