package simd

import (
	"math"

	"github.com/gpuimg/gpuimg/kernels"
)

// TallyLanes is the number of tallies that [Set.Tally] keeps apart.
const TallyLanes = 16

// What [Set.Tally] finds.
const (
	Least = iota
	Greatest
	Sum
	Count
)

// Tally sets dst[k+Least*TallyLanes] to the least of the samples k, k+TallyLanes
// and so on whose magnitude is below [kernels.NoData], and likewise for Greatest,
// Sum and Count. The length of src is a positive multiple of [TallyLanes]. The
// least of none is infinity, and the greatest its negative.
func (s *Set) Tally(dst, src []float32) {
	need(len(src) > 0 && len(src)%TallyLanes == 0)
	s.tally(dst[:(Count+1)*TallyLanes], src)
}

func tallyGo(dst, src []float32) {
	for k := range TallyLanes {
		least, greatest := float32(math.Inf(1)), float32(math.Inf(-1))
		var sum, count float32
		for i := k; i < len(src); i += TallyLanes {
			if v := src[i]; abs(v) < kernels.NoData {
				least, greatest, sum, count = either(v < least, v, least), either(v > greatest, v, greatest), sum+v, count+1
			}
		}
		for row, v := range [...]float32{Least: least, Greatest: greatest, Sum: sum, Count: count} {
			dst[k+row*TallyLanes] = v
		}
	}
}
