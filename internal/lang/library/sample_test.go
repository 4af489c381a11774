package library_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/vm"
)

// run returns n samples of each output of a model.
func run(t *testing.T, n int, text string, outputs ...string) ([][]float64, error) {
	for i, output := range outputs {
		text += fmt.Sprintf("\nestimate output%d = mean(%s)", i, output)
	}
	file, err := syntax.Parse("model", text)
	if err != nil {
		return nil, err
	}
	model, err := lower.File(file, lower.Options{})
	if err != nil {
		return nil, err
	}
	program := vm.Compile(model.Program)
	machine := program.NewMachine()
	machine.Seed(1, 0)
	values := make([][]float64, len(outputs))
	for start := 0; start < n; start += program.Batch() {
		size := min(n-start, program.Batch())
		columns, err := machine.Run(t.Context(), uint64(start), size)
		if err != nil {
			return nil, err
		}
		for i, estimate := range model.Estimates {
			if inputs := estimate.Value.Inputs; len(inputs) > 0 {
				values[i] = append(values[i], columns[model.Statistics[inputs[0]].Columns[0]]...)
				continue
			}
			for range size {
				values[i] = append(values[i], estimate.Value.Eval(nil))
			}
		}
	}
	return values, nil
}

func sample(t *testing.T, n int, text string, outputs ...string) [][]float64 {
	t.Helper()
	values, err := run(t, n, text, outputs...)
	if err != nil {
		t.Fatalf("%s; %s: %v", text, outputs, err)
	}
	return values
}

func value(t *testing.T, expression string) float64 {
	t.Helper()
	return sample(t, 1, "", expression)[0][0]
}

// vary defines a function that hides a constant from the compiler.
const vary = "fn vary(x) = if sin(1e9 * uniform(0, 1)) == 0.123 then 7 else x\n"

func literal(x float64) string {
	return strings.Replace(strconv.FormatFloat(x, 'g', -1, 64), "+Inf", "inf", 1)
}

// filled puts the arguments in place of the call's question marks.
func filled(call string, args ...string) string {
	for _, arg := range args {
		call = strings.Replace(call, "?", arg, 1)
	}
	return call
}

func literals(values []float64) []string {
	texts := make([]string, len(values))
	for i, x := range values {
		texts[i] = literal(x)
	}
	return texts
}

func withAt(call, at string) string { return strings.TrimSuffix(call, ")") + ", at=" + at + ")" }
