package filter

import (
	"image"
	"image/color"
	"math"

	"github.com/gpuimg/gpuimg/raster"
)

// KeepsBilevel reports whether f is sure to turn an image of only black and white into
// another, which a file can then store in one bit a pixel. It is false for a filter that it does not know.
func KeepsBilevel(f Filter) bool { return makesBilevel(f, true) }

// makesBilevel reports whether the result is black and white, given whether the input is.
func makesBilevel(f Filter, in bool) bool {
	switch f := f.(type) {
	case Chain:
		for _, step := range f {
			in = makesBilevel(step, in)
		}
		return in
	case Threshold, Otsu, Sauvola, Niblack, Bradley, thresholdChoice:
		return true
	case Fill:
		p := paintOf(f.Color, color.Black)
		return p == paintOf(color.Black, nil) || p == paintOf(color.White, nil)
	case Within:
		return in && f.Feather == 0 && makesBilevel(f.Filter, in) && (f.Mask == nil || isHardMask(f.Mask))
	case Edges:
		return f.Method == Canny
	case Median, Gray, Invert, Normalize, Crop:
		return in
	case Resize:
		return in && f.Filter == ResizeNearest
	case Rotate:
		return in && math.Mod(f.Angle, 90) == 0
	case interface{ element() Element }:
		return in && f.element().isFlat()
	}
	return false
}

// isHardMask reports whether a [Within.Mask] selects each pixel fully or not at all.
func isHardMask(mask image.Image) bool {
	m, err := raster.From(mask)
	if err != nil {
		return false
	}
	a, err := maskArea(m, budget{limit: math.MaxInt64})
	return err == nil && !a.soft
}
