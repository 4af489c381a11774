// Package pipeline is the engine: it reads from a source, maps and filters, keeps a rolling aggregate, and writes to
// sinks, on every core, until the estimates are as precise as was asked.
//
// A source is cut into blocks, whose items depend only on the seed and the block. Workers compute blocks in any
// order, and a ledger merges their accumulators along one fixed tree. Targets are tested only at planned looks, and
// the result is the first look that passes. So a seed gives the same bits on any number of workers.
//
// The functions given to a stage or an operation run on many goroutines at once, and may see items past the result.
// A panic in one ends the job with a [*PanicError].
package pipeline
