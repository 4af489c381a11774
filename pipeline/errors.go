package pipeline

import (
	"fmt"
	"runtime/debug"
)

// A Fault is an error of the model itself, which the same block meets every time. The fault of the lowest block ends
// the job, unless a look before it passes, so the outcome does not depend on which worker was faster.
type Fault struct{ Message string }

func (f *Fault) Error() string { return f.Message }

// A PanicError is a panic in a function that the job was given.
type PanicError struct {
	Value any
	Stack []byte
}

func (p *PanicError) Error() string { return fmt.Sprintf("panic: %v", p.Value) }

// Unwrap gives the panic's value, if that is an error.
func (p *PanicError) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// A SinkError says that a sink failed, or the last save of the state. The result that comes with it is sound.
type SinkError struct{ Err error }

func (s *SinkError) Error() string { return s.Err.Error() }

// Unwrap gives the errors of the sinks.
func (s *SinkError) Unwrap() error { return s.Err }

// guard calls f, and turns a panic into an error.
func guard(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	return f()
}
