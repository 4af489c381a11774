package kernel

import "unsafe"

// Scaled fills dst with (x - centre) * scale. x must be at least as long, and may be dst.
func Scaled(dst, x []float64, centre, scale float64) { scaled(activeLevel(), dst, x, centre, scale) }

func scaled(l level, dst, x []float64, centre, scale float64) {
	o := deviationOperands(dst, x, &centre, &scale, 0b110)
	scaledPortable(&o, scaledLoop(l, &o, 0, wholePart(len(dst), Lanes)), len(dst))
}

// Weighed is Scaled with a scale for each x.
func Weighed(dst, x []float64, centre float64, weights []float64) {
	weighed(activeLevel(), dst, x, centre, weights)
}

func weighed(l level, dst, x []float64, centre float64, weights []float64) {
	o := deviationOperands(dst, x, &centre, unsafe.SliceData(weights[:len(dst):len(weights)]), 0b010)
	weighedPortable(&o, weighedLoop(l, &o, 0, wholePart(len(dst), Lanes)), len(dst))
}

func deviationOperands(dst, x []float64, centre, factor *float64, mix uint8) operands {
	return operands{dst: unsafe.Pointer(unsafe.SliceData(dst)), args: [4]*float64{unsafe.SliceData(x[:len(dst):len(x)]), centre, factor}, mix: mix}
}
