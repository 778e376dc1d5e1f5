package slow

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func convert(op kernels.Convert, src *raster.Image) *raster.Image {
	m := Float64(src)
	for p := range slices.Chunk(Values(m), m.Channels) {
		for c, v := range p {
			p[c] = (v - op.From.Low) / (op.From.High - op.From.Low)
		}
		colours, alpha := p, 1.0
		if m.Alpha != raster.NoAlpha {
			colours, alpha = p[:len(p)-1], p[len(p)-1]
		}
		for c, t := range colours {
			colours[c] = convertColour(op, t, alpha)
		}
		for c, t := range p {
			p[c] = op.To.Low + t*(op.To.High-op.To.Low)
		}
	}
	return m
}

func convertColour(op kernels.Convert, t, alpha float64) float64 {
	if op.Unpremultiply {
		if t /= alpha; alpha == 0 {
			t = 0
		}
	}
	t = curve(op.Curve, t)
	if op.Premultiply {
		t *= alpha
	}
	return t
}

func curve(c kernels.Curve, t float64) float64 {
	switch {
	case c == kernels.ToLinear && t <= 0.04045:
		return t / 12.92
	case c == kernels.ToLinear:
		return math.Pow((t+0.055)/1.055, 2.4)
	case c == kernels.ToSRGB && t <= 0.0031308:
		return 12.92 * t
	case c == kernels.ToSRGB:
		return 1.055*math.Pow(t, 1/2.4) - 0.055
	}
	return t
}
