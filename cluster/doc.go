// Package cluster runs pipelines on several machines, with the bits of a local run.
//
// Every process starts a [Node]. For each job, rendezvous hashing picks one member to lead: it hands out ranges and
// shares the ledger. Nothing rests on the members agreeing who that is, since a range computed twice is the same range.
//
// A Go program registers its pipelines in a [Registry]. Any other kind of job needs a [Builder].
// docs/cluster.md is the manual.
package cluster

import "time"

// The limits of a node.
const (
	MaxJobs     = 64       // running at once
	MaxJobBytes = 96 << 20 // of a job's Spec

	maxEndedJobs  = 256
	maxEndedBytes = 256 << 20

	maxMessageBytes = 256 << 20
	partBytes       = 1 << 20 // a message travels in parts, each well within memberlist's 20 MiB and 10 s
	maxQueued       = 1024    // messages waiting for one peer

	maxConnections = 512       // inbound, at once
	maxUnreadBytes = 256 << 20 // that inbound connections may hold before they have shown the key

	maxSkew = 10 * time.Minute // between two members' clocks
)

// protocol changes whenever the messages do.
const protocol = 1
