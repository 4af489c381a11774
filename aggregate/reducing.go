package aggregate

import "sync"

// Reduced is the accumulator of [Reducing]. It lets a monoid have an empty value other than Go's zero.
type Reduced[A any] struct {
	Value A
	Any   bool // Value holds at least one item
}

// Cell is the value, or nil if there is none, for a sink that writes a table.
func (r Reduced[A]) Cell() any {
	if !r.Any {
		return nil
	}
	return r.Value
}

// Reducing makes an operation from a monoid: empty is the result of no items, lift that of one, and combine that of
// two runs of items, the earlier first. Combine must be associative, and leave its arguments unchanged.
func Reducing[T, A any](empty A, lift func(T) A, combine func(a, b A) A) Op[T, Reduced[A], A] {
	return Op[T, Reduced[A], A]{
		Add: func(acc *Reduced[A], batch []T) {
			if len(batch) == 0 {
				return
			}
			value := acc.Value
			if !acc.Any {
				value, batch = lift(batch[0]), batch[1:]
			}
			for _, item := range batch {
				value = combine(value, lift(item))
			}
			*acc = Reduced[A]{value, true}
		},
		Merge: func(acc, later *Reduced[A]) {
			if !acc.Any {
				*acc = *later
			} else if later.Any {
				acc.Value = combine(acc.Value, later.Value)
			}
		},
		Export: func(acc *Reduced[A], _ float64) A {
			if !acc.Any {
				return empty
			}
			return acc.Value
		},
	}
}

// Estimating reads an estimate from the result of op, so that a job can halt at a precision.
func Estimating[T, A, R any](op Op[T, A, R], estimate func(result R, confidence float64) Estimate) Op[T, A, Estimate] {
	return Op[T, A, Estimate]{
		Add: op.Add, Merge: op.Merge, Plan: op.Plan,
		Export: func(acc *A, confidence float64) Estimate { return estimate(op.Export(acc, confidence), confidence) },
	}
}

// Of runs op on one value from each item, such as a field.
func Of[T, V, A, R any](value func(T) V, op Op[V, A, R]) Op[T, A, R] {
	pool := sync.Pool{New: func() any { return new([]V) }}
	return Op[T, A, R]{
		Merge: op.Merge, Export: op.Export, Plan: op.Plan,
		Add: func(acc *A, batch []T) {
			buffer := pool.Get().(*[]V)
			values := (*buffer)[:0]
			for _, item := range batch {
				values = append(values, value(item))
			}
			op.Add(acc, values)
			*buffer = values
			pool.Put(buffer)
		},
	}
}
