package kernels

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Histogram counts each value in one channel of uint8 or uint16, and hands the
// 256 or 65,536 counts to a function on the host. The result is what that
// returns, as one pixel of one float32 channel.
type Histogram struct {
	// Choose may be called from any goroutine, and must not keep counts.
	Choose func(counts []uint32) float32
}

// String describes the primitive in a few words.
func (Histogram) String() string { return "histogram" }

// Reads returns every row.
func (Histogram) Reads(_ Span, height int) Span { return Span{0, height} }

func (h Histogram) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	switch {
	case h.Choose == nil:
		return in, fmt.Errorf("%w: a histogram needs a function to choose from it", fault.ErrParameter)
	case in.Pixels() > math.MaxUint32:
		return in, fmt.Errorf("%w: a histogram takes fewer than 2^32 pixels", fault.ErrTooLarge)
	}
	return raster.Format{Width: 1, Height: 1, Channels: 1, Sample: raster.Float32}, checkLevels(h, in)
}

func (Histogram) work(in raster.Format) float64 { return 19 * samples(in) }
