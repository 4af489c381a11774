package check_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/settle-engine/settle/internal/lang/check"
	"github.com/settle-engine/settle/internal/lang/langtest"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func builtins() check.Builtins {
	return check.Builtins{
		Functions: strings.Fields("max mean normal prob sum uniform"),
		Constants: strings.Fields("false inf pi true"),
	}
}

func compile(file, text string) error {
	f, err := syntax.Parse(file, text)
	if err != nil {
		return err
	}
	return check.File(f, builtins())
}

func TestDiagnostics(t *testing.T) { langtest.Diagnostics(t, "testdata/*.settle", compile) }

func TestEmptyModel(t *testing.T) {
	if err := compile("m", ""); err == nil || !strings.HasPrefix(err.Error(), "m:1:1: this model has nothing to estimate") {
		t.Errorf("got %v", err)
	}
}

func TestLibrary(t *testing.T) {
	for text, want := range map[string]string{
		"fn f(x) = g(x); fn g(x) = pi * x": "<nil>",
		"fn f(x) = y":                      "lib:1:11: unknown name y",
		"fn f(x) = x; f(1)":                "lib:1:14: a library holds only fn definitions",
	} {
		f, err := syntax.Parse("lib", text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(check.Library(f, builtins())); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestExpr(t *testing.T) {
	for text, want := range map[string]string{"[pi * i for i in 1..2k]": "<nil>", "2 * abc": "set:1:5: unknown name abc"} {
		x, err := syntax.ParseExpr("set", text)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(check.Expr(x, builtins())); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// paths holds a bit for each way in which some path leaves a block: falling off its end, by
// break or by continue, each with x set or not.
type paths uint8

const (
	fallsUnset paths = 1 << iota
	fallsSet
	falls = fallsUnset | fallsSet

	breakShift, continueShift = 2, 4
)

// randomBlock writes a block, and follows every path through it from the states in.
func randomBlock(random *rand.Rand, text *strings.Builder, in paths, depth int, inLoop bool) (out paths) {
	nested := func(head string, loop bool) paths {
		text.WriteString(head + " { ")
		defer text.WriteString("} ")
		return randomBlock(random, text, in, depth-1, inLoop || loop)
	}
	for range random.IntN(4) {
		var step paths
		switch choice := random.IntN(7); {
		case in == 0:
			return out
		case choice == 0 && inLoop:
			text.WriteString("break; ")
			step = in << breakShift
		case choice == 1 && inLoop:
			text.WriteString("continue; ")
			step = in << continueShift
		case choice <= 2 || depth == 0:
			text.WriteString("x = 1; ")
			step = fallsSet
		case choice <= 4:
			step = nested("if c", false)
			step |= nested("else", false)
		case choice == 5:
			body := nested("for i in 1..2", true)
			step = (body | body>>breakShift | body>>continueShift) & falls
		default:
			body := nested("while c", true)
			step = (in | body | body>>breakShift | body>>continueShift) & falls
		}
		in, out = step&falls, out|step&^falls
	}
	return out | in
}

func TestReadIsRefusedExactlyWhenAPathLeavesItUnset(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var text strings.Builder
		unset := randomBlock(random, &text, fallsUnset, 4, false)&fallsUnset != 0
		err := compile("m", "c = 1; "+text.String()+"\ny = x; x = 0; y")
		if unset != (err != nil) || unset && !strings.HasPrefix(err.Error(), "m:2:5: x may be read") {
			t.Fatalf("%s\nx may be unset: %v, but got %v", &text, unset, err)
		}
	}
}

func BenchmarkLargeModel(b *testing.B) {
	for _, size := range []int{500, 5000} {
		var text strings.Builder
		text.WriteString("fn f0(x) = x\n")
		for i := 1; i <= size; i++ {
			fmt.Fprintf(&text, "param p%d = 1\nfn f%[1]d(x) = f%d(x) + p%[1]d\n", i, i-1)
			fmt.Fprintf(&text, "if p%d > 0 { v%[1]d = f%[1]d(1) } else { v%[1]d = f%[1]d(2) }\nestimate mean(v%[1]d)\n", i)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if err := compile("m", text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzFile(f *testing.F) {
	for _, c := range langtest.Cases(f, "testdata/*.settle") {
		f.Add(strings.TrimSpace(c.Text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		err := compile("m", text)
		if e, ok := errors.AsType[*syntax.Error](err); err != nil && (!ok || e.Pos.Line < 1) {
			t.Fatalf("bad error %q", err)
		}
		if again := compile("m", text); fmt.Sprint(again) != fmt.Sprint(err) {
			t.Fatalf("first %v, then %v", err, again)
		}
	})
}
