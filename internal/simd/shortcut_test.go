package simd

import (
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestSharpenRow(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst, weights, step := noise[byte](a, a.n), a.smoothing(), 1+a.IntN(4)
		src := filled(a, a.n+2*(len(weights)-1)*step, func() int16 { return int16(black + a.IntN(255*128+1)) })
		s.SharpenRow(dst, src, weights, step, nil, noise[byte](a, a.n), Unsharp{Amount: 3.99 * a.Float32()})
		return dst
	})
}

// rowTwins is twins for a routine that fills dst from src, which has so many times its n samples.
func rowTwins(t *testing.T, times int, call func(s *Set, a *trial, dst, src []byte, in raster.Sample)) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		run := func(s *Set, a *trial) []byte {
			dst := noise[byte](a, a.n*in.Size())
			call(s, a, dst, a.runs(1, times*a.n, in)[0], in)
			return dst
		}
		if in.IsFloat() {
			twins(t, 0, func(s *Set, a *trial) []float32 { return raster.Cast[float32](run(s, a)) })
		} else {
			twins(t, 0, run)
		}
	})
}

func TestUnsharp(t *testing.T) {
	rowTwins(t, 1, func(s *Set, a *trial, dst, src []byte, in raster.Sample) {
		channels := 2 * a.IntN(3)
		s.Unsharp(dst, src, a.floats(a.n-a.n%max(channels, 1), 256), in, channels, Unsharp{10 * a.Float32(), float32(a.IntN(3) * 20)})
	})
}

func TestBinarize(t *testing.T) {
	rowTwins(t, 1, func(s *Set, a *trial, dst, src []byte, in raster.Sample) {
		s.Binarize(dst, src, in, float32(a.IntN(256)*(1+255*a.IntN(2))), float32(a.IntN(300)))
	})
}

func TestGray(t *testing.T) {
	rowTwins(t, 3, func(s *Set, a *trial, dst, src []byte, in raster.Sample) {
		s.Gray(dst, src, in, (*[3]float32)(a.weights(3)))
	})
}

func TestGrayAlpha(t *testing.T) {
	for _, in := range []raster.Sample{raster.Uint8, raster.Uint16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			dst, weights := noise[byte](a, 2*a.n*in.Size()), (*[3]float32)(a.weights(3))
			weights[a.IntN(3)] *= -1
			s.GrayAlpha(dst, a.runs(1, 4*a.n, in)[0], in, weights)
			return dst
		})
	}
}

func TestWeigh(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			alpha := Alpha{Channels: 2 << a.IntN(2), Floor: 8}
			dst := noise[float32](a, wholePixels(a.n, alpha.Channels))
			s.Weigh(dst, a.runs(1, len(dst), in)[0], in, alpha)
			return dst
		})
	})
}

func TestSubtract(t *testing.T) {
	for _, of := range []raster.Sample{raster.Uint8, raster.Uint16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			var which Mask
			channels := 1 << a.IntN(3)
			for i := range which {
				which[i] = either[byte](channels > 1 && i/of.Size()%channels == channels-1, 0, 0xff)
			}
			rows := a.runs(3, a.n*channels, of)
			s.Subtract(rows[0], rows[1], rows[2], of, &which)
			return rows[0]
		})
	}
}
