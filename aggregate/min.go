package aggregate

import "cmp"

// Min finds the least item, exactly. Its result has Any false if there was none. A NaN among the items gives NaN.
func Min[T cmp.Ordered]() Op[T, Reduced[T], Reduced[T]] {
	return extremeOp(func(a, b T) T { return min(a, b) })
}

func extremeOp[T any](pick func(a, b T) T) Op[T, Reduced[T], Reduced[T]] {
	op := Reducing(*new(T), func(item T) T { return item }, pick)
	return Op[T, Reduced[T], Reduced[T]]{
		Add: op.Add, Merge: op.Merge,
		Export: func(acc *Reduced[T], _ float64) Reduced[T] { return *acc },
	}
}
