package pipeline

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/settle-engine/settle/aggregate"
)

type estimates = []aggregate.Estimate

func about(value, margin float64) aggregate.Estimate {
	return aggregate.Estimate{Value: value, Low: value - margin, High: value + margin}
}

func changed(e aggregate.Estimate, change func(*aggregate.Estimate)) aggregate.Estimate {
	change(&e)
	return e
}

func TestVerdicts(t *testing.T) {
	type e = aggregate.Estimate
	const enough, patience = defaultLeastCount, defaultLeastCount * defaultPatience
	loose, relative := Target{Absolute: 0.5}, Target{Relative: 0.01}
	good, wide := about(1, 0.25), about(1, 2)
	certain := changed(good, func(x *e) { x.Certain = true })
	exact := changed(about(0, 0), func(x *e) { x.Certain = true })
	hopeless := changed(wide, func(x *e) { x.Unreachable = "because" })
	zero, flat := about(0.1, 0.2), changed(about(1, 0), func(x *e) { x.Signs.Flat = true })
	doubted := changed(wide, func(x *e) { x.Signs.Doubt = "because" })
	heavy := changed(good, func(x *e) { x.Signs.Tail = 0.6 })
	for name, c := range map[string]struct {
		samples   uint64
		estimates estimates
		own       []Target
		cfg       Config
		want      Status
	}{
		"narrow":              {enough, estimates{good}, []Target{loose}, Config{}, Reached},
		"too few samples":     {enough - 1, estimates{good}, []Target{loose}, Config{}, Running},
		"too few kept":        {enough, estimates{changed(good, func(x *e) { x.Count = 100 })}, []Target{loose}, Config{}, Running},
		"one end too far":     {enough, estimates{changed(good, func(x *e) { x.Low = 0 })}, []Target{loose}, Config{}, Running},
		"NaN":                 {enough, estimates{changed(good, func(x *e) { x.Value = math.NaN() })}, []Target{loose}, Config{}, Running},
		"infinite":            {enough, estimates{about(math.Inf(1), 0)}, []Target{relative}, Config{}, Running},
		"tentative":           {enough, estimates{changed(good, func(x *e) { x.Tentative = true })}, []Target{loose}, Config{}, Running},
		"all zero":            {enough, estimates{about(0, 0)}, []Target{relative}, Config{}, Running},
		"certain":             {1, estimates{certain}, []Target{loose}, Config{}, Reached},
		"exact":               {0, estimates{exact}, nil, Config{}, Reached},
		"exact, continuous":   {0, estimates{exact}, nil, Config{Continuous: true}, Complete},
		"continuous":          {enough, estimates{good}, []Target{loose}, Config{Continuous: true}, Running},
		"riding along":        {enough, estimates{wide, good, hopeless}, []Target{{}, loose}, Config{}, Reached},
		"replaced targets":    {enough, estimates{wide, good}, []Target{{}, loose}, Config{Within: loose}, Running},
		"either suffices":     {enough, estimates{good}, nil, Config{Within: Target{Absolute: 1e-30, Relative: 0.3}}, Reached},
		"hopeless":            {enough, estimates{hopeless, good}, nil, Config{Within: loose}, Unreachable},
		"others go on":        {enough, estimates{hopeless, wide}, nil, Config{Within: loose}, Running},
		"still improving":     {enough, estimates{good}, nil, Config{Within: Target{Digits: 18}}, Running},
		"needs more":          {enough, estimates{changed(good, func(x *e) { x.Needs = enough + 1 })}, []Target{loose}, Config{}, Running},
		"flat":                {enough, estimates{flat}, []Target{loose}, Config{}, Running},
		"long flat":           {patience, estimates{flat}, []Target{loose}, Config{}, Reached},
		"zero so far":         {patience - 1, estimates{zero}, []Target{relative}, Config{}, Running},
		"zero":                {patience, estimates{zero}, []Target{relative}, Config{}, Unreachable},
		"zero, no target":     {patience, estimates{zero}, nil, Config{}, Running},
		"zero, absolute too":  {patience, estimates{zero}, nil, Config{Within: Target{Absolute: 1e-9, Relative: 0.1}}, Running},
		"zero, stated rare":   {patience, estimates{changed(zero, func(x *e) { x.Needs = 2 * patience })}, []Target{relative}, Config{}, Running},
		"too rare to meet":    {patience, estimates{changed(good, func(x *e) { x.Needs = 1 << 60 })}, []Target{loose}, Config{}, Unreachable},
		"few hits":            {patience, estimates{changed(zero, func(x *e) { x.Signs.Sparse = true })}, []Target{relative}, Config{}, Running},
		"barely off zero":     {enough, estimates{about(1, 0.9)}, []Target{{Relative: 1}}, Config{}, Running},
		"an early doubt":      {patience - 1, estimates{doubted}, []Target{loose}, Config{}, Running},
		"a lasting doubt":     {patience, estimates{doubted}, []Target{loose}, Config{}, Unreachable},
		"never bounded":       {patience, estimates{aggregate.Unknown()}, []Target{loose}, Config{}, Unreachable},
		"merely long":         {patience, estimates{good}, []Target{{Absolute: 1e-12}}, Config{}, Running},
		"heavy":               {patience, estimates{heavy}, []Target{{Absolute: 0.1}}, Config{}, Running},
		"too heavy":           {patience, estimates{heavy}, []Target{{Absolute: 1e-4}}, Config{}, Unreachable},
		"below float64":       {patience, estimates{good}, nil, Config{Within: Target{Digits: 18}}, Unreachable},
		"below its rounding":  {1, estimates{changed(certain, func(x *e) { x.Resolution = 0.1 })}, []Target{relative}, Config{}, Unreachable},
		"nothing to judge by": {enough, nil, nil, Config{Within: loose}, Unreachable},
	} {
		j := newJudge(settings{targets: c.own, leastCount: enough}, c.cfg, false)
		if got := j.look(c.samples, c.estimates); got.Status != c.want || (c.want == Unreachable && len(got.Notes) == 0) {
			t.Errorf("%s: %s with notes %q, want %s", name, got.Status, got.Notes, c.want)
		}
	}
}

func TestASnapshotGathersNotesAndConfidence(t *testing.T) {
	j := newJudge(settings{notes: []string{"the job's"}}, Config{Confidence: 0.9}, false)
	a := aggregate.Estimate{Name: "a", Notes: []string{"odd"}, Certain: true}
	b := aggregate.Estimate{Name: "b", Unreachable: "no use"}
	if s := j.look(1, estimates{a, b}); s.Confidence != 0.9 || !slices.Equal(s.Notes, []string{"the job's", "a: odd", "b: no use"}) {
		t.Errorf("got %+v", s)
	}
	if s := j.look(1, estimates{a}); s.Confidence != 0 || !slices.Equal(s.Notes, []string{"the job's", "odd"}) {
		t.Errorf("got %+v", s)
	}
}

func TestDigits(t *testing.T) {
	for value, want := range map[float64]float64{3.14: 0.005, -1000: 5, math.Nextafter(1000, 0): 0.5, 1e-200: 5e-203, 0: 0} {
		if got := (Target{Digits: 3}).Width(value); got != want {
			t.Errorf("three digits of %v: %v, want %v", value, got, want)
		}
	}
}

func TestTimeLeft(t *testing.T) {
	at := func(samples uint64, margin float64, certain bool, target Target) Snapshot {
		e := changed(about(0, margin), func(e *aggregate.Estimate) { e.Certain = certain })
		return Snapshot{Samples: samples, Elapsed: time.Second, Estimates: []Reading{{Estimate: e, Target: target}}}
	}
	one, half := Target{Absolute: 1}, at(500, 8, true, Target{})
	for name, c := range map[string]struct{ got, want time.Duration }{
		"by the square root": {timeLeft(at(1000, 4, false, one), half, 0, endless, 0), 15 * time.Second},
		"by the least count": {timeLeft(at(1000, 1, false, one), half, 3000, endless, 0), 2 * time.Second},
		"at a series' rate":  {timeLeft(at(1000, 4, true, one), half, 0, endless, 0), 3 * time.Second},
		"to a sample limit":  {timeLeft(at(1000, 4, false, one), half, 0, 2000, 0), time.Second},
		"to a time limit":    {timeLeft(at(1000, 4, false, Target{}), half, 0, endless, time.Minute), 59 * time.Second},
		"with no target":     {timeLeft(at(1000, 4, false, Target{}), half, 0, endless, 0), -1},
		"with no bound":      {timeLeft(at(1000, math.Inf(1), false, one), half, 0, endless, 0), -1},
	} {
		if c.got != c.want {
			t.Errorf("%s: %v, want %v", name, c.got, c.want)
		}
	}
}

func TestTheSlowestEstimate(t *testing.T) {
	at := func(margin float64, target Target) Reading {
		return Reading{Estimate: about(1, margin), Target: target}
	}
	one := Target{Absolute: 1}
	s := Snapshot{Samples: 10, Estimates: []Reading{at(99, Target{}), at(2, one), at(3, one), at(2.5, one)}}
	if got := s.Slowest(); got != 2 {
		t.Errorf("by its margin: %d, want 2", got)
	}
	if s.Estimates[1].Needs = 100; s.Slowest() != 1 {
		t.Errorf("by the samples that it needs: %d, want 1", s.Slowest())
	}
}
