package wire

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
)

// Shape describes how a type is encoded: types with equal shapes read each other's bytes. It is an error if a
// value would not come back whole, which msgpack itself would pass over in silence.
func Shape[T any]() (string, error) { return shape(reflect.TypeFor[T](), nil) }

func shape(t reflect.Type, within []reflect.Type) (string, error) {
	if at := slices.Index(within, t); at >= 0 {
		return fmt.Sprint("^", at), nil
	}
	if encodesItself(t) {
		return t.String(), nil
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		element, err := shape(t.Elem(), within)
		if t.Kind() == reflect.Array {
			return fmt.Sprintf("[%d]%s", t.Len(), element), err
		}
		return t.Kind().String() + " " + element, err
	case reflect.Map:
		key, err := shape(t.Key(), within)
		if err != nil {
			return "", err
		}
		element, err := shape(t.Elem(), within)
		return "map[" + key + "]" + element, err
	case reflect.Struct:
		return structShape(t, within)
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return "", fmt.Errorf("the type %s cannot be encoded", t)
	default:
		return t.Kind().String(), nil
	}
}

func structShape(t reflect.Type, within []reflect.Type) (string, error) {
	var fields []string
	for field := range t.Fields() {
		tag := field.Tag.Get("msgpack")
		if tag == "-" || field.Name == "_msgpack" {
			continue
		}
		if !field.IsExported() && !field.Anonymous {
			return "", fmt.Errorf(`the field %s of %s is not exported, and would be lost; export it, or tag it msgpack:"-"`, field.Name, t)
		}
		inner, err := shape(field.Type, within)
		if err != nil {
			return "", err
		}
		fields = append(fields, field.Name+" "+tag+inner)
	}
	return "{" + strings.Join(fields, "; ") + "}", nil
}

func encodesItself(t reflect.Type) bool {
	return slices.ContainsFunc([]reflect.Type{
		reflect.TypeFor[msgpack.CustomEncoder](), reflect.TypeFor[msgpack.Marshaler](),
		reflect.TypeFor[encoding.BinaryMarshaler](), reflect.TypeFor[encoding.TextMarshaler](),
	}, reflect.PointerTo(t).Implements)
}
