package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

const (
	// NoSite stands for a row so far before the image that no real gap is as large as -NoSite/2.
	NoSite = -1 << 29
	// NearestStep is the multiple of columns that [Set.Nearest] takes.
	NearestStep = 16
	// SiteBlock is the pixels that [Set.Distances] makes.
	SiteBlock = 32
)

type siteRoutines struct {
	latest func(dst, before []int32, src []byte, y, flip int32)
	roots  func(row []float32)
	// These are indexed by kernels.Metric.
	heights   [3]func(dst []float32, above, below []int32, y int32)
	nearest   [3]func(heights []float32, x float32) (column int32, least float32)
	distances [3]func(dst, heights []float32, x float32)
}

func portableSites() siteRoutines {
	r := siteRoutines{latest: latestGo, roots: rootsGo}
	for m := range kernels.Chessboard + 1 {
		r.heights[m], r.nearest[m], r.distances[m] = metric(m).heights, metric(m).nearest, metric(m).distances
	}
	return r
}

// Latest is a step of a column scan for sites. It sets dst[x] to y where src[x] is
// one, and to before[x] elsewhere. Here dst may be before.
func (s *Set) Latest(dst, before []int32, src []byte, y int, nonZero bool) {
	s.fit(4*len(dst)).sites.latest(dst, before[:len(dst)], src[:len(dst)], int32(y), either[int32](nonZero, -1, 0))
}

func latestGo(dst, before []int32, src []byte, y, flip int32) {
	for x, v := range src {
		site := (int32(v)-1)>>31 ^ flip
		dst[x] = y&site | before[x]&^site
	}
}

// Heights sets dst[x] to the distance from row y to the nearer of the rows
// above[x] and -below[x]. Here and below, a Euclidean distance is squared.
func (s *Set) Heights(dst []float32, above, below []int32, y int, m kernels.Metric) {
	s.fit(4 * len(dst)).sites.heights[m](dst, above[:len(dst)], below[:len(dst)], int32(y))
}

// Nearest returns the first of the columns, whose sites have the given heights,
// that is nearest to column x, and its distance.
func (s *Set) Nearest(heights []float32, x int, m kernels.Metric) (column int32, least float32) {
	need(len(heights) > 0 && len(heights)%NearestStep == 0)
	return s.sites.nearest[m](heights, float32(x))
}

// Distances sets dst to what [Set.Nearest] finds from column x and those after it.
// It takes any positive number of heights.
func (s *Set) Distances(dst *[SiteBlock]float32, heights []float32, x int, m kernels.Metric) {
	need(len(heights) > 0)
	s.sites.distances[m](dst[:], heights, float32(x))
}

type metric kernels.Metric

func (m metric) heights(dst []float32, above, below []int32, y int32) {
	for x := range dst {
		gap := float32(min(y-above[x], -below[x]-y))
		dst[x] = either(kernels.Metric(m) == kernels.Euclidean, gap*gap, gap)
	}
}

func (m metric) nearest(heights []float32, x float32) (column int32, least float32) {
	least = math.MaxFloat32
	for u, h := range heights {
		dx := abs(x - float32(u))
		if d := [...]float32{dx*dx + h, dx + h, max(dx, h)}[m]; d < least {
			column, least = int32(u), d
		}
	}
	return column, least
}

func (m metric) distances(dst, heights []float32, x float32) {
	for i := range dst {
		_, dst[i] = m.nearest(heights, x+float32(i))
	}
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
