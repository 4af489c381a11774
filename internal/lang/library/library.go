// Package library holds the distributions, and the maths functions that need no
// kernel of their own, written in the model language: one file to a name. They
// are inlined into a model, so they run on the vector kernels like the rest of it.
//
// A maths file defines a function of its own name. So does a file of the special
// shelf, which models cannot call, but for interval and truncated, which the
// compiler uses. A distribution's file defines:
//
//	positional(...) or named(...)  check the arguments, and return the list of parameters.
//	                               Further ways to give them are named_2, named_3, ...
//	draw(parameters...)            a fresh draw
//	support(parameters...)         the least and greatest value, which are equal for zero width
//	tails(parameters..., x)        [P(X <= x), P(X > x)], for an x inside the support
//	inverse(parameters..., p, q)   the least x whose lower tail reaches p, where q = 1 - p and both are above 0
//
// Tails come in pairs so that the smaller always has all its digits. These are optional:
//
//	whole()                        marks a distribution of whole numbers; tails is given only those
//	searched()                     marks an inverse so slow that truncate should rather draw again
//	chance(parameters...)          the probability that a draw is not 0, or not all but 0
//	each(parameters...)            the probability of any one value, where all are equally likely
//	tail_index(parameters...)      for a power law: the a for which P(|X| > x) falls as x^-a
//	mode(parameters...), ratio(parameters..., k)
//	                               for counts: the likeliest count, and P(k+1)/P(k).
//	                               With constant parameters a table then takes draw's place
//
// A file sees its own functions first, then the built-ins, the special shelf, and these:
//
//	unit_uniform(), unit_normal(), unit_exponential()   standard draws
//	rough_normal_quantile(u)                            fast, and within 1e-11
//	is_constant(x)                                      whether x is known when compiling
//	compared(x)                                         x, or an error if it is NaN
//
// Comparisons with NaN are false here, not errors, so that an assert can name
// the argument at fault. Errors point at the model's call.
package library

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

//go:embed distributions maths special
var files embed.FS

// A Shelf is a folder of the library.
type Shelf string

// The shelves.
const (
	Distributions Shelf = "distributions"
	Maths         Shelf = "maths"
	Special       Shelf = "special"
)

const extension = ".settle"

// Names lists what is on the shelf.
func (s Shelf) Names() []string {
	entries, _ := fs.ReadDir(files, string(s)) // embedded, so it cannot fail
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), extension)
	}
	return names
}

// Load parses the file for name. It returns nil if the shelf has none.
func (s Shelf) Load(name string) (*syntax.File, error) {
	path := string(s) + "/" + name + extension
	if text, err := files.ReadFile(path); err == nil {
		return syntax.Parse(path, string(text))
	}
	return nil, nil
}
