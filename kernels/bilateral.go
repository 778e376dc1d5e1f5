package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxBilateralRadius is the largest radius of a [Bilateral].
const MaxBilateralRadius = 128

// Bilateral is the weighted mean of the colours within Radius of each pixel, as in
// OpenCV. A neighbour at distance d, whose colours differ from the pixel's by
// magnitudes that sum to c, weighs
//
//	exp(-d²/2SigmaSpace²) * exp(-c²/2SigmaColour²)
//
// Where there is alpha, the weight is also multiplied by the neighbour's, raised to at
// least [AlphaFloor], and alpha is copied. A neighbour with NaN, an infinity or a
// [NoData] value in any channel weighs nothing, and such a pixel is itself copied.
//
// Before rounding, a result is within 1e-5 * max|in| of this, or from uint8 to uint8
// within 0.3 without bias. Flat stays flat. With alpha, the bounds apply to the error times the pixel's opacity.
type Bilateral struct {
	Radius int
	// SigmaSpace is in pixels and SigmaColour in sample values, each from 1e-15 to 1e15.
	SigmaSpace, SigmaColour float64
	Border                  Border
	Out                     raster.Sample
}

// String describes the primitive in a few words.
func (b Bilateral) String() string {
	return fmt.Sprintf("bilateral mean, radius %d, border %v", b.Radius, b.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (b Bilateral) Reads(out Span, height int) Span { return b.Border.reads(out, b.Radius, height) }

func (b Bilateral) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if b.Radius < 0 || b.Radius > MaxBilateralRadius || !(1e-15 <= min(b.SigmaSpace, b.SigmaColour) && max(b.SigmaSpace, b.SigmaColour) <= 1e15) {
		return in, fmt.Errorf("%w: a bilateral mean needs a radius up to %d and sigmas from 1e-15 to 1e15", fault.ErrParameter, MaxBilateralRadius)
	}
	return in.WithSample(b.Out), b.Border.Validate()
}

func (b Bilateral) work(in raster.Format) float64 {
	// The channels of a pixel share each exponential.
	perTap := float64((5 + 2*in.Sample.Size()) * (1 + in.Colors()))
	return float64(in.Pixels()) * perTap * float64(1+b.Radius*b.Radius)
}
