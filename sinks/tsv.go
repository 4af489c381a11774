package sinks

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

// TSV writes a job's result, and no rolling snapshot, as tab-separated text under a header, if one
// is given. A keyed result has a row for each key, and any other is one row. A struct or a slice
// takes a cell for each part, and an estimate three: value, low and high. Text is made a [Label].
// A rune is written as the int32 that it is, so make it a string. A header must be as wide as the widest row.
func TSV(w io.Writer, header ...string) pipeline.Sink {
	return writeFunc(func(s pipeline.Snapshot) error {
		if s.Status == pipeline.Running {
			return nil
		}
		var out bytes.Buffer
		widest := 0
		var cells []string
		write := func(row ...any) {
			cells = cells[:0]
			for _, part := range row {
				cells = appendCells(cells, reflect.ValueOf(part))
			}
			widest = max(widest, len(cells))
			for i, cell := range cells {
				if i > 0 {
					out.WriteByte('\t')
				}
				out.WriteString(cell)
			}
			out.WriteByte('\n')
		}
		if len(header) > 0 {
			write(header)
			widest = 0
		}
		if keyed, ok := s.Exported.(interface{ Rows() iter.Seq[[]any] }); ok {
			for row := range keyed.Rows() {
				write(row...)
			}
		} else {
			write(s.Exported)
		}
		if len(header) > 0 && widest > 0 && widest != len(header) {
			return fmt.Errorf("the TSV header has %d names, but the rows have %d cells", len(header), widest)
		}
		_, err := out.WriteTo(w)
		return err
	})
}

func appendCells(cells []string, v reflect.Value) []string {
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return append(cells, "")
	}
	if v.Kind() == reflect.Interface {
		return appendCells(cells, v.Elem())
	}
	switch x := v.Interface().(type) {
	case string:
		return append(cells, Label(x))
	case uint64:
		return append(cells, strconv.FormatUint(x, 10))
	case float64:
		return append(cells, numberCell(known(x)))
	case aggregate.Estimate:
		return append(cells, numberCell(known(x.Value)), numberCell(known(x.Low)), numberCell(known(x.High)))
	case interface{ Cell() any }:
		return appendCells(cells, reflect.ValueOf(x.Cell()))
	case fmt.Stringer:
		return append(cells, Label(fmt.Sprint(x)))
	}
	switch v.Kind() {
	case reflect.Pointer:
		return appendCells(cells, v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			cells = appendCells(cells, v.Index(i))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				cells = appendCells(cells, value)
			}
		}
	default:
		cells = append(cells, Label(fmt.Sprint(v)))
	}
	return cells
}

// Label makes text fit for a cell of tab-separated text. It is [Printable]; it has an apostrophe in
// front if a spreadsheet would run it as a formula; and it is in quotes if it starts with one.
func Label(text string) string {
	if isPlain(text) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "+-.0123456789eE") == "" {
		return text
	}
	if text = textCell(text); strings.HasPrefix(strings.TrimLeft(text, " "), `"`) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// isPlain is a quick test that most labels pass.
func isPlain(text string) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' || text[i] == ';' {
			return false
		}
	}
	return text == "" || text[0] > '@' || text[0]-'0' <= 9
}
