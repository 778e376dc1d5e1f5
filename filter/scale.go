package filter

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Scale says how the values of a stage show as a picture.
type Scale struct {
	// Range is the colour values that show as black and white.
	kernels.Range
	// Opaque is the alpha of an opaque pixel.
	Opaque float64
	// Depth is the sample type of the picture that the values came from.
	Depth raster.Sample
	// Assumed says that Range takes the input to lie from 0 to 1, since only
	// uint8 and uint16 have an agreed white.
	Assumed bool
	// Relative says that the values have no bound. They show scaled so that their largest finite magnitude is High.
	Relative bool
}

// fullScale is that of a picture which uses the whole range of its type.
func fullScale(s raster.Sample) Scale {
	return Scale{Range: kernels.FullRange(s), Opaque: s.White(), Depth: s}
}

// inputScale is that of an image as it arrives.
func inputScale(s raster.Sample) Scale {
	scale := fullScale(s)
	if !s.IsLevels() {
		scale.High, scale.Assumed = 1, true
	}
	return scale
}

// upTo returns the scale of a result that is known to lie from 0 to white.
func (s Scale) upTo(white float64) Scale {
	s.Range, s.Assumed, s.Relative = kernels.Range{High: white}, false, false
	return s
}

// levels returns the values to paint black and white with. Integers with no agreed white take their type's.
func (s Stage) levels() kernels.Range {
	if s.scale.Assumed && !s.format.Sample.IsFloat() {
		return kernels.FullRange(s.format.Sample)
	}
	return s.scale.Range
}

// bounded returns the image within the range of its scale, if that is Relative.
func (s Stage) bounded() Stage {
	if !s.scale.Relative {
		return s
	}
	largest := kernels.Number(0).With(kernels.Minus, kernels.Channel(0, kernels.Least)).With(kernels.Max, kernels.Channel(0, kernels.Greatest))
	divisor := s.summary().scalar(largest.With(kernels.Over, kernels.Number(s.scale.High)).With(kernels.Max, kernels.Number(1/math.MaxFloat32*16)))
	out := s.Map(kernels.Sample(0).With(kernels.Over, kernels.Channel(1, 0)), divisor).Convert(kernels.Cast(raster.Float32))
	out.scale.Relative = false
	return out
}
