package main

import (
	"debug/buildinfo"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

const mainPackage = "./cmd/settle"

// A program is settle, built for one target.
type program struct {
	target
	path, version string
	committed     time.Time // dates every file, so that a commit always gives the same packages
}

// goFor is a go command that sees the repository as a static build for the target does.
func goFor(t target, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch, "GOAMD64=v1", "GOARM64=v8.0")
	return cmd
}

func compile(work string, t target) (program, error) {
	p := program{target: t, path: filepath.Join(work, t.os, t.arch, "settle")}
	if t.os == "windows" {
		p.path += ".exe"
	}
	if _, err := output(goFor(t, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s -w", "-o", p.path, mainPackage)); err != nil {
		return p, err
	}
	info, err := buildinfo.ReadFile(p.path)
	if err != nil {
		return p, err
	}
	i := slices.IndexFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.time" })
	if i < 0 {
		return p, errors.New("the build has no version: a release needs a git clone")
	}
	p.version = strings.TrimPrefix(info.Main.Version, "v")
	p.committed, err = time.Parse(time.RFC3339, info.Settings[i].Value)
	return p, err
}
