package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gpuimg/gpuimg/internal/guard"
	"github.com/gpuimg/gpuimg/raster"
)

// trial makes the arguments of one call. Each slice touches a guard page.
type trial struct {
	*rand.Rand
	// n is the length of row to try.
	n     int
	pages [][]byte
	side  guard.Side
}

const (
	guardedSlices = 64
	guardedBytes  = 1 << 16
)

// lengths returns every length up to past the longest block of float32 vectors,
// and those around each multiple of a vector of bytes up to two of its longest.
// For -short, which emulators use, it keeps one in eleven.
func lengths() []int {
	var all []int
	for n := 1; n <= 580; n++ {
		if (n <= 140 || (n+2)%32 <= 4) && (!testing.Short() || n%11 == 8) {
			all = append(all, n)
		}
	}
	return all
}

// twins checks that call gives the same in every tier as in plain Go, to within
// tolerance times the larger of 1 and the result.
func twins[T raster.Number](t *testing.T, tolerance float64, call func(s *Set, a *trial) []T) {
	t.Helper()
	for _, side := range []guard.Side{guard.After, guard.Before} {
		pages := make([][]byte, guardedSlices)
		for i := range pages {
			pages[i] = guard.Bytes(t, guardedBytes, side)
		}
		for _, n := range lengths() {
			run := func(tier Tier) []T {
				return call(For(tier), &trial{rand.New(rand.NewPCG(uint64(n), uint64(side))), n, pages, side})
			}
			want := append([]T(nil), run(Go)...)
			for _, tier := range Tiers()[1:] {
				if err := near(run(tier), want, tolerance); err != nil {
					t.Fatalf("%v, length %d: %v", tier, n, err)
				}
			}
		}
	}
}

func near[T raster.Number](got, want []T, tolerance float64) error {
	for i := range want {
		g, w := float64(got[i]), float64(want[i])
		bothNaN := math.IsNaN(g) && math.IsNaN(w)
		if g != w && !bothNaN && (math.IsInf(w, 0) || !(math.Abs(g-w) <= tolerance*max(1, math.Abs(w)))) {
			return fmt.Errorf("sample %d is %v, want %v", i, g, w)
		}
	}
	return nil
}

// filled returns n guarded values that next makes.
func filled[T raster.Number](a *trial, n int, next func() T) []T {
	all := raster.Cast[T](a.pages[0])
	a.pages = a.pages[1:]
	values := all[:n:n]
	if a.side == guard.After {
		values = all[len(all)-n:]
	}
	for i := range values {
		values[i] = next()
	}
	return values
}

// noise returns n guarded whole numbers, which also show a result that was not written.
func noise[T raster.Number](a *trial, n int) []T {
	return filled(a, n, func() T { return T(a.Uint32() >> 16) })
}

// floats returns n guarded whole numbers from -limit/8 to limit, and a few that are extreme.
func (a *trial) floats(n, limit int) []float32 {
	extremes := []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0x1p32, -0x1p32, 0}
	return filled(a, n, func() float32 {
		if k := a.IntN(400); k < len(extremes) {
			return float32(extremes[k])
		}
		return float32(a.IntN(limit+limit/8) - limit/8)
	})
}

// weights returns n guarded powers of two, with which sums of whole numbers
// round alike whether or not multiply-adds are fused.
func (a *trial) weights(n int) []float32 {
	return filled(a, n, func() float32 { return 1 / float32(int(1)<<a.IntN(4)) })
}

// runs returns a table of guarded rows of n samples.
func (a *trial) runs(count, n int, s raster.Sample) [][]byte {
	runs := make([][]byte, count)
	for k := range runs {
		if s == raster.Float32 {
			runs[k] = raster.Cast[byte](a.floats(n, 256))
		} else {
			runs[k] = noise[byte](a, n*s.Size())
		}
	}
	return runs
}
