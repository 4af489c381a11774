package simulations_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// agrees runs a model, at a confidence that makes a miss a fault, and checks the estimates that have a truth. A truth
// is text, and good to its last digit, or to that and a share of itself.
func agrees(t *testing.T, spec simulations.Spec, target pipeline.Target, truths map[string]string, bias float64) []pipeline.Reading {
	t.Helper()
	model, err := simulations.Compile(spec)
	if err != nil {
		t.Fatal(err)
	}
	result, err := model.Job().Watch(t.Context(), pipeline.Config{Seed: 1, Within: target, Confidence: 0.9999})
	if err != nil || result.Status != pipeline.Reached {
		t.Fatalf("status %q, error %v, notes %q", result.Status, err, result.Notes)
	}
	checked := 0
	for _, e := range result.Estimates {
		text, ok := truths[e.Name]
		if !ok {
			continue
		}
		checked++
		truth, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		_, decimals, _ := strings.Cut(text, ".")
		room := math.Pow10(-len(decimals)) + math.Abs(truth)*(bias+1e-15)
		if !(e.Low-room <= truth && truth <= e.High+room) {
			t.Errorf("%s lies in [%v, %v], want %s", e.Name, e.Low, e.High, text)
		}
	}
	if checked != len(truths) {
		t.Errorf("only %d of the true values %v name an estimate", checked, truths)
	}
	return result.Estimates
}

func looseUnlessSlow() pipeline.Target {
	if os.Getenv("SETTLE_SLOW") == "1" {
		return relative(0.01)
	}
	return relative(0.05)
}

func TestBuiltins(t *testing.T) {
	form := regexp.MustCompile(`(?m)^# True value of (.+?): (\S+)`)
	for _, builtin := range simulations.Builtins() {
		t.Run(builtin.Name, func(t *testing.T) {
			truths := map[string]string{}
			for _, line := range form.FindAllStringSubmatch(builtin.Text, -1) {
				truths[line[1]] = line[2]
			}
			target := pipeline.Target{} // the model's own, or the default
			if os.Getenv("SETTLE_SLOW") != "1" {
				target = relative(0.02)
			}
			if estimates := agrees(t, simulations.Spec{File: builtin.Name, Text: builtin.Text}, target, truths, 0); len(estimates) != len(truths) {
				t.Errorf("%d estimates, but %d true values", len(estimates), len(truths))
			}
		})
	}
}

func TestModelsAgreeWithTheirComments(t *testing.T) {
	type truths = map[string]string
	models := map[string]struct {
		truths truths
		bias   float64 // of stepping through time
		slow   bool
	}{
		"asian":           {truths: truths{"call": "5.83685"}},
		"borehole":        {truths: truths{"flow": "73.7389"}},
		"buffon":          {truths: truths{"crossing": "0.6366197723675814"}},
		"european":        {truths: truths{"call": "10.450583572185565"}},
		"heston":          {truths: truths{"call": "16.0701549", "put": "17.0552710"}, bias: 0.002},
		"losses":          {truths: truths{"annual": "145262.01069698656"}},
		"mmc_queue":       {truths: truths{"mean_wait": "0.509434", "share_delayed": "0.509434", "p99_wait": "3.9307"}, slow: true},
		"queue":           {truths: truths{"mean_wait": "3.138196312529237"}},
		"raid_durability": {truths: truths{"mttdl_years": "4.9600915e+07", "nines": "7.69549"}},
		"risk_register": {truths: truths{
			"annual_loss": "27690204.31", "any_loss": "0.1478562",
			"row[Key theft]": "40400.128", "row[Customer data breach]": "26639800.977", "row[Ransomware]": "1010003.207",
		}},
	}
	files, _ := filepath.Glob("testdata/models/*.settle")
	if len(files) != len(models) {
		t.Fatalf("found %d models, want %d", len(files), len(models))
	}
	for name, m := range models {
		t.Run(name, func(t *testing.T) {
			if m.slow {
				onlyIfSlow(t)
			}
			spec := simulations.Spec{File: name, Text: read(t, "testdata/models/"+name+".settle")}
			for _, truth := range m.truths {
				if !strings.Contains(spec.Text, truth) {
					t.Errorf("the model does not state %s", truth)
				}
			}
			if _, err := spec.ReadData("testdata/models"); err != nil {
				t.Fatal(err)
			}
			agrees(t, spec, looseUnlessSlow(), m.truths, m.bias)
		})
	}
}
