package cpu

import (
	"math"
	"math/bits"

	"github.com/gpuimg/gpuimg/internal/ceil"
	"github.com/gpuimg/gpuimg/internal/simd"
	"github.com/gpuimg/gpuimg/kernels"
)

// searchReach is the distance up to which squares are exact in float32, less a block.
const searchReach = 1<<12 - simd.SiteBlock - 1

// search measures a row with vectors, where an envelope would take one column at a
// time. The nearest site's column never moves left as the pixel moves right. So
// halving finds it for the first pixel of each block, and the others try only the
// columns between two of those. The reach bounds the levels that cost anything.
type search struct {
	*simd.Set
	metric  kernels.Metric
	heights []float32
	// owners has the first column, then the nearest to each end of a block, then the last.
	owners []int32
	// found is the result, squared if it is Euclidean.
	found []float32
}

func searchBytes(width int) int64 { return floatBytes(2, width+width/simd.SiteBlock+2*simd.SiteBlock) }

func newSearch(s *scratch, routines *simd.Set, m kernels.Metric, width int) search {
	blocks := ceil.Div(width, simd.SiteBlock)
	r := search{routines, m, take[float32](s, width+simd.NearestStep), take[int32](s, blocks+3), take[float32](s, blocks*simd.SiteBlock)}
	simd.Fill(r.heights[width:], math.MaxFloat32)
	r.owners[0], r.owners[blocks+2] = 0, int32(width-1)
	return r
}

// measure reports whether all of the row is within reach of a site, and if so finds how far.
func (s *search) measure(r *siteRow) bool {
	s.Heights(s.heights[:len(r.above)], r.above, r.below, int(r.y), s.metric)
	last := len(s.owners) - 1
	for step := 1 << (bits.Len(uint(last)) - 1); step > 0; step /= 2 {
		for i := step; i < last; i += 2 * step {
			if !s.findOwner(r, i, s.owners[i-step], s.owners[min(i+step, last)]) {
				return false
			}
		}
	}
	for i, x := 1, 0; x < len(s.found); i, x = i+1, x+simd.SiteBlock {
		s.Distances((*[simd.SiteBlock]float32)(s.found[x:]), s.heights[s.owners[i]:s.owners[i+1]+1], x-int(s.owners[i]), s.metric)
	}
	return true
}

// findOwner sets owners[i] to one of the columns lo to hi, if any is within reach.
func (s *search) findOwner(r *siteRow, i int, lo, hi int32) bool {
	x := int32(min((i-1)*simd.SiteBlock, len(r.above)-1))
	reach := min(r.gap(x), searchReach)
	if lo, hi = max(lo, x-reach), min(hi, x+reach); lo > hi {
		return false
	}
	column, least := s.Nearest(s.heights[lo:][:ceil.To(int(hi-lo)+1, simd.NearestStep)], int(x-lo), s.metric)
	s.owners[i] = lo + column
	return float64(least) <= measured(s.metric, searchReach, 0)
}
