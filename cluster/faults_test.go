package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// A schedule is seeded, but memberlist's choice of peers is not, so a failure may not repeat.
func TestFaultSchedules(t *testing.T) {
	schedules := 24
	if slow() {
		schedules = 300
	}
	for seed := range uint64(schedules) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			simulate(t, seed, func(t *testing.T, w *world) { runFaults(t, w, seed) })
		})
	}
}

func runFaults(t *testing.T, w *world, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 2))
	y, cfg := toy{Cost: 20 * time.Millisecond}, taking(seed, float64(2000+r.IntN(2000)))
	if seed%5 == 4 {
		cfg = pipeline.Config{Seed: seed, MaxSamples: uint64(2000 + r.IntN(2000))}
	}
	machines := w.startAll(3+r.IntN(3), patient)
	for _, m := range machines {
		w.set(func() { m.slowness = 0.5 + 2*r.Float64() })
	}

	// A guest submits, or one of the nodes, or two of them at once. Anything but death may befall them.
	spared := []*machine{w.start(50, guest), machines[r.IntN(len(machines))], machines[r.IntN(len(machines))]}
	spared = [][]*machine{spared[:1], spared[1:2], spared[1:]}[seed%3]
	var results []func() result
	for _, m := range spared {
		results = append(results, m.watch(t.Context(), m.job(y), cfg))
	}
	id := spared[0].job(y).ID(cfg)

	var restarts sync.WaitGroup
	for range 4 + r.IntN(5) {
		time.Sleep(time.Duration(r.Float64() * float64(3*time.Second)))
		restarts.Wait()
		at := r.IntN(len(machines))
		if leader := slices.IndexFunc(machines, func(m *machine) bool { return m.leads(id) }); leader >= 0 && r.IntN(2) == 0 {
			at = leader
		}
		victim, lasting := machines[at], time.Duration(r.ExpFloat64()*float64(8*time.Second))
		switch fault := r.IntN(6); {
		case fault <= 1 && !slices.Contains(spared, victim):
			if fault == 0 {
				victim.kill(r.IntN(2) == 0)
			} else {
				victim.Close()
			}
			pause := time.Duration(r.Float64() * float64(3*time.Second))
			restarts.Go(func() {
				time.Sleep(pause)
				machines[at] = w.start(at, patient, func(o *Options) { o.Join = append(o.Join, addressOf(1)) })
			})
		case fault <= 2:
			w.set(func() { victim.port.thawed = time.Now().Add(lasting) })
		case fault == 3:
			w.set(func() {
				for _, m := range w.machines {
					w.side[m.port.address] = r.IntN(2)
				}
			})
			time.AfterFunc(3*lasting, func() { w.set(func() { clear(w.side) }) })
		default:
			w.set(func() { w.loss, w.mischief = 0.3*r.Float64(), 0.5*r.Float64() })
			time.AfterFunc(lasting, func() { w.set(func() { w.loss, w.mischief = 0, 0 }) })
		}
	}
	restarts.Wait()
	for _, result := range results {
		wantLocalBits(t, result().must(t), y, cfg)
	}
	w.awaitUnity(machines)
}
