package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// NoSite stands for a row so far before the image that no real gap is as large as -NoSite/2.
	NoSite = -1 << 29
	// NearReach is the distance up to which [Set.Near] looks, and NearBlock the pixels that it takes at once.
	NearReach, NearBlock = 64, 32
)

type siteRoutines struct {
	latest func(dst, before []int32, src []byte, y, flip int)
	gaps   func(dst []float32, above, below []int32, y int)
	// near is indexed by kernels.Metric.
	near  [3]func(dst, heights []float32) int
	roots func(row []float32)
}

func portableSites() siteRoutines {
	r := siteRoutines{latest: latestGo, gaps: gapsGo, roots: rootsGo}
	for m := range r.near {
		r.near[m] = nearGo(kernels.Metric(m))
	}
	return r
}

// Latest is a step of a column scan for sites. It sets dst[x] to y where src[x] is
// one, and to before[x] elsewhere. Here dst may be before.
func (s *Set) Latest(dst, before []int32, src []byte, y int, nonZero bool) {
	s.fit(4*len(dst)).sites.latest(dst, before[:len(dst)], src[:len(dst)], y, int(either[int32](nonZero, -1, 0)))
}

func latestGo(dst, before []int32, src []byte, y, flip int) {
	for x, v := range src {
		site := (int32(v)-1)>>31 ^ int32(flip)
		dst[x] = int32(y)&site | before[x]&^site
	}
}

// Gaps sets dst[x] to the distance from row y to the nearer of the rows above[x] and -below[x].
func (s *Set) Gaps(dst []float32, above, below []int32, y int) {
	s.fit(4*len(dst)).sites.gaps(dst, above[:len(dst)], below[:len(dst)], y)
}

func gapsGo(dst []float32, above, below []int32, y int) {
	for x := range dst {
		dst[x] = float32(min(int32(y)-above[x], -below[x]-int32(y)))
	}
}

// Near finds distances by trying ever further columns, which beats an envelope
// while they are short. Pixel x has the gap gaps[x+NearReach], with [NearReach]
// more on either side, and dst is whole blocks. A Euclidean distance is squared.
// It returns how many pixels came before the first block with one beyond NearReach.
func (s *Set) Near(dst, gaps []float32, m kernels.Metric) int {
	need(len(dst) > 0 && len(dst)%NearBlock == 0)
	return s.sites.near[m](dst, gaps[:len(dst)+2*NearReach])
}

func nearGo(m kernels.Metric) func(dst, gaps []float32) int {
	return func(dst, gaps []float32) int {
		for x := range dst {
			best := Measured(m, 0, float64(gaps[x+NearReach]))
			for k := 1; k <= NearReach && Measured(m, float64(k), 0) < best; k++ {
				best = min(best, Measured(m, float64(k), float64(min(gaps[x+NearReach-k], gaps[x+NearReach+k]))))
			}
			if best > Measured(m, NearReach, 0) {
				return x - x%NearBlock
			}
			dst[x] = float32(best)
		}
		return len(dst)
	}
}

// Measured returns the length of an offset that is not negative, or its square if m is Euclidean.
func Measured(m kernels.Metric, dx, dy float64) float64 {
	switch {
	case m == kernels.Euclidean:
		return dx*dx + dy*dy
	case m == kernels.Manhattan:
		return dx + dy
	case dx > dy:
		return dx
	}
	return dy
}

// Roots replaces each value with its square root.
func (s *Set) Roots(row []float32) {
	n := len(row) &^ (cacheLine/4 - 1)
	if n > 0 {
		s.sites.roots(row[:n])
	}
	rootsGo(row[n:])
}

func rootsGo(row []float32) {
	for i, v := range row {
		row[i] = float32(math.Sqrt(float64(v)))
	}
}
