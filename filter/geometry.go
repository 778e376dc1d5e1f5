package filter

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Crop keeps a rectangle of the image, exactly.
//
//	filter.Crop{Rect: image.Rect(10, 20, 650, 500)}
type Crop struct {
	// Rect counts from the image's top left corner, whatever its bounds, and must lie inside it.
	Rect image.Rectangle
}

var cropEntry = declare(Crop{}, Entry{
	Name:    "crop",
	Summary: "Keep a rectangle",
	Example: "--rect 8,4,32,24",
})

func (c *Crop) params() []Param {
	return []Param{rectangle("rect", &c.Rect, "the part to keep: its top left corner, width and height")}
}

// Plan implements [Filter].
func (c Crop) Plan(in Stage) (Stage, error) {
	params := c.params()
	if err := validate(params); err != nil {
		return in, err
	}
	if f := in.format; !c.Rect.In(image.Rect(0, 0, f.Width, f.Height)) {
		return in, fmt.Errorf("%w: rect is %v; give x,y,w,h inside the %dx%d image", fault.ErrParameter, params[0], f.Width, f.Height)
	}
	return in.moved(kernels.Affine{
		Width: c.Rect.Dx(), Height: c.Rect.Dy(),
		X: kernels.Coordinate{Start: int64(c.Rect.Min.X) * kernels.OnePixel, PerColumn: kernels.OnePixel},
		Y: kernels.Coordinate{Start: int64(c.Rect.Min.Y) * kernels.OnePixel, PerRow: kernels.OnePixel},
	}), nil
}

// Rotate turns the image about its centre, on a canvas grown to fit, as imaging.Rotate of
// disintegration/imaging does. Multiples of 90 degrees are exact. Other angles interpolate linearly, with
// colour weighted by alpha, and leave the corners transparent, or of Color if there is no alpha.
//
//	filter.Rotate{Angle: 90}
type Rotate struct {
	// Angle is in degrees anticlockwise, from -360 to 360.
	Angle float64
	// Color fills the corners of an image without alpha. Nil means zero.
	Color color.Color
}

var rotateEntry = declare(Rotate{Angle: 90}, Entry{
	Name:    "rotate",
	Summary: "Turn by any angle",
	Example: "--angle 90",
})

func (r *Rotate) params() []Param {
	return []Param{angleParam(&r.Angle, "how far to turn"), colourParam("color", &r.Color, "black", "colour of the corners, where there is no alpha")}
}

// Plan implements [Filter].
func (r Rotate) Plan(in Stage) (Stage, error) {
	if err := validate(r.params()); err != nil || math.Mod(r.Angle, 360) == 0 {
		return in, err
	}
	sin, cos := math.Sincos(r.Angle * math.Pi / 180)
	f := in.format
	width, height := turnedSide(f.Width, f.Height, sin, cos), turnedSide(f.Height, f.Width, sin, cos)
	if err := in.checkSize(width, height); err != nil {
		return in, err
	}
	// Rounding to fixed point makes the steps of a right angle whole.
	centred := func(side int, perColumn, perRow float64) kernels.Coordinate {
		fixed := func(v float64) int64 { return int64(math.Round(v * float64(kernels.OnePixel))) }
		c := kernels.Coordinate{PerColumn: fixed(perColumn), PerRow: fixed(perRow)}
		c.Start = (int64(side-1)*kernels.OnePixel - c.At(width-1, height-1)) / 2
		return c
	}
	if math.Abs(sin) > math.Abs(cos) {
		in.regrid = in.regrid.turned()
	}
	op := kernels.Affine{Width: width, Height: height, X: centred(f.Width, cos, -sin), Y: centred(f.Height, sin, cos)}
	if r.Color == nil || f.Alpha != raster.NoAlpha || op.Copies() {
		return in.moved(op), nil
	}
	corner := in.constant(paintOf(r.Color, nil).pixelIn(in)...)
	return in.Map(kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), corner).moved(op).Map(kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), corner), nil
}

// turnedSide returns the pixels that span a side and the other one after a turn. A tenth of a pixel may be cut off.
func turnedSide(side, other int, sin, cos float64) int {
	return int(math.Ceil(float64(side-1)*math.Abs(cos) + float64(other-1)*math.Abs(sin) + 0.9))
}

// moved returns the image mapped by op, whose ends it sets.
func (s Stage) moved(op kernels.Affine) Stage {
	with := func(ends kernels.Ends) kernels.Op {
		op := op
		op.Ends = ends
		return op
	}
	if !op.Copies() {
		return s.interpolated(op.Width, op.Height, with)
	}
	// Copying commutes with rounding, so the step before makes the type that the step after wants.
	result := s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		v, err := p.value(s, out)
		if err != nil {
			return 0, err
		}
		return p.graph.Add(with(kernels.Ends{Out: out}), v)
	})
	result.format.Width, result.format.Height, result.exact = op.Width, op.Height, s.exact
	return result
}

// interpolated applies a linear primitive that makes an image of that size, with colour weighted by alpha.
func (s Stage) interpolated(width, height int, op func(kernels.Ends) kernels.Op) Stage {
	weighted := s.format.Alpha == raster.Straight
	result := s.apply(func(out raster.Sample) kernels.Op {
		return op(kernels.Ends{Weigh: weighted, Unweigh: weighted, Out: out})
	})
	result.format.Width, result.format.Height, result.inexact = width, height, true
	return result
}

// checkSize refuses a new size that is not valid, or that grows the image past the limit on pixels.
func (s Stage) checkSize(width, height int) error {
	f := s.format
	f.Width, f.Height = width, height
	if err := f.Validate(); err != nil {
		return err
	}
	if limit := s.shared.maxPixels; f.Pixels() > max(limit, s.format.Pixels()) {
		return fmt.Errorf("%w: the result would be %dx%d, more than the limit of %d pixels; ask for less or raise the limit", fault.ErrTooLarge, width, height, limit)
	}
	return nil
}
