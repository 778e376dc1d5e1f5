package simd

import (
	"encoding/binary"
	"math"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// Combine sets dst[i] to what a code from [kernels.Plus] on makes of a[i] and b[i].
func (s *Set) Combine(dst, a, b []float32, code kernels.Code) {
	s.fit(4 * len(dst)).combine[code-kernels.Plus](dst, a[:len(dst)], b[:len(dst)])
}

// Combiner returns [Set.Combine] for one sample.
func Combiner(code kernels.Code) func(a, b float32) float32 {
	return [...]func(a, b float32) float32{plusOf, minusOf, timesOf, overOf, minOf, maxOf, gateOf, aboveOf, weightOf, hypotOf, logOf, atan2Of}[code-kernels.Plus]
}

func zip(dst, a, b []float32, f func(a, b float32) float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = f(a[i], b[i])
	}
}

func either[T raster.Number](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func abs(v float32) float32 { return math.Float32frombits(math.Float32bits(v) &^ (1 << 31)) }

func plusOf(a, b float32) float32 { return a + b }

func plusGo(dst, a, b []float32) { zip(dst, a, b, plusOf) }

func minusOf(a, b float32) float32 { return a - b }

func minusGo(dst, a, b []float32) { zip(dst, a, b, minusOf) }

func timesOf(a, b float32) float32 { return a * b }

func timesGo(dst, a, b []float32) { zip(dst, a, b, timesOf) }

func overOf(a, b float32) float32 { return a / b }

func overGo(dst, a, b []float32) { zip(dst, a, b, overOf) }

func minOf(a, b float32) float32 { return either(b < a, b, a) }

func minGo(dst, a, b []float32) { zip(dst, a, b, minOf) }

func maxOf(a, b float32) float32 { return either(b > a, b, a) }

func maxGo(dst, a, b []float32) { zip(dst, a, b, maxOf) }

func gateOf(a, b float32) float32 { return either(abs(a) < b, 0, a) }

func gateGo(dst, a, b []float32) { zip(dst, a, b, gateOf) }

func aboveOf(a, b float32) float32 { return either[float32](a > b, 1, 0) }

func aboveGo(dst, a, b []float32) { zip(dst, a, b, aboveOf) }

func weightOf(a, b float32) float32 { return either(b == 0, 0, a*b) }

func weightGo(dst, a, b []float32) { zip(dst, a, b, weightOf) }

func hypotOf(a, b float32) float32 { return float32(math.Sqrt(float64(a*a + b*b))) }

func hypotGo(dst, a, b []float32) { zip(dst, a, b, hypotOf) }

func logOf(a, b float32) float32 { return max(float32(math.Log(float64(a+b))), logOfZero) }

func logGo(dst, a, b []float32) { zip(dst, a, b, logOf) }

// logOfZero is what the vector routines make of 0, whose exponent they read as -127.
const logOfZero = -127 * math.Ln2

// atan2Of adds 0 to clear the sign of a zero.
func atan2Of(a, b float32) float32 { return float32(math.Atan2(float64(a+0), float64(b+0))) }

func atan2Go(dst, a, b []float32) { zip(dst, a, b, atan2Of) }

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

type mixFunc func(dst []float32, src []byte, weights *[3]float32)

// Mix sets dst[i] to the weighted sum of the first three channels of pixel i of
// src, whose pixels have 3 or 4 samples of type in.
func (s *Set) Mix(dst []float32, src []byte, weights *[3]float32, channels int, in raster.Sample) {
	s.fit(4 * len(dst)).mix[in-1][channels-3](dst, src[:len(dst)*channels*in.Size()], weights)
}

func mixGo[T sample](dst []float32, src []byte, weights *[3]float32) {
	from := raster.Cast[T](src)
	channels := len(from) / max(len(dst), 1)
	for i := range dst {
		p := from[i*channels:][:3]
		dst[i] = weights[0]*float32(p[0]) + weights[1]*float32(p[1]) + weights[2]*float32(p[2])
	}
}

// Interleave sets dst[2*i] to a[i], and dst[2*i+1] to b[i].
func (s *Set) Interleave(dst, a, b []float32) {
	n := len(dst) / 2
	s.fit(4*n).interleave(dst, a[:n], b[:n])
}

func interleaveGo(dst, a, b []float32) {
	for i := range a {
		dst[2*i], dst[2*i+1] = a[i], b[i]
	}
}

// Mask is bits for a whole number of pixels. It repeats along a row.
type Mask = [16]byte

// Splice sets dst to the bits of a, or those of b where second has them set, and
// then inverts those that flip has set. Rows are whole pixels.
func (s *Set) Splice(dst, a, b []byte, second, flip *Mask) {
	s.fit(len(dst)).splice(dst, a[:len(dst)], b[:len(dst)], second, flip)
}

func spliceGo(dst, a, b []byte, second, flip *Mask) {
	word, i := func(b []byte) uint64 { return binary.NativeEndian.Uint64(b) }, 0
	for ; i+8 <= len(dst); i += 8 {
		x, k := word(a[i:]), i&8
		binary.NativeEndian.PutUint64(dst[i:], x^(x^word(b[i:]))&word(second[k:])^word(flip[k:]))
	}
	for ; i < len(dst); i++ {
		dst[i] = a[i] ^ (a[i]^b[i])&second[i%len(second)] ^ flip[i%len(flip)]
	}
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

// WithAlpha copies the last of the 2 or 4 channels of each pixel from alpha, and the others from colour, which dst may be.
func (s *Set) WithAlpha(dst, colour, alpha []float32, channels int) {
	s.fit(4*len(dst)).withAlpha(dst, colour[:len(dst)], alpha[:len(dst)], channels)
}

func withAlphaGo(dst, colour, alpha []float32, channels int) {
	copy(dst, colour)
	copyAlpha(dst, alpha, channels)
}

// copyAlpha copies the last channel of each pixel, unless channels is 0.
func copyAlpha(dst, alpha []float32, channels int) {
	for i := channels - 1; channels > 0 && i < len(dst); i += channels {
		dst[i] = alpha[i]
	}
}
