package kernel

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fenced returns one page of memory, between two that fault when touched.
func fenced[T any](t *testing.T) []T {
	t.Helper()
	page := os.Getpagesize()
	memory, err := unix.Mmap(-1, 0, 3*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[page:2*page], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[page])), page/int(unsafe.Sizeof(element)))
}

// A kernel that strays from its vectors crashes this test.
func TestEqualBitsStayInBounds(t *testing.T) {
	x, dst, positions := fenced[float64](t), fenced[float64](t), fenced[int32](t)
	awkward(newRand(), x)
	scalar := x[len(x)-1:]
	for _, l := range levels() {
		for op := range opCount {
			call := bind(l, &ops[op], &opAssembly[op], dst, [][]float64{x, scalar, scalar, x}[:op.Arity()]...)
			call.Run(len(x))
		}
		for d := range drawCount {
			call := bindDraw(l, d, seeded(1, 2), dst, scalar, scalar)
			call.Run(len(dst))
			NewSobol(1).fill(l, d, dst[len(dst)-SobolBatch:], 3, 4, 0, 1, 0)
		}
		var steps Linear
		steps.Assign(dst, [][]float64{x}, []float64{2})
		steps.run(l, len(dst))
		clear(dst)
		for n := range 100 {
			tail := dst[len(dst)-n:]
			reduced(l, tail, tail)
			if count := zeros(l, positions[len(positions)-n:], tail); count != n {
				t.Fatalf("%s found %d of %d zeros", levelNames[l], count, n)
			}
		}
	}
}
