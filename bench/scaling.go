package main

import (
	"context"
	"errors"
	"sync"
)

// Two cores may share caches, a power budget or one physical core, so two copies of the C peer
// show what the machine allows.
func scaling(ctx context.Context, l *lab) error {
	if len(l.cores) < 2 {
		l.skip("needs two cores")
		return nil
	}
	program, err := l.buildC(ctx, "native")
	if err != nil {
		return err
	}
	c := l.peer("C", l.cores[0], program)
	twoC := together(c, l.peer("C", l.cores[1], program))
	l.heading("model", "settle", "C")
	var gains, gainsOfC []float64
	for _, model := range l.models {
		rates, err := l.alternate(ctx, model, l.timedSettle(l.cores[:1]), l.timedSettle(l.cores[:2]), c, twoC)
		if err != nil {
			return err
		}
		gain, gainOfC := rates[1]/rates[0], rates[3]/rates[2]
		l.row(model, gain, gainOfC)
		gains, gainsOfC = append(gains, gain), append(gainsOfC, gainOfC)
	}
	l.atLeast("geometric mean", geometricMean(gains), min(1.9, geometricMean(gainsOfC)))
	return nil
}

// together runs two contenders at once, and reports the first's mean with the rate of both.
func together(first, second contender) contender {
	return contender{first.name + " and " + second.name, func(ctx context.Context, model string) (measurement, error) {
		var (
			group    sync.WaitGroup
			other    measurement
			otherErr error
		)
		group.Go(func() { other, otherErr = second.run(ctx, model) })
		m, err := first.run(ctx, model)
		group.Wait()
		m.rate += other.rate
		return m, errors.Join(err, otherErr)
	}}
}
