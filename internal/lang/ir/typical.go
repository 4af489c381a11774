package ir

import "github.com/settle-engine/settle/internal/kernel"

// Typical roughly estimates the mean of a short expression of draws and
// constants. From a table it takes the least entry above 0.
func Typical(node *Node) (mean float64, ok bool) {
	// Every draw moves together through these points of the normal distribution, and the shares below them.
	points := [...]struct{ z, below, weight float64 }{
		{-3, 0.00135, 0.006}, {-2, 0.02275, 0.061}, {-1, 0.15866, 0.242}, {0, 0.5, 0.382},
		{1, 0.84134, 0.242}, {2, 0.97725, 0.061}, {3, 0.99865, 0.006},
	}
	if node.Kind == Const {
		return node.Value, true
	}
	for _, point := range points {
		value, known := evaluate(node, func(n *Node) (float64, bool) {
			switch {
			case n.Kind == Draw && n.Family == kernel.Normal:
				return point.z, true
			case n.Kind == Draw && n.Family == kernel.Uniform:
				return point.below, true
			case n.Kind == Draw:
				return kernel.ExponentialOf.Eval(1-point.below, 1), true
			case n.Kind == Lookup:
				return leastPositive(n.Table), true
			}
			return 0, false
		}, false)
		if !known {
			return 0, false
		}
		mean += float64(point.weight * value)
	}
	return mean, true
}

func leastPositive(table []float64) (least float64) {
	for _, x := range table {
		if x > 0 && (least == 0 || x < least) {
			least = x
		}
	}
	return least
}
