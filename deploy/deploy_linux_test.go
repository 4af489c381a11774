package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func output(t *testing.T, words ...string) string {
	t.Helper()
	out, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", words, err, out)
	}
	return string(out)
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, file, text string) {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// install builds settle as the Dockerfile does, and puts it on the PATH.
func install(t *testing.T) {
	if os.Getenv("SETTLE_SLOW") != "1" {
		t.Skip("needs SETTLE_SLOW=1")
	}
	folder := t.TempDir()
	build := regexp.MustCompile(`(?m)^RUN (.*go build .*-o )/settle( .*)$`).FindStringSubmatch(read(t, "Dockerfile"))
	output(t, "sh", "-c", "cd .. && "+build[1]+`"$0"`+build[2], filepath.Join(folder, "settle"))
	t.Setenv("PATH", folder+":"+os.Getenv("PATH")+":/usr/sbin")
}

func TestManifestsUseRealFlags(t *testing.T) {
	install(t)
	for _, file := range []string{"kubernetes/nodes.yaml", "kubernetes/run.yaml"} {
		list := regexp.MustCompile(`args: (\[.*\])`).FindStringSubmatch(read(t, file))[1]
		var args []string
		if err := json.Unmarshal([]byte(strings.ReplaceAll(list, "$(POD_IP)", "127.0.0.1")), &args); err != nil {
			t.Fatal(err)
		}
		output(t, slices.Concat([]string{"settle"}, args, []string{"--help"})...) // which parses the others first
	}
}

const slurmConfig = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s
SlurmdSpoolDir=%[1]s/%%n
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
`

// startSlurm runs a controller and three nodes on the loopback of a new network namespace, since Slurm listens on
// every interface. It returns the command that leads there.
func startSlurm(t *testing.T, folder string) []string {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	if _, err := exec.LookPath("slurmctld"); err != nil {
		output(t, "apt-get", "update", "-qq")
		output(t, "apt-get", "install", "-qq", "-y", "--no-install-recommends", "slurmctld", "slurmd", "slurm-client", "munge", "iproute2")
	}
	namespace := fmt.Sprint("settle-slurm-", os.Getpid())
	output(t, "ip", "netns", "add", namespace)
	t.Cleanup(func() { output(t, "ip", "netns", "delete", namespace) })
	output(t, "ip", "-n", namespace, "link", "set", "lo", "up")
	// Without an address besides 127.0.0.1, getaddrinfo takes IPv4 for unconfigured.
	output(t, "ip", "-n", namespace, "address", "add", "127.0.0.2/8", "dev", "lo")
	inside := []string{"ip", "netns", "exec", namespace}

	t.Setenv("SLURM_CONF", filepath.Join(folder, "slurm.conf"))
	write(t, os.Getenv("SLURM_CONF"), fmt.Sprintf(slurmConfig, folder))
	// Nothing here uses cgroups, but slurmd fails if it has to detect their version.
	write(t, filepath.Join(folder, "cgroup.conf"), "CgroupPlugin=cgroup/v1\n")
	write(t, filepath.Join(folder, "munge.key"), strings.Repeat("a key for one test ", 4))
	daemon := func(words ...string) {
		var log strings.Builder
		cmd := exec.CommandContext(t.Context(), inside[0], slices.Concat(inside[1:], words)...)
		cmd.Dir, cmd.Stderr, cmd.WaitDelay = folder, &log, 5*time.Second
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if _ = cmd.Wait(); t.Failed() {
				t.Logf("%v:\n%s", words, &log)
			}
		})
	}
	daemon("munged", "--foreground", "--force", "--key-file", folder+"/munge.key", "--socket", folder+"/munge.socket",
		"--pid-file", folder+"/munge.pid", "--seed-file", folder+"/munge.seed")
	daemon("slurmctld", "-D")
	for _, node := range []string{"n1", "n2", "n3"} {
		daemon("slurmd", "-D", "-N", node)
	}
	return inside
}

func TestSlurm(t *testing.T) {
	install(t)
	folder := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", folder)
	inside := startSlurm(t, folder)

	model := []string{"buffon", "--continuous", "--seed", "1", "--json"}
	output(t, slices.Concat(inside, []string{
		"timeout", "30", "sbatch", "--wait", "--nodes", "3", "--chdir", folder, "--output", "result.json", "--error", "errors", "settle.sbatch",
	}, model, []string{"--max-time", "4s"})...)

	var got, want struct {
		Samples   uint64
		Nodes     int
		Estimates []struct{ Value, Low, High float64 }
	}
	if err := json.Unmarshal([]byte(read(t, filepath.Join(folder, "result.json"))), &got); err != nil || got.Nodes != 3 {
		t.Fatalf("got %+v and %v, want the work of 3 nodes\n%s", got, err, read(t, filepath.Join(folder, "errors")))
	}
	local := output(t, slices.Concat([]string{"settle", "run"}, model, []string{"--max-samples", fmt.Sprint(got.Samples)})...)
	if err := json.NewDecoder(strings.NewReader(local)).Decode(&want); err != nil || !reflect.DeepEqual(got.Estimates, want.Estimates) {
		t.Errorf("got %+v; a local run gives %s", got, local)
	}
}
