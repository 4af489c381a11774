package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// The textbook count is (1.96 sd / target)², with the sd that the C peer measures.
func sampleCounts(ctx context.Context, l *lab) error {
	program, err := l.buildC(ctx, "native")
	if err != nil {
		return err
	}
	l.heading("model", "median", "greatest")
	var greatest float64
	for _, model := range l.models {
		peer, err := l.peer("C", l.cores[0], program).run(ctx, model)
		if err != nil {
			return err
		}
		sd := peer.standardError * math.Sqrt(peer.samples)
		var ratios []float64
		for round := range l.rounds {
			// Spread over a doubling, the targets fall at different places between two looks.
			textbook := peer.samples * math.Exp2(float64(round)/float64(l.rounds))
			target := z95 * sd / math.Sqrt(textbook)
			m, err := measureSettle(ctx, l.settleCommand(model, "--within", fmt.Sprint(target), "--seed", strconv.Itoa(round+1)))
			if err != nil {
				return err
			}
			if err := agree(m, peer); err != nil {
				return fmt.Errorf("settle and C on %s: %w", model, err)
			}
			ratios = append(ratios, m.samples/textbook)
		}
		l.row(model, median(ratios), slices.Max(ratios))
		greatest = max(greatest, slices.Max(ratios))
	}
	l.atMost("greatest", greatest, 1.15)
	return nil
}
