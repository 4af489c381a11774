// Package aggregate holds the operations that fold samples into a result, and the intervals of their estimates.
//
// An operation is a monoid: an accumulator whose zero value is empty, and an associative merge. That is all a
// pipeline needs to spread the work and still get the same bits. Accumulators are plain data, and encode with msgpack.
package aggregate

// An Op folds items of type T into an accumulator A, and reads a result R from it. The zero A is empty.
// Its functions run on many goroutines at once, so all state belongs in the accumulator.
type Op[T, A, R any] struct {
	// Add folds a batch into acc. It neither changes nor keeps the batch, which may be empty.
	Add func(acc *A, batch []T)
	// Merge folds in the items that came after those of acc. It neither changes later nor shares memory with it,
	// so merging into a zero A makes a copy.
	Merge func(acc, later *A)
	// Export reads the result, with intervals at a confidence such as 0.95. It leaves acc, which may be empty, alone.
	Export func(acc *A, confidence float64) R
	// Plan is optional. From all the items before an epoch it makes the empty accumulator that each block of the
	// epoch starts as a copy of: a histogram with its edges set, say.
	Plan func(prefix *A) A
}

// Count counts the items.
func Count[T any]() Op[T, uint64, uint64] {
	return Op[T, uint64, uint64]{
		Add:    func(n *uint64, batch []T) { *n += uint64(len(batch)) },
		Merge:  func(n, later *uint64) { *n += *later },
		Export: func(n *uint64, _ float64) uint64 { return *n },
	}
}

// Finish passes the result of op through f.
func Finish[T, A, R, S any](op Op[T, A, R], f func(R) S) Op[T, A, S] {
	return Op[T, A, S]{
		Add: op.Add, Merge: op.Merge, Plan: op.Plan,
		Export: func(acc *A, confidence float64) S { return f(op.Export(acc, confidence)) },
	}
}

// Named labels the estimate of op.
func Named[T, A any](name string, op Op[T, A, Estimate]) Op[T, A, Estimate] {
	return Finish(op, func(e Estimate) Estimate {
		e.Name = name
		return e
	})
}
