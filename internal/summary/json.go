package summary

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/internal/table"
)

const mostJSONDepth = 100

// jsonLines reads each object as a row. Its columns are the fields at the start
// of the input, with dots between the names of nested ones.
func (p *plan) jsonLines(name, head string, more bool) (*input.Reading[*rows], error) {
	layout, newline := &table.Layout{File: name}, string(rune(table.Newline(head)))
	if more {
		head = head[:strings.LastIndex(head, newline)+1]
	}
	if p.Table.Mark == table.Comma {
		return nil, fmt.Errorf("%s is JSON, whose numbers have no decimal comma", name)
	}
	if strings.TrimSpace(head) == "" {
		return nil, table.ErrEmpty
	}
	known := map[string]bool{}
	note := func(field string) {
		if !known[field] {
			known[field], layout.Names = true, append(layout.Names, field)
		}
	}
	line := 0
	for text := range strings.SplitSeq(head, newline) {
		line++
		if err := eachField(text, func(field string, _ gjson.Result) { note(field) }); err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", name, line, err)
		}
	}
	rare := false // a field may be still to come
	for _, field := range slices.Concat(p.By, p.numbers, p.texts) {
		if _, err := layout.Find(field); more && err != nil && field != "" {
			if rare = true; p.SkipMissing {
				note(field)
			}
		}
	}
	if len(layout.Names) == 0 {
		note("")
	}
	layout.Marks = slices.Repeat([]table.Mark{table.LikelyPoint}, len(layout.Names))
	b, err := p.bind(layout)
	if err != nil && rare && !p.SkipMissing {
		return nil, fmt.Errorf("%w (if only later lines have it, say --skip-missing)", err)
	} else if err != nil {
		return nil, err
	}
	return input.Lines(name, head, func() input.LineGatherer[*rows] {
		used := slices.Concat(b.by, b.numbers, b.texts)
		return &objects{b.newGatherer(), layout.Names, used, make([]string, len(layout.Names))}
	}), nil
}

// objects makes rows of lines.
type objects struct {
	input.Gatherer[*rows]
	names []string
	used  []int
	cells []string
}

func (o *objects) AddLine(line string) error {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	for _, column := range o.used {
		o.cells[column] = ""
	}
	err := eachField(line, func(field string, value gjson.Result) {
		for _, column := range o.used {
			if o.names[column] != field {
				continue
			}
			if o.cells[column] = strings.TrimSpace(value.Str); value.Type != gjson.String && value.Type != gjson.Null {
				o.cells[column] = value.Raw
			}
		}
	})
	if err != nil {
		return err
	}
	if column, err := o.Add(o.cells); err != nil {
		return fmt.Errorf("field %s: %w", table.Quote(o.names[column]), err)
	}
	return nil
}

func eachField(line string, visit func(field string, value gjson.Result)) error {
	switch line = strings.TrimSpace(line); {
	case line == "":
		return nil
	case tooDeep(line):
		return fmt.Errorf("the object is nested more than %d deep", mostJSONDepth)
	case line[0] != '{' || !gjson.Valid(line):
		const expected = "expected one whole JSON object on each line"
		if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(line), new(json.RawMessage))); ok && int(fault.Offset) < len(line) {
			return fmt.Errorf("%s, but %s is no JSON", expected, table.Quote(line[max(fault.Offset-1, 0):]))
		}
		return errors.New(expected)
	}
	walk("", gjson.Parse(line), visit)
	return nil
}

func walk(prefix string, object gjson.Result, visit func(string, gjson.Result)) {
	object.ForEach(func(key, value gjson.Result) bool {
		if value.IsObject() {
			walk(prefix+key.Str+".", value, visit)
		} else {
			visit(prefix+key.Str, value)
		}
		return true
	})
}

// tooDeep guards gjson, which recurses without a limit.
func tooDeep(line string) bool {
	if len(line) <= mostJSONDepth || strings.Count(line, "{")+strings.Count(line, "[") <= mostJSONDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(line) && depth <= mostJSONDepth; i++ {
		switch c := line[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > mostJSONDepth
}
