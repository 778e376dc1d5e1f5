package kernels

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// The positions of an [Affine] are in fixed point, so every device finds the same ones in an image of any size.
const (
	// PositionBits is the binary places of a position.
	PositionBits = 32
	// OnePixel is the distance between neighbouring pixels.
	OnePixel int64 = 1 << PositionBits
	// ShareBits is the binary places that interpolation uses, which float32 holds exactly.
	ShareBits = 24
)

// Coordinate is a position along one axis of the input, in units of 1/[OnePixel], as
// a function of a pixel of the result. Pixel centres are at whole positions.
// The steps are at most one pixel either way.
type Coordinate struct{ Start, PerColumn, PerRow int64 }

// At returns Start + x*PerColumn + y*PerRow.
func (c Coordinate) At(x, y int) int64 { return c.Start + int64(x)*c.PerColumn + int64(y)*c.PerRow }

// Reach returns the input pixels, inside the image or not, on either side of
// the positions of those columns and rows.
func (c Coordinate) Reach(columns, rows Span) Span {
	first := c.At(columns.Lo, rows.Lo)
	across, down := int64(columns.Len()-1)*c.PerColumn, int64(rows.Len()-1)*c.PerRow
	least, greatest := first+min(across, 0)+min(down, 0), first+max(across, 0)+max(down, 0)
	return Span{int(least >> PositionBits), int((greatest+OnePixel-1)>>PositionBits) + 1}
}

func (c Coordinate) isWhole() bool { return (c.Start|c.PerColumn|c.PerRow)%OnePixel == 0 }

func (c Coordinate) valid() bool {
	within := func(v, pixels int64) bool { return -pixels*OnePixel <= v && v <= pixels*OnePixel }
	return within(c.Start, 4*raster.MaxSide) && within(c.PerColumn, 1) && within(c.PerRow, 1)
}

// Affine makes Width by Height pixels, each interpolated linearly between the four
// input pixels round the position (X.At(x, y), Y.At(x, y)), cut down to [ShareBits]
// binary places. Pixels outside the input, and those of weight zero, add nothing; so a
// NaN reaches only the pixels that it has a share in, and a pixel beyond the input is zero.
// Accuracy is that of [Separable] in float32.
//
// One that [Affine.Copies] keeps every bit. It must stay inside the input,
// keep the sample type, and neither weigh nor unweigh.
type Affine struct {
	Width, Height int
	X, Y          Coordinate
	Ends
}

// Copies reports whether every position is a pixel's centre.
func (a Affine) Copies() bool { return a.X.isWhole() && a.Y.isWhole() }

// String describes the primitive in a few words.
func (a Affine) String() string {
	if a.Copies() {
		return "affine copy"
	}
	return "affine bilinear gather"
}

// Reads returns the input rows that rows out of the result depend on, or the nearest one if there is none.
func (a Affine) Reads(out Span, height int) Span {
	rows := a.Y.Reach(Span{0, a.Width}, out)
	return Span{min(max(rows.Lo, 0), height-1), max(min(rows.Hi, height), 1)}
}

func (a Affine) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	if !a.X.valid() || !a.Y.valid() {
		return in, fmt.Errorf("%w: an affine map starts too far away, or steps by more than a pixel", fault.ErrParameter)
	}
	columns, rows := Span{0, a.Width}, Span{0, a.Height}
	inside := Span{0, in.Width}.Contains(a.X.Reach(columns, rows)) && Span{0, in.Height}.Contains(a.Y.Reach(columns, rows))
	if a.Copies() && (!inside || a.Ends != Ends{Out: in.Sample}) {
		return in, fmt.Errorf("%w: an affine copy must stay inside %v and leave its samples as they are", fault.ErrParameter, in)
	}
	in.Width, in.Height = a.Width, a.Height
	return a.Ends.output(in)
}

func (a Affine) work(in raster.Format) float64 {
	// A pixel's position is found once for all its channels, and each of those is gathered from four places.
	in.Width, in.Height = a.Width, a.Height
	switch pixels := float64(in.Pixels()); {
	case !a.Copies():
		return 45*pixels + 47*samples(in)
	case a.Y.PerColumn != 0:
		return 20*pixels + 10*float64(in.Bytes())
	}
	return 3 * float64(in.Bytes())
}
