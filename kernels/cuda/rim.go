package cuda

import "github.com/gpuimg/gpuimg/kernels"

// rim is the twin of Rim in src/rim.cuh.
type rim struct {
	within [2][kernels.MaxReach + 1]float32
	reach  int32
}

// rimOf returns the border that a kernel reads through, and what it then scales by.
// x and y are the taps as the kernel has them, from the centre outwards.
func rimOf(op kernels.Separable, x, y []float32) (border int32, r rim) {
	if op.Border != kernels.Renormalize {
		return int32(op.Border), r
	}
	r.reach = int32(max(op.X.Reach(), op.Y.Reach()))
	for axis, taps := range [...][]float32{x, y} {
		sum := -float64(taps[0]) / 2
		for d, w := range taps[:r.reach+1] {
			sum += float64(w)
			r.within[axis][d] = float32(sum)
		}
	}
	return int32(kernels.Constant), r
}
