package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// Metric is a way to measure the distance of an offset (dx, dy).
type Metric uint8

const (
	// Euclidean is sqrt(dx² + dy²).
	Euclidean Metric = iota
	// Manhattan is |dx| + |dy|.
	Manhattan
	// Chessboard is the larger of |dx| and |dy|.
	Chessboard
)

// MetricNames returns the name of each metric, in order.
func MetricNames() []string { return []string{"euclidean", "manhattan", "chessboard"} }

// Measure is what a [Distance] gives of the nearest site.
type Measure uint8

const (
	// Length is the distance in float32, within 2e-7 of its value, or +Inf with no site.
	Length Measure = iota
	// Square is the square of the Euclidean distance. With the default spacing it is
	// exact in uint64, and that type's largest value with no site. With another it
	// is float64, within 1e-12 of its value, and +Inf with no site.
	Square
	// Index is the nearest site's y*width + x in int64, by the Euclidean distance, or
	// -1 with no site. With the default spacing, ties go to the leftmost, then the topmost.
	Index
)

// Limits on the spacing of a [Distance].
const (
	MinSpacing = 1e-9
	MaxSpacing = 1e9
)

// Distance finds each pixel's nearest site, exactly, in time and memory that are
// in proportion to the pixels wherever the sites lie. The input is one channel of uint8.
type Distance struct {
	// ToNonZero makes the non-zero pixels the sites, instead of the zero ones.
	ToNonZero bool
	Metric    Metric
	// SpacingX and SpacingY are the distances between neighbouring pixels. Both 0 is the default, 1.
	SpacingX, SpacingY float64
	Measure            Measure
	// Float32 rounds a Square or an Index to float32, for primitives to read. With no site a Square is then +Inf.
	Float32 bool
}

// Spacing returns the distances between neighbouring pixels, and whether they are the default.
func (d Distance) Spacing() (x, y float64, isDefault bool) {
	if d.SpacingX == 0 && d.SpacingY == 0 {
		return 1, 1, true
	}
	return d.SpacingX, d.SpacingY, d.SpacingX == 1 && d.SpacingY == 1
}

// Sample returns the sample type of the result.
func (d Distance) Sample() raster.Sample {
	switch _, _, isDefault := d.Spacing(); {
	case d.Float32 || d.Measure == Length:
		return raster.Float32
	case d.Measure == Index:
		return raster.Int64
	case isDefault:
		return raster.Uint64
	}
	return raster.Float64
}

// String describes the primitive in a few words.
func (d Distance) String() string {
	return fmt.Sprintf("column scans and row envelope, %s %s", MetricNames()[d.Metric], [...]string{"distance", "squared distance", "nearest site"}[d.Measure])
}

// Reads returns every row.
func (Distance) Reads(_ Span, height int) Span { return Span{0, height} }

func (Distance) takes(s raster.Sample) bool { return s == raster.Uint8 }

func (d Distance) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	switch x, y, _ := d.Spacing(); {
	case in.Channels != 1:
		return in, fmt.Errorf("%w: a distance map takes one uint8 channel, not %v", fault.ErrParameter, in)
	case !(min(x, y) >= MinSpacing && max(x, y) <= MaxSpacing):
		return in, fmt.Errorf("%w: spacing is %g,%g; give numbers from %g to %g", fault.ErrParameter, x, y, MinSpacing, MaxSpacing)
	case d.Metric > Chessboard || d.Measure > Index:
		return in, fmt.Errorf("%w: a distance map has one of three metrics and one of three measures", fault.ErrParameter)
	case d.Measure != Length && d.Metric != Euclidean:
		return in, fmt.Errorf("%w: squared and nearest need the euclidean metric", fault.ErrParameter)
	}
	return in.WithSample(d.Sample()), nil
}

func (Distance) work(in raster.Format) float64 { return 100 * samples(in) }
