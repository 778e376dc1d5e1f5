package slow

import (
	"math"
	"slices"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// colours returns the image whose colour samples are at(x, y, channel), with the alpha of src.
func colours(src *raster.Image, at func(x, y, c int) float64) *raster.Image {
	return generate(src.Format, func(x, y, c int) float64 {
		if c == src.Colors() {
			return Pixel(src, x, y)[c]
		}
		return at(x, y, c)
	})
}

// extreme keeps the least or the greatest of the values that it is shown, but for NaN.
type extreme struct {
	greatest bool
	value    float64
}

func newExtreme(greatest bool) extreme {
	if greatest {
		return extreme{true, math.Inf(-1)}
	}
	return extreme{false, math.Inf(1)}
}

func (e *extreme) see(v float64) {
	if e.greatest && v > e.value || !e.greatest && v < e.value {
		e.value = v
	}
}

func flat(op kernels.Flat, src *raster.Image) *raster.Image {
	return colours(src, func(x, y, c int) float64 {
		e := newExtreme(op.Max)
		for _, r := range op.Runs {
			if row := y + int(r.DY); 0 <= row && row < src.Height {
				line := raster.Samples[float64](src, row)
				for i := max(x+int(r.Lo), 0); i < min(x+int(r.Hi), src.Width); i++ {
					e.see(line[i*src.Channels+c])
				}
			}
		}
		return e.value
	})
}

func relief(op kernels.Relief, src *raster.Image) *raster.Image {
	all := Values(src)
	return colours(src, func(x, y, c int) float64 {
		e := newExtreme(op.Max)
		for _, s := range op.Steps {
			if i, j := x+int(s.DX), y+int(s.DY); 0 <= i && i < src.Width && 0 <= j && j < src.Height {
				e.see(all[(j*src.Width+i)*src.Channels+c] + s.Add)
			}
		}
		return e.value
	})
}

// paraboloid goes along the rows and then down the columns, since the squares of the two offsets add.
func paraboloid(op kernels.Paraboloid, src *raster.Image, from raster.Sample) *raster.Image {
	scaled := colours(src, func(x, y, c int) float64 {
		switch v := Pixel(src, x, y)[c]; {
		case math.IsInf(v, 0) || from != raster.Float64 && math.Abs(v) >= kernels.NoData:
			return math.NaN()
		case from == raster.Float64:
			return v
		default:
			return v * op.Width
		}
	})
	along := func(line []float64, stride, n, at int) float64 {
		e := newExtreme(op.Max)
		sign := math.Copysign(1, e.value)
		for i := range n {
			e.see(line[i*stride] + sign*float64((i-at)*(i-at)))
		}
		return e.value
	}
	rows := colours(src, func(x, y, c int) float64 {
		return along(raster.Samples[float64](scaled, y)[c:], src.Channels, src.Width, x)
	})
	return colours(src, func(x, y, c int) float64 {
		v := along(Values(rows)[x*src.Channels+c:], src.RowSamples(), src.Height, y)
		if op.Out == raster.Float64 {
			return v
		}
		return v / op.Width
	})
}

func rank(op kernels.Rank, src *raster.Image) *raster.Image {
	var window []float64
	return colours(src, func(x, y, c int) float64 {
		window = window[:0]
		for j := y - op.RadiusY; j <= y+op.RadiusY; j++ {
			for i := x - op.RadiusX; i <= x+op.RadiusX; i++ {
				if v := sampleAt(src, op.Border, i, j, c); !math.IsNaN(v) {
					window = append(window, v)
				}
			}
		}
		if slices.Sort(window); op.Index >= len(window) {
			return math.NaN()
		}
		return window[op.Index]
	})
}

func bilateral(op kernels.Bilateral, src *raster.Image) *raster.Image {
	isMissing := func(v float64) bool { return !(math.Abs(v) < kernels.NoData) }
	dst, n, other := Float64(src), src.Colors(), make([]float64, src.Channels)
	for i := range int(src.Pixels()) {
		x, y := i%src.Width, i/src.Width
		own, sums, total := Pixel(src, x, y), [raster.MaxChannels]float64{}, 0.0
		if slices.ContainsFunc(own, isMissing) {
			continue
		}
		for k := range (2*op.Radius + 1) * (2*op.Radius + 1) {
			dx, dy, difference := k%(2*op.Radius+1)-op.Radius, k/(2*op.Radius+1)-op.Radius, 0.0
			for c := range other {
				if other[c] = sampleAt(src, op.Border, x+dx, y+dy, c); c < n {
					difference += math.Abs(other[c] - own[c])
				}
			}
			if dx*dx+dy*dy > op.Radius*op.Radius || slices.ContainsFunc(other, isMissing) {
				continue
			}
			weight := math.Exp(-float64(dx*dx+dy*dy)/(2*op.SigmaSpace*op.SigmaSpace) - difference*difference/(2*op.SigmaColour*op.SigmaColour))
			if n < len(other) {
				weight *= max(other[n], kernels.AlphaFloor)
			}
			for c := range n {
				sums[c] += weight * other[c]
			}
			total += weight
		}
		for c := range n {
			Pixel(dst, x, y)[c] = sums[c] / total
		}
	}
	return dst
}

// MinPlus returns terms of the min-plus convolution of f and g, none above infinity.
func MinPlus[T int32 | int64 | float64](f, g []T, terms kernels.Span, infinity T) []T {
	out := make([]T, terms.Len())
	for t := terms.Lo; t < terms.Hi; t++ {
		least := infinity
		for s := max(t-len(g)+1, 0); s <= min(t, len(f)-1); s++ {
			if sum := f[s] + g[t-s]; sum < least {
				least = sum
			}
		}
		out[t-terms.Lo] = least
	}
	return out
}
