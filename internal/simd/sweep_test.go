package simd

import (
	"math"
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// sweepTwins sweeps as many terms as the widest block has. It compares bytes, since float64 does not hold every int64.
func sweepTwins[T Term](t *testing.T, sweeper func(*Set) Sweeper[T], infinity T, value func(a *trial) T) {
	const terms = 128
	twins(t, 0, func(s *Set, a *trial) []byte {
		next := func() T {
			if a.IntN(4) == 0 {
				return infinity
			}
			return value(a)
		}
		w, totals, src, weights := sweeper(s), filled(a, terms, next), filled(a, terms+a.n-1, next), filled(a, a.n, next)
		for i := 0; i < terms; i += w.Block {
			if got, want := w.Sweep(totals[i:], src[i:], weights), slices.Max(totals[i:][:w.Block]); got != want {
				t.Fatalf("%v, %d weights: the greatest total is %v, want %v", s.tier, a.n, got, want)
			}
		}
		return raster.Cast[byte](totals)
	})
}

func TestSweep(t *testing.T) {
	sweepTwins(t, (*Set).Int32Sweeper, kernels.Infinity32, func(a *trial) int32 { return a.Int32N(kernels.Infinity32) })
	// As float64, the smaller of these are subnormal.
	sweepTwins(t, (*Set).Int64Sweeper, kernels.Infinity64, func(a *trial) int64 { return a.Int64N(kernels.Infinity64) >> (a.n % 3 * 20) })
	sweepTwins(t, (*Set).Float64Sweeper, math.Inf(1), func(a *trial) float64 {
		if a.IntN(300) == 0 {
			return math.Inf(-1)
		}
		return a.NormFloat64()
	})
}
