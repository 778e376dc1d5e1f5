package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// terms returns n guarded samples: any bits, or floats whose sums are exact.
func (a *trial) terms(n int, t raster.Sample) []byte {
	float := func() float64 {
		if k := a.IntN(3000); k < 3 {
			return [...]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[k]
		}
		return float64(a.IntN(2000) - 1000)
	}
	switch t {
	case raster.Float32:
		return raster.Cast[byte](filled(a, n, func() float32 { return float32(float()) }))
	case raster.Float64:
		return raster.Cast[byte](filled(a, n, float))
	}
	return noise[byte](a, n*t.Size())
}

// numbers returns samples in pieces that float64 holds.
func numbers(row []byte, t raster.Sample) []float64 {
	if !t.IsFloat() {
		t = raster.Uint32
	}
	values := make([]float64, len(row)/t.Size())
	m := raster.Image{Format: raster.Format{Width: len(values), Height: 1, Channels: 1, Sample: t}, Pix: row, Stride: len(row)}
	m.Load(values, 0, 0)
	return values
}

func TestAccumulate(t *testing.T) {
	for op, byInput := range For(Go).scans.accumulate {
		for in, byOutput := range byInput {
			for out, routine := range byOutput {
				if f := (Fold{kernels.Combine(op), raster.Sample(in), raster.Sample(out)}); routine != nil {
					t.Run(fmt.Sprint(f), func(t *testing.T) { testAccumulate(t, f) })
				}
			}
		}
	}
}

func testAccumulate(t *testing.T, f Fold) {
	twins(t, 0, func(s *Set, a *trial) []float64 {
		rows := 1 + a.IntN(3)
		lay := func(sample raster.Sample) Rows {
			stride := a.n + a.IntN(3)
			r := Rows{a.terms((rows-1)*stride+a.n, sample), 0, stride * sample.Size()}
			if a.IntN(2) == 0 {
				r.First, r.Stride = (rows-1)*r.Stride, -r.Stride
			}
			return r
		}
		total, dst := a.terms(a.n, f.Out), lay(f.Out)
		s.Accumulate(f, total, dst, lay(f.In), rows, Store(a.IntN(3)))
		return numbers(slices.Concat(total, dst.Pix), f.Out)
	})
}

func TestPrefix(t *testing.T) {
	for op := range SumOfSquares {
		for _, sample := range []raster.Sample{raster.Uint32, raster.Uint64, raster.Int32, raster.Int64, raster.Float32, raster.Float64} {
			t.Run(fmt.Sprint(op, sample), func(t *testing.T) {
				twins(t, 0, func(s *Set, a *trial) []float64 {
					l := Line{op, sample, 1 + a.IntN(4), a.IntN(2) == 0}
					dst := a.terms(a.n*l.Channels, sample)
					s.Prefix(l, dst, a.terms(a.n*l.Channels, sample), noise[byte](a, PrefixScratch), Cached+Store(a.IntN(2)))
					return numbers(dst, sample)
				})
			})
		}
	}
}

func TestExtremesOrderZerosAsGoDoes(t *testing.T) {
	for _, op := range []kernels.Combine{kernels.Lowest, kernels.Highest} {
		twins(t, 0, func(s *Set, a *trial) []uint32 {
			zero := func() uint32 { return a.Uint32() & (1 << 31) }
			total := filled(a, a.n, zero)
			s.Join(Fold{op, raster.Float32, raster.Float32}, raster.Cast[byte](total), raster.Cast[byte](filled(a, a.n, zero)))
			return total
		})
	}
}

func TestLatest(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []int32 {
		before := noise[int32](a, a.n)
		dst := [...][]int32{before, noise[int32](a, a.n)}[a.IntN(2)]
		s.Latest(dst, before, filled(a, a.n, func() byte { return byte(a.Uint32() * a.Uint32N(2)) }), a.IntN(99)-50, a.IntN(2) == 0)
		return dst
	})
}

func TestGapsAndRoots(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, a.n)
		s.Gaps(dst, noise[int32](a, a.n), filled(a, a.n, func() int32 { return -70_000 - a.Int32N(1<<16) }), 70_000)
		s.Roots(dst)
		return dst
	})
}

func TestNear(t *testing.T) {
	for m := range kernels.Chessboard + 1 {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			dst, most := noise[float32](a, (a.n+NearBlock-1)&^(NearBlock-1)), 4<<a.IntN(11)
			n := s.Near(dst, filled(a, len(dst)+2*NearReach, func() float32 { return float32(a.IntN(most)) }), m)
			return append([]float32{float32(n)}, dst[:n]...)
		})
	}
}
