package simulations_test

import (
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func TestExplain(t *testing.T) {
	type indices struct {
		name         string
		first, total float64
	}
	for text, want := range map[string][]indices{
		// The Ishigami function, with a = 7 and b = 0.1.
		"x = [uniform(-pi, pi) for i in 1..3]; mean(1e9 + sin(x[1]) + 7 * sin(x[2])^2 + 0.1 * x[3]^4 * sin(x[1]))": {
			{"x[1]", 0.3139052, 0.5575889}, {"x[2]", 0.4424111, 0.4424111}, {"x[3]", 0, 0.2436837},
		},
		// The variance is 2*4 from the count and 2*1 from the sizes, whose own share is the sum of P(n >= k)^2.
		"n = poisson(2); t = 0; for i in 1..n { size = normal(2, 1); t += size }; mean(t)": {
			{"n", 0.8, 0.8771506}, {"size", 0.1228494, 0.2},
		},
		"y = normal(0, 3) + (-1.6448536 to 1.6448536); mean(y)": {
			{"y: normal(0, 3)", 0.9, 0.9}, {"y: -1.6448536 to 1.6448536", 0.1, 0.1},
		},
	} {
		model, err := simulations.Compile(simulations.Spec{File: "m", Text: text})
		if err != nil {
			t.Fatal(err)
		}
		got, err := model.Explain(t.Context(), pipeline.Config{Seed: 1, Confidence: 0.999})
		if err != nil || len(got) != 1 || len(got[0].Inputs) != len(want) {
			t.Fatalf("%s: got %v, %v", text, got, err)
		}
		holds := func(e aggregate.Estimate, truth float64) bool {
			return e.Low <= truth && truth <= e.High && e.Margin() < 0.01
		}
		for i, input := range got[0].Inputs {
			if w := want[i]; input.Name != w.name || !holds(input.First, w.first) || !holds(input.Total, w.total) {
				t.Errorf("%s:\ngot  %+v\nwant %v", text, input, w)
			}
		}
	}
}
