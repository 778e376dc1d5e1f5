package kernels

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxOffset is the farthest that a [Tap] may lie from the output pixel, on each axis.
const MaxOffset = 2048

// Tap weighs the input DX to the right of the output pixel and DY below it.
type Tap struct {
	DX, DY int32
	Weight float32
}

// Stencil multiplies each channel by a matrix whose rows are all one list of taps, shifted:
//
//	out(x, y) = sum over taps of Weight * in(x+DX, y+DY)
//
// Before rounding, a result is within 5e-6 * sum|Weight| * max|in| of this,
// however many taps there are. With alpha weighting the bound applies to the
// colour error times the result's opacity, and one flat colour stays that colour.
// NaN and infinities reach only the outputs of which a tap reads them.
type Stencil struct {
	// Taps holds at least one, in order of DY and then DX, with no offset twice.
	Taps   []Tap
	Border Border
	Ends
	reach image.Point
}

// NewStencil returns the stencil of those taps, which must not change afterwards.
func NewStencil(taps []Tap, border Border, ends Ends) Stencil {
	return Stencil{Taps: taps, Border: border, Ends: ends, reach: Reach(taps)}
}

// Reach returns the largest magnitudes of DX and DY among taps.
func Reach(taps []Tap) image.Point {
	var reach image.Point
	for _, t := range taps {
		reach.X, reach.Y = max(reach.X, int(t.DX), -int(t.DX)), max(reach.Y, int(t.DY), -int(t.DY))
	}
	return reach
}

// Reach returns the largest magnitudes of DX and DY.
func (s Stencil) Reach() image.Point { return s.reach }

// String describes the primitive in a few words.
func (s Stencil) String() string {
	return fmt.Sprintf("direct stencil, %d taps, border %v", len(s.Taps), s.Border)
}

// Reads returns the input rows that rows out of the result depend on.
func (s Stencil) Reads(out Span, height int) Span { return s.Border.reads(out, s.reach.Y, height) }

func (s Stencil) output(in raster.Format, _ ...raster.Format) (raster.Format, error) {
	ok := len(s.Taps) > 0 && s.reach == Reach(s.Taps) && max(s.reach.X, s.reach.Y) <= MaxOffset
	for i := 1; i < len(s.Taps) && ok; i++ {
		before, t := s.Taps[i-1], s.Taps[i]
		ok = before.DY < t.DY || before.DY == t.DY && before.DX < t.DX
	}
	if !ok {
		return in, fmt.Errorf("%w: a stencil comes from NewStencil, with taps in reading order and within %d pixels", fault.ErrParameter, MaxOffset)
	}
	if err := s.Border.Validate(); err != nil {
		return in, err
	}
	return s.Ends.output(in)
}

func (s Stencil) work(in raster.Format) float64 { return samples(in) * float64(len(s.Taps)) }
