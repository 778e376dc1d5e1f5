package filter

import (
	"fmt"
	"image"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// MaxFeather is the largest [Within.Feather].
const MaxFeather = 1000

// Within applies a filter inside the union of some rectangles and a mask, and leaves
// every other pixel as it is. Averages, such as [Gaussian] and [Pixelate], see only
// selected pixels. The result has the input's format, so gray or numbers show as their picture.
//
//	filter.Within{Filter: filter.Fill{}, Regions: []image.Rectangle{image.Rect(40, 60, 240, 90)}}
type Within struct {
	// Filter must keep the image's size.
	Filter Filter
	// Regions count from the image's top left corner, whatever its bounds. They are
	// clipped to the image, and one that lies wholly outside is an error.
	Regions []image.Rectangle
	// Mask, if set, has the image's size and selects something. It selects by its alpha if
	// any pixel is less than half opaque, and otherwise by its [Gray]: fully where that is opaque
	// or white, and in part below. If it holds only 0 and 1, then 1 selects fully.
	Mask image.Image
	// Feather fades the filter out over so many pixels beyond the selection, along each axis, up to [MaxFeather].
	Feather int
}

// Plan implements [Filter].
func (w Within) Plan(in Stage) (Stage, error) {
	if err := validate([]Param{number("feather", &w.Feather, interval{0, MaxFeather}, "")}); err != nil {
		return in, err
	}
	area, err := w.area(in)
	if err != nil {
		return in, err
	}
	kept := w.excerptFor(in, area)
	weight, err := area.weight(in, kept, w.Feather)
	if err != nil {
		return in, err
	}
	part := kept.gather(in)
	filtered, err := w.filtered(part.selecting(weight))
	if err != nil {
		return in, err
	}
	soft := area.soft || w.Feather > 0
	blended := in.blend(kept.scatter(filtered), kept.scatter(weight), soft)
	if kept.isWhole() || !in.exact.IsLevels() {
		return blended, nil
	}
	// Whole numbers add exactly, so the blend too can keep to the excerpt, and only its change is spread out.
	change := part.blend(filtered, weight, soft).storedAs(in.exact).data(kernels.Sample(0).With(kernels.Minus, kernels.Sample(1)), part)
	patched := in.everyChannel(kernels.Sample(0).With(kernels.Plus, kernels.Sample(1)), kept.scatter(change))
	return blended.then(func(p *plan, out raster.Sample) (kernels.Value, error) {
		if out == in.exact {
			return p.value(patched, out)
		}
		return p.value(blended, out)
	}), nil
}

// filtered returns the whole of in filtered, in the same format.
func (w Within) filtered(in Stage) (Stage, error) {
	out, err := Chain{w.Filter}.Plan(in)
	if err != nil {
		return in, err
	}
	if from, to := in.format, out.format; from.Width != to.Width || from.Height != to.Height {
		return in, fmt.Errorf("%w: the filter turns %dx%d pixels into %dx%d, so it cannot be kept to a region or mask; apply it to the whole image",
			fault.ErrParameter, from.Width, from.Height, to.Width, to.Height)
	}
	return out.shownAs(in)
}

// shownAs returns the picture of s in the channels and on the scale of another. If s has no alpha, it takes the other's.
func (s Stage) shownAs(model Stage) (Stage, error) {
	have, want := s.format, model.format
	if have.Channels == want.Channels && have.Alpha == want.Alpha && s.scale == model.scale {
		return s, nil
	}
	if have.Colors() != 1 && have.Colors() != want.Colors() {
		return s, fmt.Errorf("%w: the filter turns %v into %v, so it cannot be kept to a region or mask", fault.ErrParameter, want, have)
	}
	s = s.bounded().straight()
	colour, alpha := kernels.Channel(1, 0), model.alpha()
	if have.Colors() > 1 {
		if colour = kernels.Sample(1); have.Channels != want.Channels {
			s = s.inChannels(want.Channels)
		}
	}
	from, to := s.scale.Range, model.levels()
	if s.scale.Assumed {
		to = model.scale.Range
	}
	colour = colour.With(kernels.Minus, kernels.Number(from.Low)).With(kernels.Times, kernels.Number((to.High-to.Low)/(from.High-from.Low))).With(kernels.Plus, kernels.Number(to.Low))
	if want.Sample.IsLevels() {
		colour = colour.With(kernels.Max, kernels.Number(0)).With(kernels.Min, kernels.Number(want.Sample.White()))
	}
	if alpha != nil && have.Alpha != raster.NoAlpha {
		alpha = kernels.Channel(1, have.Channels-1).With(kernels.Times, kernels.Number(model.scale.Opaque/s.scale.Opaque))
	}
	if want.Alpha == raster.Premultiplied {
		colour = colour.With(kernels.Times, alpha.With(kernels.Over, kernels.Number(model.scale.Opaque)))
	}
	return model.formula(kernels.Formula{Color: colour, Alpha: alpha, Channels: want.Channels}, s), nil
}

// blend returns s where a weight of one channel is 0, and other where it is 1. soft says that it may lie between.
func (s Stage) blend(other, weight Stage, soft bool) Stage {
	share := kernels.Channel(2, 0)
	if soft && s.format.Alpha == raster.Straight {
		// Each side's colour counts by its alpha, or a hidden colour would tint the fade.
		theirs := s.flooredAlpha(1).With(kernels.Weight, share)
		total := complement(share).With(kernels.Times, s.flooredAlpha(0)).With(kernels.Plus, theirs)
		weight = s.formula(kernels.Formula{Color: theirs.With(kernels.Over, total), Alpha: share, Channels: s.format.Channels}, other, weight)
		share = kernels.Sample(2)
	}
	// Taking 0 away keeps the sign of a zero, which adding it would not.
	mix := kernels.Sample(0).With(kernels.Weight, complement(share)).
		With(kernels.Minus, kernels.Sample(1).With(kernels.Weight, kernels.Number(0).With(kernels.Minus, share)))
	return s.verbatim().everyChannel(mix, other, weight)
}

func complement(e kernels.Expr) kernels.Expr { return kernels.Number(1).With(kernels.Minus, e) }
