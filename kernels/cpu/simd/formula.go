package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Combine sets dst[i] to what a code from [kernels.Plus] on makes of a[i] and b[i].
func (s *Set) Combine(dst, a, b []float32, code kernels.Code) {
	s.fit(4 * len(dst)).combine[code-kernels.Plus](dst, a[:len(dst)], b[:len(dst)])
}

func zip(dst, a, b []float32, f func(a, b float32) float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = f(a[i], b[i])
	}
}

func either(first bool, a, b float32) float32 {
	if first {
		return a
	}
	return b
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

func plusGo(dst, a, b []float32) { zip(dst, a, b, func(a, b float32) float32 { return a + b }) }

func minusGo(dst, a, b []float32) { zip(dst, a, b, func(a, b float32) float32 { return a - b }) }

func timesGo(dst, a, b []float32) { zip(dst, a, b, func(a, b float32) float32 { return a * b }) }

func overGo(dst, a, b []float32) { zip(dst, a, b, func(a, b float32) float32 { return a / b }) }

func minGo(dst, a, b []float32) {
	zip(dst, a, b, func(a, b float32) float32 { return either(b < a, b, a) })
}

func maxGo(dst, a, b []float32) {
	zip(dst, a, b, func(a, b float32) float32 { return either(b > a, b, a) })
}

func gateGo(dst, a, b []float32) {
	zip(dst, a, b, func(a, b float32) float32 { return either(abs(a) < b, 0, a) })
}

func hypotGo(dst, a, b []float32) {
	zip(dst, a, b, func(a, b float32) float32 { return float32(math.Sqrt(float64(a*a + b*b))) })
}

func atan2Go(dst, a, b []float32) {
	// Adding 0 clears the sign of a zero.
	zip(dst, a, b, func(a, b float32) float32 { return float32(math.Atan2(float64(a+0), float64(b+0))) })
}

type pickFunc func(dst []float32, src []byte, channel int)

// Pick sets dst[i] to one channel of pixel i of src, whose pixels have from 2 to 4 samples of type in.
func (s *Set) Pick(dst []float32, src []byte, channel, channels int, in raster.Sample) {
	need(0 <= channel && channel < channels)
	s.fit(4 * len(dst)).pick[in-1][channels-2](dst, src[:len(dst)*channels*in.Size()], channel)
}

func picksGo[T sample]() (picks [3]pickFunc) {
	for k := range picks {
		picks[k] = func(dst []float32, src []byte, channel int) {
			from := raster.Cast[T](src)
			for i := range dst {
				dst[i] = float32(from[i*(k+2)+channel])
			}
		}
	}
	return picks
}

// Repeat sets all the channels, from 2 to 4, of pixel i of dst to src[i].
func (s *Set) Repeat(dst, src []float32, channels int) {
	s.fit(4 * len(src)).repeat[channels-2](dst[:len(src)*channels], src)
}

func repeatGo(dst, src []float32) {
	channels := len(dst) / max(len(src), 1)
	for i, v := range src {
		for c := range channels {
			dst[i*channels+c] = v
		}
	}
}

// WithAlpha copies the last of the 2 or 4 channels of each pixel from alpha, and the others from colour.
func (s *Set) WithAlpha(dst, colour, alpha []float32, channels int) {
	s.fit(4*len(dst)).withAlpha(dst, colour[:len(dst)], alpha[:len(dst)], channels)
}

func withAlphaGo(dst, colour, alpha []float32, channels int) {
	copy(dst, colour)
	for i := channels - 1; i < len(dst); i += channels {
		dst[i] = alpha[i]
	}
}
