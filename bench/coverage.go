package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

const (
	// The targets are those that a run meets after about this many samples, times the model's effort.
	looseCount, tightCount = 3 << 13, 3 << 17
	// A run that takes this many times as long has not reached its target.
	mostOverrun = 256
	// falseAlarm is how often a whole table of exact intervals would be found short.
	falseAlarm = 0.01
)

// A score counts runs, and those whose interval missed the truth or that did not reach their target.
type score struct{ runs, missed, unreached int }

func (s *score) add(other score) {
	s.runs, s.missed, s.unreached = s.runs+other.runs, s.missed+other.missed, s.unreached+other.unreached
}

// short reports whether there are more failures than chance explains, in one of so many tests.
func (s score) short(confidence float64, tests int) bool {
	failures := distuv.Binomial{N: float64(s.runs), P: 1 - confidence}
	return failures.Survival(float64(s.missed+s.unreached-1)) < falseAlarm/float64(tests)
}

func (s score) String() string {
	text := fmt.Sprintf("%.1f", 100*float64(s.runs-s.missed-s.unreached)/float64(s.runs))
	if s.unreached > 0 {
		text += fmt.Sprintf(" (%d not reached)", s.unreached)
	}
	return text
}

// coverage prints, as Markdown, the percentage of seeds that reach a target with the truth in their interval.
func coverage(ctx context.Context, l *lab) error {
	if l.seeds < 1 {
		return fmt.Errorf("-seeds must be positive, not %d", l.seeds)
	}
	confidences, models := []float64{0.9, 0.95, 0.99}, knownModels()
	totals := make([]score, 2*len(confidences)) // loose, then tight
	tests, short := (len(models)+1)*len(totals), 0
	row := func(label string, scores []score) {
		cells, verdict := []string{label}, "ok"
		for i, s := range scores {
			cells = append(cells, s.String())
			if s.short(confidences[i%len(confidences)], tests) {
				verdict = "SHORT"
				short++
			}
		}
		fmt.Fprintf(l.out, "| %s | %s |\n", strings.Join(cells, " | "), verdict)
	}

	fmt.Fprintf(l.out, "| Model (%s, %d seeds) | Loose 90%% | 95%% | 99%% | Tight 90%% | 95%% | 99%% | Verdict |\n", l.method, l.seeds)
	fmt.Fprintln(l.out, "|---|--:|--:|--:|--:|--:|--:|---|")
	for m, known := range models {
		model, err := simulations.Compile(simulations.Spec{File: known.name, Text: known.text, Method: l.method})
		if err != nil {
			return err
		}
		scores := make([]score, len(totals))
		for i := range scores {
			// Each cell has seeds of its own, so that the totals are binomial too.
			first := uint64(l.seeds * (m*len(scores) + i))
			cfg := pipeline.Config{Seed: first, Confidence: confidences[i%len(confidences)], Workers: 1}
			if scores[i], err = cover(ctx, model.Job(), cfg, known, i >= len(confidences), l.seeds); err != nil {
				return fmt.Errorf("%s: %w", known.name, err)
			}
			totals[i].add(scores[i])
		}
		row(known.name, scores)
	}
	row("**All**", totals)
	l.atMost("cells short of their confidence", float64(short), 0)
	return nil
}

// cover scores runs from the seed of cfg on. The loose target is relative, and the tight one absolute.
func cover(ctx context.Context, job pipeline.Runner, cfg pipeline.Config, known knownModel, tight bool, seeds int) (score, error) {
	count := looseCount * known.effort
	if tight {
		count = tightCount * max(known.effort/4, 1)
	}
	margin, err := typicalMargin(ctx, job, cfg.Confidence, count)
	if err != nil {
		return score{}, err
	}
	margin = max(margin, 1e-12*math.Abs(known.truth)) // an atom has no margin
	if cfg.Within.Relative = margin / math.Abs(known.truth); tight {
		cfg.Within = pipeline.Target{Absolute: margin}
	}
	cfg.MaxSamples = mostOverrun * count

	s := score{runs: seeds}
	for range seeds {
		result, err := job.Watch(ctx, cfg)
		switch {
		case err != nil:
			return s, err
		case ctx.Err() != nil:
			return s, ctx.Err()
		case result.Status != pipeline.Reached:
			s.unreached++
		case known.truth < result.Estimates[0].Low || known.truth > result.Estimates[0].High:
			s.missed++
		}
		cfg.Seed++
	}
	return s, nil
}

// typicalMargin is the median margin of a few runs of this length, on seeds that no score uses.
func typicalMargin(ctx context.Context, job pipeline.Runner, confidence float64, count uint64) (float64, error) {
	margins := make([]float64, 3)
	for i := range margins {
		cfg := pipeline.Config{Seed: 1<<52 + uint64(i), Confidence: confidence, Continuous: true, MaxSamples: count, Workers: 1}
		result, err := job.Watch(ctx, cfg)
		if err != nil {
			return 0, err
		}
		margins[i] = result.Estimates[0].Margin()
	}
	if margin := median(margins); !math.IsInf(margin, 1) {
		return margin, nil
	}
	return 0, fmt.Errorf("no bound after %d samples", count)
}
