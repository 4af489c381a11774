package simulations

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed builtin/*.settle
var builtinFiles embed.FS

// A Builtin is a model that ships with settle.
type Builtin struct {
	Name    string
	Summary string // the comment on its first line
	Text    string
}

// Builtins lists the built-in models by name.
func Builtins() []Builtin {
	entries, _ := fs.ReadDir(builtinFiles, "builtin") // embedded, so it cannot fail
	all := make([]Builtin, len(entries))
	for i, entry := range entries {
		all[i], _ = Lookup(strings.TrimSuffix(entry.Name(), ".settle"))
	}
	return all
}

// Lookup returns the built-in model of that name, if there is one.
func Lookup(name string) (Builtin, bool) {
	text, err := builtinFiles.ReadFile("builtin/" + name + ".settle")
	if err != nil {
		return Builtin{}, false
	}
	first, _, _ := strings.Cut(string(text), "\n")
	return Builtin{Name: name, Summary: strings.TrimSpace(strings.TrimPrefix(first, "#")), Text: string(text)}, true
}
