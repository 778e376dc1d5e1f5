package filter

import (
	"cmp"
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/bandmatrix"
	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Inside says what gives the shape of an [SDF].
type Inside uint8

const (
	// FromEither is FromAlpha if any pixel is less than opaque, and otherwise FromGray.
	FromEither Inside = iota
	// FromAlpha takes opaque as inside.
	FromAlpha
	// FromGray takes white as inside.
	FromGray
)

const (
	// fineSteps is the samples across an output pixel on the grid where the edge is traced.
	fineSteps = 8
	// Past maxFinePixels the grid is made coarser, down to leastSteps or to the input's own pixels.
	maxFinePixels, leastSteps = 1 << 24, 2
)

// SDF makes the signed distance field of a glyph or icon: one channel, at the
// input's depth, of 0.5 + d/(2*Spread) from black to white. d is the distance to
// the shape's edge in output pixels, positive inside. Partly covered pixels place
// the edge to within a fifth of a pixel, in a result of up to 512x512.
//
//	filter.SDF{Spread: 4, Pad: 4, Downscale: 8}
type SDF struct {
	// Spread is the distance at which the field reaches black or white, in output pixels.
	Spread float64
	// Pad adds that many output pixels of empty space on every side.
	Pad int
	// Downscale divides the size, rounding up. 0 means 1.
	Downscale int
	From      Inside
}

var sdfEntry = declare(SDF{Spread: 8, Downscale: 1}, Entry{
	Name:    "sdf",
	Summary: "Make the signed distance field of a glyph or icon",
	Example: "--spread 4 --pad 4 --downscale 2",
})

func (s *SDF) params() []Param {
	return []Param{
		number("spread", &s.Spread, interval{0.01, 1e6}, "distance at which the field reaches black or white, in output pixels"),
		number("pad", &s.Pad, interval{0, 4096}, "output pixels to add on every side"),
		number("downscale", &s.Downscale, interval{0, 256}, "factor by which to shrink the result"),
		choice("from", &s.From, []string{"auto", "alpha", "gray"}, "what is inside the shape, opaque or white (auto takes alpha if there is transparency)"),
	}
}

// Plan implements [Filter].
func (s SDF) Plan(in Stage) (Stage, error) {
	if err := validate(s.params()); err != nil {
		return in, err
	}
	coverage, err := s.coverage(in)
	if err != nil {
		return in, err
	}
	downscale := max(s.Downscale, 1)
	padded := func(n int) int { return ceil.Div(n, downscale) + 2*s.Pad }
	width, height := padded(in.format.Width), padded(in.format.Height)
	// Coverage is interpolated to a finer grid, where its half-way line is traced by whole samples.
	perInput := ceil.Div(fineSteps, downscale)
	for (perInput-1)*downscale >= leastSteps && int64(width)*int64(height)*int64(perInput*perInput*downscale*downscale) > maxFinePixels {
		perInput--
	}
	steps := perInput * downscale
	fine, err := coverage.resample(width*steps, height*steps, func(i, n int) float64 {
		position := (float64(i)+0.5)/float64(perInput) - 0.5 - float64(s.Pad*downscale)
		if s.Pad == 0 {
			// What rounding the size up adds is not empty space.
			return min(position, float64(n-1))
		}
		return position
	})
	if err != nil {
		return in, err
	}
	inside := fine.Map(kernels.Sample(0).With(kernels.Above, kernels.Number(0.5))).storedAs(raster.Uint8)
	white := in.format.Sample.White()
	level := kernels.Sample(0).With(kernels.Times, kernels.Number(white/(2*s.Spread*float64(steps)))).With(kernels.Plus, kernels.Number(white/2))
	field := signedDistance(inside, kernels.Distance{}).Map(level.With(kernels.Max, kernels.Number(0)).With(kernels.Min, kernels.Number(white)))
	out, err := field.resample(width, height, func(i, _ int) float64 { return (float64(i)+0.5)*float64(steps) - 0.5 })
	out.format.Sample, out.scale = in.format.Sample, in.scale.upTo(white)
	return out, err
}

// coverage returns how much of each pixel the shape covers, from 0 to 1.
func (s SDF) coverage(in Stage) (Stage, error) {
	var alpha Stage
	if in.format.Alpha != raster.NoAlpha {
		alpha = in.formula(kernels.Formula{Color: in.opacity(), Channels: 1})
	}
	if s.From == FromAlpha {
		if alpha.emit == nil {
			return in, fmt.Errorf("%w: from is alpha, but the image has none; use gray", fault.ErrParameter)
		}
		return alpha, nil
	}
	gray, err := brightnessOf(in.bounded())
	low, high := kernels.Number(gray.scale.Low), kernels.Number(gray.scale.High)
	var extent []Stage
	if gray.scale.Assumed {
		low, high, extent = low.With(kernels.Min, kernels.Channel(1, kernels.Least)), high.With(kernels.Max, kernels.Channel(1, kernels.Greatest)), []Stage{gray.summary()}
	}
	gray = gray.Map(kernels.Sample(0).With(kernels.Minus, low).With(kernels.Over, high.With(kernels.Minus, low)), extent...)
	if s.From == FromGray || alpha.emit == nil {
		return gray, err
	}
	transparent := kernels.Number(1).With(kernels.Above, kernels.Channel(2, kernels.Least))
	return gray.Map(kernels.Sample(1).With(kernels.Minus, kernels.Sample(0)).With(kernels.Times, transparent).With(kernels.Plus, kernels.Sample(0)), alpha, alpha.summary()), err
}

// resample interpolates an image with no alpha to a new size. at gives the position
// of each new column or row among the n old ones.
func (s Stage) resample(width, height int, at func(i, n int) float64) (Stage, error) {
	f := s.format
	f.Width, f.Height = width, height
	if err := cmp.Or(f.Validate(), s.shared.budget.checkKernel(width+height)); err != nil {
		return s, err
	}
	return s.banded(bandmatrix.Interpolation(width, s.format.Width, at), bandmatrix.Interpolation(height, s.format.Height, at)), nil
}
