package main

import "testing"

func TestAShortfallIsToldFromChance(t *testing.T) {
	for _, c := range []struct {
		score score
		short bool
	}{
		{score{runs: 200}, false},
		{score{runs: 200, missed: 16}, false},
		{score{runs: 200, missed: 30}, true},
		{score{runs: 200, unreached: 30}, true},
		{score{runs: 8000, missed: 520}, true},
	} {
		if got := c.score.short(0.95, 200); got != c.short {
			t.Errorf("%#v: short is %v", c.score, got)
		}
	}
}
