package cluster

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// With -v this reports the repeated work and the traffic.
func TestManyNodesRepeatLittle(t *testing.T) {
	count, length := 12, 20*time.Second
	if slow() {
		count, length = 200, time.Minute
	}
	simulate(t, 1, func(t *testing.T, w *world) {
		machines := w.startAll(count)
		for i, m := range machines {
			w.set(func() { m.slowness = 0.75 + 0.25*float64(i%3) })
		}
		y := toy{Cost: 2 * time.Millisecond}
		cfg := taking(1, float64(count)*float64(length/y.Cost))
		traffic := func() (each []float64) {
			for _, m := range machines {
				each = append(each, float64(m.Stats().BytesSent+m.Stats().BytesReceived))
			}
			return each
		}
		before := traffic()
		got := w.start(300, guest).run(y, cfg)
		wantLocalBits(t, got, y, cfg)

		rates := traffic()
		for i := range rates {
			rates[i] = (rates[i] - before[i]) / got.Elapsed.Seconds() / 1000
		}
		slices.Sort(rates)
		wasted := 1 - float64(got.Samples)/float64(computed(machines))
		t.Logf("%d nodes, %v: %.1f%% repeated or dropped; kB/s sent and received: median node %.1f, leader %.1f",
			count, got.Elapsed.Round(time.Second/10), 100*wasted, rates[count/2], rates[count-1])
		if wasted > 0.05 || got.Nodes != count || got.Elapsed > length*5/4 {
			t.Errorf("%.1f%% was wasted, and %d nodes took %v over %v of work each", 100*wasted, got.Nodes, got.Elapsed, length)
		}
	})
}

func TestThousandJobsLeaveNothingBehind(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines := w.startAll(2)
		runJobs := func(from, to uint64) {
			for seed := from; seed < to; seed += 10 {
				user := w.start(9, guest)
				for each := range uint64(10) {
					user.run(toy{Cost: time.Microsecond}, pipeline.Config{Seed: seed + each, MaxSamples: 48})
				}
				user.Close()
				w.set(func() { w.machines = machines })
			}
		}
		measure := func() (goroutines int, heap uint64) {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // which empties the pools
			runtime.ReadMemStats(&stats)
			return runtime.NumGoroutine(), stats.HeapAlloc
		}
		runJobs(0, 10)
		time.Sleep(2 * keepEnded)
		goroutines, heap := measure()
		runJobs(10, 1010)
		for _, moment := range []struct {
			after time.Duration
			slack uint64
		}{{20 * time.Second, 4 << 20}, {2 * keepEnded, 512 << 10}} {
			time.Sleep(moment.after)
			nowGoroutines, nowHeap := measure()
			t.Logf("%v later: %d goroutines and %d kB, from %d and %d kB", moment.after, nowGoroutines, nowHeap>>10, goroutines, heap>>10)
			if nowGoroutines > goroutines+10 || nowHeap > heap+moment.slack {
				t.Error("the nodes have grown")
			}
		}
	})
}
