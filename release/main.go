// Release builds settle's archives and Debian packages, with their checksums, into dist/.
//
//	go -C release run . [-out DIR] [OS/ARCH...]
//
// The version is the one that Go stamps on the binary: the commit's tag, or a pseudo-version.
// This is a module of its own, so that users of the library do not depend on the packager.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// root is the repository, from this module's folder.
const root = ".."

// A target is a system and a processor, as GOOS and GOARCH name them.
type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

func host() target { return target{runtime.GOOS, runtime.GOARCH} }

func main() {
	out := flag.String("out", filepath.Join(root, "dist"), "`folder` to write to")
	flag.Parse()
	targets, err := choose(flag.Args())
	if err == nil {
		err = release(*out, targets)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// choose returns the named targets, or all of them if none is named.
func choose(names []string) ([]target, error) {
	var all []target
	for _, system := range []string{"linux", "darwin", "windows"} {
		all = append(all, target{system, "amd64"}, target{system, "arm64"})
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(t target) bool { return t.String() == name }) {
			return nil, fmt.Errorf("no target is called %q; the targets are %v", name, all)
		}
	}
	return slices.DeleteFunc(all, func(t target) bool { return len(names) > 0 && !slices.Contains(names, t.String()) }), nil
}

func release(out string, targets []target) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "settle-release")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	// The man page and the completions come from a settle that runs here.
	native, err := compile(work, host())
	if err != nil {
		return err
	}
	manuals, err := manuals(native)
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, t := range targets {
		packages, err := packagesFor(work, t, manuals)
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		for _, p := range packages {
			if err := os.WriteFile(filepath.Join(out, p.name), p.data, 0o644); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(p.data), p.name)
			fmt.Println(p.name)
		}
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

func packagesFor(work string, t target, manuals []file) ([]file, error) {
	program, err := compile(work, t)
	if err != nil {
		return nil, err
	}
	b, err := newBundle(program, manuals)
	if err != nil {
		return nil, err
	}
	switch t.os {
	case "windows":
		archive, err := b.zip()
		return []file{archive}, err
	case "linux":
		archive, err := b.tar()
		deb, debErr := b.deb(filepath.Join(work, "deb"))
		return []file{archive, deb}, errors.Join(err, debErr)
	default:
		archive, err := b.tar()
		return []file{archive}, err
	}
}

// output runs a command and returns its stdout, or an error that holds its stderr.
func output(cmd *exec.Cmd) (string, error) {
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, exit.Stderr)
	}
	return string(stdout), err
}
