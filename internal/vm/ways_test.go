package vm_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/vm"
)

func TestDistancesAreZeroWhereTheirEventsHappen(t *testing.T) {
	const samples = 64
	models, checked := 60, 0
	if os.Getenv("SETTLE_SLOW") != "" {
		models = 400
	}
	for seed := range uint64(models) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 1))}
		text, _ := a.model()
		text += "held = x > 0\nfor pass in 1..c { held = held " + a.pick("and", "or") + " (" + a.condition(2) + ") }\n" +
			"estimate prob(held)\nestimate prob(" + a.condition(3) + ")\nestimate prob(max(x, y) > min(z, 2))\nestimate mean(z * held)"
		file, err := syntax.Parse("model", text)
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		run := func(traced bool) (*lower.Model, [][]float64) {
			model, err := lower.File(file, lower.Options{Traced: traced})
			if err != nil {
				return nil, nil
			}
			machine := vm.Compile(model.Program).NewMachine()
			machine.Seed(seed, 0)
			columns, _ := machine.Run(t.Context(), 0, samples) // some models fail, which another test holds them to
			return model, columns
		}
		_, want := run(false)
		model, got := run(true)
		if want == nil && got == nil {
			continue
		}
		if got == nil || want == nil || !slices.EqualFunc(got[:len(model.Columns)], want[:len(model.Columns)], slices.Equal) {
			t.Fatalf("seed %d: distances changed the model's own columns\n%s", seed, text)
		}
		for c, ways := range model.Program.Ways {
			for lane, value := range got[c] {
				for side, w := range ways {
					exact, happens := model.Program.Body.Yields[c].IsCondition(), value != 0 == (side == 1)
					if d := got[w.Distance][lane]; !(d >= 0) || happens && d != 0 || exact && !happens && d == 0 {
						t.Fatalf("seed %d: %s is %v, at a distance of %v from side %d\n%s", seed, model.Columns[c], value, d, side, text)
					}
					for _, lead := range w.Leads {
						if d := got[lead.Distance][lane]; !(d >= 0) || exact && lead.Suffices && d == 0 && !happens {
							t.Fatalf("seed %d: %s is %v, at a distance of %v from a lead to side %d\n%s", seed, model.Columns[c], value, d, side, text)
						}
					}
				}
			}
		}
		checked++
	}
	if checked < models/2 {
		t.Errorf("only %d of %d models ran without failing", checked, models)
	}
}
