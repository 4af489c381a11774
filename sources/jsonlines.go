package sources

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/settle-engine/settle/internal/input"
	"github.com/settle-engine/settle/pipeline"
)

// JSONLines reads a T from each line that is not blank, as json.Unmarshal does. A line that does not fit fails the
// job with its number, as does null, unless T is a pointer, an interface or a json.Unmarshaler.
// See [Lines] for the paths.
func JSONLines[T any](paths ...string) pipeline.Stage[T] {
	_, takesNull := any(new(T)).(json.Unmarshaler)
	if kind := reflect.TypeFor[T]().Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		takesNull = true
	}
	return input.Read(input.EachLine(func(items []T, line string) ([]T, error) {
		switch text := strings.TrimSpace(line); {
		case text == "":
			return items, nil
		case text == "null" && !takesNull:
			return items, errors.New("null is no item; remove the line, or read into a pointer")
		}
		items = append(items, *new(T))
		return items, json.Unmarshal([]byte(line), &items[len(items)-1])
	}), paths...)
}
