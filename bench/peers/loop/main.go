// Loop holds the six basic models as plain Go loops on math/rand/v2.
//
// Usage: loop MODEL SECONDS. One goroutine; prints samples a second, the mean, its standard error
// and the samples.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const discount = 0.951229424500714 // exp(-0.05)

func buffon(r *rand.Rand, out []float64) {
	for i := range out {
		reach, at := 0.5*math.Sin(math.Pi/2*r.Float64()), r.Float64()
		crossed := 0
		if min(at, 1-at) <= reach {
			crossed = 1
		}
		out[i] = float64(crossed)
	}
}

func european(r *rand.Rand, out []float64) {
	for i := range out {
		out[i] = discount * max(100*math.Exp(0.03+0.2*r.NormFloat64())-100, 0)
	}
}

func asian(r *rand.Rand, out []float64) {
	for i := range out {
		price, total := 100.0, 0.0
		for range 64 {
			price *= math.Exp(0.03/64 + 0.025*r.NormFloat64())
			total += price
		}
		out[i] = discount * max(total/64-100, 0)
	}
}

func borehole(r *rand.Rand, out []float64) {
	for i := range out {
		rw, radius := 0.1+0.0161812*r.NormFloat64(), math.Exp(7.71+1.0056*r.NormFloat64())
		tu, hu, tl := 63070+52530*r.Float64(), 990+120*r.Float64(), 63.1+52.9*r.Float64()
		hl, length, kw := 700+120*r.Float64(), 1120+560*r.Float64(), 9855+2190*r.Float64()
		ln := math.Log(radius / math.Abs(rw))
		out[i] = 2 * math.Pi * tu * (hu - hl) / (ln * (1 + 2*length*tu/(ln*rw*rw*kw) + tu/tl))
	}
}

func queue(r *rand.Rand, out []float64) {
	for i := range out {
		var wait, total float64
		for range 100 {
			wait = max(0, wait+r.ExpFloat64()-1.25*r.ExpFloat64())
			total += wait
		}
		out[i] = total / 100
	}
}

// The Poisson count comes from a walk up its distribution function.
func losses(r *rand.Rand, out []float64) {
	none := math.Exp(-4)
	for i := range out {
		total := 0.0
		for u, p, k := r.Float64()-none, none, 1.0; u > 0 && k <= 28; k++ {
			total += math.Exp(10 + r.NormFloat64())
			p *= 4 / k
			u -= p
		}
		out[i] = total
	}
}

func main() {
	const usage = "usage: loop MODEL SECONDS"
	if len(os.Args) != 3 {
		log.Fatal(usage)
	}
	fill := map[string]func(*rand.Rand, []float64){
		"buffon": buffon, "european": european, "asian": asian, "borehole": borehole, "queue": queue, "losses": losses,
	}[os.Args[1]]
	seconds, err := strconv.ParseFloat(os.Args[2], 64)
	if fill == nil || err != nil {
		log.Fatal(usage)
	}
	r, block := rand.New(rand.NewPCG(1, 2)), make([]float64, 2048)
	var sum, squares, n float64
	start := time.Now()
	for ; time.Since(start).Seconds() < seconds; n += float64(len(block)) {
		fill(r, block)
		for _, y := range block {
			sum += y
			squares += y * y
		}
	}
	fmt.Printf("%.6g %.8g %.6g %.0f\n", n/time.Since(start).Seconds(), sum/n, math.Sqrt(squares-sum*sum/n)/n, n)
}
