package pipeline

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomLayout(r *rand.Rand) Layout {
	first := uint64(1) << r.IntN(5)
	return Layout{First: first, Largest: first << r.IntN(6)}
}

func TestBlocksAndGapsAreAlignedRanges(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		l := randomLayout(r)
		for edge := uint64(0); edge < 1<<15; {
			from, look := edge, l.lookAfter(edge)
			if gap := look - from; bits.OnesCount64(gap) != 1 || from%gap != 0 || gap > max(from/16, l.First) {
				t.Fatalf("%v: a gap from %d to %d", l, from, look)
			}
			for ; edge < look; edge += l.blockSize(edge) {
				if size := l.blockSize(edge); edge%size != 0 || size < l.First || size > l.Largest || l.lookAfter(edge) != look {
					t.Fatalf("%v: a block of %d at %d", l, size, edge)
				}
			}
			if edge != look {
				t.Fatalf("%v: the look at %d lies inside a block", l, look)
			}
		}
	}
}

// treeLedger's accumulators spell out the order of their merges.
func treeLedger(l Layout, e epochs) *ledger[string] {
	return &ledger[string]{layout: l, epochs: e, merge: func(acc, later *string) {
		if *acc == "" {
			*acc = *later
		} else {
			*acc = "(" + *acc + " " + *later + ")"
		}
	}}
}

func leaves(l Layout, end uint64) (blocks []entry[string]) {
	for start := uint64(0); start < end; start += l.blockSize(start) {
		blocks = append(blocks, entry[string]{start: start, count: l.blockSize(start), acc: new(fmt.Sprint(start))})
	}
	return blocks
}

// feed adds copies of entries, tests each look as it is completed, and returns what the looks saw.
func feed(g *ledger[string], entries []entry[string]) (seen []string) {
	for _, e := range entries {
		if e.acc != nil {
			e.acc = new(*e.acc)
		}
		g.add(e)
		frontier, _ := g.frontier()
		for look := g.layout.lookAfter(g.tested); look <= frontier; look = g.layout.lookAfter(look) {
			seen = append(seen, *g.prefix(look))
			g.pass(look)
		}
	}
	return seen
}

func TestLooksSeeOneTreeWhateverTheOrderRepeatsOrEpochs(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 40 {
		l := randomLayout(r)
		blocks := leaves(l, l.First<<8)
		want := feed(treeLedger(l, 0), blocks)

		// Another ledger's coalesced ranges overlap the blocks.
		other := treeLedger(l, 0)
		feed(other, blocks[1+r.IntN(len(blocks)-1):])
		shuffled := slices.Concat(blocks, blocks[r.IntN(len(blocks)):], other.entries)
		r.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		if got := feed(treeLedger(l, epochs(r.Uint64()&^(l.First-1))), shuffled); !slices.Equal(got, want) {
			t.Fatalf("%v: the looks differ", l)
		}
	}
}

func TestTheLedgerStaysSmallAndKeepsThePlansPrefix(t *testing.T) {
	l := Layout{First: 4, Largest: 16}
	g := treeLedger(l, 1<<6|1<<10)
	g.merge = func(_, _ *string) {}
	for _, block := range leaves(l, 1<<16) {
		feed(g, []entry[string]{block})
		if len(g.entries) > 2*bits.Len64(block.end()) {
			t.Fatalf("%d entries at %d", len(g.entries), block.end())
		}
		if start := g.epochs.startOf(g.tested); start > 0 && g.entries[0].count != start {
			t.Fatalf("at %d the first entry holds %d samples, not the plan's %d", block.end(), g.entries[0].count, start)
		}
	}
}

func TestTheLowestFaultWinsInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		l := randomLayout(r)
		blocks, lowest := leaves(l, l.First<<8), uint64(endless)
		for range 8 {
			b := &blocks[len(blocks)-1-r.IntN(20)]
			b.acc, b.fault, lowest = nil, &Fault{fmt.Sprint(b.start)}, min(lowest, b.start)
		}
		r.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		g := treeLedger(l, 0)
		feed(g, blocks)
		if _, fault := g.frontier(); fault == nil || fault.Message != fmt.Sprint(lowest) || l.lookAfter(g.tested) <= lowest {
			t.Fatalf("%v: fault %v with looks tested to %d, want the fault at %d", l, fault, g.tested, lowest)
		}
	}
}
