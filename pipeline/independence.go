package pipeline

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/settle-engine/settle/aggregate"
)

const notRandom = "the items are a fixed sequence, not a random sample, so they give no interval; use Sum, or a random source"

// Independent states that the items are independent draws of one distribution. A statistical interval holds only
// for such items, so without this there is none after [FlatMap], [Slide] or [Partition], or from a Fixed infinite source.
func (s Stage[T]) Independent() Stage[T] {
	s.flaw = ""
	return s
}

func (s Stage[T]) dependent(cause string) Stage[T] {
	s.flaw = cmp.Or(s.flaw, "the items may depend on each other, since "+cause+", so they give no interval; if they do not, call Independent on the stage")
	return s
}

// withFlaw takes the statistical intervals out of a result, if its items have a flaw.
func withFlaw[A, R any](export func(*A, float64) R, flaw string) func(*A, float64) R {
	if flaw == "" {
		return export
	}
	return func(acc *A, confidence float64) R {
		value := export(acc, confidence)
		changeEstimates(&value, func(e *aggregate.Estimate) {
			if !e.Certain {
				e.Low, e.High, e.Unreachable = math.Inf(-1), math.Inf(1), cmp.Or(e.Unreachable, flaw)
			}
		})
		return value
	}
}

// changeEstimates visits every estimate in a result's exported fields, slices and maps.
func changeEstimates[R any](result *R, change func(*aggregate.Estimate)) {
	changeIn(reflect.ValueOf(result).Elem(), change)
}

func changeIn(v reflect.Value, change func(*aggregate.Estimate)) {
	if !v.CanSet() || !holdsEstimate(v.Type(), nil) {
		return
	}
	if e, ok := v.Addr().Interface().(*aggregate.Estimate); ok {
		change(e)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		changeIn(v.Elem(), change)
	case reflect.Struct:
		for _, field := range v.Fields() {
			changeIn(field, change)
		}
	case reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		for key, value := range v.Seq2() {
			item.Set(value)
			changeIn(item, change)
			v.SetMapIndex(key, item)
		}
	default:
		for i := range v.Len() {
			changeIn(v.Index(i), change)
		}
	}
}

func holdsEstimate(t reflect.Type, within []reflect.Type) bool {
	if slices.Contains(within, t) {
		return false
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsEstimate(t.Elem(), append(within, t))
	case reflect.Struct:
		if t == reflect.TypeFor[aggregate.Estimate]() {
			return true
		}
		for field := range t.Fields() {
			if holdsEstimate(field.Type, append(within, t)) {
				return true
			}
		}
	default:
	}
	return false
}
