package filter

import (
	"fmt"
	"math"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Gray replaces red, green and blue with their luma, 0.299 R + 0.587 G + 0.114 B.
// It keeps alpha, and leaves a gray image as it is.
//
//	filter.Chain{filter.Gray{}, filter.Edges{}}
type Gray struct{}

var luma = [...]float64{0.299, 0.587, 0.114}

func lumaOf(rgb []float64) float64 { return luma[0]*rgb[0] + luma[1]*rgb[1] + luma[2]*rgb[2] }

// lumaSum is the luma of input 0.
func lumaSum() kernels.Expr {
	part := func(c int) kernels.Expr { return kernels.Channel(0, c).With(kernels.Times, kernels.Number(luma[c])) }
	return part(0).With(kernels.Plus, part(1)).With(kernels.Plus, part(2))
}

var grayEntry = declare(Gray{}, Entry{Name: "gray", Summary: "Reduce colour to its brightness"})

func (*Gray) params() []Param { return nil }

// Plan implements [Filter].
func (Gray) Plan(in Stage) (Stage, error) {
	switch colours := in.format.Colors(); colours {
	case 1:
		return in, nil
	case 3:
		return in.formula(kernels.Formula{Color: lumaSum(), Alpha: in.alpha(), Channels: in.format.Channels - 2}), nil
	default:
		return in, fmt.Errorf("%w: gray needs red, green and blue, not %d channels of data", fault.ErrUnsupported, colours)
	}
}

// Invert exchanges black and white, and keeps alpha. Integers are reflected within
// their type's range, and floats from the input become 1 - v.
//
//	filter.Chain{filter.Edges{Method: filter.Canny}, filter.Invert{}}
type Invert struct{}

var invertEntry = declare(Invert{}, Entry{Name: "invert", Summary: "Exchange black and white"})

func (*Invert) params() []Param { return nil }

// Plan implements [Filter].
func (Invert) Plan(in Stage) (Stage, error) {
	in = in.bounded()
	ends := in.scale.Low + in.scale.High
	if sample := in.format.Sample; in.scale.Assumed && !sample.IsFloat() {
		if ends = sample.White(); sample.IsSigned() {
			ends = -1
		}
	}
	total := kernels.Number(ends)
	if in.format.Alpha == raster.Premultiplied {
		total = in.alpha().With(kernels.Times, kernels.Number(ends/in.scale.Opaque))
	}
	return in.Map(total.With(kernels.Minus, kernels.Sample(0))), nil
}

// Normalize stretches colour linearly, so that the least sample of any channel
// becomes 0 and the greatest white: the type's largest value, or 1 for floats.
// It leaves alpha and a flat image as they are, and ignores NaN and no-data values.
//
//	filter.Chain{filter.Edges{}, filter.Normalize{}}
type Normalize struct{}

var normalizeEntry = declare(Normalize{}, Entry{Name: "normalize", Summary: "Stretch the values from black to white"})

func (*Normalize) params() []Param { return nil }

// Plan implements [Filter].
func (Normalize) Plan(in Stage) (Stage, error) {
	white := in.format.Sample.White()
	out := in.onStraight(func(colour Stage) Stage {
		low, width := extent(colour)
		stretch := kernels.Sample(0).With(kernels.Minus, kernels.Channel(1, 0)).With(kernels.Over, kernels.Channel(2, 0))
		return colour.Map(stretch.With(kernels.Times, kernels.Number(white)), low, width)
	})
	out.scale = out.scale.upTo(white)
	return out, nil
}

// extent returns the least sample and the distance to the greatest, or for a flat image 0 and its white.
func extent(in Stage) (low, width Stage) {
	least, greatest := kernels.Channel(0, kernels.Least), kernels.Channel(0, kernels.Greatest)
	distance, white := greatest.With(kernels.Minus, least), in.scale.High
	if in.inexact {
		size := kernels.Number(in.scale.High - in.scale.Low)
		if in.scale.Assumed || in.scale.Relative {
			size = least.With(kernels.Hypot, greatest)
		}
		distance = distance.With(kernels.Gate, size.With(kernels.Times, kernels.Number(roundingNoise)))
	}
	if !in.format.Sample.IsFloat() {
		white = in.format.Sample.White()
	}
	one := kernels.Number(1)
	summary := in.summary()
	spread, varies := summary.scalar(distance), kernels.Sample(0).With(kernels.Times, kernels.Number(math.MaxFloat32)).With(kernels.Min, one)
	return spread.scalar(varies.With(kernels.Times, kernels.Channel(1, kernels.Least)), summary),
		spread.scalar(one.With(kernels.Minus, varies).With(kernels.Times, kernels.Number(white)).With(kernels.Plus, kernels.Sample(0)))
}
