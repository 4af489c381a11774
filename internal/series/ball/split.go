package ball

import "sync"

// A Run is a stretch of the series Σ a(n)·h(n), where h(n+1) = h(n)·p(n)/q(n) and the first h is 1.
// Its sum is T/Q, and the h that follows it is P/Q. Runs form a monoid.
type Run struct{ P, Q, T Ball }

// Split joins the runs of the single terms from one index up to another, along a balanced tree, so that most
// products are of short numbers. The result does not depend on the number of workers. It is unknown if term is.
func (p Prec) Split(from, to int64, workers int, term func(n int64) (up, down, weight Ball)) Run {
	if to-from == 1 {
		up, down, weight := term(from)
		return Run{up, down, p.Mul(weight, down)}
	}
	if to-from < 256 {
		workers = 1
	}
	middle := from + (to-from)/2
	var a, b, joined Run
	both(workers > 1,
		func() { a = p.Split(from, middle, workers/2, term) },
		func() {
			if workers > 1 || a.T.Known() {
				b = p.Split(middle, to, workers-workers/2, term)
			}
		})
	if !a.T.Known() {
		return a
	}
	var early, late Ball
	both(workers > 1,
		func() { joined.P, early = p.Mul(a.P, b.P), p.Mul(a.T, b.Q) },
		func() { joined.Q, late = p.Mul(a.Q, b.Q), p.Mul(a.P, b.T) })
	joined.T = p.Add(early, late)
	return joined
}

func both(atOnce bool, first, second func()) {
	if !atOnce {
		first()
		second()
		return
	}
	var group sync.WaitGroup
	group.Go(first)
	second()
	group.Wait()
}
