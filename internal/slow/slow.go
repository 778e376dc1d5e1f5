// Package slow defines each primitive plainly, in float64, for tests to compare
// devices against. Results are Float64 images, neither rounded nor clamped.
package slow

import (
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Apply returns what op makes of src.
func Apply(op kernels.Op, src *raster.Image) *raster.Image {
	switch op := op.(type) {
	case kernels.Convert:
		return convert(op, src)
	case kernels.Separable:
		return Product(src, stencilMatrix(op.X, op.Border, src.Width), stencilMatrix(op.Y, op.Border, src.Height), op.Ends)
	case kernels.Banded:
		return Product(src, bandMatrix(op.X), bandMatrix(op.Y), op.Ends)
	}
	panic(fmt.Sprintf("no slow definition of %T", op))
}

// Float64 returns a copy of src with float64 samples and no padding.
func Float64(src *raster.Image) *raster.Image {
	dst := raster.New(src.WithSample(raster.Float64))
	for y := range src.Height {
		src.Load(raster.Samples[float64](dst, y), 0, y)
	}
	return dst
}

// Values returns every sample of an image that this package made.
func Values(m *raster.Image) []float64 { return raster.Cast[float64](m.Pix) }

// Pixel returns the channels of one pixel of a Float64 image.
func Pixel(m *raster.Image, x, y int) []float64 {
	return raster.Samples[float64](m, y)[x*m.Channels:][:m.Channels]
}
