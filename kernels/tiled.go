package kernels

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Tiled is a [Stencil] computed through the FFT, on overlapping tiles, at a cost
// that hardly grows with the taps. It keeps the stencil's contract: the samples
// that are NaN, infinite or [NoData] stay out of the transforms, and their products
// are added to just the outputs whose taps read them. The bound on every other
// output leaves them out of max|in|.
//
// Weigh and Unweigh go together, and then no weight may be negative. The result's
// alpha is then never negative, and its colour is finite wherever the input is.
//
// Nodes whose Taps are the same slice may share one spectrum on the device.
type Tiled struct {
	Stencil
	// Rows is the height of the strips of output, counted from the image's top,
	// that no tile straddles. [Device.TileRows] gives the fastest, and a device takes any.
	Rows int
}

// Bounds returns the least rectangle that holds the offsets of all the taps.
func Bounds(taps []Tap) image.Rectangle {
	left, right := taps[0].DX, taps[0].DX
	for _, t := range taps {
		left, right = min(left, t.DX), max(right, t.DX)
	}
	return image.Rect(int(left), int(taps[0].DY), int(right)+1, int(taps[len(taps)-1].DY)+1)
}

// String describes the primitive in a few words.
func (t Tiled) String() string {
	size := Bounds(t.Taps).Size()
	return fmt.Sprintf("fft convolution, %dx%d kernel, border %v", size.X, size.Y, t.Border)
}

// Reads returns the input rows of the whole strips that rows out touch, since
// the rounding of each output depends on all of its tile.
func (t Tiled) Reads(out Span, height int) Span {
	strips := Span{out.Lo / t.Rows * t.Rows, min((out.Hi+t.Rows-1)/t.Rows*t.Rows, height)}
	return t.Stencil.Reads(strips, height)
}

func (t Tiled) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if t.Rows < 1 || t.Weigh != t.Unweigh {
		return in, fmt.Errorf("%w: a tiled stencil needs the device's rows, and weights by alpha at both ends or neither", fault.ErrParameter)
	}
	return t.Stencil.output(in)
}

func (Tiled) work(in raster.Format) float64 { return 150 * samples(in) }
