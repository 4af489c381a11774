package ir

import (
	"cmp"
	"math"
	"slices"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

// A PowerLaw is a draw that passes x with a chance that falls only as x^-Index.
type PowerLaw struct {
	Value    *Node
	Index    float64
	TwoSided bool
	Call     syntax.Node
}

// A HeavyTail shows that a column's moments are infinite from some order on. The zero HeavyTail shows nothing.
type HeavyTail struct {
	Order float64     // 0 if they all are
	Call  syntax.Node // of the draw to blame
}

// Lacks reports whether the moment of the given order is known to be infinite.
func (t HeavyTail) Lacks(order float64) bool { return t.Call != nil && t.Order <= order }

// Tails holds the heaviest tail found on either side of a column, and on its upper side.
type Tails struct{ Either, Upper HeavyTail }

// PowerLaw notes a draw whose effect on the columns Finish is to follow.
func (b *Builder) PowerLaw(law PowerLaw) { b.powerLaws = append(b.powerLaws, law) }

// heavyTails sends each draw to infinity with all others held, and sees how fast the columns follow. Samples cannot
// show this when the draw is rare or small beside the rest. It is nil if there is nothing to follow.
func heavyTails(body *Region, laws []PowerLaw, size int) []Tails {
	if len(laws) == 0 {
		return nil
	}
	const mostVisits = 1 << 18
	laws = distinct(laws)
	tails, causes, shut := make([]Tails, len(body.Yields)), causesIn(body), map[gate]bool{}
	for _, law := range laws[:min(len(laws), 1+mostVisits/size)] {
		for _, sign := range []sign{above, below} {
			if sign == below && !law.TwoSided {
				continue
			}
			f := follower{causes: causes, shut: shut, source: law.Value, limits: map[*Node]limit{law.Value: {power: 1, sign: sign}}}
			if f.region(body); f.stored {
				continue
			}
			for i, column := range body.Yields {
				if l := f.limits[column]; l.power > 0 {
					tails[i].add(HeavyTail{law.Index / l.power, law.Call}, l.sign)
				}
			}
		}
	}
	return tails
}

func (t *Tails) add(found HeavyTail, side sign) {
	if !t.Either.Lacks(found.Order) {
		t.Either = found
	}
	if side == above && !t.Upper.Lacks(found.Order) {
		t.Upper = found
	}
}

// distinct keeps the last of the draws that an unrolled loop has copied, and puts the heaviest first.
func distinct(laws []PowerLaw) (kept []PowerLaw) {
	seen := map[PowerLaw]bool{}
	for _, law := range slices.Backward(laws) {
		if key := (PowerLaw{Index: law.Index, Call: law.Call}); !seen[key] {
			seen[key], kept = true, append(kept, law)
		}
	}
	slices.SortStableFunc(kept, func(a, b PowerLaw) int { return cmp.Compare(a.Index, b.Index) })
	return kept
}

// causes has a bit for each draw and loop parameter that a value depends on. Values that share none are
// independent. Bits are used again after 64, which only hides some of that.
type causes map[*Node]uint64

func causesIn(body *Region) causes {
	c, bits := causes{}, 0
	fresh := func(node *Node) {
		if c[node] == 0 {
			c[node], bits = 1<<(bits%64), bits+1
		}
	}
	var visit func(*Region)
	visit = func(region *Region) {
		for _, step := range region.Steps {
			switch step.Kind {
			case Draw, Column:
				fresh(step)
			case Load:
				c[step] = math.MaxUint64
			case If:
				visit(step.Regions[0])
				visit(step.Regions[1])
				for i, result := range step.Results {
					c[result] |= c[step.Args[0]] | c[step.Regions[0].Yields[i]] | c[step.Regions[1].Yields[i]]
				}
			case Loop:
				pass := step.Regions[0]
				for i, param := range pass.Params {
					fresh(param)
					c[param] |= c[step.Args[i]] | c[pass.Yields[i]]
				}
				visit(pass)
				for i, result := range step.Results {
					c[result] |= c[pass.Params[i]] | c[pass.Yields[i]] | c[pass.Yields[0]]
				}
			default:
				for _, arg := range step.Args {
					c[step] |= c[arg]
				}
			}
		}
	}
	visit(body)
	visit(body) // which brings a loop's yields back to its parameters
	return c
}
