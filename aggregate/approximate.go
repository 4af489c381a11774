package aggregate

// An Approximate is a sketch's answer about the items seen, with bounds on the exact one. Unlike an [Estimate] it
// does not narrow as items come, so no target applies to it.
type Approximate struct{ Value, Low, High float64 }

// Exact reports whether the sketch lost nothing that bears on this answer.
func (a Approximate) Exact() bool { return !(a.Low < a.High) }

// Exactly is an answer with no error.
func Exactly(value float64) Approximate { return Approximate{value, value, value} }
