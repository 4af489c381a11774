package pipeline_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func TestAQueryMergesTheLatestBatchWithTheLiveView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		views := pipeline.NewViews(func(s pipeline.Stage[float64]) pipeline.Stage[float64] { return s }, aggregate.Sum())
		ctx, cancel := context.WithCancel(t.Context())
		events, ended := make(chan float64), make(chan error)
		go func() { ended <- views.Live(ctx, sources.Channel(events)) }()
		for _, stored := range []float64{100, 200} {
			events <- 1
			err := views.Batch(ctx, sources.Slice([]float64{stored}), pipeline.Config{})
			if synctest.Wait(); err != nil || views.Query(0.95) != stored+stored/100 {
				t.Errorf("got %v, %v", views.Query(0.95), err)
			}
		}
		cancel()
		err := views.Batch(ctx, sources.Slice([]float64{300}), pipeline.Config{})
		if !errors.Is(err, context.Canceled) || !errors.Is(<-ended, context.Canceled) || views.Query(0.95) != 202 {
			t.Errorf("after cancelling: %v, %v", views.Query(0.95), err)
		}
	})
}
