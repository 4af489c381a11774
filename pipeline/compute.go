package pipeline

import (
	"context"
	"errors"

	"github.com/settle-engine/settle/aggregate"
)

// A program is a job's source and operation, with the type of the items hidden.
type program[A, R any] struct {
	layout Layout
	finite bool
	length uint64
	fixed  bool
	// stored and storedParts are the stage's.
	stored      uint64
	storedParts int64

	merge  func(acc, later *A)
	export func(acc *A, confidence float64) R

	// plan gives the maker of computers for the epoch that begins at start. Unless planned, there is one epoch.
	plan    func(ctx context.Context, seed, start uint64, prefix *A) (func() computer[A], error)
	planned bool

	// stream, unless nil, takes the place of blocks, and streamPlan that of plan.
	stream     func(ctx context.Context, seed uint64, into pour[A]) error
	streamPlan func(prefix *A) A
}

// A computer turns a block into its ledger entry. It serves one goroutine and one epoch.
type computer[A any] func(ctx context.Context, b Block) (entry[A], error)

// computers gives a maker of computers, whose blocks start from a copy of empty unless that is nil.
func computers[T, A, R any](s Stage[T], op aggregate.Op[T, A, R], empty *A) func() computer[A] {
	return func() computer[A] {
		read := s.source.Open()
		return func(ctx context.Context, b Block) (entry[A], error) {
			acc := new(A)
			if empty != nil {
				op.Merge(acc, empty)
			}
			err := read(ctx, b, func(batch []T) error {
				op.Add(acc, batch)
				return ctx.Err()
			})
			if fault, ok := errors.AsType[*Fault](err); ok {
				return entry[A]{start: b.Start, count: b.Count, fault: fault}, nil
			}
			return entry[A]{start: b.Start, count: b.Count, acc: acc}, err
		}
	}
}
