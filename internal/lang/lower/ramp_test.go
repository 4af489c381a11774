package lower

import "testing"

func TestWhichColumnsAreRamps(t *testing.T) {
	for text, want := range map[string]int{
		"estimate c[k] = 0.9 * max(x - k, 0) for k in 1..50":                    50,
		"estimate c[k] = mean(clamp(x - k, 0, 2)) for k in 1..50":               50,
		"estimate prob(x > 1)":                                                  1,
		"estimate mean(max(x - 1, 0))":                                          0,
		"estimate c[k] = sd(max(x - k, 0)) for k in 1..5":                       0,
		"estimate mean(max(x - 1, 0)) - mean(max(x - 2, 0))":                    0,
		"estimate prob(x > 1); estimate mean(x given x > 1)":                    0,
		"y = max(x - 1, 0); estimate y; estimate max(x - 2, 0); estimate y > 3": 2,
		"estimate c[k] = mean(clamp(x - 1e12 * k, 0, 0.001)) for k in 1..5":     0,
	} {
		model, err := compile("m", "x = log(normal(9, 1))\n"+text, nil)
		if err != nil {
			t.Fatal(err)
		}
		if len(model.Ramps) != want {
			t.Errorf("%s has %d ramps, want %d", text, len(model.Ramps), want)
		}
		if steps := len(model.WithoutRamps().Body.Steps); want == 50 && steps > 10 {
			t.Errorf("%s leaves %d steps", text, steps)
		}
	}
}
