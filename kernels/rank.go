package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Rank sorts each channel's 2*RadiusX+1 by 2*RadiusY+1 samples round each pixel, and
// gives the one at Index, in the input's type. The window may be wider than the image.
// NaN sorts above +Inf, and comes out as the bits 0x7fc00000; -0 counts as 0. An alpha channel is copied.
type Rank struct {
	// RadiusX and RadiusY are at most [MaxOffset].
	RadiusX, RadiusY int
	// Index counts from 0, the least.
	Index  int
	Border Border
}

// Count returns the number of samples in the window.
func (r Rank) Count() int { return (2*r.RadiusX + 1) * (2*r.RadiusY + 1) }

// String describes the primitive in a few words.
func (r Rank) String() string {
	return fmt.Sprintf("rank %d of %dx%d, border %v", r.Index, 2*r.RadiusX+1, 2*r.RadiusY+1, r.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (r Rank) Reads(out Span, height int) Span { return r.Border.reads(out, r.RadiusY, height) }

func (r Rank) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if min(r.RadiusX, r.RadiusY, r.Index) < 0 || max(r.RadiusX, r.RadiusY) > MaxOffset || r.Index >= r.Count() {
		return in, fmt.Errorf("%w: there is no %v, or it reaches farther than %d pixels", fault.ErrParameter, r, MaxOffset)
	}
	return in, r.Border.Validate()
}

// work is that of a sorting network or of sliding histograms, whichever is less.
func (r Rank) work(in raster.Format) float64 {
	const largestMedianNetwork = 49
	network := 1.4
	if r.Index == r.Count()/2 && r.Count() <= largestMedianNetwork {
		network = 0.57
	}
	counting := 350.0
	if in.Sample != raster.Uint8 {
		counting = float64(in.Sample.Size()+2) * (200 + 2.5*float64(r.RadiusX+r.RadiusY))
	}
	return min(network*float64(r.Count())*float64(in.Bytes()), counting*colourSamples(in))
}
