package aggregate

// An Explanation ranks the random inputs of one output, the most influential first.
type Explanation struct {
	Name   string
	Inputs []Influence
}

// An Influence is an input's share of an output's variance, from 0 to 1.
type Influence struct {
	Name  string
	First Estimate // the share that knowing this input alone would remove: the first-order Sobol index
	Total Estimate // the share that would remain if all others were known: its interactions included
}
