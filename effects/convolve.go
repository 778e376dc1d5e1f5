package effects

import (
	"cmp"
	"image"
	"math"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/gpuimg/gpuimg/sparse"
)

// ConvolveOptions is imaging's own type, so either name serves. Its fields apply in order:
// Normalize divides the kernel by its sum, or by that of its positive weights if the sum
// is zero; Abs takes the magnitude of each colour; Bias is added to it. Nil means none of them.
type ConvolveOptions = imaging.ConvolveOptions

// Convolve3x3 lays the kernel, given row by row, on each pixel without turning it round.
// It repeats the edge and copies alpha. Colour is within 1 level of [imaging.Convolve3x3].
func Convolve3x3(img image.Image, kernel [9]float64, options *ConvolveOptions) *image.NRGBA {
	if out := convolve(img, 3, kernel[:], options); out != nil {
		return out
	}
	return imaging.Convolve3x3(img, kernel, options)
}

// Convolve5x5 is [Convolve3x3] for a kernel of five rows of five.
func Convolve5x5(img image.Image, kernel [25]float64, options *ConvolveOptions) *image.NRGBA {
	if out := convolve(img, 5, kernel[:], options); out != nil {
		return out
	}
	return imaging.Convolve5x5(img, kernel, options)
}

const (
	// Past this sum of the weights' magnitudes, float32 could be a level out.
	largestNorm = 2048
	// The pipeline rounds halves to even, and imaging rounds them up. A result that is
	// larger by this share of itself, or of white, goes up too.
	nudge = 0x1p-20
)

// convolution is a kernel, normalized already, and the options that follow it.
type convolution struct {
	side    int
	weights [25]float64
	abs     bool
	bias    int
}

// convolve returns nil for a kernel that needs float64, or an image that the pipeline does not take.
func convolve(img image.Image, side int, kernel []float64, options *ConvolveOptions) *image.NRGBA {
	o := *cmp.Or(options, new(ConvolveOptions))
	c, divisor, norm := convolution{side: side, abs: o.Abs, bias: o.Bias}, divisorOf(kernel, o), 0.0
	for i, w := range kernel {
		c.weights[i] = w / divisor
		norm += math.Abs(c.weights[i])
	}
	if !(norm <= largestNorm) {
		return nil
	}
	return apply(img, c)
}

func (convolution) gainsIfOpaque(bool) bool { return false }

func (c convolution) lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	weights, colour := c.weights[:c.side*c.side], kernels.Sample(0)
	if c.abs {
		colour = colour.With(kernels.Max, kernels.Number(0).With(kernels.Minus, colour))
	}
	if t.Algo, t.Ends = sparse.Direct, (kernels.Ends{Out: raster.Uint8}); c.abs || c.bias != 0 {
		colour, t.Out = colour.With(kernels.Plus, kernels.Number(float64(c.bias)+256*nudge)), raster.Float32
	} else {
		for i := range weights {
			weights[i] *= 1 + nudge
		}
	}
	product, err := sparse.Centered(sparse.Kernel{Width: c.side, Height: c.side, Weights: weights}, kernels.Nearest).Lower(g, in, t)
	if err != nil {
		return 0, err
	}
	return finish(g, product, in, colour, kernels.Sample(1))
}

// divisorOf follows imaging in taking only an exact zero for a zero sum.
func divisorOf(kernel []float64, o ConvolveOptions) float64 {
	if !o.Normalize {
		return 1
	}
	var sum, positive float64
	for _, w := range kernel {
		sum, positive = sum+w, positive+max(w, 0)
	}
	return cmp.Or(sum, positive, 1)
}
