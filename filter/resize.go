package filter

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
	"golang.org/x/image/draw"
)

// Resampler is the kernel of a [Resize].
type Resampler uint8

const (
	// ResizeLanczos is sinc(t) sinc(t/3), out to 3. It is the sharpest, and rings a little at edges.
	ResizeLanczos Resampler = iota
	// ResizeNearest copies the pixel under each new pixel's centre.
	ResizeNearest
	// ResizeBox averages the pixels whose centres a new pixel covers.
	ResizeBox
	// ResizeLinear is 1 - t.
	ResizeLinear
	// ResizeCatmullRom is the cubic with B = 0 and C = 1/2.
	ResizeCatmullRom
	// ResizeMitchell is the cubic with B = C = 1/3.
	ResizeMitchell
)

// kernel returns that of any resampler but the nearest. They equal disintegration/imaging's, which is
// not imported because it would register five decoders with image.Decode in every program that uses this package.
func (r Resampler) kernel() *draw.Kernel {
	switch r {
	case ResizeBox:
		return &draw.Kernel{Support: math.Nextafter(0.5, 1), At: func(float64) float64 { return 1 }}
	case ResizeLinear:
		return draw.BiLinear
	case ResizeCatmullRom:
		return draw.CatmullRom
	case ResizeMitchell:
		return &draw.Kernel{Support: 2, At: mitchell}
	default:
		return &draw.Kernel{Support: 3, At: lanczos}
	}
}

func (r Resampler) overshoots() bool {
	return r != ResizeNearest && r != ResizeBox && r != ResizeLinear
}

func lanczos(t float64) float64 {
	if t == 0 {
		return 1
	}
	angle := math.Pi * t
	return 3 * math.Sin(angle) * math.Sin(angle/3) / (angle * angle)
}

func mitchell(t float64) float64 {
	if t < 1 {
		return ((21*t-36)*t*t + 16) / 18
	}
	return (((36-7*t)*t-60)*t + 32) / 18
}

// Resize changes the size, as imaging.Resize of disintegration/imaging does, but at the
// image's own depth and rounding once. Colour is weighted by alpha. Give Width, Height or both, or else Scale.
//
//	filter.Resize{Width: 800}
type Resize struct {
	// Width and Height are in pixels. One that is 0 keeps the aspect ratio.
	Width, Height int
	// Scale multiplies both sides. Sides are rounded, and are at least 1.
	Scale  float64
	Filter Resampler
}

var resizeEntry = declare(Resize{}, Entry{
	Name:    "resize",
	Summary: "Change the size",
	Example: "--width 800",
})

func (r *Resize) params() []Param {
	return []Param{
		number("width", &r.Width, interval{0, raster.MaxSide}, "new width in pixels (0 keeps the aspect ratio)"),
		number("height", &r.Height, interval{0, raster.MaxSide}, "new height in pixels (0 keeps the aspect ratio)"),
		number("scale", &r.Scale, interval{0, 1e4}, "factor for both sides, in place of width and height"),
		choice("filter", &r.Filter, []string{"lanczos", "nearest", "box", "linear", "catmullrom", "mitchell"}, "how to weigh the old pixels"),
	}
}

// Plan implements [Filter].
func (r Resize) Plan(in Stage) (Stage, error) {
	if err := validate(r.params()); err != nil {
		return in, err
	}
	if (r.Scale == 0) == (r.Width == 0 && r.Height == 0) {
		return in, fmt.Errorf("%w: resize takes a width, a height or both, or else a scale", fault.ErrParameter)
	}
	from := in.format
	width, height := r.size(float64(from.Width), float64(from.Height))
	if width == from.Width && height == from.Height {
		return in, nil
	}
	if err := in.checkSize(width, height); err != nil {
		return in, err
	}
	// Lanczos has seven weights to a pixel of the finer line, and a slice grows to twice what it holds.
	const matrixBytesPerPixel = 64
	if err := in.shared.budget.check(matrixBytesPerPixel * int64(max(width, from.Width)+max(height, from.Height))); err != nil {
		return in, err
	}
	in.regrid = in.regrid.stretched(float64(height) * float64(from.Width) / (float64(from.Height) * float64(width)))
	if r.Filter == ResizeNearest {
		return in.banded(nearest(width, from.Width), nearest(height, from.Height)), nil
	}
	k := r.Filter.kernel()
	x, y := bandmatrix.Resampling(width, from.Width, k.Support, k.At), bandmatrix.Resampling(height, from.Height, k.Support, k.At)
	out := in.interpolated(width, height, func(ends kernels.Ends) kernels.Op { return kernels.Banded{X: x, Y: y, Ends: ends} })
	if r.Filter.overshoots() {
		out = out.withAlphaInRange()
	}
	return out, nil
}

// size returns that of the result, given that of the input.
func (r Resize) size(width, height float64) (int, int) {
	side := func(exact float64) int { return int(max(math.Round(exact), 1)) }
	if r.Scale != 0 {
		return side(width * r.Scale), side(height * r.Scale)
	}
	return cmp.Or(r.Width, side(float64(r.Height)*width/height)), cmp.Or(r.Height, side(float64(r.Width)*height/width))
}

func nearest(rows, n int) *kernels.BandMatrix {
	step := float64(n) / float64(rows)
	return bandmatrix.Selection(rows, n, func(i int) int { return int((float64(i) + 0.5) * step) })
}

// withAlphaInRange brings alpha that has overshot back to between clear and opaque, and keeps the straight colour.
func (s Stage) withAlphaInRange() Stage {
	if s.format.Alpha == raster.NoAlpha {
		return s
	}
	zero, opaque := kernels.Number(0), kernels.Number(s.scale.Opaque)
	colour, alpha := kernels.Sample(0), s.alpha().With(kernels.Max, zero).With(kernels.Min, opaque)
	if s.format.Alpha == raster.Premultiplied {
		colour = colour.With(kernels.Times, alpha).With(kernels.Over, s.alpha().With(kernels.Max, kernels.Number(kernels.AlphaFloor)))
		// Data with no agreed white may be brighter than its alpha.
		if !s.scale.Assumed && !s.scale.Relative {
			colour = colour.With(kernels.Min, alpha)
		}
	}
	clamped := s.formula(kernels.Formula{Color: colour, Alpha: alpha, Channels: s.format.Channels})
	return s.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if s.format.Alpha == raster.Straight && out.White() == s.scale.Opaque && out.IsLevels() {
			// Storing clamps it already.
			return p.value(s, out)
		}
		return p.value(clamped, out)
	})
}
