package pipeline

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
)

func saved(t *testing.T, job *Job[aggregate.Estimate], seed, samples uint64) (*State, aggregate.Estimate) {
	t.Helper()
	path := statePath(t)
	result := mustRun(t, job, Config{State: path, Seed: seed, MaxSamples: samples})
	return readState(t, path), result.Value
}

func TestPoolCountsEachSampleOnce(t *testing.T) {
	for _, job := range []*Job[aggregate.Estimate]{saving(uniforms()), replanning(uniforms())} {
		short, _ := saved(t, job, 1, 500)
		a, first := saved(t, job, 1, 30001)
		b, second := saved(t, job, 2, 9999)
		for _, with := range []Runner{job, nil} {
			got, err := Pool(with, 0, short, b, a, b)
			reversed, _ := Pool(with, 0, b, a, b, short)
			e, want := got.Estimates[0], (30001*first.Value+9999*second.Value)/40000
			if err != nil || got.Samples != 40000 || math.Abs(e.Value-want) > 1e-14 || e.High != reversed.Estimates[0].High {
				t.Errorf("got %v from %d samples, want %v; %v", e.Value, got.Samples, want, err)
			}
			exact := with != nil && !a.body.Runs[0].Planned
			if excess := e.Margin()/0.005 - 1; excess < -1e-9 || excess > 0.01 || exact != (excess < 1e-9) {
				t.Errorf("the margin is %v", e.Margin())
			}
			if !strings.Contains(fmt.Sprint(got.Notes), "left out 2 of 4") {
				t.Error(got.Notes)
			}
		}
		other, _ := saved(t, job.Identified("other"), 3, 100)
		if _, err := Pool(job, 0, a, other); !errors.Is(err, ErrOtherJob) {
			t.Error(err)
		}
	}
}

func TestPoolKnowsSamplesThatNoSeedChanges(t *testing.T) {
	source := uniforms()
	source.Fixed = true
	job := saving(source)
	a, _ := saved(t, job, 1, 100)
	b, want := saved(t, job, 2, 300)
	for _, with := range []Runner{job, nil} {
		if got, err := Pool(with, 0, a, b); err != nil || got.Samples != 300 || got.Estimates[0].Value != want.Value {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

// sampleMedian is the median with its distribution-free interval.
func sampleMedian(items *[]float64, confidence float64) aggregate.Estimate {
	n := len(*items)
	reach := min(int(math.Erfinv(confidence)*math.Sqrt(float64(n)/2))+1, n/2-1)
	return aggregate.Estimate{Value: (*items)[n/2], Low: (*items)[n/2-reach], High: (*items)[n/2+reach]}
}

func TestPooledIntervalsHoldTheTruth(t *testing.T) {
	of := func(op aggregate.Op[float64, aggregate.Moments, aggregate.Estimate]) func(*[]float64, float64) aggregate.Estimate {
		return func(items *[]float64, confidence float64) aggregate.Estimate {
			var m aggregate.Moments
			op.Add(&m, *items)
			return op.Export(&m, confidence)
		}
	}
	inverse := func(items *[]float64, confidence float64) aggregate.Estimate {
		e := of(aggregate.Mean())(items, confidence)
		return aggregate.Estimate{Value: 1 / e.Value, Low: 1 / e.High, High: 1 / e.Low}
	}
	for name, c := range map[string]struct {
		draw   func(*rand.Rand) float64
		export func(*[]float64, float64) aggregate.Estimate
		truth  float64
	}{
		"skewed mean":     {func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) }, of(aggregate.Mean()), math.Exp(0.5)},
		"biased ratio":    {(*rand.Rand).ExpFloat64, inverse, 1},
		"smooth median":   {(*rand.Rand).ExpFloat64, sampleMedian, math.Ln2},
		"median of atoms": {func(r *rand.Rand) float64 { return math.Floor(r.Float64() / 0.1251) }, sampleMedian, 3},
	} {
		const trials, count = 100, 16
		random, held, gain := rand.New(rand.NewPCG(1, 2)), 0, 0.0
		for range trials {
			runs := make([]savedRun, count)
			for i := range runs {
				items := make([]float64, 256)
				for j := range items {
					items[j] = c.draw(random)
				}
				slices.Sort(items)
				runs[i].Samples = 256
				summarize(&runs[i], &items, c.export)
			}
			e := poolRuns(nil, 0, runs, 0.95)[0]
			held += oneIf(e.Low <= c.truth && c.truth <= e.High)
			gain += e.Margin() / poolRuns(nil, 0, runs[:1], 0.95)[0].Margin() / trials
		}
		t.Logf("%s: held %d of %d, with %.2f of one run's margin", name, held, trials, gain)
		if held < 95 || name != "median of atoms" && gain > 0.45 {
			t.Errorf("%s: held %d of %d, with %.2f of one run's margin", name, held, trials, gain)
		}
	}
}

func TestAShortRunHoldsUpALongOneOnlyForAWhile(t *testing.T) {
	firm := aggregate.Estimate{Value: 1, Low: 0.9, High: 1.1}
	tentative, unbounded := firm, firm
	tentative.Tentative, unbounded.High = true, math.Inf(1)
	for _, short := range []aggregate.Estimate{tentative, unbounded} {
		for samples, want := range map[uint64]bool{800: false, 900: true} {
			e := poolShares([]share{{Estimate: firm, samples: samples}, {Estimate: short, samples: 100}})
			if got := !e.Tentative && e.Margin() < 0.11; got != want {
				t.Errorf("%+v with %d samples more gave %+v", short, samples, e)
			}
		}
	}
}
