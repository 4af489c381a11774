// Package method chooses how a model's inputs are drawn, and draws them: independently,
// as Sobol points, which may be rotated, or pushed toward rare events with weights.
//
// Pilots make the choice, by variance for a counted cost. They depend only on the
// model, the seed and the epoch, so every node of every run makes the same one.
package method

import (
	"context"
	"slices"
	"sync"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/vm"
)

// A Name is a way to draw.
type Name string

// The ways to draw.
const (
	Plain    Name = "plain"
	Sobol    Name = "sobol"
	Rotated  Name = "rotated sobol"
	Weighted Name = "importance"
)

// A Plan says how to draw the samples of an epoch.
type Plan struct {
	Name Name
	// Since is the sample from which this way has held. Earlier samples were drawn another way.
	Since uint64
	Note  string // on an error that only stretched draws met
	Waits []Wait

	rotation *rotation
	mixture  *mixture
}

// Work is counted in the units of ir.Region.Cost, times samples.
const (
	// About 3 ms of it, which pilots may spend however short the run.
	freeWork = 80_000_000
	// The run so far must be this many times as long as a pilot beyond that.
	pilotShare = 8

	// Sobol replicates multiply the accumulators by 32.
	mostReplicated = 64 // statistics
)

// Epochs lists the sample counts at which a plan may change.
func Epochs() []uint64 {
	return []uint64{1 << 15, 1 << 17, 1 << 19, 1 << 21, 1 << 23, 1 << 25, 1 << 27}
}

// A Planner makes the plans for one model. It is safe for concurrent use.
type Planner struct {
	model   *lower.Model
	program *vm.Program
	traced  func() *lower.Model
	forced  bool // to Sobol points

	mu     sync.Mutex
	course *course // of the latest seed
}

// NewPlanner returns a planner that chooses freely or, if sobol is set, only whether to rotate.
// Traced gives the same model lowered with lower.Options.Traced.
func NewPlanner(model *lower.Model, program *vm.Program, traced func() *lower.Model, sobol bool) *Planner {
	return &Planner{model: model, program: program, forced: sobol, traced: sync.OnceValue(traced)}
}

// Plan returns the plan for the samples from start on.
func (p *Planner) Plan(ctx context.Context, seed, start uint64) (*Plan, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.course == nil || p.course.seed != seed {
		p.course = &course{Planner: p, flight: &flight{seed: seed}}
	}
	p.course.ctx = ctx
	epochs, c := append([]uint64{0}, Epochs()...), p.course
	wanted, _ := slices.BinarySearch(epochs, start+1)
	for len(c.plans) < wanted {
		plan, err := c.next(epochs[len(c.plans)])
		if err != nil {
			p.course = nil // a pilot that was cut short must start again
			return nil, err
		}
		c.plans = append(c.plans, plan)
	}
	return c.plans[wanted-1], nil
}
