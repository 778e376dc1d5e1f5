package kernels

import (
	"math"

	"github.com/gpuimg/gpuimg/raster"
)

// NoData is the magnitude from which a sample stands for a missing value.
const NoData = 1e20

// IsMissing reports whether v is NaN, infinite or a [NoData] value.
func IsMissing(v float64) bool { return !(math.Abs(v) < NoData) }

// The channels of a [Summary].
const (
	Least = iota
	Greatest
	Mean
)

// Summary reduces an image to one pixel of three float32 channels: the Least,
// Greatest and Mean of its samples. It leaves out alpha, NaN and magnitudes of
// [NoData] or more; with nothing left, all three are 0. The mean is within 1e-5
// of the largest magnitude, and the others are exact.
type Summary struct{}

// String describes the primitive in a few words.
func (Summary) String() string { return "least, greatest and mean" }

// Reads returns every row.
func (Summary) Reads(_ Span, height int) Span { return Span{0, height} }

func (Summary) output(raster.Format, ...raster.Format) (raster.Format, error) { //nolint:unparam // the signature is Op's
	return raster.Format{Width: 1, Height: 1, Channels: Mean + 1, Sample: raster.Float32}, nil
}

func (Summary) work(in raster.Format) float64 { return 15 * samples(in) }
