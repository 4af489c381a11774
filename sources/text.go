package sources

import (
	"strings"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/pipeline"
)

// Lines reads the lines of text files, without their ends.
//
// Like [Words], [CSV] and [JSONLines] it reads the files one after the other, and large ones on every core. No
// path, or "-", stands for standard input; that or a pipe makes the source a stream. A byte-order mark is heeded. A
// file that cannot be read fails the job, as does a line of more than 64 MiB.
//
// A job's samples are the items that reach its operation. With Config.MaxSamples the files are read as a stream.
func Lines(paths ...string) pipeline.Stage[string] {
	return input.Read(input.EachLine(func(lines []string, line string) ([]string, error) {
		return append(lines, strings.Clone(line)), nil
	}), paths...)
}

// Words reads the runs of text between white space, as strings.Fields finds them. A word shares the memory of the
// text around it, so use strings.Clone to keep one; the keyed operations do that for a key of type string.
func Words(paths ...string) pipeline.Stage[string] { return input.Read(input.Words, paths...) }
