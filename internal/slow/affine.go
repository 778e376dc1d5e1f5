package slow

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func affine(op kernels.Affine, src *raster.Image) *raster.Image {
	pixels := func(position int64) float64 {
		return math.Ldexp(float64(position>>(kernels.PositionBits-kernels.ShareBits)), -kernels.ShareBits)
	}
	return Gather(src, op.Width, op.Height, op.Ends, func(x, y int) (u, v float64) {
		return pixels(op.X.At(x, y)), pixels(op.Y.At(x, y))
	})
}

// Gather interpolates src linearly at a position for each pixel of the result. Outside src all is zero.
func Gather(src *raster.Image, width, height int, ends kernels.Ends, position func(x, y int) (u, v float64)) *raster.Image {
	return between(ends, src, func(m *raster.Image) *raster.Image {
		f := m.Format
		f.Width, f.Height = width, height
		return generate(f, func(x, y, c int) (sum float64) {
			u, v := position(x, y)
			for j := math.Floor(v); j < v+1; j++ {
				for i := math.Floor(u); i < u+1; i++ {
					sum += (1 - math.Abs(u-i)) * (1 - math.Abs(v-j)) * sampleAt(m, kernels.Constant, int(i), int(j), c)
				}
			}
			return sum
		})
	})
}
