package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Table is a summed-area table of each channel, one pixel wider and taller than its input:
//
//	out(X, Y) = sum of in(x, y) over x < X and y < Y
//
// Uint8 and uint16 give uint64, int64 gives int64, and float32 and float64 give
// float64. Integer sums are exact, or wrap round. Float sums are within
// (X+Y)*2^-52*sum|in| of the definition, and repeat bit for bit.
type Table struct {
	// Squared sums the squares of the samples.
	Squared bool
	// Tilted sums instead over the triangle y < Y, |x-X+1| < Y-y, as OpenCV does.
	// A float sum is then within (width+height)*2^-50*sum|in| over the rows above Y.
	Tilted bool
	// Narrow gives uint32 instead of uint64.
	Narrow bool
}

// String describes the primitive in a few words.
func (t Table) String() string {
	s := "summed-area table"
	if t.Squared {
		s += " of squares"
	}
	if t.Tilted {
		s += ", tilted"
	}
	return s
}

// Reads returns every row.
func (Table) Reads(_ Span, height int) Span { return Span{0, height} }

func (Table) takes(s raster.Sample) bool {
	return s.IsNative() || s == raster.Int64 || s == raster.Float64
}

func (t Table) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	out := raster.Format{Width: in.Width + 1, Height: in.Height + 1, Channels: in.Channels, Sample: in.Sample}
	switch unsigned := in.Sample.IsLevels(); {
	case t.Narrow && !unsigned:
		return in, fmt.Errorf("%w: a 32-bit table needs uint8 or uint16 samples", fault.ErrParameter)
	case t.Narrow:
		out.Sample = raster.Uint32
	case unsigned:
		out.Sample = raster.Uint64
	case in.Sample.IsFloat():
		out.Sample = raster.Float64
	}
	return out, nil
}

func (Table) work(in raster.Format) float64 { return 22 * samples(in) }
