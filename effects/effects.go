// Package effects has the blur, sharpen and convolutions of
// github.com/disintegration/imaging, with the same signatures, on gpuimg's CPU pipeline.
// A program switches by changing the package name of those calls:
//
//	blurred := effects.Blur(img, 3.5) // was imaging.Blur(img, 3.5)
//
// Each function takes any image, reads it as 8-bit straight colour as imaging does, and
// returns a new [image.NRGBA] at the origin. All are safe from any goroutine.
// For other depths, borders and devices, and for errors and contexts, see package filter.
package effects

import (
	"image"

	"github.com/disintegration/imaging"

	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

// Blur returns img blurred by a Gaussian of sigma pixels that ends at ceil(3*sigma).
// Colour is weighted by alpha, and the border is [kernels.Renormalize]. Unless sigma
// is above 0, the result is a copy.
//
// It is within 1 level of [imaging.Blur] on an opaque image. On any other, alpha is
// within 1 level and premultiplied colour within 2.
func Blur(img image.Image, sigma float64) *image.NRGBA {
	if !(sigma > 0) {
		return imaging.Clone(img)
	}
	if out := apply(img, blur(sigma)); out != nil {
		return out
	}
	return imaging.Blur(img, sigma)
}

// Sharpen returns 2*img - Blur(img, sigma) in all four channels, clamped. It differs
// from [imaging.Sharpen] by no more than the two blurs do: 1 level on an opaque image.
func Sharpen(img image.Image, sigma float64) *image.NRGBA {
	if !(sigma > 0) {
		return imaging.Clone(img)
	}
	if out := apply(img, sharpen{blur(sigma)}); out != nil {
		return out
	}
	return imaging.Sharpen(img, sigma)
}

// blur is a sigma.
type blur float64

func (b blur) lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	return sparse.Gaussian{SigmaX: float64(b), SigmaY: float64(b), Border: kernels.Renormalize, Short: true}.Lower(g, in, t)
}

// A stencil finds opaque rows by itself. The banded products of a wide blur, and of the rim that is much of a small image, do not.
func (b blur) gainsIfOpaque(small bool) bool { return small || 3*b > simd.MaxFixedReach }

type sharpen struct{ blur }

func (s sharpen) lower(g *kernels.Graph, in kernels.Value, t sparse.Target) (kernels.Value, error) {
	blurred, err := s.blur.lower(g, in, t)
	if err != nil {
		return 0, err
	}
	sharp := kernels.Sample(1).With(kernels.Minus, kernels.Sample(0)).With(kernels.Plus, kernels.Sample(1))
	return finish(g, blurred, in, sharp, sharp)
}
