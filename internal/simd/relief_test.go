package simd

import (
	"math"
	"slices"
	"testing"
)

func TestLesserOfFloat64(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float64 {
		dst := noise[float64](a, a.n)
		s.Lesser(dst, filled(a, a.n, a.NormFloat64), filled(a, a.n, a.NormFloat64))
		return dst
	})
}

func TestFace(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float64 {
		patch := s.Patch()
		line := filled(a, 32*(1+a.n%9), func() float64 {
			return [...]float64{math.NaN(), math.Inf(1), math.Inf(-1), a.NormFloat64()}[min(a.IntN(60), 3)]
		})
		floors := filled(a, len(line)/patch, math.NaN)
		s.Face(floors, line, float64(1-a.n%2*2))
		for k, got := range floors {
			if want := slices.Min(line[k*patch:][:patch]); got != want {
				t.Fatalf("%v: floor %d is %v, want %v", s.tier, k, got, want)
			}
		}
		return line
	})
}

// overPieces returns guarded results of f for so many pieces of values, clipped to them. The first starts at lo.
func overPieces(a *trial, f func([]float64) float64, values []float64, count, lo, step, length int) []float64 {
	return filled(a, count, func() float64 {
		lo += step
		return f(values[max(lo-step, 0):min(lo-step+length, len(values))])
	})
}

func TestGraze(t *testing.T) {
	twins(t, 0, func(s *Set, a *trial) []float64 {
		n, patch := 64*(1+a.n%3), s.Patch()
		// Few values are low enough to matter, so that many cells are skipped.
		rare := func() float64 { return min(50*a.Float64(), 1) }
		totals, src := filled(a, n, func() float64 { return 0.9 + 0.1*a.Float64() }), filled(a, n+a.n-1, rare)
		r := Rib{Weights: filled(a, a.n, rare), Lead: a.IntN(32) % (2 * patch)}
		meeting := slices.Clone(r.Weights)
		slices.Reverse(meeting)
		r.Lows = overPieces(a, slices.Min, meeting, (r.Lead+a.n-1)/(2*patch)+1, -r.Lead, 2*patch, 2*patch)
		floors := overPieces(a, slices.Min, src, n/patch+2*len(r.Lows)-2, -r.Lead, patch, 3*patch)
		worst := overPieces(a, slices.Max, totals, n/patch, 0, patch, patch)
		got := s.Graze(totals, worst, src, floors, &r)
		if want := overPieces(a, slices.Max, totals, n/patch, 0, patch, patch); !slices.Equal(worst, want) || got != slices.Max(want) {
			t.Fatalf("%v, %d weights: the greatest totals are %v and %v, want %v", s.tier, a.n, worst, got, want)
		}
		return totals
	})
}
