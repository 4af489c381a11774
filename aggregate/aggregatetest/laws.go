// Package aggregatetest checks an aggregate operation: that it is a monoid, and that its intervals hold the truth.
// Every check is seeded, so it passes or fails every time.
package aggregatetest

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/settle-engine/settle/aggregate"
)

const lawTrials = 30

// Laws checks, on items from draw, what a pipeline relies on:
//   - the zero accumulator is the identity of Merge, to the bit;
//   - any grouping of merges, and any cut into batches, gives the same result to nine digits;
//   - no function changes or shares what it should only read;
//   - an accumulator comes back from msgpack as it was.
//
// An operation with a Plan is checked under the plan from some earlier items.
func Laws[T, A, R any](t testing.TB, op aggregate.Op[T, A, R], draw func(*rand.Rand) T) {
	t.Helper()
	for seed := range uint64(lawTrials) {
		c := newTrial(t, op, draw, seed)
		x, y, z := c.items(), c.items(), c.items()
		all := slices.Concat(x, y, z)

		c.same("merging into the zero accumulator", c.merged(new(A), c.of(x)), c.of(x))
		c.same("merging the zero accumulator", c.merged(c.of(x), new(A)), c.of(x))
		c.alike("adding an empty batch", c.of(nil, x, nil), c.of(x))
		c.alike("cutting into batches", c.of(x, y, z), c.of(all))
		c.alike("merging from the left", c.merged(c.of(x), c.of(y), c.of(z)), c.of(all))
		c.alike("merging from the right", c.merged(c.of(x), c.merged(c.of(y), c.of(z))), c.of(all))

		original := c.of(x)
		copied := c.merged(new(A), original)
		op.Add(copied, y)
		c.merged(copied, c.of(z))
		c.same("changing a copy", original, c.of(x))
		later := c.of(y)
		op.Add(c.merged(c.of(x), later), z)
		c.same("being merged into another", later, c.of(y))
		op.Export(original, 0.95)
		c.same("exporting", original, c.of(x))
		few := all[:min(len(all), 16)]
		lent := slices.Clone(few)
		op.Add(c.of(), lent)
		c.expect("being added", cmp.Diff(few, lent, exactly()...))

		c.same("a msgpack round trip", c.decoded(c.of(all)), c.of(all))
		c.same("a msgpack round trip of the zero accumulator", c.merged(c.decoded(new(A)), c.of(x)), c.of(x))
		op.Export(new(A), 0.95) // a job does this before it reads anything
		if c.failed {
			return
		}
	}
}

// Commutes checks that the order of the items makes no difference, to nine digits. A pipeline does not need that.
func Commutes[T, A, R any](t testing.TB, op aggregate.Op[T, A, R], draw func(*rand.Rand) T) {
	t.Helper()
	for seed := range uint64(lawTrials) {
		c := newTrial(t, op, draw, seed)
		x, y := c.items(), c.items()
		if c.alike("merging in the other order", c.merged(c.of(y), c.of(x)), c.merged(c.of(x), c.of(y))); c.failed {
			return
		}
	}
}

type trial[T, A, R any] struct {
	t      testing.TB
	op     aggregate.Op[T, A, R]
	draw   func(*rand.Rand) T
	seed   uint64
	random *rand.Rand
	empty  A
	failed bool
}

func newTrial[T, A, R any](t testing.TB, op aggregate.Op[T, A, R], draw func(*rand.Rand) T, seed uint64) *trial[T, A, R] {
	c := &trial[T, A, R]{t: t, op: op, draw: draw, seed: seed, random: rand.New(rand.NewPCG(seed, 0))}
	if op.Plan != nil {
		c.empty = op.Plan(new(A))
		c.empty = op.Plan(c.of(c.items()))
	}
	return c
}

// items draws a batch whose length is as often tiny as it is large.
func (c *trial[T, A, R]) items() []T {
	batch := make([]T, c.random.IntN(1<<(1+c.random.IntN(9))))
	for i := range batch {
		batch[i] = c.draw(c.random)
	}
	return batch
}

// of adds copies of the batches, and then wipes them, as a source that reuses its buffer would.
func (c *trial[T, A, R]) of(batches ...[]T) *A {
	acc := new(A)
	if c.op.Plan != nil {
		c.op.Merge(acc, &c.empty)
	}
	for _, batch := range batches {
		lent := slices.Clone(batch)
		c.op.Add(acc, lent)
		clear(lent)
	}
	return acc
}

func (c *trial[T, A, R]) merged(acc *A, later ...*A) *A {
	for _, next := range later {
		c.op.Merge(acc, next)
	}
	return acc
}

func (c *trial[T, A, R]) decoded(acc *A) *A {
	c.t.Helper()
	back := new(A)
	encoded, err := msgpack.Marshal(acc)
	if err == nil {
		err = msgpack.Unmarshal(encoded, back)
	}
	if err != nil {
		c.expect("a msgpack round trip", err.Error())
	}
	return back
}

func (c *trial[T, A, R]) same(action string, got, want *A) {
	c.t.Helper()
	c.expect(action, cmp.Diff(want, got, exactly()...))
}

func (c *trial[T, A, R]) alike(action string, got, want *A) {
	c.t.Helper()
	c.expect(action, cmp.Diff(c.op.Export(want, 0.95), c.op.Export(got, 0.95), append(exactly(), cmpopts.EquateApprox(1e-9, 0))...))
}

func (c *trial[T, A, R]) expect(action, difference string) {
	c.t.Helper()
	if difference != "" {
		c.failed = true
		c.t.Errorf("seed %d: %s makes a difference (-want +got):\n%s", c.seed, action, difference)
	}
}

func exactly() []cmp.Option {
	return []cmp.Option{cmpopts.EquateNaNs(), cmpopts.EquateEmpty(), cmp.Exporter(func(reflect.Type) bool { return true })}
}
