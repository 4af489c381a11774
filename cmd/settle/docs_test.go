//go:build unix

package main

import (
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

var updateDocs = flag.Bool("update-docs", false, "rewrite the output that the docs show")

// TestDocumentedCommands runs each command in a code block, with the model shown last before it. After a prompt,
// the lines that follow must be its output, but for the times.
func TestDocumentedCommands(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	if os.Getenv("SETTLE_SLOW") == "" && !*updateDocs {
		pages = nil
	}
	blocks := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			r := newReader(t)
			updated := blocks.ReplaceAllStringFunc(string(text), func(block string) string {
				parts := blocks.FindStringSubmatch(block)
				return "```" + parts[1] + "\n" + r.follow(parts[1], parts[2]) + "```"
			})
			if *updateDocs {
				if err := os.WriteFile(page, []byte(updated), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// A reader follows one page in a folder of its own.
type reader struct {
	*testing.T
	dir, model string
	local      *strings.Replacer // keeps a command on this machine, and short
}

func newReader(t *testing.T) *reader {
	first, second, alone := freeAddress(t), freeAddress(t), freeAddress(t)
	_, webPort, _ := net.SplitHostPort(freeAddress(t))
	r := &reader{T: t, dir: t.TempDir(), model: "mean(uniform(0, 1)) within 1%", local: strings.NewReplacer(
		"10.0.0.1:7946", first, "10.0.0.1", first, "10.0.0.2:7946", second, "first:7946", alone, "0.0.0.0:7946", alone,
		"--web 8080", "--web "+webPort, "--max-time 1m", "--max-time 50ms", "tail -f", "cat", "go run ./cmd/settle", "settle",
	)}
	r.write("sales.csv", "city,price\nOslo,3\nRome,4\n")
	r.write("book.txt", "to be or not to be\n")
	r.write("log.jsonl", `{"path": "/", "ms": 3}`+"\n")
	r.write("sim", "#!/bin/sh\necho wait; echo 100.$2\n")
	return r
}

func (r *reader) write(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o700); err != nil {
		r.Fatal(err)
	}
}

// follow returns the block as it should read.
func (r *reader) follow(language, block string) string {
	if language == "settle" {
		r.model = block
		return block
	}
	if line, shown, _ := strings.Cut(block, "\n"); strings.HasPrefix(line, "$ ") {
		times := regexp.MustCompile(` in [\d.]+ (µs|ms|s)\b`)
		output, _ := r.run(line[2:])
		if times.ReplaceAllString(output, "") == times.ReplaceAllString(shown, "") {
			return block
		}
		if !*updateDocs {
			r.Errorf("%s\nprints\n%sand the page shows\n%s", line, output, shown)
		}
		return line + "\n" + output
	}
	for line := range strings.Lines(block) {
		if regexp.MustCompile(`(^|\| )settle [a-z]`).MatchString(line) {
			// A seed later in the line overrides this one.
			if output, code := r.run(strings.Replace(line, "settle run ", "settle run --seed 1 ", 1)); code != 0 {
				r.Errorf("%sexits with %d:\n%s", line, code, output)
			}
		}
	}
	return block
}

func (r *reader) run(line string) (output string, code int) {
	line = r.local.Replace(line)
	if regexp.MustCompile(`--(join|listen|web) `).MatchString(regexp.MustCompile(`--(join|listen) 127\.0\.0\.1:|--web \d+( |\n|$)`).ReplaceAllString(line, "")) {
		r.Fatalf("%s names an address that this test does not keep on loopback", line)
	}
	for _, name := range regexp.MustCompile(`\w+\.settle\b`).FindAllString(line, -1) {
		r.write(name, r.model)
	}
	node := strings.HasPrefix(line, "settle node")
	if node {
		line = "exec " + line
	}
	cmd := exec.CommandContext(r.Context(), "sh", "-c", line)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "PATH="+os.Getenv("PATH")+":"+r.dir, "HOME="+r.dir, "XDG_CONFIG_HOME="+r.dir, "GORACE=atexit_sleep_ms=0")
	if node {
		r.start(cmd, regexp.MustCompile(`--listen (\S+)`).FindStringSubmatch(line)[1])
		return "", 0
	}
	text, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		r.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

// start leaves a node running until the page is done.
func (r *reader) start(cmd *exec.Cmd, address string) {
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = cmd.Wait() })
	for range 6000 {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	r.Fatalf("no node listens at %s", address)
}
