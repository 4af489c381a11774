package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

const (
	modelExtension = ".settle"
	// These stand in messages for the file of a model that has none.
	inlineName, stdinName = "-e", "<stdin>"
)

func hasFile(spec simulations.Spec) bool { return spec.File != inlineName && spec.File != stdinName }

// modelFlags choose a model, and how it is compiled.
type modelFlags struct {
	inline []string
	spec   simulations.Spec
}

func (m *modelFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&m.inline, "eval", "e", nil, "the model's `text`, in place of MODEL; each -e is one line")
	m.spec.Set = map[string]string{}
	flags.Func("set", "override a param, or swap a data file, with `NAME=VALUE`; repeatable", assignment(m.spec.Set))
	flags.StringVar(&m.spec.Method, "method", "auto", "`method` of sampling or summing: auto, plain or sobol")
	flags.StringVar(&m.spec.Command, "command", "", "take the samples from a `program`, run once for each seed: 'sim --seed {seed}'")
}

// compile also returns the files that it read.
func (m *modelFlags) compile(args []string) (*simulations.Model, []sinks.Reserved, error) {
	inputs, err := m.load(args)
	if err != nil {
		return nil, nil, err
	}
	dir := "."
	if len(args) > 0 {
		dir = filepath.Dir(args[0])
	}
	paths, err := m.spec.ReadData(dir)
	if err != nil {
		return nil, nil, err
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			inputs = append(inputs, sinks.Reserved{Role: "the model's data", Info: info})
		}
	}
	model, err := simulations.Compile(m.spec)
	return model, inputs, err
}

// load fills in the spec's file and text.
func (m *modelFlags) load(args []string) ([]sinks.Reserved, error) {
	switch {
	case len(m.inline) > 0 && len(args) > 0:
		return nil, fmt.Errorf("got both -e and %q: give one model, and put the text of -e in quotes", args[0])
	case len(m.inline) > 0:
		m.spec.File, m.spec.Text = inlineName, strings.Join(m.inline, "\n")
		return nil, nil
	case len(args) == 0:
		return nil, errors.New("no model: give a built-in's name (see 'settle list'), a file, - for stdin, or -e 'text'")
	case len(args) > 1:
		return nil, fmt.Errorf("expected one model, got %d arguments: %q", len(args), args)
	case args[0] == "-":
		return m.read(stdinName, os.Stdin)
	}
	name := args[0]
	if builtin, ok := simulations.Lookup(name); ok {
		m.spec.File, m.spec.Text = name, builtin.Text
		return nil, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no built-in or file is called %q%s", name, suggestModel(name))
	} else if err != nil {
		return nil, failure(err)
	}
	defer file.Close()
	return m.read(name, file)
}

func (m *modelFlags) read(name string, file *os.File) ([]sinks.Reserved, error) {
	// One byte over the limit is enough for Compile to refuse the model.
	text, err := io.ReadAll(io.LimitReader(file, simulations.MaxSourceBytes+1))
	if errors.Is(err, syscall.EISDIR) {
		return nil, fmt.Errorf("%q is a folder, not a model", name)
	}
	m.spec.File, m.spec.Text = name, string(text)
	return reserve("the model", file), failure(err)
}

// suggestModel returns the end of a message about a model that does not exist.
func suggestModel(name string) string {
	if _, err := os.Stat(name + modelExtension); err == nil {
		return "; did you mean " + name + modelExtension + "?"
	}
	return suggestBuiltin(name)
}

func suggestBuiltin(name string) string {
	stem := strings.TrimSuffix(name, modelExtension)
	if _, ok := simulations.Lookup(stem); ok {
		return "; did you mean " + stem + "?"
	}
	var names []string
	for _, builtin := range simulations.Builtins() {
		names = append(names, builtin.Name)
	}
	if hint := syntax.DidYouMean(stem, names); hint != "" {
		return hint
	}
	return "; 'settle list' shows the built-ins"
}
