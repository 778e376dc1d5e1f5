package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Flood takes one uint8 channel of 0, [Weak] and [Strong]. It makes Strong every
// pixel that a path of non-zero pixels, sideways or diagonal, joins to a Strong
// one, and all others 0. It is exact, and its time is in proportion to the pixels
// however the paths wind.
type Flood struct{}

// String describes the primitive in a few words.
func (Flood) String() string { return "flood from strong pixels" }

// Reads returns every row, since a path may lead anywhere.
func (Flood) Reads(_ Span, height int) Span { return Span{0, height} }

func (Flood) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if in.Channels != 1 || in.Sample != raster.Uint8 {
		return in, fmt.Errorf("%w: a flood takes one uint8 channel, not %v", fault.ErrParameter, in)
	}
	if in.Pixels() > 1<<31-1 {
		return in, fmt.Errorf("%w: a flood takes fewer than 2^31 pixels", fault.ErrTooLarge)
	}
	return in, nil
}

func (Flood) work(in raster.Format) float64 { return 14 * samples(in) }
