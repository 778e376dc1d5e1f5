package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// The values that [Ridges] writes, besides 0, and that [Flood] reads.
const (
	Weak   = 1
	Strong = 255
)

// TanEighth is tan(π/8) in 15 bits, so that its product with an 8-bit gradient is exact in float32.
const TanEighth = 13573.0 / 32768

// Ridges marks the pixels where the gradient peaks across an edge, in one uint8 channel.
//
// At each pixel, (gx, gy) is the [Gradient] with weights 1 2 1 of the first
// channel in which m = gx² + gy² is largest. Outside the image m is 0, and so is
// an m that is NaN. The pixel is a peak if its m is
//
//   - above the left one and not below the right, where |gy| < TanEighth*|gx|;
//   - above the upper one and not below the lower, where |gy| - 2|gx| > TanEighth*|gx|;
//   - otherwise above both diagonal ones in the gradient's direction.
//
// A peak is Strong if m > (High*scale)², else Weak if m > (Low*scale)². Scale is 1,
// or the first channel of a second input, which is one pixel of float32.
// Arithmetic is in float32, which for uint8 input is exact but for the thresholds.
type Ridges struct {
	Low, High float32
	Border    Border
}

// String describes the primitive in a few words.
func (r Ridges) String() string {
	return fmt.Sprintf("gradient ridges, thresholds %g and %g, border %v", r.Low, r.High, r.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (r Ridges) Reads(out Span, height int) Span { return r.Border.reads(out, 2, height) }

func (Ridges) maxInputs() int { return 2 }

func (r Ridges) output(in raster.Format, scale ...raster.Format) (raster.Format, error) {
	if !(0 <= r.Low && r.Low <= r.High) || len(scale) > 0 && !isScalar(scale[0]) {
		return in, fmt.Errorf("%w: ridges need 0 <= low <= high, and a scale of one float32 pixel or none", fault.ErrParameter)
	}
	return raster.Format{Width: in.Width, Height: in.Height, Channels: 1, Sample: raster.Uint8}, r.Border.Validate()
}

func (Ridges) work(in raster.Format) float64 { return 20 * samples(in) }
