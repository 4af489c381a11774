package cluster

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

const (
	// Each range costs about this in messages, and about one range is lost at the end of an epoch or the job. The sum
	// is least when a range takes the geometric mean of this and the job's age.
	rangeCost = time.Millisecond
	// A new job waits for the range under way.
	usualSlice = 100 * time.Millisecond
	// Ranges grow beyond that to keep the leader within these rates.
	asksPerSecond        = 1000
	resultBytesPerSecond = 8 << 20
	sharedBytesPerSecond = 2 << 20

	leaseLasts = 5 * heartbeat // without word from its holder
)

// A desk is the leader's side of a session. It holds nothing that the next asks would not restore.
type desk struct {
	work    pipeline.Work
	clients map[peer]*client
	leases  []lease // in order of their start

	resultBytes int // of a recent range
	sharedBytes int // of a recent prefix
	prefix      []byte
	prefixEnd   uint64
}

type client struct {
	heard, sharedAt time.Time
	sharedEnd       uint64
	workers         int
	watching        bool
	hungry          bool
}

type lease struct {
	pipeline.Range
	holder peer
	since  time.Time
	slice  time.Duration
}

func newDesk(work pipeline.Work) desk { return desk{work: work, clients: map[peer]*client{}} }

func byStart(a, b pipeline.Range) int { return cmp.Compare(a.Start, b.Start) }

// watchPace is the time between a watcher's updates.
func watchPace(age time.Duration) time.Duration {
	return min(max(age/8, 2*leastInterval), 100*time.Millisecond)
}

// serve answers an ask whose ledgers have been united. Only the leader grants ranges.
func (d *desk) serve(from peer, a *ask, v view, leads, own bool) *grant {
	c := d.clients[from]
	if c == nil {
		c = &client{}
		d.clients[from] = c
	}
	c.heard, c.workers, c.watching = time.Now(), a.Workers, a.Watching
	if len(a.Ledgers) > 0 {
		d.resultBytes = len(slices.MinFunc(a.Ledgers, func(x, y []byte) int { return len(x) - len(y) }))
	}
	workers, watchers := d.census()
	slice := min(seconds(math.Sqrt(max(v.youngest, 10*rangeCost).Seconds()*rangeCost.Seconds())), usualSlice)
	if len(d.clients) > 1 {
		busy := max(float64(2*len(d.clients))/asksPerSecond, float64(workers*d.resultBytes)/resultBytesPerSecond)
		slice = max(slice, seconds(min(busy, 60)))
	}
	d.renew(from, a.Held, slice)

	g := &grant{ID: v.head.ID, Number: a.Number, Taken: true, Slice: slice, Hungry: !leads}
	if leads {
		g.Ranges, g.Hungry = d.lend(from, a, slice, v.jobs)
	}
	c.hungry, g.Frontier = g.Hungry, d.work.Frontier()

	// The next leader gathers the longest prefix of any member, so in a large crew each needs one only now and then.
	pace, audience := max(time.Second, time.Duration(len(d.clients))*50*time.Millisecond), len(d.clients)
	if a.Watching {
		pace, audience = watchPace(v.age)*3/4, watchers
	}
	pace = max(pace, seconds(float64(d.sharedBytes*audience)/sharedBytesPerSecond))
	// Epochs start at powers of two, so a member that has the prefix up to the latest can derive every plan.
	needsPlan := len(g.Ranges) > 0 && bits.Len64(g.Frontier) > bits.Len64(a.Frontier) && !own
	if needsPlan || g.Frontier > c.sharedEnd && time.Since(c.sharedAt) >= pace && (a.Watching || !own) {
		if d.prefixEnd != g.Frontier {
			d.prefix, d.prefixEnd = d.work.Prefix(), g.Frontier
		}
		g.Prefix, d.sharedBytes, c.sharedAt, c.sharedEnd = d.prefix, len(d.prefix), time.Now(), g.Frontier
	}
	return g
}

func seconds(s float64) time.Duration { return time.Duration(min(s, 1e9) * float64(time.Second)) }

// census forgets the clients that have gone quiet, and counts the rest's workers and watchers.
func (d *desk) census() (workers, watchers int) {
	for p, c := range d.clients {
		if time.Since(c.heard) > leaseLasts {
			delete(d.clients, p)
			d.leases = slices.DeleteFunc(d.leases, func(l lease) bool { return l.holder == p })
			continue
		}
		if workers += c.workers; c.watching {
			watchers++
		}
	}
	return workers, watchers
}

// renew makes a member's leases those that it says it holds, which may have come from an earlier leader.
func (d *desk) renew(holder peer, held []pipeline.Range, slice time.Duration) {
	unknown := make(map[pipeline.Range]bool, len(held))
	for _, r := range held {
		unknown[r] = true
	}
	d.leases = slices.DeleteFunc(d.leases, func(l lease) bool {
		if l.holder.Name != holder.Name {
			return false
		}
		kept := unknown[l.Range]
		delete(unknown, l.Range)
		return !kept
	})
	for r := range unknown {
		d.enter(lease{r, holder, time.Now(), slice})
	}
}

func (d *desk) enter(l lease) {
	at, _ := slices.BinarySearchFunc(d.leases, l.Range, func(l lease, r pipeline.Range) int { return byStart(l.Range, r) })
	d.leases = slices.Insert(d.leases, at, l)
}

// lend keeps a range waiting behind each one that is running, or several while ranges are short. It hands out the
// oldest first, and repeats those that this member would have done several times over by now.
func (d *desk) lend(to peer, a *ask, slice time.Duration, jobs int) (ranges []pipeline.Range, hungry bool) {
	binds := func(l lease) bool {
		if l.holder.Name == to.Name || a.Rate == 0 {
			return true
		}
		usual := (l.slice.Seconds() + float64(l.Count)/a.Rate) * float64(jobs)
		return time.Since(l.since) < seconds(4*usual+0.1)
	}
	size := uint64(min(a.Rate*slice.Seconds(), 1<<50))
	count, samples := len(a.Held), uint64(0)
	for _, r := range a.Held {
		samples += r.Count
	}
	wantsMore := func() bool {
		// Behind a block that takes long, a range would only hold up the look that needs it.
		held := float64(samples) / a.Rate / float64(a.Workers)
		return count < a.Workers || count < 2*a.Workers && held < 1.5*max(slice, usualSlice).Seconds() ||
			count < 16*a.Workers && held < 1.5*slice.Seconds()
	}
	for from := uint64(0); wantsMore(); count++ {
		r, ok := d.free(from, size, binds)
		if !ok {
			return ranges, true
		}
		d.enter(lease{r, to, time.Now(), slice})
		ranges, samples, from = append(ranges, r), samples+r.Count, r.Start+r.Count
	}
	return ranges, false
}

// free finds the first missing range at or past from that no binding lease touches.
func (d *desk) free(from, most uint64, binds func(lease) bool) (pipeline.Range, bool) {
	r, ok := d.work.Next(from, most)
	for _, l := range d.leases {
		switch {
		case !ok || l.Start >= r.Start+r.Count:
			return r, ok
		case l.Start+l.Count <= r.Start || !binds(l):
		case l.Start <= r.Start:
			r, ok = d.work.Next(l.Start+l.Count, most)
		default:
			return d.work.Next(r.Start, l.Start-r.Start)
		}
	}
	return r, ok
}

func (d *desk) hasFree() bool {
	_, ok := d.free(0, math.MaxUint64, func(lease) bool { return true })
	return ok
}

// canFeed reports whether a client went short of ranges and there are some now.
func (d *desk) canFeed(p peer) bool {
	c := d.clients[p]
	return c != nil && c.hungry && d.hasFree()
}

// toNudge lists the other clients that went short, once there are ranges again: an epoch has begun.
func (d *desk) toNudge(self peer) (hungry []peer) {
	for p, c := range d.clients {
		if c.hungry && c.workers > 0 && p != self {
			hungry = append(hungry, p)
		}
	}
	if len(hungry) == 0 || !d.hasFree() {
		return nil
	}
	for _, p := range hungry {
		d.clients[p].hungry = false
	}
	return hungry
}
