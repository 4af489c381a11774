// Package langtest tests the passes of the model language from files, so that a new case needs no Go.
package langtest

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A Case is one model from a test file, where lines of "---" part the models.
// A model that must fail ends its offending line with "### " and a part of the message.
type Case struct {
	File string
	Text string // after enough empty lines that its line numbers are the file's
	Line int    // of the expected error, or 0 if the model is right
	Want string

	first int
}

// Cases reads the files that match pattern.
func Cases(tb testing.TB, pattern string) []Case {
	tb.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		tb.Fatalf("no files match %s: %v", pattern, err)
	}
	var cases []Case
	for _, file := range files {
		text, err := os.ReadFile(filepath.Clean(file))
		if err != nil {
			tb.Fatal(err)
		}
		above := 0
		for model := range strings.SplitSeq(string(text), "\n---\n") {
			c := Case{File: file, Text: strings.Repeat("\n", above), first: above + 1}
			for line := range strings.SplitSeq(model, "\n") {
				above++
				code, want, marked := strings.Cut(line, " ### ")
				if marked {
					c.Line, c.Want = above, want
				}
				c.Text += code + "\n"
			}
			above++
			cases = append(cases, c)
		}
	}
	return cases
}

// Diagnostics checks that compile gives each case's error, on its line, and no other.
func Diagnostics(t *testing.T, pattern string, compile func(file, text string) error) {
	t.Helper()
	form := regexp.MustCompile(`^.+?:(\d+):\d+: (.+)$`)
	for _, c := range Cases(t, pattern) {
		err := compile(c.File, c.Text)
		switch {
		case err == nil && c.Line == 0:
		case err == nil:
			t.Errorf("%s:%d: no error, want %q", c.File, c.Line, c.Want)
		case c.Line == 0:
			t.Errorf("%s:%d: this model is right, but got\n%v", c.File, c.first, err)
		default:
			got := form.FindStringSubmatch(err.Error())
			if got == nil || got[1] != strconv.Itoa(c.Line) || !strings.Contains(got[2], c.Want) {
				t.Errorf("%s:%d: want %q, got\n%v", c.File, c.Line, c.Want, err)
			}
		}
	}
}
