package main

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func slow(t *testing.T) (repository string) {
	t.Helper()
	if os.Getenv("SETTLE_SLOW") != "1" || runtime.GOOS != "linux" {
		t.Skip("needs SETTLE_SLOW=1, on Linux")
	}
	repository, err := filepath.Abs(root)
	check(t, err)
	return repository
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runIn(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	text, err := output(cmd)
	check(t, err)
	return text
}

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	matches, _ := filepath.Glob(filepath.Join(pattern...))
	if len(matches) != 1 {
		t.Fatalf("%v matches %v, want one file", pattern, matches)
	}
	return matches[0]
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.2000s", part, text)
		}
	}
}

func writesReport(t *testing.T, settle string) {
	t.Helper()
	dir := t.TempDir()
	wantAll(t, runIn(t, dir, settle, "run", "buffon", "--digits", "4", "--sink", "report.html"), "pi = 3.14")
	wantAll(t, runIn(t, dir, "cat", "report.html"), "<html", "buffon", "3.14")
}

func TestInstallPackages(t *testing.T) {
	slow(t)
	dist := t.TempDir()
	check(t, release(dist, []target{host()}))
	wantAll(t, runIn(t, dist, "sha256sum", "--check", "SHA256SUMS"), ".tar.gz: OK", ".deb: OK")

	t.Run("archive", func(t *testing.T) {
		dir := t.TempDir()
		runIn(t, dir, "tar", "-xf", only(t, dist, "*.tar.gz"))
		settle := only(t, dir, "*", "settle")
		writesReport(t, settle)
		version := strings.Split(filepath.Base(filepath.Dir(settle)), "_")[1]
		wantAll(t, runIn(t, dir, settle, "version"), "settle v"+version+"\n")
		wantAll(t, runIn(t, dir, "cat", only(t, dir, "*", "THIRD-PARTY-LICENSES.txt")),
			"==== Go go1.", "github.com/spf13/cobra v", "Mozilla Public License", "uplot/LICENSE")

		binary, err := elf.Open(settle)
		check(t, err)
		defer binary.Close()
		if binary.Section(".interp") != nil {
			t.Error("the binary needs a dynamic linker")
		}
	})
	t.Run("deb", func(t *testing.T) {
		dir := t.TempDir()
		runIn(t, dir, "dpkg", "--force-not-root", "--force-bad-path", "--root", dir, "--log", filepath.Join(dir, "log"), "--install", only(t, dist, "*.deb"))
		writesReport(t, only(t, dir, "usr/bin/settle"))
		wantAll(t, runIn(t, dir, "zcat", "usr/share/man/man1/settle.1.gz"), "settle run MODEL", `\-\-within close`, "settle version")
		wantAll(t, runIn(t, dir, "bash", "-c", ". usr/share/bash-completion/completions/settle; complete -p settle"), "__start_settle")
		only(t, dir, docFolder, "docs/language.md")
	})
}

// This sees the last commit, and not the working tree.
func TestInstallFromClone(t *testing.T) {
	repository, dir := slow(t), t.TempDir()
	runIn(t, dir, "git", "clone", "-q", "file://"+repository, "clone")
	runIn(t, filepath.Join(dir, "clone"), "env", "GOBIN="+dir, "go", "install", mainPackage)
	check(t, os.RemoveAll(filepath.Join(dir, "clone")))
	writesReport(t, filepath.Join(dir, "settle"))
}

func TestImportLibrary(t *testing.T) {
	const library = "github.com/settle-engine/settle"
	repository, dir := slow(t), t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/importer")))
	runIn(t, dir, "go", "mod", "init", "example.com/importer")
	runIn(t, dir, "go", "mod", "edit", "-require", library+"@v0.0.0", "-replace", library+"="+repository)
	wantAll(t, runIn(t, dir, "go", "run", "-mod=mod", "."), "reached: 0.785")
}

func TestZipHoldsOneFolder(t *testing.T) {
	b := bundle{program{target: target{"windows", "arm64"}, version: "1.2.3"}, []file{{name: "docs/cli.md", data: []byte("text")}}}
	packed, err := b.zip()
	check(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed.data), int64(len(packed.data)))
	check(t, err)
	text, err := fs.ReadFile(archive, "settle_1.2.3_windows_arm64/docs/cli.md")
	if packed.name != "settle_1.2.3_windows_arm64.zip" || string(text) != "text" {
		t.Errorf("%s holds %q, %v", packed.name, text, err)
	}
}

func TestChooseTargets(t *testing.T) {
	if all, err := choose(nil); len(all) != 6 {
		t.Errorf("got %v, %v; want six targets", all, err)
	}
	if one, err := choose([]string{"darwin/arm64"}); len(one) != 1 || one[0] != (target{"darwin", "arm64"}) {
		t.Errorf("got %v, %v; want darwin/arm64", one, err)
	}
	if _, err := choose([]string{"linux/386"}); err == nil {
		t.Error("linux/386 passed for a target")
	}
}
