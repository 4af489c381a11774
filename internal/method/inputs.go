package method

import (
	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/internal/vm"
)

// A recipe is a list of kernels, bound once and run on many batches.
type recipe []kernel.Call

func (r *recipe) add(op kernel.Op, dst []float64, args ...[]float64) {
	*r = append(*r, kernel.Bind(op, dst, args...))
}

func (r recipe) run(n int) {
	for i := range r {
		r[i].Run(n)
	}
}

// once runs one kernel over the whole of dst.
func once(op kernel.Op, dst []float64, args ...[]float64) {
	recipe{kernel.Bind(op, dst, args...)}.run(len(dst))
}

// whereRead copies values where the input z was read, and writes 0 where it is blank.
func whereRead(dst, z, values []float64) { once(kernel.IfEqual, dst, z, z, values, scalar(0)) }

func scalar(x float64) []float64 { return []float64{x} }

func dot(x, y []float64) float64 { return kernel.Cross(x, y, 0, 0) }

func total(x []float64) float64 {
	sum, _, _, _ := kernel.Moments(x, 0)
	return sum
}

// normals is a recipe that fills vectors with normal draws.
func normals(stream *kernel.Stream, sd float64, vectors [][]float64) (r recipe) {
	for _, v := range vectors {
		r = append(r, kernel.BindDraw(kernel.Normal, stream, v, scalar(sd), scalar(0)))
	}
	return r
}

// fromNormal fills a site with the draws that lie as far along their distribution as z does along the normal one.
func fromNormal(site vm.Site, z []float64) vm.Fill {
	const furthest = 37 // the share beyond this is 6e-300
	var r recipe
	dst := site.Dst
	switch site.Family {
	case kernel.Uniform:
		r.add(kernel.Max, dst, z, scalar(-furthest))
		r.add(kernel.NormalCDF, dst, dst)
		r.add(kernel.Min, dst, dst, scalar(1-0x1p-53))
		z = dst
	case kernel.Exponential:
		r.add(kernel.Mul, dst, z, scalar(-1))
		r.add(kernel.Max, dst, dst, scalar(-furthest))
		r.add(kernel.NormalCDF, dst, dst)
		r.add(kernel.Min, dst, dst, scalar(1-0x1p-53))
		r.add(kernel.ExponentialOf, dst, dst, scalar(1))
		z = dst
	}
	r.add(kernel.MulAdd, dst, z, scalar(site.Scale), scalar(site.Shift))
	return r.run
}
