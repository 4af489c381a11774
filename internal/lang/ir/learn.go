package ir

// learn works out every value's facts, and whether it varies between samples.
// Loop parameters start from their first values and widen until nothing changes.
func learn(body *Region) {
	const patience = 20
	l := learner{first: true}
	for pass := 0; l.first || l.changed; pass++ {
		l.changed, l.hurried = false, pass >= patience
		l.region(body)
		l.first = false
	}
}

type learner struct {
	first, changed bool
	hurried        bool // a long chain of parameters would take a pass for each: assume the worst
}

func (l *learner) region(region *Region) {
	for _, step := range region.Steps {
		switch step.Kind {
		case If:
			l.branch(step)
		case Loop:
			l.loop(step)
		default:
			step.facts = stepFacts(step)
			step.Varying = step.Kind == Draw || step.Kind == Column
			for _, arg := range step.Args {
				step.Varying = step.Varying || arg.Varying
			}
		}
	}
}

func (l *learner) branch(node *Node) {
	then, otherwise := node.Regions[0], node.Regions[1]
	l.region(then)
	l.region(otherwise)
	node.Varying = node.Args[0].Varying
	for i, result := range node.Results {
		result.facts = then.Yields[i].facts.or(otherwise.Yields[i].facts)
		result.Varying = node.Varying || then.Yields[i].Varying || otherwise.Yields[i].Varying
	}
}

// The samples still in a loop have all made as many passes, so a counter does
// not vary inside it, though its last value does.
func (l *learner) loop(node *Node) {
	body := node.Regions[0]
	for i, param := range body.Params {
		if l.first {
			param.facts, param.Varying = node.Args[i].facts, false
		}
		l.absorb(param, node.Args[i])
	}
	l.region(body)
	for i, param := range body.Params {
		l.absorb(param, body.Yields[i])
	}
	node.Varying = body.Params[0].Varying
	for i, result := range node.Results {
		result.facts, result.Varying = body.Params[i].facts, node.Varying || body.Params[i].Varying
	}
}

func (l *learner) absorb(param, from *Node) {
	next, varying := param.facts.widened(from.facts), param.Varying || from.Varying
	if l.hurried {
		next, varying = unknown(), true
	}
	l.changed = l.changed || next != param.facts || varying != param.Varying
	param.facts, param.Varying = next, varying
}
