package aggregate

import "cmp"

// Max finds the greatest item, exactly. Its result has Any false if there was none. A NaN among the items gives NaN.
func Max[T cmp.Ordered]() Op[T, Reduced[T], Reduced[T]] {
	return extremeOp(func(a, b T) T { return max(a, b) })
}
