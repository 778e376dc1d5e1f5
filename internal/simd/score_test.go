package simd

import (
	"slices"
	"testing"

	"github.com/gpuimg/gpuimg/raster"
)

func TestRollPowers(t *testing.T) {
	twins(t, 1e-15, func(s *Set, a *trial) []float64 {
		sums, squares := noise[float64](a, a.n), noise[float64](a, a.n)
		s.RollPowers(sums, squares, a.floats(a.n, 256), a.floats(a.n, 256))
		return slices.Concat(sums, squares)
	})
}

func TestScore(t *testing.T) {
	twins(t, 2e-7, func(s *Set, a *trial) []float32 {
		w := make([][]byte, ScoreRows)
		for i := range w {
			// The last pair is large enough to decide which windows are flat.
			w[i] = raster.Cast[byte](filled(a, a.n, func() float64 { return float64(a.Int64N(1 << [...]int{9, 16, 60}[i/2])) }))
		}
		dst := noise[float32](a, a.n)
		s.Score(dst, a.floats(a.n, 256), w, 9, 1<<14)
		return dst
	})
}
