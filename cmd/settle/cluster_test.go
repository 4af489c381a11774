package main

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

func TestClusterScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/cluster",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  exits,
			"bits":   bits,
			"repeat": repeat,
			// port VARIABLE sets it to a free address on loopback.
			"port": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], freeAddress(t)) },
			// members ADDRESS COUNT waits until the node there knows so many.
			"members": func(ts *testscript.TestScript, _ bool, args []string) {
				for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
					if ts.Exec("settle", "members", "--json", "--join", args[0]) == nil && countMembers(ts.ReadFile("stdout")) == args[1] {
						return
					}
					if time.Now().After(deadline) {
						ts.Fatalf("%s does not have %s members", args[0], args[1])
					}
				}
			},
			// id VARIABLE sets it to the ID of the job on stdout.
			"id": func(ts *testscript.TestScript, _ bool, args []string) {
				var job jobRecord
				ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &job))
				ts.Setenv(args[0], job.ID)
			},
		},
	})
}

// bits ADDRESS ARG... runs a model here and on a cluster, whose JSON results must agree in all but time and nodes.
func bits(ts *testscript.TestScript, _ bool, args []string) {
	varying := regexp.MustCompile(`"(nodes|seconds)":[^,}]*`)
	run := func(flags ...string) string {
		ts.Check(ts.Exec("settle", slices.Concat([]string{"run", "--json"}, args[1:], flags)...))
		return varying.ReplaceAllString(ts.ReadFile("stdout"), "")
	}
	if local, remote := run(), run("--join", args[0], "--workers", "0"); local != remote {
		ts.Fatalf("a local run gives\n%s\nand the cluster\n%s", local, remote)
	}
}

func TestJobCannotMakeANodeReadAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("private.csv", []byte("amount\n1\n2\n3\n4\n5\n6\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	spec := simulations.Spec{File: "model", Text: `data d = "private.csv"; choice(d.amount)`}
	withoutData := spec.Encode()
	_, err := spec.ReadData(".")
	runner, buildErr := simulations.Build(spec.Encode())
	remote := clusterFlags{cluster.Options{KeyFile: "private.csv", Workers: 1}}
	node, startErr := remote.start(zerolog.Nop())
	if err := errors.Join(err, buildErr, startErr); err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	remote.options.Join, remote.options.Workers = []string{node.Self().Address}, 0
	err = remote.visit(func(guest *cluster.Node) error {
		_, err := runner.Watch(t.Context(), guest.Distribute(cluster.Job{Runner: runner, Spec: withoutData}, pipeline.Config{}))
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "cannot build the job") {
		t.Errorf("got %v", err)
	}
}

func countMembers(listing string) string {
	return strconv.Itoa(strings.Count(listing, `"guest":false`))
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}
