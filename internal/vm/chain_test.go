package vm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/settle-engine/settle/internal/lang/lower"
)

// bothWays lowers a model as usual, and with its chains tabulated.
func bothWays(t *testing.T, text string, outputs ...string) (usual, tabulated *lower.Model) {
	t.Helper()
	file, err := withMeans(text, outputs)
	if err == nil {
		usual, err = lower.File(file, lower.Options{})
	}
	if err == nil {
		tabulated, err = lower.File(file, lower.Options{Tabulated: usual.Program.Chains})
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return usual, tabulated
}

// chain writes a loop that starts from constants and, mostly, only sorts its draws.
func (a *author) chain() string {
	toss := func() string {
		return a.pick("bernoulli(0.7)", "uniform(-1, 3) > 0.5", "uniform(0, 1) < 1 / (1.5 + abs(x))", "integer(1, 6) >= 3", "0.2 < u <= 0.9", "u < 0.4")
	}
	term := func() string {
		return a.pick("1", "n", "integer(-1, 2)", "choice([-1, 0.5, 2], [0.2, 0.3, 0.5])", "binomial(3, 0.3)", "("+toss()+")", "[3, 1, 2][integer(1, 3)]")
	}
	body := "n += 1\nu = uniform(0, 1)\n"
	for range 1 + a.IntN(3) {
		body += a.pick(
			"x += "+term(), "x = max(x, "+term()+")",
			fmt.Sprintf("if %s { x -= %s } else { y = 1 - y }", toss(), term()),
			fmt.Sprintf("if not (%s) { %s }", toss(), a.pick("break", "continue", "y += 2")),
		) + "\n"
	}
	head := a.pick("while n < 9 and abs(x) < 4", "while bernoulli(0.8)", "while n < 2 or bernoulli(0.6)", "for i in 1..6")
	loop := fmt.Sprintf("n = 0\nx = 0\ny = 0\n%s {\n%s}\nz += n * y", head, body)
	return "z = 0\n" + a.pick(loop, loop, "n = 0\nx = 0\ny = 0\nfor round in 1..20 {\n"+loop+"\n}")
}

func TestTabulatedChainsKeepTheirDistribution(t *testing.T) {
	const models, samples = 60, 1 << 14
	outputs, compared := []string{"n", "x", "z", "n * x", "x * y", "n > 4", "abs(x - 1)"}, 0
	for seed := range models {
		text := (&author{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}).chain()
		usual, tabulated := bothWays(t, text, outputs...)
		if tabulated.Program.Chains == nil {
			continue
		}
		compared++
		want, err := sampleOf(t.Context(), usual, samples)
		got, err2 := sampleOf(t.Context(), tabulated, samples)
		if err != nil || err2 != nil {
			t.Fatal(err, err2, text)
		}
		for i, output := range outputs {
			a, first := stat.MeanVariance(got[i], nil)
			b, second := stat.MeanVariance(want[i], nil)
			if math.Abs(a-b) > 5*math.Sqrt((first+second)/samples) {
				t.Errorf("the mean of %s is %v from a table and %v without\n%s", output, a, b, text)
			}
		}
	}
	if compared < models/2 {
		t.Errorf("only %d of %d models were tabulated", compared, models)
	}
}

func TestALoopIsNoChainIfItsDrawsOrItsStartTakeManyValues(t *testing.T) {
	for _, text := range []string{
		"x = 0; while x < 3 { x += uniform(0, 1) }",
		"x = 0; while x < 3 { x += normal(0, 1) > 0 }",
		"x = 0; while x < 3 { x += uniform(0, 1) < uniform(0, 2) }",
		"x = uniform(0, 1); while x < 3 { x += bernoulli(0.5) }",
		"p = uniform(0.1, 1); x = 0; while x < 3 { x += bernoulli(p) }",
	} {
		if _, tabulated := bothWays(t, text, "x"); tabulated.Program.Chains != nil {
			t.Errorf("%s was tabulated", text)
		}
	}
}

// A table notes no branches, so the samples before it must have been through the loop often.
func TestOnlyALoopThatMostSamplesEnterIsTabulated(t *testing.T) {
	for entry, want := range map[string]bool{
		"integer(1, 20) > 1":                      true,
		"uniform(5, 6) < 5.9":                     true,
		"integer(1, 100000) == 1":                 false,
		"choice([1, 0], weights=[1, 50000]) == 1": false,
		"min(uniform(0, 1) < 0.7 for k in 1..30)": false,
	} {
		_, tabulated := bothWays(t, "go = "+entry+"; n = 0; while go { n += 1; go = bernoulli(0.9) }", "n")
		if got := tabulated.Program.Chains != nil; got != want {
			t.Errorf("entered where %s: tabulated is %v", entry, got)
		}
	}
}

func TestATabulatedChainStillBreaksItsRules(t *testing.T) {
	_, tabulated := bothWays(t, "x = 0\nwhile x == 0 or bernoulli(0.6) {\nx += 1\nassert x < 9, \"too long\"\n}", "x")
	if _, err := sampleOf(t.Context(), tabulated, 1<<12); tabulated.Program.Chains == nil || err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("tabulated %v, and got the error %v", tabulated.Program.Chains, err)
	}
}
