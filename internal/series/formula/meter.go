package formula

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/settle-engine/settle/internal/series/ball"
)

// ErrBudget says that a computation would take more work than its meter allows.
var ErrBudget = errors.New("the work budget is spent")

// A Meter counts the work of a computation, and abandons it when that passes a budget or a context ends.
// Work is reckoned from the operations, not the clock, in units of about a nanosecond.
type Meter struct {
	ctx     context.Context
	parent  *Meter
	left    atomic.Int64
	Workers int
}

// NewMeter returns a meter with a budget.
func NewMeter(ctx context.Context, workers int, budget int64) *Meter {
	m := &Meter{ctx: ctx, Workers: workers}
	m.left.Store(budget)
	return m
}

type abandoned struct {
	err error
	by  *Meter // nil if no inner Try may go on from it
}

// Abandon ends the computation, whose outermost Try returns err.
func Abandon(err error) { panic(abandoned{err: err}) }

// Spend counts work.
func (m *Meter) Spend(work int64) {
	if err := m.ctx.Err(); err != nil {
		Abandon(err)
	}
	for each := m; each != nil; each = each.parent {
		if each.left.Add(-work) < 0 {
			panic(abandoned{ErrBudget, each})
		}
	}
}

// Cancelled reports whether the context has ended, for work that must not be unwound.
func (m *Meter) Cancelled() bool { return m.ctx.Err() != nil }

// Left is what remains of the budget.
func (m *Meter) Left() int64 { return m.left.Load() }

// Try calls f, and returns why it was abandoned, if it was.
func (m *Meter) Try(f func()) (err error) {
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case abandoned:
			if m.parent != nil && stop.by != m {
				panic(stop)
			}
			err = stop.err
		default:
			panic(stop)
		}
	}()
	f()
	return nil
}

// Within calls f with a part of the budget, and reports whether that was enough.
func (m *Meter) Within(budget int64, f func(*Meter)) bool {
	part := NewMeter(m.ctx, m.Workers, min(budget, m.Left()))
	part.parent = m
	return part.Try(func() { f(part) }) == nil
}

// Each calls f for every i below count, on all the workers. Of several failures, that of the least i is the one raised.
func (m *Meter) Each(count int, f func(i int)) {
	if m.Workers == 1 || count < 2 {
		for i := range count {
			f(i)
		}
		return
	}
	var next atomic.Int64
	var failed atomic.Bool
	var group sync.WaitGroup
	failures := make([]any, count)
	for range min(m.Workers, count) {
		group.Go(func() {
			i := 0
			defer func() {
				if failure := recover(); failure != nil {
					failures[i] = failure
					failed.Store(true)
				}
			}()
			for !failed.Load() {
				if i = int(next.Add(1) - 1); i >= count {
					return
				}
				f(i)
			}
		})
	}
	group.Wait()
	for _, failure := range failures {
		if failure != nil {
			panic(failure)
		}
	}
}

// Cost is the work of one product at a precision.
func Cost(p ball.Prec) int64 {
	words := float64(p / 64)
	return 250 + int64(min(float64(6*words)*math.Sqrt(words), 800*words))
}

// cost is the work of one operation.
func cost(op Op, p ball.Prec) int64 {
	switch op {
	case Exp, Log, Sin, Cos, Atan:
		return (40 + int64(math.Sqrt(float64(p)))/2) * Cost(p)
	case LogGamma, Erfc:
		return (100 + int64(p)/4) * Cost(p)
	case NormalQuantile:
		return 20 * cost(Erfc, p)
	case Mul, Div:
		return Cost(p)
	default:
		return 250 + int64(p)/16
	}
}
