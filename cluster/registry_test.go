package cluster

import (
	"strings"
	"testing"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

type diceParams struct {
	Sides  float64
	hidden int
}

func dice(p diceParams) *pipeline.Job[aggregate.Estimate] {
	return sources.Random(func(r *sources.Rand) bool { return r.Float64()*p.Sides < 1 }).RollingAggregate(aggregate.Proportion())
}

func TestRegistry(t *testing.T) {
	var ours, theirs Registry
	rolls := Register(&ours, "dice", dice)
	Register(&theirs, "coins", dice)
	options := Options{KeyFile: keyFile(t, testKey), Workers: 1}
	worker := must(ours.Start(t.Context(), options))
	defer worker.Close()

	options.Join, options.Workers, options.Guest = []string{worker.Self().Address}, 0, true
	user := must(ours.Start(t.Context(), options))
	defer user.Close()
	params, cfg := diceParams{Sides: 6}, pipeline.Config{Seed: 1, Within: pipeline.Target{Absolute: 1e-3}}
	got, want := must(rolls.Run(t.Context(), user, params, cfg)), must(dice(params).Run(t.Context(), cfg))
	if got.Value.Value != want.Value.Value || got.Samples != want.Samples {
		t.Errorf("got %v from %d samples, want %v from %d", got.Value.Value, got.Samples, want.Value.Value, want.Samples)
	}

	if _, err := rolls.Run(t.Context(), user, diceParams{hidden: 1}, cfg); err == nil || !strings.Contains(err.Error(), "export every field") {
		t.Errorf("a field that cannot travel gave %v", err)
	}
	if _, err := theirs.Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), "runs the program") {
		t.Errorf("another program's joining gave %v", err)
	}
}
