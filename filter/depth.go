package filter

import (
	"fmt"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Depth changes the sample type. After a linear filter it takes the unrounded values.
//
// To float32, values are kept: 255 stays 255. To uint8 or uint16, white stays
// white, and numbers such as those of [Edges] become their picture. Input of any
// other type has no agreed white, so making it uint8 or uint16 takes a Range.
//
//	filter.Chain{filter.Edges{}, filter.Depth{Sample: raster.Uint8}}
type Depth struct {
	// Sample is Uint8, Uint16 or Float32.
	Sample raster.Sample
	// Range, if set, is the colour values that become black and white: 0 and 255,
	// 0 and 65535, or 0 and 1. Integer results are clamped. Opacity stays as it is.
	Range kernels.Range
}

// Plan implements [Filter].
func (d Depth) Plan(in Stage) (Stage, error) {
	from := d.Range
	switch {
	case !d.Sample.IsNative():
		return in, fmt.Errorf("%w: depth is %v; choose uint8, uint16 or float32", fault.ErrParameter, d.Sample)
	case from != kernels.Range{}:
	case d.Sample.IsFloat():
		return in.Convert(kernels.Cast(d.Sample)), nil
	case in.scale.Assumed:
		return in, fmt.Errorf("%w: converting %v to %v takes a range that says what is black and white", fault.ErrParameter, in.scale.Depth, d.Sample)
	default:
		in, from = in.bounded(), in.scale.Range
	}
	out := rescale(in, from, d.Sample)
	out.scale = fullScale(d.Sample)
	return out.Rounded(), from.Validate()
}

// rescale maps colour from a range, and alpha from its own, to the whole range of a type.
func rescale(in Stage, from kernels.Range, sample raster.Sample) Stage {
	to := kernels.FullRange(sample)
	if in.format.Alpha == raster.NoAlpha || from == (kernels.Range{High: in.scale.Opaque}) {
		return in.Convert(kernels.Convert{From: from, To: to, Out: sample})
	}
	out := in.straight().formula(kernels.Formula{
		Color:    kernels.Sample(0).With(kernels.Minus, kernels.Number(from.Low)).With(kernels.Times, kernels.Number(to.High/(from.High-from.Low))),
		Alpha:    in.alpha().With(kernels.Times, kernels.Number(to.High/in.scale.Opaque)),
		Channels: in.format.Channels,
	}).Convert(kernels.Cast(sample))
	if in.format.Alpha == raster.Premultiplied {
		return out.Rounded().Convert(kernels.Convert{From: to, To: to, Premultiply: true, Out: sample})
	}
	return out
}
