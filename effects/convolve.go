package effects

import (
	"cmp"
	"image"
	"math"
	"slices"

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

// convolve returns nil for a kernel that needs float64, or an image that the pipeline does not take.
func convolve(img image.Image, side int, kernel []float64, options *ConvolveOptions) *image.NRGBA {
	o := *cmp.Or(options, new(ConvolveOptions))
	weights, norm := slices.Clone(kernel), 0.0
	divisor, direct := divisorOf(kernel, o), !o.Abs && o.Bias == 0
	for i := range weights {
		if weights[i] /= divisor; direct {
			weights[i] *= 1 + nudge
		}
		norm += math.Abs(weights[i])
	}
	if !(norm <= largestNorm) {
		return nil
	}
	colour, between := kernels.Sample(0), raster.Uint8
	if o.Abs {
		colour = colour.With(kernels.Max, kernels.Number(0).With(kernels.Minus, colour))
	}
	if !direct {
		colour, between = colour.With(kernels.Plus, kernels.Number(float64(o.Bias)+256*nudge)), raster.Float32
	}
	stencil := sparse.Centred(sparse.Kernel{Width: side, Height: side, Weights: weights}, kernels.Nearest)
	product := effect(func(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
		t.Algo, t.Ends = sparse.Direct, kernels.Ends{Out: between}
		return stencil.Lower(g, in, t)
	})
	return apply(img, product.then(colour, kernels.Sample(1)))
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
