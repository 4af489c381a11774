package aggregate

import (
	"math"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/cespare/xxhash/v2"
)

const (
	mostExactDistinct = 4096
	// The standard error of HyperLogLog is 1.04 over the root of its 2^16 registers.
	distinctError = 1.04 / 256
)

// A Cardinality counts distinct strings: by their 64-bit hashes up to 4,096 of them, and from there by HyperLogLog,
// in 64 KiB. It comes out the same in any order.
type Cardinality struct {
	Hashes []uint64 // an open hash table, in which 0 is a free place
	Known  int      // how many it holds
	Sketch *hyperloglog.Sketch
}

// Distinct counts the different items. Past 4,096 the count has a standard error of 0.41%, and its bounds hold at
// the job's confidence.
func Distinct() Op[string, Cardinality, Approximate] {
	return Op[string, Cardinality, Approximate]{
		Add: (*Cardinality).Add, Merge: (*Cardinality).Merge, Export: (*Cardinality).Count,
	}
}

// Add folds in a batch.
func (c *Cardinality) Add(batch []string) {
	for _, item := range batch {
		c.insert(xxhash.Sum64String(item))
	}
}

func (c *Cardinality) insert(hash uint64) {
	if c.Sketch != nil {
		c.Sketch.InsertHash(hash)
		return
	}
	if 4*c.Known >= 3*len(c.Hashes) {
		old := c.Hashes
		c.Hashes, c.Known = make([]uint64, max(4, 2*len(old))), 0
		c.insertAll(old)
	}
	hash = max(hash, 1)
	for at, mask := hash, uint64(len(c.Hashes)-1); c.Hashes[at&mask] != hash; at++ {
		if c.Hashes[at&mask] == 0 {
			c.Hashes[at&mask] = hash
			c.Known++
			break
		}
	}
	if c.Known > mostExactDistinct {
		c.sketch()
	}
}

func (c *Cardinality) insertAll(hashes []uint64) {
	for _, hash := range hashes {
		if hash != 0 {
			c.insert(hash)
		}
	}
}

// sketch moves to the library's dense form. Its sparse one changes when it is read.
func (c *Cardinality) sketch() {
	c.Sketch = hyperloglog.New16NoSparse()
	c.insertAll(c.Hashes)
	c.Hashes, c.Known = nil, 0
}

// Merge folds in another count.
func (c *Cardinality) Merge(later *Cardinality) {
	if c.Known == 0 && c.Sketch == nil {
		c.Hashes, c.Known = slices.Clone(later.Hashes), later.Known
	} else {
		c.insertAll(later.Hashes)
	}
	if later.Sketch == nil {
		return
	}
	if c.Sketch == nil {
		c.sketch()
	}
	if err := c.Sketch.Merge(later.Sketch); err != nil {
		panic(err) // a sketch of another size, which this package never makes
	}
}

// Count returns the number of distinct items, with bounds at a confidence such as 0.95.
func (c *Cardinality) Count(confidence float64) Approximate {
	if c.Sketch == nil {
		return Exactly(float64(c.Known))
	}
	const least = mostExactDistinct + 1
	count, spread := max(least, float64(c.Sketch.Estimate())), float64(normalCritical(confidence)*distinctError)
	return Approximate{count, max(least, math.Floor(count/(1+spread))), math.Ceil(count / (1 - spread))}
}
