package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// AlphaFloor is the weight of a fully transparent pixel. It is too small to
// tint anything visible, yet a window of nothing but such pixels still has an
// average colour, so one flat colour stays that colour under any alpha.
const AlphaFloor = 0x1p-40

// Ends says what a linear primitive does to pixels as it loads and stores them.
// Values are never rescaled: 255 in uint8 is 255 in float32.
type Ends struct {
	// Weigh raises the last channel to at least [AlphaFloor] and multiplies the
	// others by it, on load. It needs 2 or 4 channels.
	Weigh bool
	// Unweigh divides the other channels by the last, on store, and then makes a
	// last channel below twice AlphaFloor zero. It needs 2 or 4 channels.
	Unweigh bool
	// Out is the sample type of the result.
	Out raster.Sample
}

func (e Ends) output(in raster.Format) (raster.Format, error) {
	if (e.Weigh || e.Unweigh) && in.Channels%2 != 0 {
		return in, fmt.Errorf("%w: weighting by alpha needs 2 or 4 channels, not %d", fault.ErrParameter, in.Channels)
	}
	if e.Weigh && !e.Unweigh && e.Out != raster.Float32 || e.Unweigh && !e.Weigh && in.Sample != raster.Float32 {
		return in, fmt.Errorf("%w: colour times alpha fits only in float32", fault.ErrParameter)
	}
	return in.WithSample(e.Out), nil
}
