package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// flatten runs both arms of a cheap If on every sample and selects between
// their values, which beats sorting the samples into two batches.
func flatten(region *Region) {
	steps := make([]*Node, 0, len(region.Steps))
	for _, step := range region.Steps {
		for _, inner := range step.Regions {
			flatten(inner)
		}
		if step.Kind != If || !worthFlattening(step) {
			steps = append(steps, step)
			continue
		}
		condition := step.Args[0]
		for side, arm := range step.Regions {
			for _, inner := range arm.Steps {
				if inner.Kind == Check || inner.Kind == Mark {
					inner.Args = append(inner.Args, condition)
					inner.Rule.Guards = append(inner.Rule.Guards, side == 0)
				}
			}
			steps = append(steps, arm.Steps...)
		}
		for i, result := range step.Results {
			result.Kind, result.Op, result.owner = Apply, kernel.Select, nil
			result.Args = []*Node{condition, step.Regions[0].Yields[i], step.Regions[1].Yields[i]}
			result.same = simpler(result)
			steps = append(steps, result)
		}
	}
	region.Steps = steps
}

func worthFlattening(node *Node) bool {
	// What an If costs beyond its arms: parting the samples, and moving each value.
	overhead := 4 * len(node.Results)
	if node.Varying {
		overhead = 40 + 16*len(node.Results)
	}
	for _, arm := range node.Regions {
		if slices.ContainsFunc(arm.Steps, func(step *Node) bool { return step.Regions != nil || step.Kind == Store }) {
			return false
		}
		overhead -= arm.Cost()
	}
	return overhead >= 0
}
