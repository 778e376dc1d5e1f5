package simd

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// nowhere returns rows to look ahead to, none of whose bytes may be read.
func nowhere() Ahead { return Ahead{make([][]byte, StencilRows), raster.Float32} }

// lines returns float32 runs without the huge values, whose sums depend on their order.
func (a *trial) lines(count, n int) [][]byte {
	lines := a.runs(count, n, raster.Float32)
	for _, line := range lines {
		for i, v := range raster.Cast[float32](line) {
			if abs(v) == 0x1p32 {
				raster.Cast[float32](line)[i] = v / 0x1p20
			}
		}
	}
	return lines
}

func TestStencil(t *testing.T) {
	t.Run("uint8", func(t *testing.T) { testStencil[uint8](t, raster.Uint8) })
	t.Run("uint16", func(t *testing.T) { testStencil[uint16](t, raster.Uint16) })
	t.Run("float32", func(t *testing.T) { testStencil[float32](t, raster.Float32) })
}

func testStencil[T sample](t *testing.T, out raster.Sample) {
	twins(t, 0, func(s *Set, a *trial) []T {
		var k Strokes
		for range 1 + a.IntN(1+a.n%2*49) {
			weights := make([]float32, 1+a.IntN(7))
			for i := range weights {
				weights[i] = float32(a.IntN(9)-3) / 8
			}
			k.Add(a.IntN(3), a.IntN(5), weights)
		}
		var lines [][]byte
		for _, reach := range k.reach {
			lines = append(lines, a.lines(1, reach/4+a.n)...)
		}
		dst := a.runs(StencilRows, a.n, out)
		s.Stencil(dst, lines, &k, out, nowhere())
		return raster.Cast[T](slices.Concat(dst...))
	})
}

func TestLongSumsKeepInfinitiesAndEveryTerm(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst, taps := noise[float32](a, a.n), shortSum*(1+a.IntN(2))+a.IntN(3)-1
		s.Load(dst, slices.Repeat(a.runs(3, a.n, raster.Float32), taps), a.weights(taps), 0, raster.Float32, Alpha{})
		return dst
	})
}

func TestGradient(t *testing.T) {
	for _, c := range []kernels.Component{kernels.Magnitude, kernels.AlongX, kernels.AlongY} {
		twins(t, 2e-7, func(s *Set, a *trial) []float32 {
			step, channels := 1+a.IntN(4), 2*a.IntN(3)
			dst := noise[float32](a, wholePixels(a.n, channels))
			s.Gradient(dst, a.lines(3, len(dst)+2*step), step, 2, 8, c, channels, nowhere())
			return dst
		})
	}
}

func TestSlopesAndSteeper(t *testing.T) {
	twins(t, 2e-7, func(s *Set, a *trial) []float32 {
		dst := Slopes{noise[float32](a, a.n), noise[float32](a, a.n), noise[float32](a, a.n)}
		s.Slopes(dst, a.lines(3, a.n+2), nowhere())
		first := slices.Concat(dst.X, dst.Y, dst.M)
		s.Steeper(dst, a.lines(3, a.n+2), nowhere())
		return slices.Concat(first, dst.X, dst.Y, dst.M)
	})
}

func TestPeaks(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		// Few values make many ties, and in every other row most blocks are too low to look at.
		m := func() []float32 {
			return filled(a, a.n+2, func() float32 { return float32(a.IntN(5) >> (2 * min(a.IntN(1+a.n%2*20), 1))) })
		}
		slope := func() []float32 { return filled(a, a.n+2, func() float32 { return float32(a.IntN(19) - 9) }) }
		dst := noise[byte](a, a.n)
		s.Peaks(dst, Slopes{slope(), slope(), m()}, m(), m(), 1, 3)
		return dst
	})
}

func TestPackAndUnpack(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		words := (a.n + WordBits - 1) / WordBits
		src := filled(a, a.n, func() byte { return []byte{0, kernels.Weak, kernels.Strong}[a.IntN(3)] })
		weak, strong, dst := noise[uint64](a, words), noise[uint64](a, words), noise[byte](a, a.n)
		s.Pack(weak, strong, src)
		s.Unpack(dst, strong)
		return slices.Concat(raster.Cast[byte](weak), raster.Cast[byte](strong), dst)
	})
}

func TestMirrored(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		weights, step := make([][2]float32, 1+a.IntN(14)), 1+a.IntN(4)
		for k := range weights {
			weights[k] = [2]float32(a.weights(2))
		}
		first, second, line := noise[float32](a, a.n), noise[float32](a, a.n), a.floats(a.n+2*(len(weights)-1)*step, 256)
		s.Mirrored(raster.Cast[byte](first), raster.Cast[byte](second), raster.Cast[byte](line), weights, step)
		return append(first, second...)
	})
}
