package simd

import (
	"cmp"
	"fmt"
	"math"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

func TestGather(t *testing.T) {
	t.Run("narrow", testGather[uint16])
	t.Run("wide", testGather[uint32])
}

func testGather[Column uint16 | uint32](t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			// The grid is small, so that its first and last samples are often read.
			width, height, channels, left, top := 1+a.IntN(5), 1+a.IntN(4), 1+a.IntN(4), a.IntN(9), a.IntN(9)
			g := Grid{Shift: 4 + a.IntN(5), Pixel: channels * in.Size()}
			g.Stride = width*g.Pixel + a.IntN(2)*in.Size()
			src := a.runs(1, ((height-1)*g.Stride+width*g.Pixel)/in.Size(), in)[0]
			g.Origin = a.IntN(channels)*in.Size() - left*g.Pixel - top*g.Stride
			columns := filled(a, a.n, func() Column { return Column((top+a.IntN(height))<<g.Shift + left + a.IntN(width)) })
			dst, offsets := noise[float32](a, a.n), noise[int64](a, a.n)
			s.Locate(offsets, raster.Cast[byte](columns), g)
			s.Gather(dst, src, offsets, a.weights(a.n), in, [...]float32{20, float32(math.Inf(-1))}[a.IntN(2)])
			return dst
		})
	})
}

func TestSumAbreast(t *testing.T) {
	eachSample(t, func(t *testing.T, in raster.Sample) {
		eachAlpha(t, func(t *testing.T, weighed int) {
			twins(t, 1e-5, func(s *Set, a *trial) []float32 {
				const spread = 5
				channels, groups := cmp.Or(weighed, 1+a.IntN(4)), 1+a.IntN(3)
				dst := noise[float32](a, groups*Abreast*channels)
				src := noise[byte](a, (len(dst)+(spread-1)*channels)*in.Size())
				if in == raster.Float32 {
					src = raster.Cast[byte](filled(a, len(src)/4, func() float32 { return float32(a.IntN(99)) }))
				}
				offsets := filled(a, a.n, func() int64 { return int64(a.IntN(spread) * channels * in.Size()) })
				s.SumAbreast(dst, src, offsets, a.weights(groups*Abreast*a.n), in, channels, Alpha{weighed, 20})
				return dst
			})
		})
	})
}

func TestSumRows(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		rows, step, next := 1+a.IntN(9), 1+a.IntN(4), a.Int32N(1000)
		starts := filled(a, rows+1, func() int32 {
			next += a.Int32N(int32(a.n))
			return next
		})
		// Whole numbers of one size add up exactly, in any order.
		products := filled(a, int(starts[rows]-starts[0])+Overhang, func() float32 { return float32(a.IntN(999)) })
		products[a.IntN(len(products))] = float32(math.NaN())
		dst := noise[float32](a, (rows-1)*step+1)
		s.SumRows(dst, products, starts, step)
		return dst
	})
}

func TestSumPattern(t *testing.T) {
	for _, count := range []int{0, 1, 3, 4, 9, 64, 65, 131} {
		t.Run(fmt.Sprint(count, " taps"), func(t *testing.T) {
			twins(t, 0, func(s *Set, a *trial) []float32 {
				taps := make([]kernels.Tap, count)
				for k, w := range a.weights(count) {
					taps[k] = kernels.Tap{DX: a.Int32N(9) - 4, DY: a.Int32N(5) - 2, Weight: w}
				}
				p := NewPattern(taps, 40, 1+a.IntN(4))
				src := filled(a, p.hi-p.lo+a.n+Overhang, func() float32 { return float32(a.IntN(999)) })
				src[a.IntN(len(src))] = float32(math.Inf(1))
				dst := noise[float32](a, a.n+Overhang)
				s.SumPattern(dst, src, &p, -p.lo, a.n)
				return dst[:a.n]
			})
		})
	}
}
