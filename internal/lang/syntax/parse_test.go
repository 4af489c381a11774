package syntax_test

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/settle-engine/settle/internal/lang/langtest"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func TestDiagnostics(t *testing.T) {
	langtest.Diagnostics(t, "testdata/*.settle", func(file, text string) error {
		_, err := syntax.Parse(file, text)
		return err
	})
}

// tree prints the exported fields that are set, positions aside.
func tree(v reflect.Value) string {
	var parts []string
	switch node := v.Interface().(type) {
	case *syntax.Name:
		return node.Name
	case *syntax.Number:
		return fmt.Sprint(node.Value)
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return tree(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, tree(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case !field.IsExported() || value.IsZero() || field.Type == reflect.TypeFor[syntax.Pos]():
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, tree(value))
			}
		}
		name := v.Type().Name()
		if slices.Contains([]string{"Binary", "Unary", "Arg", "Clause"}, name) {
			name = ""
		}
		return name + "(" + strings.Join(parts, " ") + ")"
	default:
		return fmt.Sprint(v.Interface())
	}
}

func TestExpressions(t *testing.T) {
	for text, want := range map[string]string{
		"a - b - c * d / e":             "(- (- a b) (/ (* c d) e))",
		"-x^2":                          "(- (^ x 2))",
		"2^-n * 3":                      "(* (^ 2 (- n)) 3)",
		"2 ** 3 ^ 4":                    "(^ 2 (^ 3 4))",
		"(-1)^n":                        "(^ (- 1) n)",
		"a--b":                          "(- a (- b))",
		"5%-v":                          "(- 0.05 v)",
		"0 < x <= 1 + y":                "Compare([0 x (+ 1 y)] [< <=])",
		"(0 < x) == y":                  "Compare([Compare([0 x] [<]) y] [==])",
		"not a > b and c or d and e":    "(or (and (not Compare([a b] [>])) c) (and d e))",
		"1 + if c then 2 else 3 + 4":    "(+ 1 Conditional(c 2 (+ 3 4)))",
		"if c then 1 to 2 else 3 to 4":  "Conditional(c (to 1 2) (to 3 4))",
		"-5 to (2 * x)":                 "(to (- 5) (* 2 x))",
		"t.low[i] to t['High end'][i]":  "(to Index(Field(t low) i) Index(Index(t String(High end)) i))",
		"t.to":                          "Field(t to)",
		"f()":                           "Call(f)",
		"f(1, sd = 2,)":                 "Call(f [(1) (sd 2)])",
		"f(a == 2)":                     "Call(f [(Compare([a 2] [==]))])",
		"quantile(x, .9 given a or b)":  "Call(quantile [(x) (0.9)] (or a b))",
		"sum(1/n for n in 1..inf)":      "Call(sum [(Generator((/ 1 n) (n Range(1 inf))))])",
		"[v for v in xs]":               "Generator(v (v xs) Bracketed)",
		"[i for i in a + 1..2 * b]":     "Generator(i (i Range((+ a 1) (* 2 b))) Bracketed)",
		"[[1, 2],\n [],\n]":             "List([List([1 2]) List()])",
		"σ_1 *\n\n # why\n (a\n - b)\n": "(* σ_1 (- a b))",
	} {
		x, err := syntax.ParseExpr("e", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := tree(reflect.ValueOf(x)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestStatements(t *testing.T) {
	for text, want := range map[string]string{
		"; a = 1;; m[i][j] *= 2":                   "Assign(a = 1) Assign(m [i j] * 2)",
		"a = b\n(c)\n[d]":                          "Assign(a = b) Unused(c) Estimate([d] List([d]) Implicit)",
		"if a { b = 1 }\n# no\nelse if c\n{ }":     "If(a [Assign(b = 1)] [If(c)])",
		"if a then 1\nelse 2":                      "Estimate(if a then 1 else 2 Conditional(a 1 2) Implicit)",
		"while a { break; continue } b = 1":        "While(a [Break() Continue()]) Assign(b = 1)",
		"for i in 1..n { }":                        "For((i Range(1 n)))",
		"f(1)\nfn f(a) = a":                        "Estimate(f(1) Call(f [(1)]) Implicit) Func(f [a] [Return(a)])",
		"fn f(a, b) { return a }":                  "Func(f [a b] [Return(a)])",
		`param n = 2; assert n, "a # b"; assert n`: "Param(n 2) Assert(n a # b) Assert(n)",
		`data t = "C:\new\t.csv"; data = 1`:        `Data(t C:\new\t.csv) Assign(data = 1)`,
		"estimate pi = x within 1%; y":             "Estimate(pi Named x 0.01 Relative) Unused(y)",
		"estimate 'A b' = x\n within 0.01":         "Estimate(A b Named x 0.01)",
		"estimate (a) + # one\n b":                 "Estimate((a) + b (+ a b))",
		"estimate o[t + 1] = t for t in ts":        "Estimate(o Named (+ t 1) t (t ts))",
		"estimate x for t in ts":                   "Estimate(x t x (t ts))",
		"x within 2":                               "Estimate(x x 2 Implicit)",
		"describe x; y":                            "Describe(x) Unused(y)",
	} {
		f, err := syntax.Parse("m", text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := tree(reflect.ValueOf(f.Stmts)); got != "["+want+"]" {
			t.Errorf("%q:\n got %s\nwant [%s]", text, got, want)
		}
	}
}

func checkNumber(t *testing.T, text string, want *big.Rat) {
	t.Helper()
	x, err := syntax.ParseExpr("e", text)
	if err != nil {
		t.Fatal(err)
	}
	n := x.(*syntax.Number)
	rounded, _ := want.Float64()
	if n.Exact().Cmp(want) != 0 || n.Value != rounded || n.Percent != strings.HasSuffix(text, "%") {
		t.Errorf("%s: got %+v, want %v", text, n, rounded)
	}
}

func TestNumbersAreRoundedOnce(t *testing.T) {
	for text, exact := range map[string]string{
		"0": "0", "0e999999999999": "0", "0.0%": "0", ".5": "1/2", "5.": "5", "2E-3": "1/500", "1e+2k": "100000",
		"1_000_000": "1000000", "0.000_1": "1/10000", "1.5M": "1500000", "2B": "2000000000", "5e-324": "5e-324",
		strings.Repeat("3", 2000) + "e-2000": "0." + strings.Repeat("3", 2000),
	} {
		want, _ := new(big.Rat).SetString(exact)
		checkNumber(t, text, want)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		digits := fmt.Sprintf("%d.%de%d", random.IntN(1000), random.Uint64()>>random.IntN(64), random.IntN(500)-250)
		for suffix, scale := range map[string]*big.Rat{"%": big.NewRat(1, 100), "k": big.NewRat(1e3, 1), "B": big.NewRat(1e9, 1)} {
			want, _ := new(big.Rat).SetString(digits)
			checkNumber(t, digits+suffix, want.Mul(want, scale))
		}
	}
}

func TestFilesAsSaved(t *testing.T) {
	const clean = "# café\nσ = 1 +\n  2\nestimate σ /\n  2\n"
	utf16 := func(low int) string {
		var text []byte
		for _, r := range "\ufeff" + clean {
			text = append(text, byte(r>>(8*low)), byte(r>>(8-8*low)))
		}
		return string(text)
	}
	describe := func(text string) string {
		f, err := syntax.Parse("m", text)
		if err != nil {
			return err.Error()
		}
		var places []string
		for n := range syntax.All[syntax.Expr](f) {
			places = append(places, n.Pos().String())
		}
		return tree(reflect.ValueOf(f)) + strings.Join(places, " ")
	}
	want := describe(clean)
	if !strings.HasSuffix(want, "m:2:1 m:2:5 m:2:5 m:3:3 m:4:10 m:4:10 m:5:3") {
		t.Fatalf("the clean file gives %s", want)
	}
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"no last break":   strings.TrimSpace(clean),
		"no-break spaces": strings.ReplaceAll(clean, "  ", "\u00a0\t"),
		"Latin-1 comment": strings.ReplaceAll(clean, "é", "\xe9"),
		"UTF-16LE":        utf16(0),
		"UTF-16BE":        utf16(1),
	} {
		if got := describe(text); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestErrorsOutsideTestdata(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "e:1:1: expected a value, found the end",
		"1; 2":                      "e:1:2: expected the end, found ;",
		"1,5":                       "e:1:2: a comma cannot",
		"σσ\u200b":                  "e:1:3: unexpected invisible character U+200B",
		"'a\x1b[2J'":                "e:1:3: unexpected invisible character U+001B",
		"caf\xe9":                   "e:1:4: this is not UTF-8",
		strings.Repeat("1", 10_001): "e:1:1: a number may have at most 10000 digits",
	} {
		if _, err := syntax.ParseExpr("e", text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	const many = 50_000
	for _, c := range []struct{ name, text, want string }{
		{"long sum", strings.Repeat("x + ", 10_000) + "1", ""},
		{"many branches", strings.Repeat("if a { } else ", 1000) + "{ }", ""},
		{"long list", "[" + strings.Repeat("1, ", many) + "]", ""},
		{"size", strings.Repeat("#", syntax.MaxSourceBytes+1), "at most 1 MiB"},
		{"sum", strings.Repeat("x + ", many) + "1", "chains more than"},
		{"sums in sums", "((x" + strings.Repeat(strings.Repeat("+x", 15_000)+")", 2), "chains more than"},
		{"indices", "x" + strings.Repeat("[1]", many), "chains more than"},
		{"target", "x within " + strings.Repeat("x + ", many) + "1", "chains more than"},
		{"parentheses", strings.Repeat("(", many), "nested"},
		{"calls", strings.Repeat("f(", many), "nested"},
		{"signs", strings.Repeat("- ", many), "nested"},
		{"powers", strings.Repeat("2^", many), "nested"},
		{"generators", strings.Repeat("[1 for i in ", many), "nested"},
		{"blocks", strings.Repeat("while a {", many), "nested"},
		{"branches", strings.Repeat("if a { } else ", many), "nested"},
	} {
		_, err := syntax.Parse("m", c.text)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestWalkVisitsEveryNameInOrder(t *testing.T) {
	f, err := syntax.Parse("m", `param a = -b; data c = "x"; assert d < e; f[g] = h.x[i]
		if j { for k in l..m { F(n given o) } } else { while p { describe [q] } }
		fn r(s) = if t then u else [v for w in x]
		estimate L[y] = z + A for B in C within D`)
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for name := range syntax.All[*syntax.Name](f) {
		got += name.Name
	}
	if want := "abcdefghijklmnopqrstuvwxyzABCD"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSuggest(t *testing.T) {
	names := []string{"uniform", "normal", "lognormal", "min", "max", "x", "total2", "total1"}
	for typed, want := range map[string]string{
		"unifrom": "uniform", "Normal": "normal", "NORMAL": "normal", "lognorml": "lognormal", "mxa": "max",
		"X": "x", "y": "", "gaussian": "", "total": "total1", "uniform": "",
	} {
		if got := syntax.Suggest(typed, names); got != want {
			t.Errorf("Suggest(%s) = %q, want %q", typed, got, want)
		}
	}
}

// FuzzParse holds that a message is one printable line, and that an expression's text means that expression.
func FuzzParse(f *testing.F) {
	for _, c := range langtest.Cases(f, "testdata/*.settle") {
		f.Add(strings.TrimSpace(c.Text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := syntax.Parse("m", text)
		if err != nil {
			e, ok := errors.AsType[*syntax.Error](err)
			unprintable := func(r rune) bool { return r != '\t' && unicode.IsControl(r) }
			if !ok || e.Pos.Line < 1 || e.Pos.Col < 1 || !utf8.ValidString(e.Message) || strings.ContainsFunc(e.Message, unprintable) {
				t.Fatalf("bad error %q", err)
			}
			return
		}
		for assign := range syntax.All[*syntax.Assign](file) {
			again, err := syntax.ParseExpr("e", assign.Value.Text())
			if err != nil && strings.Contains(err.Error(), "could mark thousands") {
				continue // joining lines puts a space after a comma
			}
			if err != nil || tree(reflect.ValueOf(again)) != tree(reflect.ValueOf(assign.Value)) {
				t.Fatalf("%q reads back differently: %v", assign.Value.Text(), err)
			}
		}
	})
}
