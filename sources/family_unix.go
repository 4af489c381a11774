//go:build unix

package sources

import (
	"os/exec"
	"syscall"
)

// runAsFamily runs a command in a process group of its own, so that its children end with it.
func runAsFamily(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if cmd.Process != nil {
		_ = cmd.Cancel() // whatever it left in the background; mostly there is nothing
	}
	return err
}
