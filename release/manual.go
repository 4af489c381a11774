package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// manuals returns the files that are the same for every target: the man page, completions and docs.
func manuals(native program) ([]file, error) {
	page, err := manPage(native)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err = io.WriteString(w, page)
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	all := []file{{name: "man/settle.1.gz", installed: "/usr/share/man/man1/settle.1.gz", data: compressed.Bytes()}}

	for _, c := range []struct{ shell, name, installed string }{
		{"bash", "settle.bash", "/usr/share/bash-completion/completions/settle"},
		{"zsh", "_settle", "/usr/share/zsh/vendor-completions/_settle"},
		{"fish", "settle.fish", "/usr/share/fish/vendor_completions.d/settle.fish"},
		{"powershell", "settle.ps1", docFolder + "settle.ps1"},
	} {
		script, err := output(exec.Command(native.path, "completion", c.shell))
		if err != nil {
			return nil, err
		}
		all = append(all, file{name: "completions/" + c.name, installed: c.installed, data: []byte(script)})
	}

	docs, err := output(exec.Command("git", "-C", root, "ls-files", "-z", "README.md", "CHANGELOG.md", "docs"))
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(docs, "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return nil, err
		}
		all = append(all, file{name: name, installed: docFolder + name, data: data})
	}
	return all, nil
}

// manPage sets every command's --help in one page, so that the two cannot disagree.
func manPage(native program) (string, error) {
	top, err := helpOf(native)
	if err != nil {
		return "", err
	}
	var page strings.Builder
	fmt.Fprintf(&page, ".TH SETTLE 1 %s \"settle %s\"\n.nh\n.ad l\n", native.committed.Format("2006-01-02"), native.version)
	fmt.Fprintf(&page, ".SH NAME\nsettle \\- %s\n", roff(top[""][0]))
	page.WriteString(".SH SYNOPSIS\n.B settle\n.I command\n.RI [ flags ]\n.SH EXAMPLES\n")
	writeVerbatim(&page, top["Examples:"])
	page.WriteString(".SH COMMANDS\n")
	for _, line := range top["Available Commands:"] {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != "help" {
			help, err := helpOf(native, fields[0])
			if err != nil {
				return "", err
			}
			writeCommand(&page, help)
		}
	}
	page.WriteString(".SH ENVIRONMENT\n.TP\n.B SETTLE_SIMD\nCaps the instruction set at avx512, avx2 or none. Results do not depend on it.\n")
	page.WriteString(".TP\n.B NO_COLOR\nTurns colour off.\n")
	page.WriteString(".SH SEE ALSO\nThe manual, with the model language and the exit codes:\n.I " + docFolder + "docs\nor the archive's docs folder.\n")
	return page.String(), nil
}

// helpOf returns the lines of a command's help under each heading. The description has the heading "".
func helpOf(native program, command ...string) (map[string][]string, error) {
	text, err := output(exec.Command(native.path, append(command, "--help")...))
	sections, heading := map[string][]string{}, ""
	for line := range strings.SplitSeq(text, "\n") {
		switch line {
		case "Usage:", "Aliases:", "Examples:", "Available Commands:", "Flags:", "Global Flags:":
			heading = line
		default:
			sections[heading] = append(sections[heading], line)
		}
	}
	return sections, err
}

func writeCommand(page io.Writer, help map[string][]string) {
	fmt.Fprintf(page, ".SS %s\n", roff(strings.TrimSpace(help["Usage:"][0])))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(strings.Join(help[""], "\n")), "\n\n") {
		fmt.Fprintf(page, ".PP\n%s\n", roff(paragraph))
	}
	flagLine := regexp.MustCompile(`^ +(-.*?) {3,}(.*)$`)
	for _, line := range help["Flags:"] {
		if m := flagLine.FindStringSubmatch(line); m != nil && !strings.HasSuffix(m[1], "--help") {
			fmt.Fprintf(page, ".TP\n\\fB%s\\fR\n%s\n", roff(m[1]), roff(m[2]))
		}
	}
	writeVerbatim(page, help["Examples:"])
}

func writeVerbatim(page io.Writer, lines []string) {
	fmt.Fprintf(page, ".PP\n.EX\n%s\n.EE\n", roff(strings.TrimRight(strings.Join(lines, "\n"), "\n")))
}

// roff escapes text, so that no line is a request and every example can be pasted into a shell.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "^", `\(ha`, "~", `\(ti`, "`", `\(ga`, "\n.", "\n\\&.").Replace(text)
}
