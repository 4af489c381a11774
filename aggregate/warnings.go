package aggregate

import (
	"math"
	"slices"
)

// WarningsIn lists what an accumulator has to say about a result that has no room for notes, such as a bare sum.
// An accumulator has warnings if it has a method Warnings() []string.
func WarningsIn[A any](acc *A) []string {
	if warner, ok := any(acc).(interface{ Warnings() []string }); ok {
		return warner.Warnings()
	}
	return nil
}

// Warnings says why the sum is not finite, if it is not.
func (t *Total) Warnings() []string {
	switch {
	case math.IsNaN(t.High):
		return []string{"the sum is NaN, since an item was NaN or infinities of both signs met; leave such items out, or correct them"}
	case !finite(t.High):
		return []string{"the sum is infinite, since an item was or the sum overflowed; leave such items out, or scale them down"}
	}
	return nil
}

// Warnings lists those of both halves.
func (p *Pair[A, B]) Warnings() []string {
	return slices.Concat(WarningsIn(&p.First), WarningsIn(&p.Second))
}

// Warnings says if items were left out.
func (r *Ranks) Warnings() []string {
	if r.SawNaN {
		return []string{"the quantiles leave out the items that were NaN; filter those out, or correct them"}
	}
	return nil
}

// Warnings lists those of every key, each once.
func (g *Groups[K, A]) Warnings() (all []string) {
	for i := range g.Values {
		for _, warning := range WarningsIn(&g.Values[i]) {
			if !slices.Contains(all, warning) {
				all = append(all, warning)
			}
		}
	}
	return all
}
