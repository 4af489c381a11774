package aggregate

// A Decimal is a value as text, with only the digits that its error bound supports. Unlike a float64 it can have any
// number of digits, and any size.
type Decimal struct {
	Value  string
	Margin string // the truth lies this close to Value
	// Beyond is set if a float64 cannot stand in for it: it has over 15 digits, or is out of range.
	Beyond bool
}

// A Bound says how far a bound that does not rest on chance can be trusted.
type Bound string

// The kinds of Bound.
const (
	Proved    Bound = "proved"
	Estimated Bound = "estimated"
)
