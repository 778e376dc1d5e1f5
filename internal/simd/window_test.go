package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestRoll(t *testing.T) {
	for _, size := range []int{4, 8} {
		for _, kind := range []Sums{{size, raster.Uint8, 1, false}, {size, raster.Uint8, 2, false}, {size, raster.Uint16, 1, false}, {size, raster.Uint16, 2, false}} {
			twins(t, 0, func(s *Set, a *trial) []byte {
				sums, rows := noise[byte](a, a.n*size), a.runs(2, a.n, kind.In)
				s.Roll(sums, rows[0], rows[1], kind)
				return sums
			})
		}
	}
}

func TestRollWeighed(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		sums, rows := noise[byte](a, 16*a.n), a.runs(2, 4*a.n, raster.Uint8)
		s.Roll(sums, rows[0], rows[1], Sums{4, raster.Uint8, 1, true})
		return sums
	})
}

func TestMeanColours(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		dst, sums := noise[byte](a, 4*a.n), noise[float32](a, 4*a.n)
		for i := 3; i < len(sums); i += 4 {
			sums[i] = float32(200 + a.IntN(6000))
		}
		if a.IntN(2) == 0 {
			sums[4*a.IntN(a.n)+3] = 0
		}
		unseen := s.MeanColours(dst, sums, 1.0/25, 100)
		return slices.Concat(dst, []byte{either[byte](unseen, 1, 0)})
	})
}

func TestMeanOfColumns(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []byte {
		side := 1 + 2*a.IntN(4)
		dst, sums := noise[byte](a, 4*a.n), noise[uint32](a, 4*(a.n+side-1))
		for i := 3; i < len(sums); i += 4 {
			sums[i] = 200 + a.Uint32N(1000)
		}
		if a.IntN(2) == 0 {
			clear(sums[4*a.IntN(a.n):][:4*side])
		}
		unseen := s.MeanOfColumns(dst, sums, side, 1.0/25, 100)
		return slices.Concat(dst, []byte{either[byte](unseen, 1, 0)})
	})
}

func TestGlide(t *testing.T) {
	for _, size := range []int{4, 8} {
		twins(t, 0, func(s *Set, a *trial) []byte {
			n := a.n * size
			rows := a.runs(3, n+Slack, raster.Uint8)
			s.Glide(rows[0], rows[1], rows[2], n, size, nowhere())
			return rows[0][:n]
		})
	}
}

func TestGlideFloats(t *testing.T) {
	for channels := 1; channels <= raster.MaxChannels; channels++ {
		twins(t, 0, func(s *Set, a *trial) []float32 {
			n := a.n * channels
			dst, enter := noise[float32](a, n+Slack/4), filled(a, n+Slack/4, func() uint32 { return 1<<16 + a.Uint32N(1<<20) })
			s.GlideFloats(raster.Cast[byte](dst), raster.Cast[byte](enter), raster.Cast[byte](noise[uint32](a, len(dst))), 4*n, channels, nowhere())
			return dst[:n]
		})
	}
}

func TestShares(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		dst := noise[float32](a, a.n)
		s.Shares(dst, filled(a, a.n, func() uint32 { return a.Uint32() / 2 }), a.Float32())
		return dst
	})
}

func TestDeviate(t *testing.T) {
	t.Run("32 bits", func(t *testing.T) { testDeviate[uint32](t, 4, 33_000, math.MaxUint8) })
	t.Run("64 bits", func(t *testing.T) { testDeviate[uint64](t, 8, 400_000_000, math.MaxUint16) })
}

func testDeviate[C Counter](t *testing.T, size, count, white int) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		sums := filled(a, a.n, func() C { return C(a.IntN(count * white)) })
		squares := filled(a, a.n, func() C { return C(a.IntN(count * white * white)) })
		dst := noise[float32](a, 2*a.n)
		s.Deviate(dst, raster.Cast[byte](sums), raster.Cast[byte](squares), count, size)
		return dst
	})
}

func TestReverse(t *testing.T) {
	for channels := 1; channels <= raster.MaxChannels; channels++ {
		twins(t, 0, func(s *Set, a *trial) []uint32 {
			dst, src := noise[float32](a, a.n*channels), filled(a, a.n*channels, a.Uint32)
			s.Reverse(dst, raster.Cast[float32](src), channels)
			return raster.Cast[uint32](dst)
		})
	}
}

func TestCombGivesEachWindowItsOwnSum(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float32 {
		stride, teeth := Lanes*(1+a.IntN(4)), 1+a.IntN(12)
		dst := noise[float32](a, (1+a.n%3)*stride*teeth)
		src, want := noise[float32](a, len(dst)+stride*teeth), make([]float32, len(dst))
		src[a.IntN(len(src))] = float32(math.NaN())
		for i := range want {
			for k := range teeth {
				want[i] += src[i+k*stride]
			}
		}
		s.Comb(dst, src, stride, teeth)
		if err := near(dst, want, 0); err != nil {
			t.Fatalf("%v, %d teeth %d apart: %v", s.Tier(), teeth, stride, err)
		}
		return dst
	})
}
