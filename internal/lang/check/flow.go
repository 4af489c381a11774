package check

import "slices"

// A flow tracks the names that are set on every path to the statement being checked.
// Branches are undone rather than copied, so the cost does not grow with the number of names.
type flow struct {
	set         map[string]bool
	order       []string // the names in set, oldest first
	unreachable bool
}

// A junction is where paths from one fork meet again.
type junction struct {
	fork    int      // the length of the flow's order at the fork
	common  []string // what every path so far has set since the fork
	reached bool
}

func (f *flow) define(name string) {
	if !f.set[name] {
		f.set[name] = true
		f.order = append(f.order, name)
	}
}

func (f *flow) fork() *junction { return &junction{fork: len(f.order)} }

// jump ends the current path at j.
func (f *flow) jump(j *junction) {
	switch {
	case f.unreachable:
	case j.reached:
		j.common = slices.DeleteFunc(j.common, func(name string) bool { return !f.set[name] })
	default:
		j.common, j.reached = slices.Clone(f.order[j.fork:]), true
	}
	f.unreachable = true
}

// rewind goes back to j's fork, to start another path.
func (f *flow) rewind(j *junction) {
	for _, name := range f.order[j.fork:] {
		delete(f.set, name)
	}
	f.order, f.unreachable = f.order[:j.fork], false
}

// join ends the current path at j, and goes on from there.
func (f *flow) join(j *junction) {
	f.jump(j)
	f.rewind(j)
	for _, name := range j.common {
		f.define(name)
	}
	f.unreachable = !j.reached
}
