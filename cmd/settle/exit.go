package main

import (
	"errors"

	"github.com/settle-engine/settle/pipeline"
)

const (
	exitFailure     = 1 // disk, network, key
	exitMistake     = 2 // in the flags or the model
	exitShort       = 3 // a result, short of its target
	exitInterrupted = 130
)

// An exitError ends the process with its code. It has no cause when the result says it all.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return e.cause.Error() }

// failure marks an error, if there is one, as no mistake of the user's.
func failure(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitFailure, err}
}

// failureUnless is failure, but leaves an error of type Mistake as it is.
func failureUnless[Mistake error](err error) error {
	if _, ok := errors.AsType[Mistake](err); ok {
		return err
	}
	return failure(err)
}

// exitFor ends a run that has a result. unwritten says where the result could not be written.
func exitFor(result pipeline.Snapshot, unwritten error) error {
	switch {
	case result.Status == pipeline.Interrupted:
		return &exitError{exitInterrupted, unwritten}
	case unwritten != nil:
		return failure(unwritten)
	case result.Status == pipeline.Unreachable, result.Status != pipeline.Reached && result.Targeted:
		return &exitError{code: exitShort}
	}
	return nil
}
