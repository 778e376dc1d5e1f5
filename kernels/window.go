package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxRadius is the largest radius of a [Window] or of [Moments].
const MaxRadius = 10_000

// Window is the mean of each channel over the 2*RadiusX+1 by 2*RadiusY+1 pixels
// round each one, at a cost for each pixel of the image and its margins that does not
// grow with the radii. It may be wider than the image. It keeps the contract of a
// [Separable] with equal taps, and what a no-data value does to a sum ends with the
// windows that hold it.
type Window struct {
	RadiusX, RadiusY int
	Border           Border
	Ends
}

// String describes the primitive in a few words.
func (w Window) String() string {
	return fmt.Sprintf("window mean, %dx%d, border %v", 2*w.RadiusX+1, 2*w.RadiusY+1, w.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (w Window) Reads(out Span, height int) Span { return w.Border.reads(out, w.RadiusY, height) }

// Validate returns an error unless the radii are within [MaxRadius] and the border is valid.
func (w Window) Validate() error {
	if min(w.RadiusX, w.RadiusY) < 0 || max(w.RadiusX, w.RadiusY) > MaxRadius {
		return fmt.Errorf("%w: radius is %d,%d; give whole numbers from 0 to %d", fault.ErrParameter, w.RadiusX, w.RadiusY, MaxRadius)
	}
	return w.Border.Validate()
}

func (w Window) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if err := w.Validate(); err != nil {
		return in, err
	}
	return w.Ends.output(in)
}

func (w Window) work(in raster.Format) float64 {
	perSample := 12.0
	if in.Sample.IsFloat() {
		perSample = 38
	}
	// A small box is a separable stencil.
	return samples(in) * min(perSample, float64((1+w.RadiusX+w.RadiusY)*(1+in.Sample.Size()))*0.6)
}

// Moments takes one channel of uint8 or uint16, and gives two of float32: the
// mean and the population standard deviation of a square [Window]. They come from
// exact sums. The mean is within 3e-7 of its value. The deviation is within 1e-6
// of its value plus 3e-8 of the mean, and is never negative or NaN.
type Moments struct {
	Radius int
	Border Border
}

// String describes the primitive in a few words.
func (m Moments) String() string {
	return fmt.Sprintf("window mean and deviation, %dx%[1]d, border %v", 2*m.Radius+1, m.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (m Moments) Reads(out Span, height int) Span { return m.Border.reads(out, m.Radius, height) }

func (m Moments) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if err := checkLevels(m, in); err != nil {
		return in, err
	}
	in.Channels, in.Sample = 2, raster.Float32
	return in, Window{RadiusX: m.Radius, RadiusY: m.Radius, Border: m.Border}.Validate()
}

func (Moments) work(in raster.Format) float64 { return 50 * samples(in) }

func checkLevels(op Op, in raster.Format) error {
	if in.Channels != 1 || in.Sample.IsFloat() {
		return fmt.Errorf("%w: %v takes one channel of uint8 or uint16, not %v", fault.ErrParameter, op, in)
	}
	return nil
}
