package kernel

import "unsafe"

// FirstZero returns the first position where x is 0, or -1.
func FirstZero(x []float64) int { return firstZero(activeLevel(), x) }

func firstZero(l level, x []float64) int {
	o := scanOperands(nil, x)
	near := firstZeroLoop(l, &o, 0, wholePart(len(x), Lanes))
	return found(firstZeroPortable(&o, near, len(x)), x)
}

// FirstNaN returns the first position where x is NaN, or -1.
func FirstNaN(x []float64) int { return firstNaN(activeLevel(), x) }

func firstNaN(l level, x []float64) int {
	o := scanOperands(nil, x)
	near := firstNaNLoop(l, &o, 0, wholePart(len(x), Lanes))
	return found(firstNaNPortable(&o, near, len(x)), x)
}

// FirstNotFinite returns the first position where x is NaN or infinite, or -1.
func FirstNotFinite(x []float64) int { return firstNotFinite(activeLevel(), x) }

func firstNotFinite(l level, x []float64) int {
	o := scanOperands(nil, x)
	near := firstNotFiniteLoop(l, &o, 0, wholePart(len(x), Lanes))
	return found(firstNotFinitePortable(&o, near, len(x)), x)
}

// keepLanes is the width of the scans that write positions.
const keepLanes = 16

// Zeros writes the positions where x is 0, rising, and returns their count.
// positions must be at least as long as x, and may be overwritten that far.
func Zeros(positions []int32, x []float64) int { return zeros(activeLevel(), positions, x) }

func zeros(l level, positions []int32, x []float64) int {
	o := scanOperands(positions[:len(x):len(positions)], x)
	zerosPortable(&o, zerosLoop(l, &o, 0, wholePart(len(x), keepLanes)), len(x))
	return o.count
}

// NonZeros is Zeros for the positions where x is not 0, NaN included.
func NonZeros(positions []int32, x []float64) int { return nonZeros(activeLevel(), positions, x) }

func nonZeros(l level, positions []int32, x []float64) int {
	o := scanOperands(positions[:len(x):len(positions)], x)
	nonZerosPortable(&o, nonZerosLoop(l, &o, 0, wholePart(len(x), keepLanes)), len(x))
	return o.count
}

// Above is Zeros for the positions where x is above a bound.
func Above(positions []int32, x []float64, bound float64) int {
	return above(activeLevel(), positions, x, bound)
}

func above(l level, positions []int32, x []float64, bound float64) int {
	o := scanOperands(positions[:len(x):len(positions)], x)
	o.args[1], o.mix = &bound, 0b10
	abovePortable(&o, aboveLoop(l, &o, 0, wholePart(len(x), keepLanes)), len(x))
	return o.count
}

// Window counts the x that are below low. It also writes the positions of those
// in [low, high] or NaN, as Zeros does, and counts them. It suits a window that holds few.
func Window(positions []int32, x []float64, low, high float64) (below, inside int) {
	return window(activeLevel(), positions, x, low, high)
}

func window(l level, positions []int32, x []float64, low, high float64) (below, inside int) {
	o := scanOperands(positions[:len(x):len(positions)], x)
	o.args[1], o.args[2], o.state = &low, &high, unsafe.Pointer(&below)
	if done := windowLoop(l, &o, 0, wholePart(len(x), Lanes)); done < len(x) {
		windowPortable(&o, done, len(x))
	}
	return below, o.count
}

func windowPortable(o *operands, from, to int) int {
	xs, low, high, positions := o.arg(0), *o.args[1], *o.args[2], o.positions(to)
	below, inside := *(*int)(o.state), o.count
	for i := from; i < to; i++ {
		x := xs.at(i)
		under, over := oneIf(x < low), oneIf(x > high)
		if below += under; under|over == 0 {
			positions[inside] = int32(i)
			inside++
		}
	}
	*(*int)(o.state), o.count = below, inside
	return to
}

// oneIf is in the form for which the compiler emits no branch.
func oneIf(condition bool) (one int) {
	if condition {
		one = 1
	}
	return one
}

func scanOperands(positions []int32, x []float64) operands {
	return operands{dst: unsafe.Pointer(unsafe.SliceData(positions)), args: [4]*float64{unsafe.SliceData(x)}}
}

func found(position int, x []float64) int {
	if position == len(x) {
		return -1
	}
	return position
}
