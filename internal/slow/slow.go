// Package slow defines each primitive plainly, in float64, for tests to compare
// devices against. Results are Float64 images, neither rounded nor clamped.
package slow

import (
	"fmt"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Apply returns what op makes of src and any other inputs.
func Apply(op kernels.Op, src *raster.Image, others ...*raster.Image) *raster.Image {
	if h, ok := op.(kernels.Histogram); ok {
		return histogram(h, src)
	}
	from := src.Sample
	src = Float64(src)
	inputs := []*raster.Image{src}
	for _, m := range others {
		inputs = append(inputs, Float64(m))
	}
	switch op := op.(type) {
	case kernels.Convert:
		return convert(op, src)
	case kernels.Separable:
		return Product(src, Sliding(op.X, op.Border, src.Width), Sliding(op.Y, op.Border, src.Height), op.Ends)
	case kernels.Banded:
		return Product(src, bandMatrix(op.X), bandMatrix(op.Y), op.Ends)
	case kernels.Affine:
		return affine(op, src)
	case kernels.Stencil:
		return PerPixel(src, func(int, int) []kernels.Tap { return op.Taps }, op.Border, op.Ends)
	case kernels.Tiled:
		return Apply(op.Stencil, src)
	case kernels.Fourier:
		return fourier(op, inputs)
	case kernels.Score:
		return score(op, src, inputs[1], inputs[2], others[0].Sample.IsFloat())
	case kernels.Flat:
		return flat(op, src)
	case kernels.Relief:
		return relief(op, src)
	case kernels.Paraboloid:
		return paraboloid(op, src, from)
	case kernels.Rank:
		return rank(op, src)
	case kernels.Bilateral:
		return bilateral(op, src)
	case kernels.SpMV:
		return spmv(op, src)
	case kernels.Gradient:
		return gradient(op, src)
	case kernels.Ridges:
		return ridges(op, inputs)
	case kernels.Flood:
		return flood(src)
	case kernels.Formula:
		return formula(op, inputs)
	case kernels.Scan:
		return scan(op, src)
	case kernels.Table:
		return table(op, src)
	case kernels.Window:
		return window(op, src)
	case kernels.Moments:
		return moments(op, src)
	case kernels.Distance:
		return distance(op, src)
	case kernels.Summary:
		return summary(src)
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

// sampleAt returns a sample of a Float64 image that border continues without end.
func sampleAt(m *raster.Image, border kernels.Border, x, y, c int) float64 {
	if x, y = border.Index(x, m.Width), border.Index(y, m.Height); x < 0 || y < 0 {
		return 0
	}
	return Values(m)[(y*m.Width+x)*m.Channels+c]
}

// generate returns the Float64 image of f's shape whose samples are at(x, y, channel).
func generate(f raster.Format, at func(x, y, c int) float64) *raster.Image {
	m := raster.New(f.WithSample(raster.Float64))
	for i := range Values(m) {
		Values(m)[i] = at(i/f.Channels%f.Width, i/f.RowSamples(), i%f.Channels)
	}
	return m
}
