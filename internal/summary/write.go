package summary

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/settle-engine/settle/internal/screen"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
)

// Fifteen digits show all that the data held, and none of the noise of its binary form.
const (
	fullDigits  = 15
	shortDigits = 7
)

// WriteTSV writes a header and a row for each group. Where a figure is
// approximate, a last column names it. Raw labels are guarded only against tabs and line ends.
func (r *Report) WriteTSV(w io.Writer, raw bool) error {
	label := sinks.Label
	if raw {
		label = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ").Replace
	}
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(cells []string) {
		line := out.AvailableBuffer()
		for _, cell := range cells {
			line = append(append(line, cell...), '\t')
		}
		line[len(line)-1] = '\n'
		_, _ = out.Write(line) // Flush reports it
	}
	marked := false
	for _, f := range r.fuller {
		marked = marked || !f.Exact()
	}
	cells := r.header(label)
	if marked {
		cells = append(cells, "approximate")
	}
	write(cells)
	for g := range r.groups() {
		cells = cells[:0]
		for _, text := range g.labels {
			cells = append(cells, label(text))
		}
		var approximate []string
		for i, f := range g.figures {
			cells = append(cells, f.text(r.stats[i].kind, fullDigits, label))
			if !f.Exact() {
				approximate = append(approximate, r.stats[i].label)
			}
		}
		if marked {
			cells = append(cells, label(strings.Join(approximate, ", ")))
		}
		write(cells)
	}
	return out.Flush()
}

func (r *Report) header(label func(string) string) (cells []string) {
	for _, name := range r.by {
		cells = append(cells, label(name))
	}
	for _, s := range r.stats {
		cells = append(cells, label(s.label))
	}
	return cells
}

func (f Figure) text(k kind, digits int, label func(string) string) string {
	if k == top {
		parts := make([]string, len(f.Top))
		for i, e := range f.Top {
			parts[i] = fmt.Sprintf("%s (%.0f)", e.Key, e.Value.Value)
		}
		return label(strings.Join(parts, ", "))
	}
	x := f.Value
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return ""
	case x == math.Trunc(x) && size < 1<<53:
		return strconv.FormatInt(int64(x), 10)
	case digits == fullDigits && (k == least || k == greatest):
		digits = -1
	case size < 1e15: // at least the cents
		digits = min(fullDigits, max(digits, len(strconv.FormatInt(int64(size), 10))+2))
	}
	if digits < 0 && math.Abs(x) >= 1 && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', digits, 64)
}

// WriteAligned writes a table for a terminal, with ~ before an approximate figure.
func (r *Report) WriteAligned(w io.Writer) error {
	_, err := io.WriteString(w, strings.Join(r.aligned(len(r.keys)), "\n")+"\n")
	return err
}

// widestColumn keeps one long label from padding every row.
const widestColumn = 60

// aligned gives the lines of the header and the first groups.
func (r *Report) aligned(groups int) []string {
	table := [][]string{r.header(sinks.Printable)}
	for g := range r.groups() {
		if len(table) > groups {
			break
		}
		var cells []string
		for _, label := range g.labels {
			cells = append(cells, sinks.Printable(label))
		}
		for i, f := range g.figures {
			cell := f.text(r.stats[i].kind, shortDigits, sinks.Printable)
			if !f.Exact() {
				cell = "~" + cell
			}
			cells = append(cells, cell)
		}
		table = append(table, cells)
	}
	widths := make([]int, len(table[0]))
	for _, cells := range table {
		for i, cell := range cells {
			widths[i] = max(widths[i], min(uniseg.StringWidth(cell), widestColumn))
		}
	}
	lines := make([]string, len(table))
	for row, cells := range table {
		for i, cell := range cells {
			padding := strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(cell)))
			if cells[i] = padding + cell; i < len(r.by) || r.stats[i-len(r.by)].kind == top {
				cells[i] = cell + padding
			}
		}
		lines[row] = strings.TrimRight(strings.Join(cells, "  "), " ")
	}
	return lines
}

// A Live sink keeps the first rows of the table up to date on a terminal, and erases them at the end.
type Live struct{ *screen.View }

const mostLiveGroups = 15

func (l Live) Write(s pipeline.Snapshot) error {
	if s.Status != pipeline.Running {
		return l.Close()
	}
	r := s.Exported.(*Report)
	return l.Show(func(_, rows int) []string { return r.live(rows) })
}

// live gives at most so many lines, but always one.
func (r *Report) live(rows int) (lines []string) {
	if rows > 2 {
		lines = r.aligned(min(mostLiveGroups, rows-2))
	}
	return append(lines, fmt.Sprintf("so far: rows %d, groups %d", r.rows, len(r.keys)))
}
