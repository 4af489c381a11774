package simulations

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func TestIdentity(t *testing.T) {
	of := func(spec Spec) string {
		file, err := syntax.Parse("m", spec.Text)
		if err != nil {
			t.Fatal(err)
		}
		lowered, err := lower.File(file, lower.Options{Set: spec.Set})
		if err != nil {
			t.Fatal(err)
		}
		return identity(spec, file, lowered.Params)
	}
	const text = "param tol = 0.1; param s = 2; x = normal(0, s); mean(x)"
	want := of(Spec{Text: text})
	if want != "5c0e3af1b5fcd4f48c65080d7599d54f60164351654eb903c7732d8dfa2702f1" {
		t.Errorf("the identity is now %s, which would refuse every saved state", want)
	}
	for _, same := range []Spec{
		{Text: "\ufeff# noise\r\nparam tol=0.1\r\nparam s = (1 + 1)\r\n\r\nx = normal(0,\r\n s) # wide\r\nmean( x )\r\n", Method: "auto"},
		{Text: "param tol = 0.1; param s = 7; x = normal(0, s); estimate mean(x) within 1%", Set: map[string]string{"s": "2.0"}},
		{Text: "param tol = 0.001; param s = 2; x = normal(0, s); estimate mean(x) within (tol / 2)"},
	} {
		if of(same) != want {
			t.Errorf("%+v has another identity", same)
		}
	}
	for _, other := range []Spec{
		{Text: text + " + 1"}, {Text: text, Method: "plain"}, {Text: text, Set: map[string]string{"s": "2.0000000000000004"}},
		{Text: text, Data: map[string][]byte{"d": {'1'}}},
		{Text: "param tol = 0.1; param s = 2; x = normal(0, s); estimate mean(x) within 1; estimate mean(x^2)"},
	} {
		if of(other) == want {
			t.Errorf("%+v has the same identity", other)
		}
	}
}

func TestSpecRoundTrip(t *testing.T) {
	spec := Spec{File: "f", Text: "t", Method: "plain", Set: map[string]string{"a": "1", "b": "2"}, Data: map[string][]byte{"x": {1}, "y": {2}, "z": {3}}}
	got, err := Decode(spec.Encode())
	if diff := cmp.Diff(spec, got, cmp.AllowUnexported(Spec{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for range 20 {
		if !bytes.Equal(got.Encode(), spec.Encode()) {
			t.Fatal("equal specs gave other bytes")
		}
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(Spec{Text: "param s = 1; mean(normal(0, s))", Set: map[string]string{"s": "2"}}.Encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		if job, err := Build(encoded); (job == nil) == (err == nil) {
			t.Errorf("got %v and %v", job, err)
		}
	})
}
