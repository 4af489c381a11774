package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"settle": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0") // or each run under -race lingers for a second
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "covers": covers, "field": field, "repeat": repeat,
		},
	})
}

// exits CODE PROGRAM [ARG...] is exec, for a program that must exit with the code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// covers VALUE checks the first estimate of the JSON result on stdout.
func covers(ts *testscript.TestScript, _ bool, args []string) {
	truth, err := strconv.ParseFloat(args[0], 64)
	ts.Check(err)
	var result struct{ Estimates []struct{ Low, High float64 } }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result))
	if e := result.Estimates[0]; truth < e.Low || truth > e.High {
		ts.Fatalf("[%v, %v] does not hold %v", e.Low, e.High, truth)
	}
}

// field KEY VARIABLE copies a field of the JSON result on stdout to an environment variable.
func field(ts *testscript.TestScript, _ bool, args []string) {
	var result map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &result))
	if result[args[0]] == nil {
		ts.Fatalf("the result has no %s", args[0])
	}
	ts.Setenv(args[1], string(result[args[0]]))
}

// repeat REPORT has a shell run the command that the report gives.
func repeat(ts *testscript.TestScript, _ bool, args []string) {
	var data struct{ Run struct{ Command string } }
	encoded := regexp.MustCompile(`application/json">(.*)</script>`).FindStringSubmatch(ts.ReadFile(args[0]))[1]
	ts.Check(json.Unmarshal([]byte(encoded), &data))
	ts.Logf("%s", data.Run.Command)
	ts.Check(ts.Exec("sh", "-c", data.Run.Command))
}
