package kernel

import "unsafe"

// The moves do not check their positions, which must lie within the slices that they index.
// They are Go on every processor, since a load for each lane beats the gather instructions of most.

// cells is a slice without its bounds.
type cells[T any] struct{ first unsafe.Pointer }

func unchecked[T any](x []T) cells[T] { return cells[T]{unsafe.Pointer(unsafe.SliceData(x))} }

func (c cells[T]) at(i int) *T {
	var element T
	return (*T)(unsafe.Add(c.first, i*int(unsafe.Sizeof(element))))
}

// words is x as integers, of which a processor can store more at once.
func words[T int32 | float64, W int32 | uint64](x []T) cells[W] { return cells[W](unchecked(x)) }

// Gather sets dst[i] to src[from[i]], for rising i.
func Gather[T int32 | float64](dst, src []T, from []int32) {
	if dst = dst[:len(from)]; unsafe.Sizeof(dst[0]) == 8 {
		gather(words[T, uint64](dst), words[T, uint64](src), from)
	} else {
		gather(words[T, int32](dst), words[T, int32](src), from)
	}
}

func gather[W int32 | uint64](d, s cells[W], from []int32) {
	f, i := unchecked(from), 0
	for ; i < len(from)-3; i += 4 {
		to, lanes := (*[4]W)(unsafe.Pointer(d.at(i))), (*[4]int32)(unsafe.Pointer(f.at(i)))
		to[0], to[1], to[2], to[3] = *s.at(int(lanes[0])), *s.at(int(lanes[1])), *s.at(int(lanes[2])), *s.at(int(lanes[3]))
	}
	for ; i < len(from); i++ {
		*d.at(i) = *s.at(int(*f.at(i)))
	}
}

// Scatter sets dst[to[i]] to src[i].
func Scatter(dst, src []float64, to []int32) {
	d, s, t, i := words[float64, uint64](dst), words[float64, uint64](src[:len(to)]), unchecked(to), 0
	for ; i < len(to)-3; i += 4 {
		from, lanes := (*[4]uint64)(unsafe.Pointer(s.at(i))), (*[4]int32)(unsafe.Pointer(t.at(i)))
		*d.at(int(lanes[0])), *d.at(int(lanes[1])), *d.at(int(lanes[2])), *d.at(int(lanes[3])) = from[0], from[1], from[2], from[3]
	}
	for ; i < len(to); i++ {
		*d.at(int(*t.at(i))) = *s.at(i)
	}
}

// Transfer sets dst[to[i]] to src[from[i]]. No cell may be both read and written.
func Transfer[T int32 | float64](dst, src []T, to, from []int32) {
	if unsafe.Sizeof(dst[0]) == 8 {
		transfer(words[T, uint64](dst), words[T, uint64](src), to, from)
	} else {
		transfer(words[T, int32](dst), words[T, int32](src), to, from)
	}
}

func transfer[W int32 | uint64](d, s cells[W], to, from []int32) {
	t, f, i := unchecked(to[:len(from)]), unchecked(from), 0
	for ; i < len(from)-3; i += 4 {
		places, lanes := (*[4]int32)(unsafe.Pointer(t.at(i))), (*[4]int32)(unsafe.Pointer(f.at(i)))
		w, x, y, z := *s.at(int(lanes[0])), *s.at(int(lanes[1])), *s.at(int(lanes[2])), *s.at(int(lanes[3]))
		*d.at(int(places[0])) = w
		*d.at(int(places[1])) = x
		*d.at(int(places[2])) = y
		*d.at(int(places[3])) = z
	}
	for ; i < len(from); i++ {
		*d.at(int(*t.at(i))) = *s.at(int(*f.at(i)))
	}
}
