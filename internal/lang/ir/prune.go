package ir

import "slices"

// prune points every use at the node that replaced it, drops what neither a
// column nor an effect needs, and counts the uses of what is left.
func prune(body *Region) {
	var m marker
	m.reset(body)
	m.need(body.Yields...)
	m.effects(body)
	for len(m.pending) > 0 {
		node := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		m.follow(node)
	}
	sweep(body)
}

func resolve(nodes []*Node) {
	for i := range nodes {
		for nodes[i].same != nil {
			nodes[i] = nodes[i].same
		}
	}
}

type marker struct{ pending []*Node }

func (m *marker) reset(region *Region) {
	resolve(region.Yields)
	clearMarks(region.Params)
	clearMarks(region.Steps)
	for _, step := range region.Steps {
		resolve(step.Args)
		clearMarks(step.Results)
		for _, inner := range step.Regions {
			m.reset(inner)
		}
	}
}

func clearMarks(nodes []*Node) {
	for i, node := range nodes {
		node.live, node.uses = false, 0
		if node.owner != nil {
			node.Index = i
		}
	}
}

func (m *marker) need(nodes ...*Node) {
	for _, node := range nodes {
		node.uses++
		if !node.live {
			node.live = true
			m.pending = append(m.pending, node)
		}
	}
}

// effects marks checks, marks, stores and loops, which may not end, with the control flow around them, and reports whether it found any.
func (m *marker) effects(region *Region) (found bool) {
	for _, step := range region.Steps {
		needed := step.same == nil && (step.Kind == Check || step.Kind == Mark || step.Kind == Store && step.Array.loaded || step.Kind == Loop)
		for _, inner := range step.Regions {
			needed = m.effects(inner) || needed
		}
		if needed {
			m.need(step)
			found = true
		}
	}
	return found
}

func (m *marker) follow(node *Node) {
	switch owner := node.owner; {
	case node.Kind == Loop:
		m.need(node.Regions[0].Params[0])
	case node.Kind == Carried:
		m.need(owner.Args[node.Index], owner.Regions[0].Yields[node.Index])
	case node.Kind == Result && owner.Kind == Loop:
		m.need(owner, owner.Regions[0].Params[node.Index])
	case node.Kind == Result:
		m.need(owner, owner.Regions[0].Yields[node.Index], owner.Regions[1].Yields[node.Index])
	default:
		m.need(node.Args...)
	}
}

func sweep(region *Region) {
	region.Steps = slices.DeleteFunc(region.Steps, func(step *Node) bool { return !step.live })
	for _, step := range region.Steps {
		slots := step.Results
		if step.Kind == Loop {
			slots = step.Regions[0].Params
			step.Args = keep(step.Args, slots)
			step.Regions[0].Params = keep(slots, slots)
		}
		step.Results = keep(step.Results, slots)
		for _, inner := range step.Regions {
			inner.Yields = keep(inner.Yields, slots)
			sweep(inner)
		}
	}
}

// keep returns the nodes whose counterparts in slots are live.
func keep(nodes, slots []*Node) (kept []*Node) {
	for i, node := range nodes {
		if slots[i].live {
			kept = append(kept, node)
		}
	}
	return kept
}

// Used reports whether anything reads the node. A Loop keeps a Result for each
// parameter, used or not.
func (n *Node) Used() bool { return n.live }
