package main

import (
	"context"
	"slices"
)

// statisticCosts times each statistic of the european model's payoff against its mean.
func statisticCosts(ctx context.Context, l *lab) error {
	const model = "price = 100 * exp(0.03 + 0.2 * normal(0, 1)); x = exp(-0.05) * max(price - 100, 0); "
	perSample := func(statistic string) (float64, error) {
		m, err := measureSettle(ctx, pinned(l.cores[:1], []string{
			l.settle, "run", "-e", model + statistic, "--json", "--method", "plain",
			"--continuous", "--max-time", l.length.String(), "--workers", "1",
		}))
		return 1 / m.rate, err
	}
	quantiles := []string{"median(x)", "quantile(x, 99%)", "quantile(x, 10%)"} // the last is on the atom at 0
	l.heading("statistic", "ns a sample", "against mean")
	var dearest float64
	for _, statistic := range append(quantiles, "tail_mean(x, 99%)", "sd(x)", "mean(x given x > 0)") {
		var costs, ratios []float64
		for range l.rounds {
			base, err := perSample("mean(x)")
			if err != nil {
				return err
			}
			cost, err := perSample(statistic)
			if err != nil {
				return err
			}
			costs, ratios = append(costs, 1e9*cost), append(ratios, cost/base)
		}
		if l.row(statistic, median(costs), median(ratios)); slices.Contains(quantiles, statistic) {
			dearest = max(dearest, median(ratios))
		}
	}
	l.atMost("dearest quantile against the mean", dearest, 1.5)
	return nil
}
