package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/settle-engine/settle/internal/lang/check"
	"github.com/settle-engine/settle/internal/lang/ir"
	"github.com/settle-engine/settle/internal/lang/langtest"
	"github.com/settle-engine/settle/internal/lang/library"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func compile(name, text string, set map[string]string) (*Model, error) {
	file, err := syntax.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return File(file, Options{Set: set})
}

func TestDiagnostics(t *testing.T) {
	langtest.Diagnostics(t, "testdata/*.settle", func(name, text string) error {
		_, err := compile(name, text, nil)
		return err
	})
}

// Models trust the library without checking it.
func TestTheLibraryPassesTheChecker(t *testing.T) {
	visible := builtins()
	visible.Functions = slices.AppendSeq(visible.Functions, maps.Keys(intrinsics()))
	visible.Functions = slices.AppendSeq(visible.Functions, maps.Keys(baseFunctions(law{unit: &unit{}}, nil)))
	visible.Functions = append(visible.Functions, library.Special.Names()...)
	for _, shelf := range []library.Shelf{library.Maths, library.Distributions, library.Special} {
		for _, name := range shelf.Names() {
			file, err := shelf.Load(name)
			if err == nil {
				err = check.Library(file, visible)
			}
			if err != nil {
				t.Error(err)
			}
		}
	}
}

func TestSet(t *testing.T) {
	const text = "param strike = 100\nparam twice = 2 * strike\nestimate twice"
	for set, want := range map[string]string{
		"strike=1.5k":       "[{strike 1500} {twice 3000}]",
		"strike=-5%":        "[{strike -0.05} {twice -0.1}]",
		"twice=sqrt(16)":    "[{strike 100} {twice 4}]",
		"strik=1":           `--set: the model has no param "strik"; did you mean strike?`,
		"vol=1":             `--set: the model has no param "vol"; it has strike, twice`,
		"strike=poisson(1)": "--set strike:1:1: a param must be a constant",
		"strike=1 +":        "--set strike:1:",
	} {
		name, value, _ := strings.Cut(set, "=")
		model, err := compile("m", text, map[string]string{name: value})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(model.Params)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", set, got, want)
		}
	}
}

// listing names a program's steps that work on whole vectors.
func listing(region *ir.Region) string {
	var steps []string
	for _, step := range region.Steps {
		switch {
		case step.Kind == ir.Loop:
			steps = append(steps, "loop{"+listing(step.Regions[0])+"}")
		case step.Kind == ir.If:
			steps = append(steps, "if{"+listing(step.Regions[0])+"|"+listing(step.Regions[1])+"}")
		case step.Kind == ir.Mark:
		case step.Kind == ir.Draw:
			steps = append(steps, "draw")
		case step.Kind == ir.Check && step.Varying:
			steps = append(steps, "check")
		case step.Varying:
			steps = append(steps, step.Op.String())
		}
	}
	return strings.ToLower(strings.Join(steps, " "))
}

func TestNoWastedSteps(t *testing.T) {
	for text, want := range map[string]string{
		"mean(3 + 2 * normal(1, 4) / 5)":                                               "draw",
		"u = uniform(0, 1); mean(u * 3 + u + (u * 3 + u))":                             "draw muladd add",
		"mean(max(normal(0, 1), 0))":                                                   "draw max",
		"mean(max(sqrt(normal(0, 1)), 0))":                                             "draw sqrt check max check",
		"u = uniform(0, 1); mean(if u < 0.5 then 2 else u)":                            "draw ifless",
		"u = uniform(0, 1); mean(u + (u < 0.5))":                                       "draw addifless",
		"u = uniform(0, 1); mean(if u < 0.5 then 3 * u + 1 else 3 * u - 1)":            "draw ifless muladd",
		"x = [uniform(0, 1), uniform(0, 1)]; mean(x[argmin(x)])":                       "draw draw min",
		"x = 1; while uniform(0, 1) < 0.3 { x /= 3 }; prob(x > 0.2)":                   "draw draw less ifless ifless loop{div draw less} less",
		"t = 0; for i in 1..9000 { t += i }; mean(t * uniform(0, 1))":                  "draw",
		"u = uniform(0, 1); t = 0; for i in 1..900 { t = t / 3 + u * u }; prob(t > 1)": "draw mul loop{divadd} less",
	} {
		model, err := compile("m", text, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := listing(model.Program.Body); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestNestedLoopsAreNotPeeledWithinEachOther(t *testing.T) {
	const depth = 24
	text := strings.Repeat("while uniform(0, 1) < 0.9 {\n", depth) + "x += 1" + strings.Repeat("\n}", depth)
	if _, err := compile("m", "x = 0\n"+text+"\nmean(x)", nil); err != nil {
		t.Error(err)
	}
}

func TestInliningIsBounded(t *testing.T) {
	text := "fn f0(x) = x + uniform(0, 1)\n"
	for i := 1; i <= 60; i++ {
		text += fmt.Sprintf("fn f%d(x) = f%d(f%[2]d(x))\n", i, i-1)
	}
	if _, err := compile("m", text+"mean(f60(0))", nil); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}
