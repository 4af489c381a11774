package main

import (
	"context"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/settle-engine/settle/internal/kernel"
)

// A speedGoal bounds settle's ratios to a peer, over all the models.
type speedGoal struct{ mean, least float64 }

// A race sets settle against peers on some models.
type race struct {
	models []string
	settle contender
	peers  []contender
}

func nativeSpeed(ctx context.Context, l *lab) error {
	goal := speedGoal{mean: 1.5, least: 1}
	if kernel.Level() == "avx512" {
		goal = speedGoal{mean: 2, least: 1.5}
	}
	return againstC(ctx, l, goal, l.models, "vector", "native")
}

func avx2Speed(ctx context.Context, l *lab) error {
	if !cpu.X86.HasAVX2 {
		l.skip("this processor has no AVX2")
		return nil
	}
	return againstC(ctx, l, speedGoal{mean: 1.5, least: 1}, l.models, "vector", "haswell", "SETTLE_SIMD=avx2")
}

func variedSpeed(ctx context.Context, l *lab) error {
	return againstC(ctx, l, speedGoal{mean: 1.5, least: 1}, l.varied, "varied", "native")
}

func portableSpeed(ctx context.Context, l *lab) error {
	program, err := l.buildGo(ctx, "loop")
	if err != nil {
		return err
	}
	return compareSpeed(ctx, l, speedGoal{mean: 0.8, least: 0.5},
		race{l.models, l.timedSettle(l.cores[:1], "SETTLE_SIMD=none"), []contender{l.peer("Go", l.cores[0], program)}})
}

func againstC(ctx context.Context, l *lab, goal speedGoal, models []string, source, march string, env ...string) error {
	program, err := l.compileC(ctx, source, march)
	if err != nil {
		return err
	}
	return compareSpeed(ctx, l, goal, race{models, l.timedSettle(l.cores[:1], env...), []contender{l.peer("C", l.cores[0], program)}})
}

// compareSpeed prints each model's rates, and the ratio of settle's to the fastest peer's.
func compareSpeed(ctx context.Context, l *lab, goal speedGoal, races ...race) error {
	var ratios []float64
	for _, r := range races {
		if len(r.models) == 0 || len(r.peers) == 0 {
			continue
		}
		contenders := append([]contender{r.settle}, r.peers...)
		var columns []string
		for _, c := range contenders {
			columns = append(columns, c.name)
		}
		l.heading("model", append(columns, "ratio")...)
		for _, model := range r.models {
			rates, err := l.alternate(ctx, model, contenders...)
			if err != nil {
				return err
			}
			for i := range rates {
				rates[i] /= 1e6
			}
			ratio := rates[0] / slices.Max(rates[1:])
			l.row(model, append(rates, ratio)...)
			ratios = append(ratios, ratio)
		}
	}
	if len(ratios) == 0 {
		l.skip("none of the chosen models has a peer here")
		return nil
	}
	l.atLeast("geometric mean", geometricMean(ratios), goal.mean)
	l.atLeast("least", slices.Min(ratios), goal.least)
	return nil
}
