package filter

import (
	"image/color"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Fill replaces every pixel, alpha too, with one colour. The old pixels cannot affect the
// result, so inside a [Within] it is the safe way to hide text. A gray image gets the colour's
// [Gray], and one without alpha gets it opaque. White is 1 in floats.
//
//	filter.Within{Filter: filter.Fill{Color: color.White}, Regions: lines}
type Fill struct {
	// Color is opaque black if nil.
	Color color.Color
}

var fillEntry = declare(Fill{}, Entry{
	Name:    "fill",
	Summary: "Replace pixels with one colour",
	Example: "--color white --region 40,60,200,30",
})

func (f *Fill) params() []Param {
	return []Param{colourParam("color", &f.Color, "black", "the new colour")}
}

// Plan implements [Filter].
func (f Fill) Plan(in Stage) (Stage, error) {
	out := in.everyChannel(kernels.Sample(1), in.constant(paintOf(f.Color, color.Black).pixelIn(in)...))
	out.scale.Relative, out.inexact = false, false
	return out, nil
}

// Flatten puts the picture on a colour and removes the alpha channel. An image without
// alpha passes unchanged. A gray image stays gray, on the colour's [Gray].
//
//	filter.Flatten{Color: color.Black}
type Flatten struct {
	// Color is white if nil. One that is not opaque lies on white itself.
	Color color.Color
}

// Plan implements [Filter].
func (f Flatten) Plan(in Stage) (Stage, error) {
	if in.format.Alpha == raster.NoAlpha {
		return in, nil
	}
	in = in.bounded()
	colours := in.inChannels(in.format.Colors())
	opacity := kernels.Channel(1, in.format.Channels-1).With(kernels.Over, kernels.Number(in.scale.Opaque))
	front := kernels.Sample(0)
	if in.format.Alpha == raster.Straight {
		front = front.With(kernels.Weight, opacity)
	}
	back := in.constant(paintOf(f.Color, color.White).onWhite().pixelIn(colours)...)
	return colours.data(complement(opacity).With(kernels.Times, kernels.Sample(2)).With(kernels.Plus, front), in, back), nil
}

// inChannels returns the first channel alone, or the first three in 3 or 4 channels. None is alpha.
func (s Stage) inChannels(n int) Stage {
	if n == 1 {
		return s.channel(0)
	}
	first, second := kernels.Sample(1), kernels.Sample(2)
	pick := kernels.Channel(0, 2).With(kernels.Weight, complement(first).With(kernels.Minus, second)).
		With(kernels.Plus, kernels.Channel(0, 0).With(kernels.Weight, first)).
		With(kernels.Plus, kernels.Channel(0, 1).With(kernels.Weight, second))
	return s.formula(kernels.Formula{Color: pick, Channels: n}, s.constant([]float64{1, 0, 0, 0}[:n]...), s.constant([]float64{0, 1, 0, 0}[:n]...))
}
