package simd

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestFoldBytes(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst, weights := a.runs(SlideRows, a.n, raster.Uint16), a.smoothing()
		s.FoldBytes(dst, a.runs(2*len(weights)+SlideRows-2, a.n, raster.Uint8), weights.Pairs(), a.n, make([][]byte, SlideRows))
		return slices.Concat(dst...)
	})
}

// halves returns guarded weights of a random radius.
func (a *trial) halves() Halves {
	reach := 1 + a.IntN(24)
	h, _ := NewHalves(filled(a, 2*reach+1, func() float64 { return (0.1 + a.Float64()) / float64(reach) }))
	h.weights = append(noise[float32](a, len(h.weights))[:0], h.weights...)
	return h
}

func TestFoldColumns(t *testing.T) {
	twins(t, 2e-6, func(s *Set, a *trial) []float32 {
		dst, taps, at := noise[float32](a, a.n*Stack), a.halves(), a.IntN(9)
		rows := make([][]byte, 2*taps.reach+SlideRows)
		for k := range rows {
			rows[k] = raster.Cast[byte](noise[float32](a, at+4*a.n))
		}
		s.FoldColumns(dst, rows, taps, at, make([][]byte, SlideRows), raster.Uint8)
		return dst
	})
}

func TestFoldRows(t *testing.T) {
	twins(t, 2e-6, func(s *Set, a *trial) []float32 {
		dst, taps := noise[float32](a, a.n*Stack), a.halves()
		s.FoldRows(dst, noise[float32](a, (a.n+2*taps.reach)*Stack), taps)
		return dst
	})
}

// stacks returns weighed pixels whose alpha is a power of two, which has an exact inverse, or else least.
func (a *trial) stacks(least float32) []float32 {
	src := noise[float32](a, a.n*Stack)
	for pixel := range slices.Chunk(src, 4) {
		pixel[3] = max(float32(int(1)<<a.IntN(11)/2)/4, least)
		for c := range 3 {
			pixel[c] *= pixel[3] / 258
		}
	}
	return src
}

func TestSharpenStacks(t *testing.T) {
	for _, out := range []raster.Sample{raster.Uint8, raster.Uint16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			at, u := a.IntN(5), Unsharp{[]float32{0.25, 1, 0x1p30}[a.IntN(3)], float32(a.IntN(2) * 50)}
			dst := a.runs(SlideRows, 4*(at+a.n), out)
			s.SharpenStacks(dst, a.stacks(0x1p-40), at, out, make([][]byte, SlideRows), a.runs(SlideRows, 4*(at+a.n), out), u)
			return slices.Concat(dst...)
		})
	}
}

func TestUnstack(t *testing.T) {
	for _, out := range []raster.Sample{raster.Uint8, raster.Uint16} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			at, src := a.IntN(5), a.stacks(0)
			dst := a.runs(SlideRows, 4*(at+a.n), out)
			s.Unstack(dst, src, at, out, make([][]byte, SlideRows))
			return slices.Concat(dst...)
		})
	}
}
