package ir

import (
	"slices"

	"github.com/settle-engine/settle/internal/kernel"
)

// branch is the way of an If's result.
func (t *tracer) branch(result *Node, nonzero bool) way {
	control := result.owner
	i := slices.Index(control.Results, result)
	var arms [2]way
	for side, arm := range control.Regions {
		w := t.of(arm.Yields[i], nonzero)
		arms[side] = way{t.outOfArm(control, side, w.distance), t.allOutOfArm(control, side, w.leads), w.parted}
	}
	if result.internal {
		return t.opaque(result, nonzero, t.weakened(t.union(arms[0].leads, arms[1].leads)))
	}
	return t.choice(result, t.of(control.Args[0], true), t.of(control.Args[0], false), arms[0], arms[1])
}

// outOfArm makes a distance a result of the If, below 1 for the samples that took the arm and 1 for the others.
func (t *tracer) outOfArm(control *Node, side int, distance *Node) *Node {
	if distance == nil || !t.inside(distance, control) {
		return distance
	}
	yields := [2]*Node{Number(1), Number(1)}
	yields[side] = t.apply(kernel.Div, distance, t.apply(kernel.Add, distance, yields[side]))
	for side, arm := range control.Regions {
		arm.Yields = append(slices.Clip(arm.Yields), yields[side])
	}
	return t.newResult(control)
}

func (t *tracer) allOutOfArm(control *Node, side int, leads []lead) (out []lead) {
	if t.lifts.spend(len(leads)) {
		for _, l := range leads {
			l.distance = t.outOfArm(control, side, l.distance)
			out = append(out, l)
		}
	}
	return out
}

// loop is the way of a loop's parameter or result. A condition takes its distance round the loop with it.
func (t *tracer) loop(node *Node, nonzero bool) way {
	control, body := node.owner, node.owner.Regions[0]
	i, which := slices.Index(body.Params, node), 0
	var leads []lead
	if node.Kind == Result {
		i, which, leads = slices.Index(control.Results, node), 1, t.leadsOfLoop(control)
	}
	if !node.IsCondition() || node.internal || i == 0 {
		return t.opaque(node, nonzero, leads)
	}
	key := aim{body.Params[i], nonzero}
	if _, known := t.duals[key]; !known {
		t.duals[key] = t.carry(control, t.of(control.Args[i], nonzero).distance, func(*Node) *Node { return t.of(body.Yields[i], nonzero).distance })
	}
	return way{distance: t.duals[key][which], leads: leads, parted: node.Kind == Carried}
}

// leadsOfLoop lists the leads of all that a loop starts from and carries, since any value may feed any other.
func (t *tracer) leadsOfLoop(control *Node) []lead {
	leads, known := t.looped[control]
	if !known {
		own := t.carried[control]
		yields := slices.Clone(control.Regions[0].Yields[:own])
		inner := t.union(t.hints(yields[1:]...), t.of(yields[0], false).leads)
		leads = t.union(t.hints(slices.Clone(control.Args[:own])...), t.outOfLoop(control, inner))
		t.looped[control] = leads
	}
	return leads
}

// outOfLoop keeps the least of each distance over the passes.
func (t *tracer) outOfLoop(control *Node, leads []lead) (out []lead) {
	for _, l := range leads {
		if !t.inside(l.distance, control) {
			out = append(out, lead{distance: l.distance, doubtful: l.doubtful})
		} else if t.lifts.spend(1) {
			least := t.carry(control, t.never, func(least *Node) *Node { return t.apply(kernel.Min, l.distance, least) })[1]
			out = append(out, lead{distance: least, doubtful: l.doubtful})
		}
	}
	return out
}

// stored lists the leads of what a region writes to lists in memory, which may reach any column.
func (t *tracer) stored(region *Region) (leads []lead) {
	for _, step := range region.Steps {
		switch step.Kind {
		case Store:
			leads = t.union(leads, t.hints(step.Args[2]))
		case Loop:
			leads = t.union(leads, t.outOfLoop(step, t.stored(step.Regions[0])))
		case If:
			for side, arm := range step.Regions {
				if inner := t.allOutOfArm(step, side, t.stored(arm)); inner != nil || stores(arm) {
					leads = t.union(leads, t.weakened(t.listed(t.both(t.of(step.Args[0], side == 0), way{leads: inner}))))
				}
			}
		}
	}
	return leads
}

func stores(region *Region) bool {
	return slices.ContainsFunc(region.Steps, func(step *Node) bool { return step.Kind == Store })
}
