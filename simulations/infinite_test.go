package simulations_test

import (
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
)

const (
	wild     = "x = pareto(shape=0.9, min=1); "
	rareWild = "hit = bernoulli(0.001); x = hit * pareto(shape=0.9, min=1); "
)

func TestAnInfiniteMomentIsFoundInTheText(t *testing.T) {
	for _, text := range []string{
		rareWild + "normal(100, 10) + x",
		rareWild + "normal(100, 10) + (if x > 50 then x - 50 else 0)",
		rareWild + "mean(normal(100, 10) + max(x - 50, 0)) / mean(uniform(1, 2))",
		"normal(10, 1) + 1e-6 * cauchy(0, 1)",
		wild + "k = choice([1, 2, 3], weights=[1, 1e-4, 1]); normal(10, 1) + (if k == 2 then 1e-6 * x else 0)",
		wild + "normal(10, 1) + (normal(0, 1) > 3 and exponential(rate=1) > 2) * 1e-6 * x",
		"normal(10, 1) + 1e-6 * student_t(2)^2",
		"normal(10, 1) - 1e-6 * sqrt(pareto(shape=0.5, min=1))",
		"exp(0.2 * student_t(30))",
		"p = 100; for i in 1..500 { p *= exp(0.001 * student_t(5)) }; max(p - 100, 0)",
		"t = normal(100, 1); for i in 1..poisson(0.01) { t += 1e-6 * pareto(shape=1, min=1) }; t",
		"t = 0; while t < 1 { t += uniform(0, 1) + 1e-9 * pareto(shape=1, min=1) }; t",
		"sd(normal(0, 10) + 0.001 * student_t(2))",
		"y = normal(0, 1); correlation(y, y + 1e-4 * pareto(shape=1.9, min=1))",
		"tail_mean(normal(0, 1) + 1e-9 * cauchy(0, 1), 90%)",
		wild + "y = uniform(0, 1); mean(y + 1e-9 * x given y > 0.5)",
	} {
		s := stopper(t, text, relative(0.1))(1, 1<<17)
		if notes := strings.Join(s.Notes, "\n"); s.Status != pipeline.Unreachable || !strings.Contains(notes, "through the tail of") {
			t.Errorf("%s: %s, with notes %q", text, s.Status, notes)
		}
	}
}

func TestATamedPowerLawIsNotRefused(t *testing.T) {
	for _, text := range []string{
		wild + "min(x, 100)",
		wild + "clamp(x - 10, 0, 100)",
		wild + "log(x)",
		wild + "sqrt(x)",
		wild + "x / (1 + x)",
		wild + "x * exp(-x)",
		wild + "x - max(x - 100, 0)",
		wild + "x * (x < 100)",
		wild + "if x > 100 then 100 else x",
		wild + "mean(x given x < 100)",
		wild + "median(x)",
		wild + "tail_mean(-x, 90%)",
		wild + "for i in 1..1 + poisson(1) { x = min(x, 100) }; x",
		wild + "l = [0 for i in 1..500]; k = integer(1, 500); l[k] = x; x - l[k] + k",
		rareWild + "1 + x * (1 - hit)",
		rareWild + "1 + (if hit then min(x, 100) else x)",
		"x = pareto(shape=0.9, min=1); while x > 100 { x = pareto(shape=0.9, min=1) }; x",
		"t = 0; for i in 1..poisson(3) { t = min(t + pareto(shape=0.9, min=1), 100) }; t",
		"n = 1 + poisson(3); x = 0; for i in 1..n { x = if i < n then cauchy(0, 1) else 1 }; x + n",
		"param share = 0; 1 + share * cauchy(0, 1) + uniform(0, 1)",
		wild + "k = choice([1, 2, 3], weights=[1, 0, 1]); uniform(1, 2) + (if k == 2 then x else 0)",
		wild + "k = choice([1, 3]); uniform(1, 2) + (k == 2) * x",
		wild + "exposure = choice([0, 5], weights=[1, 0]); uniform(1, 2) + exposure * x",
		wild + "a = uniform(0, 1); 1 + a + (if min(a, 0.5) > a then x else 0)",
		"truncate(cauchy(5, 1), min=0, max=100)",
		"cauchy(5, 0) + uniform(0, 1)",
		"exp(-pareto(shape=0.5, min=1))",
		"pareto(shape=1.01, min=1)",
		"sd(student_t(2.1))",
		"p = 1; for i in 1..500 { p *= 1 + 0.001 * student_t(3) }; p",
	} {
		if s := stopper(t, text, relative(0.1))(1, 1<<15); strings.Contains(strings.Join(s.Notes, "\n"), "through the tail of") {
			t.Errorf("%s: %s, with notes %q", text, s.Status, s.Notes)
		}
	}
}

func TestADescriptionDoesNotVouchForAnInfiniteMoment(t *testing.T) {
	s := stopper(t, "x = normal(0, 1) + 1e-6 * student_t(1.5); describe x", pipeline.Target{})(1, 1<<16)
	if d := s.Descriptions[0]; d.Mean.Tentative || !d.SD.Tentative || !strings.Contains(strings.Join(s.Notes, ""), "x: the variance is infinite") {
		t.Errorf("mean %+v, sd %+v, notes %q", d.Mean, d.SD, s.Notes)
	}
}
