//go:build !unix

package sources

import "os/exec"

// runAsFamily leaves a command's children to the console, which sends Ctrl-C to them all.
func runAsFamily(cmd *exec.Cmd) error { return cmd.Run() }
